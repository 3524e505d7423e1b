from collections.abc import Mapping
from hashlib import blake2b
from typing import Any, cast

from django import forms
from django.http import QueryDict

from competition.core.refusals import Invalid
from competition.handins.marks import replaced
from competition.handins.rubrics import Criterion, read_rubric
from competition.marking.queue import Work
from competition.marking.sheets import Given, given_to
from competition.web.forms.base import FileField, Form, ListField, PercentField
from scoring.language import _
from scoring.settings import list_text


class MarkForm(Form):
    versions = ListField(forms.IntegerField(), widget=forms.HiddenInput, required=False)

    def __init__(self, *posted: Any, work: Work, **options: Any) -> None:
        self.rubric = {_field_name(one): one for one in read_rubric(work.party.hand_in.rubric)}
        self.before, mark = given_to(work), work.party.mark
        points = self.before if isinstance(self.before, Mapping) else {}
        current: dict[str, Any] = {
            name: f"{points[one.title]:.12g}" for name, one in self.rubric.items() if one.title in points
        }
        current |= {"share": mark and mark.share, "comment": mark and mark.comment}
        super().__init__(*posted, current=current, initial={"versions": work.party.file_ids}, **options)
        fields: dict[str, forms.Field] = {
            name: forms.FloatField(
                label=_("{title} (out of {most:g})", title=one.title, most=one.out_of),
                min_value=0,
                max_value=one.out_of,
            )
            for name, one in self.rubric.items()
        }
        fields = fields or {"share": PercentField(label=_("Mark (%)"), min_value=0, max_value=100)}
        fields["comment"] = forms.CharField(
            label=_("Comment"),
            widget=forms.Textarea({"rows": 6}),
            help_text=_("Students see it when the grades are released."),
        )
        for field in fields.values():
            field.required, field.show_hidden_initial = False, True
        self.fields.update(fields)

    def clean(self) -> dict[str, Any]:
        shown = {name.removeprefix("initial-") for name in self.data if name.startswith("initial-")}
        if shown - self.fields.keys():
            self.refusal_status = 409
            raise forms.ValidationError(
                _("The rubric was changed while your page was open, so nothing was saved.")
            )
        return self.cleaned_data

    def given(self) -> Given:
        typed = {one.title: self.cleaned_data[name] for name, one in self.rubric.items()}
        if points := {title: value for title, value in typed.items() if value is not None}:
            return points
        # The field shows six digits, and a rubric has none for a plain mark: neither must change it.
        if isinstance(self.before, float) and "share" not in self.changed_data:
            return self.before
        if self.cleaned_data.get("share") is None:
            raise Invalid(_("Give a mark first."), "share")
        return float(self.cleaned_data["share"])

    def show_versions(self, work: Work) -> None:
        """After a refusal, the page shows the files that count now, and so the next save is for those."""
        now = list_text(work.party.file_ids)
        if self.data.get("versions", "") != now and str(replaced()) not in self.non_field_errors():
            self.add_error(None, str(replaced()))
        self.data = data = cast(QueryDict, self.data).copy()
        data["versions"] = now


def was_typed_in(posted: QueryDict) -> bool:
    """Whether any field differs from what the page showed, even one whose criterion has gone since."""
    names = [name.removeprefix("initial-") for name in posted if name.startswith("initial-")]
    return any(str(posted.get(name, "")).split() != str(posted[f"initial-{name}"]).split() for name in names)


def _field_name(criterion: Criterion) -> str:
    """Not by its place, so that typed points never go to another criterion if the rubric changes."""
    return "points_" + blake2b(repr(tuple(criterion)).encode(), digest_size=4).hexdigest()


class MarkersForm(Form):
    markers = forms.TypedMultipleChoiceField(
        label=_("Who marks"),
        coerce=int,
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text=_("What is left to mark is shared equally. Divide again for work that comes later."),
    )


class SheetForm(Form):
    file = FileField(
        label=_("The filled-in sheet"),
        help_text=_("CSV, Excel or OpenDocument. You see what would change before anything is saved."),
        error_messages={"required": _("Choose a file first.")},
    )
