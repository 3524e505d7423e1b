import secrets
from collections.abc import Mapping
from typing import Any

from django import forms

from competition.handins.models import HAND_IN_SETTINGS
from competition.handins.parties import Party
from competition.handins.rules import endings
from competition.handins.wording import file_rule
from competition.web.forms.base import EditForm, FileField, Form, LocalTimeField, ZonedForm
from competition.web.forms.settings import SettingsForm
from scoring.language import _


class NewHandInForm(ZonedForm, SettingsForm):
    settings = HAND_IN_SETTINGS

    def __init__(self, *posted: Any, is_league: bool, **options: Any) -> None:
        super().__init__(*posted, **options)
        if is_league:
            del self.fields["for_picks"]
            self.fields["deadline"].required, self.fields["deadline"].help_text = True, ""


class HandInForm(EditForm, NewHandInForm):
    pass


class VersionForm(Form):
    file = FileField(label=_("Your file"), error_messages={"required": _("Choose a file first.")})
    # Any of the team's submissions will do: the picks may have changed while the page was open.
    submission = forms.IntegerField(label=_("The submission that it made"), required=False)
    choose = forms.BooleanField(label=_("Count this version, although it is late"), required=False)
    key = forms.CharField(widget=forms.HiddenInput, required=False, initial=secrets.token_hex)
    shown = forms.IntegerField(widget=forms.HiddenInput, required=False)

    def __init__(self, *posted: Any, party: Party, submissions: Mapping[int, str]) -> None:
        initial = {
            "submission": next(iter([*party.missing_picks, *party.picks]), None),
            "shown": max((one.id for one in party.versions), default=0),
        }
        super().__init__(*posted, initial=initial)
        self.fields["file"].help_text = file_rule(party.hand_in)
        # A browser matches only the last ending, as of `.tar.gz`.
        if accepted := ",".join(f".{each.rpartition('.')[2]}" for each in endings(party.hand_in)):
            self.fields["file"].widget.attrs["accept"] = accepted
        self.fields["submission"].widget = forms.Select(choices=list(submissions.items()))


class ExtensionForm(EditForm, ZonedForm):
    extension = LocalTimeField(
        label=_("Own deadline"), required=False, help_text=_("Any late period follows it. Empty: none.")
    )
