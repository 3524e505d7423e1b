"""Who has not joined or submitted, for staff."""

from collections import Counter
from collections.abc import Sequence

from django.http import HttpRequest, HttpResponse
from django.urls import path
from django.utils import timezone

from competition.core.mail import mail_is_configured
from competition.courses.access import CourseAccess
from competition.notices.participation import Dashboard, MissingSubmissions, StudentRow, dashboard_of
from competition.notices.preferences import reminder_rule, set_reminder_hours
from competition.web.decorators import course_page
from competition.web.forms.notices import ReminderForm
from competition.web.pages import done, page_of, render_course
from scoring.language import _


@course_page
def dashboard(request: HttpRequest, access: CourseAccess) -> HttpResponse:
    found, hours = dashboard_of(access), reminder_rule(access.course).hours
    form = ReminderForm.of(request, current={"hours": hours})
    if form.is_valid():
        with form.showing_refusals():
            set_reminder_hours(access, form.cleaned_data["hours"])
            return done(request, _("The reminders are set."), "dashboard", access.course.slug)
    chosen, section = _chosen(request, found), request.GET.get("section")
    section = section if section in found.sections else None
    absent: Sequence[StudentRow] = chosen.not_submitted if chosen else found.not_joined
    listed = [student for student in absent if section in (None, student.section)]
    columns: list[tuple[str, Sequence[StudentRow]]] = [("", found.not_joined)]
    columns += [(each.slug, each.not_submitted) for each in found.competitions]
    counts = [(slug, Counter(student.section for student in students)) for slug, students in columns]
    return render_course(
        request,
        access,
        "notices/dashboard.html",
        dashboard=found,
        students=sum(found.sections.values()),
        totals=[(slug, count.total()) for slug, count in counts],
        rows=[
            (name, size, [(slug, count[name]) for slug, count in counts])
            for name, size in found.sections.items()
        ],
        chosen=chosen,
        section=section,
        page=page_of(request, listed),
        addresses=", ".join(student.email for student in listed if student.email),
        form=form,
        hours=hours,
        sends_mail=mail_is_configured(),
    )


def _chosen(request: HttpRequest, found: Dashboard) -> MissingSubmissions | None:
    """The competition asked for, or else the next to close. None stands for joining."""
    if (slug := request.GET.get("competition")) is not None:
        return next((each for each in found.competitions if each.slug == slug), None)
    return next((each for each in found.competitions if each.deadline > timezone.now()), None)


urlpatterns = [path("courses/<slug:slug>/dashboard", dashboard, name="dashboard")]
