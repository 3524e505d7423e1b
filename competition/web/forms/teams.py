import re

from django import forms

from competition.hosting.models import TeamMode
from competition.web.forms.base import EditForm, Form, LocalTimeField, ZonedForm
from scoring.language import _


class InvitationForm(Form):
    addressee = forms.CharField(
        label=_("Team name or email address"),
        max_length=254,
        help_text=_("A team as the leaderboard names it, or the address that a classmate signs in with."),
    )


class TeamRulesForm(EditForm, ZonedForm):
    team_mode = forms.ChoiceField(label=_("Teams"), choices=TeamMode.choices)
    max_team_size = forms.IntegerField(label=_("Largest team"), min_value=2, max_value=100)
    merge_opens_at = LocalTimeField(
        label=_("Invitations open"),
        required=False,
        help_text=_("Until then everyone works alone. Empty: at once."),
    )
    merge_closes_at = LocalTimeField(
        label=_("Invitations close"), required=False, help_text=_("Empty: at the deadline.")
    )


class ExceptionsForm(EditForm, ZonedForm):
    extension = LocalTimeField(
        label=_("Own deadline"),
        required=False,
        help_text=_("Empty: the competition's. Any late period follows it, and the reveal waits for both."),
    )
    extra_quota = forms.IntegerField(
        label=_("Extra submissions"),
        min_value=0,
        max_value=10_000,
        help_text=_("In all, including those already used. They are drawn on once a limit is reached."),
    )


class AssigningForm(Form):
    beyond_quota = forms.BooleanField(
        label=_("Merge even where the submissions add up to more than one team's quota so far"),
        required=False,
    )


class ByHandForm(AssigningForm):
    name = forms.CharField(
        label=_("Team name"),
        required=False,
        max_length=60,
        help_text=_("An existing team's name adds to it."),
    )
    students = forms.CharField(
        label=_("Students"),
        widget=forms.Textarea({"rows": 3}),
        help_text=_("Email addresses or student ids, one on each line."),
    )
    field_order = ["name", "students"]

    def clean_students(self) -> list[str]:
        return [part for part in re.split(r"\s*[\n,;]\s*", self.cleaned_data["students"]) if part]


class FromFileForm(AssigningForm):
    file = forms.FileField(
        label=_("File"),
        allow_empty_file=True,
        help_text=_("A row for each student, with the columns “team”, and “email” or “student id”."),
    )
    field_order = ["file"]


class AtRandomForm(AssigningForm):
    size = forms.IntegerField(
        label=_("Team size"),
        min_value=2,
        help_text=_("For everyone who is still alone. Where it doesn't divide, some teams are smaller."),
    )
    by_section = forms.BooleanField(label=_("Keep each team within one section"), required=False)
    field_order = ["size", "by_section"]
