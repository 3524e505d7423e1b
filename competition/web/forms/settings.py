"""Forms whose fields come from the declarations of settings."""

from dataclasses import MISSING
from datetime import datetime, timedelta
from typing import Any, ClassVar, Self

from django import forms
from django.http import HttpRequest
from django.utils import timezone

from competition.courses.models import Course
from competition.hosting.models import RULES, TEAM_RULES
from competition.web.forms.base import EditForm, Form, ListField, LocalTimeField, PercentField, ZonedForm
from scoring.language import _
from scoring.settings import Section, Setting, Settings, item_type

_FIELD_CLASSES: dict[type, type[forms.Field]] = {
    bool: forms.BooleanField,
    int: forms.IntegerField,
    float: forms.FloatField,
    str: forms.CharField,
    datetime: LocalTimeField,
}


def form_field(setting: Setting, **overrides: Any) -> forms.Field:
    """The field for a setting. One that names columns gets its choices once the table is known."""
    options: dict[str, Any] = {
        "label": setting.label,
        "help_text": setting.help,
        "initial": None if setting.default is MISSING else setting.default,
        "required": not (setting.type is bool or setting.is_secret or setting.default in (None, "", ())),
    } | overrides
    if setting.bounds:
        low, high = (end * 100 if setting.is_share else end for end in setting.bounds)
        options |= {"min_value": low, "max_value": high}
    if setting.lines:
        options["widget"] = forms.Textarea({"rows": setting.lines})
    if setting.is_secret:
        options["widget"] = forms.TextInput  # a browser would round a long number
    if setting.choices:
        return forms.TypedChoiceField(choices=setting.choices, coerce=setting.type, **options)
    if setting.purpose and setting.type is str:
        return forms.ChoiceField(**options)
    if setting.purpose:
        return forms.MultipleChoiceField(widget=forms.CheckboxSelectMultiple, **options)
    if item := item_type(setting.type):
        return ListField(_FIELD_CLASSES[item](), **options)
    if setting.type is str:
        empty = None if setting.is_nullable else ""
        return forms.CharField(max_length=setting.max_length, empty_value=empty, **options)
    return (PercentField if setting.is_share else _FIELD_CLASSES[setting.type])(**options)


class SettingsForm(Form):
    """Has a field for each of its `settings` that has a section, unless it declares that field itself."""

    settings: ClassVar[Settings] = {}

    def __init_subclass__(cls) -> None:
        derived = {name: form_field(each) for name, each in cls.settings.items() if each.section}
        cls.declared_fields = derived | cls.declared_fields

    def rows(self, *sections: Section) -> list[list[forms.BoundField]]:
        """The fields of these sections, for `forms/rows.html`: the small ones together, then the others."""
        settings = [
            each for section in sections for each in self.settings.values() if each.section is section
        ]
        fields = [self[each.name] for each in settings if each.name in self.fields]
        wide = [field for field in fields if _is_wide(self.settings[field.name])]
        return [[field for field in fields if field not in wide], *([field] for field in wide)]

    @property
    def sections(self) -> dict[str, list[list[forms.BoundField]]]:
        return {section.name.lower(): self.rows(section) for section in Section}


def _is_wide(setting: Setting) -> bool:
    return bool(setting.lines) or setting.is_secret or setting.type in (bool, tuple[str, ...])


class RulesForm(EditForm, ZonedForm, SettingsForm):
    """A past deadline is taken, and the page asks whether to close now."""

    settings = RULES


class TeamRulesForm(EditForm, ZonedForm, SettingsForm):
    settings = TEAM_RULES


class NewRulesForm(ZonedForm, SettingsForm):
    """The few rules that are asked for at the start."""

    settings = {
        name: RULES[name]
        for name in ("title", "deadline", "description", "daily_limit", "final_picks", "opens_at", "rules")
    }

    @classmethod
    def with_defaults(cls, request: HttpRequest, course: Course, title: str) -> Self:
        in_two_weeks = timezone.now().astimezone(course.zone) + timedelta(weeks=2)
        initial = {"title": title, "deadline": in_two_weeks.replace(hour=23, minute=59)}
        return cls.of(request, zone=course.zone, initial=initial)

    @property
    def has_folded_errors(self) -> bool:
        return bool(self.errors.keys() - {"title", "deadline", "description"})

    def clean_deadline(self) -> Any:
        if self.cleaned_data["deadline"] <= timezone.now():
            raise forms.ValidationError(_("This time has passed."))
        return self.cleaned_data["deadline"]
