"""A member's calendar and mail, and for staff who has not joined or submitted, and their reminders."""

from collections import Counter
from collections.abc import Sequence

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path, reverse
from django.utils import timezone
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_safe

from competition.core.links import absolute_url
from competition.core.mail import mail_is_configured
from competition.courses.access import CourseAccess
from competition.notices import preferences
from competition.notices.calendar import calendar_of
from competition.notices.participation import Dashboard, MissingSubmissions, StudentRow, dashboard_of
from competition.notices.preferences import reminder_rule, set_reminder_hours
from competition.web.decorators import course_page, open_page
from competition.web.forms.notices import MailForm, ReminderForm
from competition.web.pages import confirm, done, page_of, render_course
from scoring.language import _


@course_page
def notices(request: HttpRequest, access: CourseAccess) -> HttpResponse:
    member = preferences.own_membership(access)
    form = MailForm.of(request, current=vars(preferences.preferences_of(member)))
    if form.is_valid():
        preferences.choose_mail(member, **form.cleaned_data)
        return done(request, _("Your choices are saved."), "notices", access.course.slug)
    return render_course(
        request,
        access,
        "notices/notices.html",
        form=form if mail_is_configured() and access.is_student else None,
        calendar_url=absolute_url(preferences.calendar_path(member), request),
    )


@course_page
def replace_calendar_link(request: HttpRequest, access: CourseAccess) -> HttpResponse:
    if request.method == "POST":
        preferences.replace_calendar_link(access)
        return done(request, _("You have a new calendar link."), "notices", access.course.slug)
    return confirm(
        request,
        _("Replace your calendar link?"),
        _("Every calendar that uses the present link stops getting updates."),
        button=_("Replace"),
        back=reverse("notices", args=[access.course.slug]),
    )


@require_safe
@open_page
def calendar(request: HttpRequest, membership_id: int, secret: str) -> HttpResponse:
    member = preferences.member_with_calendar(membership_id, secret)
    site = absolute_url("/", request).removesuffix("/")
    return HttpResponse(calendar_of(member, site), content_type="text/calendar; charset=utf-8")


# The secret in the address does a CSRF token's work, and a mail program's unsubscribe button has no other.
@csrf_exempt
@open_page
def opt_out(request: HttpRequest, membership_id: int, secret: str) -> HttpResponse:
    member, stopped = preferences.member_opting_out(membership_id, secret), request.method == "POST"
    if stopped:
        preferences.choose_mail(member, mail_reminders=False, mail_announcements=False)
    return render(request, "notices/opt_out.html", {"course": member.course, "stopped": stopped})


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


urlpatterns = [
    path("courses/<slug:slug>/notices", notices, name="notices"),
    path("courses/<slug:slug>/notices/calendar", replace_calendar_link, name="replace-calendar-link"),
    path("calendar/<int:membership_id>/<slug:secret>/deadlines.ics", calendar, name="calendar"),
    path("no-mail/<int:membership_id>/<slug:secret>", opt_out, name="opt-out"),
    path("courses/<slug:slug>/dashboard", dashboard, name="dashboard"),
]
