from django import forms

from competition.courses.models import time_zones
from competition.web.forms.base import EditForm, Form


class CourseForm(Form):
    name = forms.CharField(label="Course name", help_text="For example “Econometrics II, spring 2027”.")
    timezone = forms.ChoiceField(
        label="Time zone",
        choices=lambda: [("", "Choose…"), *((zone, zone) for zone in time_zones())],
        help_text="Deadlines are entered and shown in it, and quotas reset at its midnight.",
        widget=forms.Select({"data-guess-zone": True}),
    )


class CourseSettingsForm(EditForm, CourseForm):
    joining_open = forms.BooleanField(label="The join link takes new students", required=False)


class JoinCodeForm(Form):
    code = forms.CharField(label="Join code", widget=forms.TextInput({"autocomplete": "off"}))
