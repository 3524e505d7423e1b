from collections.abc import Iterable

from django import forms

from competition.courses.models import Admission, Membership, Role, time_zones
from competition.web.forms.base import EditForm, FileField, Form
from scoring.language import _


class CourseForm(Form):
    name = forms.CharField(label=_("Course name"), help_text=_("For example “Econometrics II, spring 2027”."))
    timezone = forms.ChoiceField(
        label=_("Time zone"),
        choices=lambda: [("", _("Choose…")), *((zone, zone) for zone in time_zones())],
        help_text=_("Deadlines are entered and shown in it, and quotas reset at its midnight."),
        widget=forms.Select({"data-guess-zone": True}),
    )


class CourseSettingsForm(EditForm, CourseForm):
    joining_open = forms.BooleanField(label=_("The join link takes new students"), required=False)
    admission = forms.ChoiceField(
        label=_("Whom it lets in"),
        choices=Admission.choices,
        help_text=_("A personal link from the People page always works."),
    )
    mail_domains = forms.CharField(
        label=_("Mail domains"),
        required=False,
        help_text=_(
            "For example “example.edu”, which also takes students.example.edu. Where the site can't send "
            "mail, no address can be verified, and everyone waits for your approval."
        ),
    )


class JoinCodeForm(Form):
    code = forms.CharField(label=_("Join code"), widget=forms.TextInput({"autocomplete": "off"}))


class ClassListForm(Form):
    file = FileField(label=_("Class list"), help_text=_("CSV or Excel, just as it was exported."))
    mail_domain = forms.CharField(
        label=_("Mail domain (optional)"),
        required=False,
        max_length=200,
        help_text=_("If the file has only logins: “example.edu” turns jsmith into jsmith@example.edu."),
    )


class DetailsForm(Form):
    name = forms.CharField(label=_("Full name"), required=False)
    email = forms.EmailField(label=_("Email address"), required=False)
    student_id = forms.CharField(label=_("Student id"), required=False)
    section = forms.CharField(label=_("Section"), required=False)


class ChangeDetailsForm(EditForm, DetailsForm):
    pass


class RoleForm(Form):
    role = forms.ChoiceField(
        label=_("Role"),
        choices=Role.choices,
        initial=Role.STUDENT,
        help_text=_(
            "Assistants see solutions, private scores and names. Instructors also set the rules and decide "
            "who is in the course."
        ),
    )


class NewPersonForm(DetailsForm, RoleForm):
    pass


class PlaceForm(Form):
    place = forms.TypedChoiceField(label=_("Listed student"), coerce=int)

    def offer(self, places: Iterable[Membership]) -> None:
        labels = ((p.user_id, " · ".join(filter(None, [p.name, p.email, p.student_id]))) for p in places)
        self.set_choices("place", [("", _("Choose…")), *labels])
