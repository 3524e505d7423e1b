from typing import Any

from django import forms

from competition.courses.models import Course
from competition.lms.platforms import CANVAS_ISSUER
from competition.web.forms.base import Form


class PlatformForm(Form):
    name = forms.CharField(help_text="What your students call it, such as Canvas.")
    issuer = forms.CharField(help_text=f"Canvas: {CANVAS_ISSUER}. Moodle: its “Platform ID”.")
    client_id = forms.CharField(label="Client id")
    deployment_ids = forms.CharField(label="Deployment ids", help_text="Separated by spaces.")
    authentication_url = forms.CharField(
        label="Authentication URL",
        required=False,
        help_text="Leave these three empty for hosted Canvas or Moodle.",
    )
    token_url = forms.CharField(label="Access token URL", required=False)
    keys_url = forms.CharField(label="Public key set URL", required=False)
    verifies_addresses = forms.BooleanField(
        label="Its addresses and student ids are verified",
        required=False,
        help_text="Tick this only if people can't change their own there.",
    )


class TieForm(Form):
    course = forms.ChoiceField(label="Course in Podium", widget=forms.RadioSelect)

    def __init__(self, *posted: Any, courses: list[Course], **options: Any) -> None:
        super().__init__(*posted, **options)
        self.fields["course"].choices = [(course.slug, course.name) for course in courses]  # type: ignore[attr-defined]
