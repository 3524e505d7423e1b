from datetime import date, timedelta
from typing import Any

from django import forms
from django.utils import timezone

from competition.courses.access import CourseAccess
from competition.hosting.models import Competition
from competition.hosting.plan import ONE_TABLE, OWN_FILES
from competition.web.forms.base import Form
from competition.workflows.clone_data import Rows, usual_rows

_TERM = timedelta(weeks=26)
_ROWS = {
    Rows.KEEP: "Keep the same training and test rows",
    Rows.REDRAW: "Draw the simulation again",
    Rows.NEW: "Use new data",
}


class ShiftField(forms.DateField):
    """Typed as the new date of a deadline, cleaned to the number of days by which it moves."""

    widget = forms.DateInput({"type": "date"}, format="%Y-%m-%d")

    def __init__(self, old: Competition, label: str) -> None:
        zone = old.course.zone
        self.was, today = old.deadline.astimezone(zone).date(), timezone.localdate(timezone=zone)
        super().__init__(
            label=label,
            initial=self.was + _TERM * (max((today - self.was) // _TERM, 0) + 1),
            help_text=f"It was {old.course.spell(old.deadline)}. Every other date moves by as many days, and "
            "times stay the same on the clock.",
        )

    def clean(self, value: Any) -> int:
        chosen: date = super().clean(value)
        return (chosen - self.was).days


class CompetitionCloneForm(Form):
    course = forms.ChoiceField(label="Into the course")
    title = forms.CharField(max_length=150)
    rows = forms.TypedChoiceField(label="Data", coerce=Rows, widget=forms.RadioSelect)
    target = forms.CharField(required=False, help_text="Only if the column has another name now.")

    def __init__(self, *posted: Any, old: Competition, courses: list[CourseAccess]) -> None:
        usual = usual_rows(old)
        super().__init__(*posted)
        self.initial = {"course": courses[0].course.slug, "title": old.title, "rows": usual}
        choices: dict[str, list[Any]] = {
            "course": [(each.course.slug, each.course.name) for each in courses],
            "rows": [(rows, _ROWS[rows]) for rows in dict.fromkeys((usual, Rows.KEEP, Rows.NEW))],
        }
        for name, offered in choices.items():
            if isinstance(field := self.fields[name], forms.ChoiceField):
                field.choices = offered
        self.fields["days"] = ShiftField(old, "Date of the new deadline")
        for role in (*ONE_TABLE, *OWN_FILES):
            label = "One table" if role in ONE_TABLE else None
            self.fields[role] = forms.FileField(label=label, required=False, allow_empty_file=True)


class CourseCloneForm(Form):
    name = forms.CharField(label="Name of the new course", max_length=120)

    def __init__(self, *posted: Any, first: Competition | None) -> None:
        super().__init__(*posted)
        if first:
            self.fields["days"] = ShiftField(first, f"New date of the first deadline ({first})")
