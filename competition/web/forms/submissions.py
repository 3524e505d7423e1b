import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django import forms

from competition.submissions.intake import SubmissionDetails
from competition.submissions.models import ModelFamily
from competition.web.forms.base import FileField, Form
from scoring.faults import Excerpt, Refusal
from scoring.language import _


class UploadForm(Form):
    file = FileField(
        label=_("Your predictions"),
        help_text=_("Choose a file, or drop one on this page."),
        error_messages={"required": _("Choose a file first.")},
    )
    description = forms.CharField(
        label=_("Description"),
        required=False,
        max_length=500,
        help_text=_("A note to yourself: which model is this?"),
    )
    model_family = forms.ChoiceField(
        label=_("Model family"), required=False, choices=[("", _("Not stated")), *ModelFamily.choices]
    )
    parameters = forms.IntegerField(label=_("Number of parameters"), required=False, min_value=0)
    cv_score = forms.FloatField(label=_("Your own cross-validated score"), required=False)
    on_board = forms.BooleanField(label=_("Show it on the leaderboards, as a baseline"), required=False)
    key = forms.CharField(widget=forms.HiddenInput, required=False, initial=secrets.token_hex)

    def __init__(self, *posted: Any, is_baseline: bool = False) -> None:
        super().__init__(*posted)
        self.excerpts: list[Excerpt] = []
        if is_baseline:
            self.fields["description"].label = _("Name of the baseline")
            self.fields["description"].help_text = _("As the leaderboards will show it.")

    @contextmanager
    def showing_refusals(self) -> Iterator[None]:
        with super().showing_refusals():
            try:
                yield
            except Refusal as refusal:
                self.excerpts = refusal.excerpts
                raise

    def other_errors(self) -> list[str]:
        """Those that no excerpt tells."""
        told = {excerpt.fault.message for excerpt in self.excerpts}
        return [
            f"{self.fields[name].label}: {error}" if name in ("parameters", "cv_score") else str(error)
            for name, errors in self.errors.items()
            for error in errors
            if error not in told
        ]

    def details(self) -> SubmissionDetails:
        return SubmissionDetails(
            **{name: value for name, value in self.cleaned_data.items() if name not in ("file", "key")}
        )


class RestoreFileForm(Form):
    file = FileField(label=_("The file as it was uploaded"), required=False)
