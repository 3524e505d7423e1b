from typing import Any

from django import forms

from competition.courses.models import Course
from competition.lms.platforms import CANVAS_ISSUER
from competition.web.forms.base import Form
from scoring.language import _


class PlatformForm(Form):
    name = forms.CharField(label=_("Name"), help_text=_("What your students call it, such as Canvas."))
    issuer = forms.CharField(
        label=_("Issuer"),
        help_text=_("Canvas: {canvas_issuer}. Moodle: its “Platform ID”.", canvas_issuer=CANVAS_ISSUER),
    )
    client_id = forms.CharField(label=_("Client id"))
    deployment_ids = forms.CharField(label=_("Deployment ids"), help_text=_("Separated by spaces."))
    authentication_url = forms.CharField(
        label=_("Authentication URL"),
        required=False,
        help_text=_("Leave these three empty for hosted Canvas or Moodle."),
    )
    token_url = forms.CharField(label=_("Access token URL"), required=False)
    keys_url = forms.CharField(label=_("Public key set URL"), required=False)
    verifies_addresses = forms.BooleanField(
        label=_("Its addresses and student ids are verified"),
        required=False,
        help_text=_("Tick this only if people can't change their own there."),
    )


class CourseLinkForm(Form):
    course = forms.ChoiceField(label=_("Course in Podium"), widget=forms.RadioSelect)

    def __init__(self, *posted: Any, courses: list[Course], **options: Any) -> None:
        super().__init__(*posted, **options)
        self.set_choices("course", ((course.slug, course.name) for course in courses))
