"""Forms parse what was typed. Whether it is allowed is for the actions to say."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any, Self, cast
from zoneinfo import ZoneInfo

from django import forms
from django.conf import settings
from django.forms.renderers import TemplatesSetting
from django.http import HttpRequest, QueryDict
from django.utils.choices import flatten_choices
from django.utils.text import normalize_newlines

from competition.core.refusals import NotFound, http_status
from competition.core.uploads import too_large
from scoring.faults import Refusal
from scoring.language import _
from scoring.settings import list_text, split_list


class FormRenderer(TemplatesSetting):
    form_template_name = "forms/form.html"
    field_template_name = "forms/field.html"


class Form(forms.Form):
    """The base of Podium's forms. Given its `current` values, it won't undo a change made meanwhile.

    The page carries the values that it showed. Where they are no longer current, the form is refused once,
    with what was typed, and says what the value has become.
    """

    refusal_status = 422

    def __init__(self, *posted: Any, current: Mapping[str, Any] | None = None, **options: Any) -> None:
        super().__init__(*posted, **options)
        self.initial = {**self.initial, **(current or {})}
        for field in self.fields.values():
            is_typed = not (field.widget.is_hidden or isinstance(field, forms.FileField))
            field.show_hidden_initial = current is not None and is_typed

    @classmethod
    def of(cls, request: HttpRequest, **options: Any) -> Self:
        """Bound to the request if it is a POST."""
        posted = (request.POST, request.FILES) if request.method == "POST" else ()
        return cls(*posted, **options)

    def set_choices(self, name: str, choices: Iterable[Any]) -> None:
        cast(forms.ChoiceField, self.fields[name]).choices = list(choices)

    @contextmanager
    def showing_refusals(self) -> Iterator[None]:
        """Ends the block on a refusal, and puts each fault beside the field that its code names."""
        try:
            yield
        except Refusal as refusal:
            if isinstance(refusal, NotFound) and refusal.faults[0].code not in self.fields:
                raise
            self.refusal_status = http_status(refusal)
            for fault in refusal.faults:
                name = fault.code.removeprefix("bad_")
                self.add_error(name if name in self.fields else None, fault.message)

    def full_clean(self) -> None:
        super().full_clean()
        fields = [field for field in self if field.field.show_hidden_initial]
        if not any(field.html_initial_name in self.data for field in fields):
            return
        self.data = data = cast(QueryDict, self.data).copy()
        for field in fields:
            shown, now = _as_sent(data.getlist(field.html_initial_name)), _as_sent(_current_value(field))
            if shown != now and self._would_overwrite(field) and not _agrees(field):
                self.refusal_status = 409
                self.add_error(field.name, _changed_meanwhile(field, now))
                shown = now
            data.setlist(field.html_initial_name, shown)

    def _would_overwrite(self, field: forms.BoundField) -> bool:
        return True


def _current_value(field: forms.BoundField) -> Any:
    return field.field.prepare_value(field.initial)


def _as_sent(value: Any) -> list[str]:
    """A field's value as a browser sends it, in a form that can be compared."""
    values = value if isinstance(value, list | tuple) else [value]
    return sorted(normalize_newlines(str(one)) for one in values if one not in (None, ""))


def _agrees(field: forms.BoundField) -> bool:
    """Whether what was typed is the current value anyway."""
    current = _current_value(field)
    return _as_sent(field.data) == _as_sent(current) or not field.field.has_changed(current, field.data)


def _changed_meanwhile(field: forms.BoundField, now: list[str]) -> str:
    labels = {"True": _("yes"), "False": _("no")} if field.widget_type == "checkbox" else {}
    choices: list[tuple[Any, Any]] = list(flatten_choices(getattr(field.field, "choices", ())))
    labels |= {str(value): str(label) for value, label in choices}
    value = ", ".join(labels.get(one, one) for one in now)
    if isinstance(field.field, LocalTimeField):
        value = value.replace("T", " ")
    return _(
        "This was changed while your page was open, so nothing was saved. Save again to replace it with "
        "what is here. It is now: {value}",
        value=value or _("empty"),
    )


class EditForm(Form):
    """Edits settings that stand apart, given as `initial`. Only those that the user changed are saved."""

    def __init__(self, *posted: Any, initial: Mapping[str, Any], **options: Any) -> None:
        super().__init__(*posted, current=initial, **options)

    def _would_overwrite(self, field: forms.BoundField) -> bool:
        return field.name in self.changed_data

    def changes(self) -> dict[str, Any]:
        return {name: self.cleaned_data[name] for name in self.changed_data}


class _FileInput(forms.FileInput):
    template_name = "widgets/file.html"

    def get_context(self, name: str, value: Any, attrs: dict[str, Any] | None) -> dict[str, Any]:
        limit = {"max_bytes": str(settings.LIMITS.upload_bytes), "too_large": str(too_large())}
        return super().get_context(name, value, attrs) | limit | {"sent": value}


class FileField(forms.FileField):
    """A file that stays chosen when its form is refused (file-forms.js). Its reader refuses an empty one."""

    widget = _FileInput

    def __init__(self, **options: Any) -> None:
        super().__init__(allow_empty_file=True, **options)

    def bound_data(self, data: Any, initial: Any) -> Any:
        return data and data.name


class LocalTimeField(forms.Field):
    """A time on the course's clocks. Call `set_zone` once the course is known."""

    widget = forms.DateTimeInput(attrs={"type": "datetime-local"})
    zone = ZoneInfo("UTC")

    def set_zone(self, zone: ZoneInfo) -> None:
        self.zone = zone
        self.label = f"{self.label} ({zone.key})"

    def prepare_value(self, value: Any) -> Any:
        return f"{value.astimezone(self.zone):%Y-%m-%dT%H:%M}" if isinstance(value, datetime) else value

    def to_python(self, value: Any) -> datetime | None:
        if not value:
            return None
        try:
            moment = datetime.fromisoformat(value).replace(tzinfo=self.zone)
            moment.astimezone(UTC)
        except (ValueError, OverflowError):
            raise forms.ValidationError(_("Enter a date and time, such as 2027-03-12 17:00.")) from None
        return moment

    def has_changed(self, initial: Any, data: Any) -> bool:
        return bool((self.prepare_value(initial) or "") != (data or ""))

    def unambiguous(self, moment: datetime | None) -> datetime | None:
        if moment and moment.utcoffset() != moment.replace(fold=1).utcoffset():
            raise forms.ValidationError(
                _(
                    "The clocks change in {zone} then, so {moment:%H:%M} comes twice or not at all. Choose "
                    "another time.",
                    zone=self.zone.key,
                    moment=moment,
                )
            )
        return moment and moment.astimezone(UTC)


class ZonedForm(Form):
    """A form with times in it."""

    def __init__(self, *posted: Any, zone: ZoneInfo, **options: Any) -> None:
        super().__init__(*posted, **options)
        for field in self.fields.values():
            if isinstance(field, LocalTimeField):
                field.set_zone(zone)

    def clean(self) -> dict[str, Any]:
        # Only what was typed: a time that was left alone must pass even if it is in the repeated hour.
        for name in self.changed_data:
            if isinstance(field := self.fields[name], LocalTimeField) and name in self.cleaned_data:
                try:
                    self.cleaned_data[name] = field.unambiguous(self.cleaned_data[name])
                except forms.ValidationError as error:
                    self.add_error(name, error)
        return self.cleaned_data


class PercentField(forms.FloatField):
    """Typed as 30, cleaned to 0.3."""

    def prepare_value(self, value: Any) -> Any:
        return f"{value * 100:g}" if isinstance(value, float) else value

    def clean(self, value: Any) -> float | None:
        percent = super().clean(value)
        return None if percent is None else percent / 100


class ListField(forms.Field):
    """Typed with commas, and cleaned to a tuple, each of whose items is cleaned by the field `item`."""

    def __init__(self, item: forms.Field, **options: Any) -> None:
        super().__init__(**options)
        self.item = item

    def prepare_value(self, value: Any) -> Any:
        return list_text(value) if isinstance(value, list | tuple) else value

    def to_python(self, value: Any) -> tuple[Any, ...]:
        kind = str if isinstance(self.item, forms.CharField) else float
        return tuple(map(self.item.clean, split_list(self.prepare_value(value) or "", kind)))

    def has_changed(self, initial: Any, data: Any) -> bool:
        try:
            return self.to_python(initial) != self.to_python(data)
        except forms.ValidationError:
            return True


class ReasonForm(Form):
    reason = forms.CharField(label=_("Reason"), max_length=500, help_text=_("The team will see this."))
