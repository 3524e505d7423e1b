from datetime import date, timedelta
from typing import Any

from django import forms
from django.utils import timezone

from competition.cloning.data import CloneRows, usual_rows
from competition.courses.access import CourseAccess
from competition.hosting.models import Competition
from competition.web.forms.base import FileField, Form
from competition.web.forms.plan import FilesForm
from scoring.language import _

_TERM = timedelta(weeks=26)
_ROWS = {
    CloneRows.KEEP: _("Keep the same training and test rows"),
    CloneRows.REDRAW: _("Draw the simulation again"),
    CloneRows.NEW: _("Use new data"),
}


class ShiftField(forms.DateField):
    """Typed as the new date of a deadline, cleaned to the number of days by which it moves."""

    widget = forms.DateInput({"type": "date"}, format="%Y-%m-%d")

    def __init__(self, old: Competition, label: str, days: int = 0) -> None:
        zone = old.course.zone
        self.was, today = old.deadline.astimezone(zone).date(), timezone.localdate(timezone=zone)
        super().__init__(
            label=label,
            initial=self.was + (timedelta(days=days) or _TERM * (max((today - self.was) // _TERM, 0) + 1)),
            help_text=_(
                "It was {deadline}. Every other date moves by as many days, and times stay the same on the "
                "clock.",
                deadline=old.course.format_time(old.deadline),
            ),
        )

    def clean(self, value: Any) -> int:
        chosen: date = super().clean(value)
        return (chosen - self.was).days


class CompetitionCloneForm(Form):
    course = forms.ChoiceField(label=_("Into the course"))
    title = forms.CharField(label=_("Title"), max_length=150)
    rows = forms.TypedChoiceField(label=_("Data"), coerce=CloneRows, widget=forms.RadioSelect)
    target = forms.CharField(
        label=_("Target"), required=False, help_text=_("Only if the column has another name now.")
    )

    def __init__(self, *posted: Any, old: Competition, courses: list[CourseAccess]) -> None:
        usual = usual_rows(old)
        super().__init__(*posted)
        self.initial = {"course": courses[0].course.slug, "title": old.title, "rows": usual}
        self.set_choices("course", ((each.course.slug, each.course.name) for each in courses))
        self.set_choices(
            "rows", ((rows, _ROWS[rows]) for rows in dict.fromkeys((usual, CloneRows.KEEP, CloneRows.NEW)))
        )
        self.fields["days"] = ShiftField(old, _("Date of the new deadline"))
        for role, field in FilesForm.base_fields.items():
            self.fields[role] = FileField(label=field.label, help_text=field.help_text, required=False)


class CourseCloneForm(Form):
    name = forms.CharField(label=_("Name of the new course"), max_length=120)

    def __init__(self, *posted: Any, first: Competition | None) -> None:
        super().__init__(*posted)
        if first:
            self.fields["days"] = ShiftField(
                first, _("New date of the first deadline ({first})", first=first)
            )
