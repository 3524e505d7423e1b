"""The home page, and a course's own pages."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path, reverse

from competition.accounts.models import User
from competition.core.links import absolute_url
from competition.core.mail import mail_is_configured
from competition.core.refusals import NotAllowed
from competition.courses import actions, queries
from competition.courses.access import CourseAccess
from competition.handins.progress import outstanding, published_hand_ins
from competition.hosting.access import Access
from competition.hosting.queries import competitions_in
from competition.leaderboards.standing import Standing, standing_of
from competition.leagues.access import LeagueAccess
from competition.leagues.models import Round
from competition.leagues.queries import RoundDue, leagues_in, round_due
from competition.web.decorators import course_page, user_page
from competition.web.forms.courses import CourseForm, CourseSettingsForm
from competition.web.pages import confirm, done, page_of, render_course, render_form
from scoring.language import _


def _with_standings(courses: list[CourseAccess]) -> list[tuple[Access, Standing | None]]:
    """A student's standing shows until the reveal: after it, a list would have to build every old board."""
    rounds = Round.objects.filter(league__course__in=[access.course for access in courses])
    in_leagues = set(rounds.values_list("competition", flat=True))  # their league's card stands for them
    return [
        (access, standing_of(access) if access.is_student and not access.is_revealed else None)
        for access in competitions_in(courses)
        if access.competition.pk not in in_leagues
    ]


def _with_rounds_due(courses: list[CourseAccess]) -> list[tuple[LeagueAccess, RoundDue | None]]:
    return [(access, round_due(access)) for access in leagues_in(courses)]


@user_page
def home(request: HttpRequest, user: User) -> HttpResponse:
    courses = queries.courses_of(user)
    competitions, leagues = _with_standings(courses), _with_rounds_due(courses)
    listed = [
        (
            access,
            [(entry, own) for entry, own in competitions if entry.course == access.course],
            [(entry, due) for entry, due in leagues if entry.course == access.course],
        )
        for access in courses
    ]
    context = {
        "courses": listed,
        "offered": queries.places_offered_to(user),
        "awaited": queries.courses_awaited_by(user),
        "can_verify": mail_is_configured() and not user.is_verified,
    }
    return render(request, "courses/home.html", context)


@user_page
def new_course(request: HttpRequest, user: User) -> HttpResponse:
    if not user.can_create_courses:
        raise NotAllowed(_("Only instructors can create courses. Ask the site's administrator."))
    form = CourseForm.of(request)
    if form.is_valid():
        with form.showing_refusals():
            return redirect("course", actions.create_course(user, **form.cleaned_data).slug)
    return render_form(request, "courses/new.html", form)


@course_page
def course(request: HttpRequest, access: CourseAccess) -> HttpResponse:
    link = absolute_url(reverse("join", args=[access.course.join_code]), request) if access.is_staff else ""
    return render_course(
        request,
        access,
        "courses/course.html",
        competitions=_with_standings([access]),
        leagues=_with_rounds_due([access]),
        outstanding=outstanding(access, published_hand_ins(access.course)),
        join_link=link,
        waiting=access.course.join_requests.count() if access.is_staff else 0,
    )


@course_page
def settings(request: HttpRequest, access: CourseAccess) -> HttpResponse:
    access.require_instructor()
    form = CourseSettingsForm.of(request, initial=dict(vars(access.course)))
    if form.is_valid():
        with form.showing_refusals():
            actions.change_course(access, **form.changes())
            return done(request, _("Saved."), "course", access.course.slug)
    return render_course(request, access, "courses/settings.html", form=form)


@course_page
def replace_join_link(request: HttpRequest, access: CourseAccess) -> HttpResponse:
    access.require_instructor()
    if request.method == "POST":
        actions.replace_join_code(access)
        return done(request, _("The old join link no longer works."), "course", access.course.slug)
    return confirm(
        request,
        _("Replace the join link?"),
        _("The present link and code stop working. Students who have joined stay in the course."),
        button=_("Replace the link"),
        back=reverse("course-settings", args=[access.course.slug]),
    )


@course_page
def log(request: HttpRequest, access: CourseAccess) -> HttpResponse:
    return render_course(
        request, access, "courses/log.html", page=page_of(request, queries.log_entries(access))
    )


urlpatterns = [
    path("", home, name="home"),
    path("courses/new", new_course, name="new-course"),
    path("courses/<slug:slug>/", course, name="course"),
    path("courses/<slug:slug>/settings", settings, name="course-settings"),
    path("courses/<slug:slug>/settings/join-link", replace_join_link, name="replace-join-link"),
    path("courses/<slug:slug>/log", log, name="course-log"),
]
