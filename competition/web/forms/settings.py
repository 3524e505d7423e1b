"""A competition's words, times and quota."""

from datetime import timedelta
from typing import Any, Self

from django import forms
from django.http import HttpRequest
from django.utils import timezone

from competition.courses.models import Course
from competition.web.forms.base import EditForm, LocalTimeField, PercentField, ZonedForm
from scoring.language import _


class NewSettingsForm(ZonedForm):
    title = forms.CharField(label=_("Title"), max_length=150)
    deadline = LocalTimeField(label=_("Deadline"))
    opens_at = LocalTimeField(
        label=_("Opening time"), required=False, help_text=_("Empty: as soon as you publish.")
    )
    daily_limit = forms.IntegerField(
        label=_("Submissions a day"), initial=5, min_value=1, help_text=_("For each team.")
    )
    final_picks = forms.IntegerField(
        label=_("Final picks"),
        initial=2,
        min_value=1,
        help_text=_("How many submissions a team may enter for the private leaderboard."),
    )
    description = forms.CharField(
        label=_("Description"),
        required=False,
        widget=forms.Textarea({"rows": 5}),
        help_text=_("Optional, in Markdown, with LaTeX between $ signs. What is to be predicted, and why?"),
    )
    rules = forms.CharField(
        label=_("Rules"),
        required=False,
        widget=forms.Textarea({"rows": 4}),
        help_text=_("In Markdown. Your own rules; Podium states the deadline, quota and final picks itself."),
    )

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


class SettingsForm(EditForm, NewSettingsForm):
    total_limit = forms.IntegerField(
        label=_("Submissions in all"), required=False, min_value=1, help_text=_("Empty: no limit.")
    )
    reveal_at = LocalTimeField(
        label=_("Reveal time"),
        required=False,
        help_text=_("Empty: when you press the button. It waits for extensions."),
    )
    late_days = forms.IntegerField(
        label=_("Late period in days"),
        min_value=0,
        help_text=_("Uploads are still taken this long after the deadline."),
    )
    late_penalty = PercentField(
        label=_("Penalty for each late day (%)"),
        min_value=0,
        max_value=100,
        help_text=_("Taken off the grade for each day begun by which the counted submission was late."),
    )
    open_board = forms.BooleanField(
        label=_("Anyone with the link may read the leaderboard"),
        required=False,
        help_text=_("They see team names and scores, and nothing else."),
    )

    def clean_deadline(self) -> Any:
        """Here a past deadline is taken, and the page asks whether to close now."""
        return self.cleaned_data["deadline"]
