import re
from base64 import b64decode, b64encode

from django import forms

from competition.web.forms.base import EditForm, FileField, Form, LocalTimeField, ZonedForm
from scoring.language import _
from scoring.limits import MEGABYTE

_MAX_FILE_BYTES = MEGABYTE  # so that a page can carry it


class InvitationForm(Form):
    addressee = forms.CharField(
        label=_("Team name or email address"),
        max_length=254,
        help_text=_("A team as the leaderboard names it, or the address that a classmate signs in with."),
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

    def carried(self) -> Form:
        """What a preview's page holds in hidden fields."""
        return self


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
        help_text=_("Email addresses, student ids or logins, one on each line."),
    )
    field_order = ["name", "students"]

    def clean_students(self) -> list[str]:
        return [part for part in re.split(r"\s*[\n,;]\s*", self.cleaned_data["students"]) if part]


class FromFileForm(AssigningForm):
    file = FileField(
        label=_("File"),
        help_text=_(
            "A row for each student, with the columns “team”, and “email”, “student id” or “login”. "
            "Canvas's group file works as it is."
        ),
    )
    field_order = ["file"]

    def clean_file(self) -> bytes:
        content: bytes = self.cleaned_data["file"].read(_MAX_FILE_BYTES + 1)
        if len(content) > _MAX_FILE_BYTES:
            raise forms.ValidationError(_("The file may be at most 1 MB. Keep only the two columns."))
        return content

    def carried(self) -> Form:
        return CarriedFileForm(
            initial=self.cleaned_data | {"file": b64encode(self.cleaned_data["file"]).decode()}
        )


class CarriedFileForm(AssigningForm):
    """The file again, as the preview's page sends it back."""

    file = forms.CharField()

    def clean_file(self) -> bytes:
        try:
            return b64decode(self.cleaned_data["file"])
        except ValueError:
            raise forms.ValidationError(_("Choose the file again.")) from None


class AtRandomForm(AssigningForm):
    size = forms.IntegerField(
        label=_("Team size"),
        min_value=2,
        help_text=_("For everyone who is still alone. Where it doesn't divide, some teams are smaller."),
    )
    by_section = forms.BooleanField(label=_("Keep each team within one section"), required=False)
    field_order = ["size", "by_section"]


class TeamNameForm(Form):
    name = forms.CharField(
        label=_("Team name"), max_length=60, help_text=_("Classmates see this on the leaderboard.")
    )
