import secrets

from django import forms

from competition.submissions.intake import Details
from competition.submissions.models import ModelFamily
from competition.web.forms.base import Form


class UploadForm(Form):
    file = forms.FileField(
        label="Your predictions", allow_empty_file=True, error_messages={"required": "Choose a file first."}
    )
    description = forms.CharField(
        required=False, max_length=500, help_text="A note to yourself: which model is this?"
    )
    model_family = forms.ChoiceField(required=False, choices=[("", "Not stated"), *ModelFamily.choices])
    parameters = forms.IntegerField(label="Number of parameters", required=False, min_value=0)
    cv_score = forms.FloatField(label="Your own cross-validated score", required=False)
    on_board = forms.BooleanField(label="Show it on the leaderboards, as a baseline", required=False)
    key = forms.CharField(widget=forms.HiddenInput, required=False, initial=secrets.token_hex)

    def details(self) -> Details:
        return Details(
            **{name: value for name, value in self.cleaned_data.items() if name not in ("file", "key")}
        )


class TeamNameForm(Form):
    name = forms.CharField(
        label="Team name", max_length=60, help_text="Classmates see this on the leaderboard."
    )
