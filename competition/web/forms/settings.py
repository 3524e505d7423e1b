"""A competition's words, times and quota."""

from typing import Any

from django import forms
from django.utils import timezone

from competition.web.forms.base import EditForm, LocalTimeField, PercentField, ZonedForm


class NewSettingsForm(ZonedForm):
    title = forms.CharField()
    deadline = LocalTimeField(label="Deadline")
    opens_at = LocalTimeField(
        label="Opening time", required=False, help_text="Empty: as soon as you publish."
    )
    daily_limit = forms.IntegerField(
        label="Submissions a day", initial=5, min_value=1, help_text="For each team."
    )
    final_picks = forms.IntegerField(
        initial=2, min_value=1, help_text="How many submissions a team may enter for the private leaderboard."
    )
    description = forms.CharField(
        required=False,
        widget=forms.Textarea({"rows": 8}),
        help_text="In Markdown. What is to be predicted, and why?",
    )
    rules = forms.CharField(
        required=False,
        widget=forms.Textarea({"rows": 4}),
        help_text="In Markdown. Your own rules; Podium states the deadline, quota and final picks itself.",
    )

    def clean_deadline(self) -> Any:
        if self.cleaned_data["deadline"] <= timezone.now():
            raise forms.ValidationError("This time has passed.")
        return self.cleaned_data["deadline"]


class SettingsForm(EditForm, NewSettingsForm):
    total_limit = forms.IntegerField(
        label="Submissions in all", required=False, min_value=1, help_text="Empty: no limit."
    )
    reveal_at = LocalTimeField(
        label="Reveal time",
        required=False,
        help_text="Empty: when you press the button. It waits for extensions.",
    )
    late_days = forms.IntegerField(
        label="Late period in days",
        min_value=0,
        help_text="Uploads are still taken this long after the deadline.",
    )
    late_penalty = PercentField(
        label="Penalty for each late day (%)",
        min_value=0,
        max_value=100,
        help_text="Taken off the grade for each day begun by which the counted submission was late.",
    )
    open_board = forms.BooleanField(
        label="Anyone with the link may read the leaderboard",
        required=False,
        help_text="They see team names and scores, and nothing else.",
    )

    def clean_deadline(self) -> Any:
        """Here a past deadline is taken, and means “close now”."""
        return self.cleaned_data["deadline"]
