"""Arriving from an LMS, a course's LMS tab, and the administrator's register."""

import json

from django.contrib import messages
from django.forms import model_to_dict
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path, reverse
from django.views.decorators.http import require_POST

from competition.accounts.models import User
from competition.core.refusals import NotFound
from competition.courses.access import CourseAccess, course_access
from competition.hosting.access import competition_access
from competition.hosting.queries import competitions_in
from competition.identities import handshakes
from competition.leagues.access import league_access
from competition.leagues.queries import leagues_in
from competition.leagues.subjects import (
    SubjectAccess,
    subject_of,
)
from competition.lms import actions, enrolling, platforms, queries
from competition.lms.launches import PROTOCOL, VerifiedLaunch
from competition.lms.models import CourseLink, Platform
from competition.lms.platforms import canvas_configuration, tool_urls
from competition.web.arrivals import sign_in_visitor
from competition.web.decorators import course_page, open_page, user_page
from competition.web.forms.lms import CourseLinkForm, PlatformForm
from competition.web.pages import confirm, done, page_of, render_course, render_form
from scoring.language import _


@open_page
def arrive(request: HttpRequest, ticket: str) -> HttpResponse:
    handshake = handshakes.redeem(request, PROTOCOL, ticket)
    arrival = VerifiedLaunch.of(handshake)
    enrolling.require_admissible(arrival)
    link = arrival.course_link()
    holder = enrolling.place_holder(link, arrival.launch.sub) if link else None
    user = sign_in_visitor(request, handshake, arrival.visitor, holder)
    if isinstance(user, HttpResponse):
        return user
    if link:
        return handshakes.finish(handshake, _enter(request, user, link, arrival))
    if "choice" in request.POST:
        return redirect(request.path)
    form = CourseLinkForm.of(request, courses=(courses := enrolling.linkable_courses(user)))
    if form.is_valid():
        with form.showing_refusals():
            link = enrolling.link_course(course_access(user, form.cleaned_data["course"]), arrival)
            enrolling.enter(user, link, arrival)
            message = _("Tied. People in {link} can now come straight in.", link=link)
            return handshakes.finish(handshake, done(request, message, "course-lms", link.course.slug))
    return render_form(request, "lms/link_course.html", form, arrival=arrival, courses=courses)


def _enter(request: HttpRequest, user: User, link: CourseLink, arrival: VerifiedLaunch) -> HttpResponse:
    access = enrolling.enter(user, link, arrival)
    if competition := enrolling.linked_competition(access, link, arrival):
        return redirect("overview", competition.slug)
    if arrival.launch.competition_slug:
        messages.warning(request, _("That link is to a competition that is not published in this course."))
    return redirect("course", link.course.slug)


@course_page
def course_lms(request: HttpRequest, access: CourseAccess) -> HttpResponse:
    if not (link := queries.course_link_of(access)):
        return render_course(request, access, "lms/unlinked.html", platforms=Platform.objects.order_by("pk"))
    published = [one for one in competitions_in([access]) if one.competition.published_at]
    columns = [("league-lms-grades", subject_of(one), queries.sending(one)) for one in leagues_in([access])]
    columns += [("lms-grades", one.competition, queries.sending(one)) for one in published]
    return render_course(request, access, "lms/course.html", link=link, columns=columns)


@require_POST
@course_page
def sync_roster(request: HttpRequest, access: CourseAccess) -> HttpResponse:
    actions.sync_roster(access)
    return redirect("course-lms", access.course.slug)


@course_page
def sync_and_drop(request: HttpRequest, access: CourseAccess) -> HttpResponse:
    access.require_instructor()
    if request.method == "POST":
        actions.sync_roster(access, drop=True)
        return redirect("course-lms", access.course.slug)
    return confirm(
        request,
        _("Drop the students who have left {link}?", link=queries.required_course_link(access)),
        _(
            "Podium fetches the class list. Students who came from it and are no longer on it lose access "
            "to the course, and leave the gradebook."
        ),
        _("Their submissions stay, and an instructor can restore them on the People page."),
        button=_("Sync and drop"),
        back=reverse("course-lms", args=[access.course.slug]),
    )


@course_page
def unlink(request: HttpRequest, access: CourseAccess) -> HttpResponse:
    access.require_instructor()
    if request.method == "POST":
        actions.unlink_course(access)
        return done(request, _("The course is untied."), "course-lms", access.course.slug)
    return confirm(
        request,
        _("Untie from {link}?", link=queries.required_course_link(access)),
        _("Links there stop working, and no more grades are sent. Students with no password are shut out."),
        _("Members, submissions and the grades already sent all stay."),
        button=_("Untie"),
        back=reverse("course-lms", args=[access.course.slug]),
    )


@course_page
def grades(
    request: HttpRequest, course: CourseAccess, competition: str = "", league: str = ""
) -> HttpResponse:
    access = league_access(course.user, league) if league else competition_access(course.user, competition)
    if access.course != course.course:
        raise NotFound(_("This course has no such competition."))
    if request.method != "POST" and request.GET.keys() & {"start", "everyone"}:
        return _confirm_sending(request, access)
    if request.method != "POST":
        sending = queries.sending(access)
        page = page_of(request, sending.students)
        return render_course(
            request, course, "lms/grades.html", subject=subject_of(access), sending=sending, page=page
        )
    if "stop" in request.POST:
        actions.stop_sending(access)
    else:
        actions.send_grades(access, everyone="everyone" in request.GET)
    return redirect(request.path)


def _confirm_sending(request: HttpRequest, access: SubjectAccess) -> HttpResponse:
    access.require_instructor()
    if "everyone" in request.GET:
        warning = _("Any grade in this column that a teacher has changed in the LMS is replaced.")
        return confirm(
            request, _("Send every grade again?"), warning, button=_("Send all"), back=request.path
        )
    return confirm(
        request,
        _("Send the grades to {link}?", link=queries.required_course_link(access)),
        _("Grades that are released go to its gradebook now, and others whenever you release them."),
        _("You can stop the sending, but Podium can't take back a grade that has gone."),
        button=_("Send released grades"),
        back=request.path,
    )


@user_page
def register(request: HttpRequest, user: User, platform_id: int | None = None) -> HttpResponse:
    registered = platforms.platforms(user)
    platform = None if platform_id is None else platforms.platform_with_id(user, platform_id)
    form = PlatformForm.of(request, current=model_to_dict(platform) if platform else None)
    if form.is_valid():
        with form.showing_refusals():
            saved = platforms.save_platform(user, platform_id, **form.cleaned_data)
            message = _("Saved. Teachers can now open Podium from {saved}.", saved=saved)
            return done(request, message, "platforms")
    return render_form(
        request,
        "lms/platform.html" if platform else "lms/platforms.html",
        form,
        platform=platform,
        platforms=registered,
        urls=tool_urls(request),
        canvas=json.dumps(canvas_configuration(request), indent=2),
    )


@user_page
def remove(request: HttpRequest, user: User, platform_id: int) -> HttpResponse:
    platform = platforms.platform_with_id(user, platform_id)
    if request.method == "POST":
        platforms.remove_platform(user, platform_id)
        return done(request, _("{platform} is removed.", platform=platform), "platforms")
    return confirm(
        request,
        _("Remove {platform}?", platform=platform),
        _(
            "Nobody can come in from it any more, and its courses ({count}) are untied.",
            count=platform.course_links.count(),
        ),
        _("Accounts, members and submissions stay."),
        button=_("Remove"),
        back=reverse("platforms"),
    )


urlpatterns = [
    path("lms/arrival/<slug:ticket>", arrive, name="lms-arrival"),
    path("courses/<slug:slug>/lms", course_lms, name="course-lms"),
    path("courses/<slug:slug>/lms/sync", sync_roster, name="lms-sync"),
    path("courses/<slug:slug>/lms/sync-and-drop", sync_and_drop, name="lms-sync-and-drop"),
    path("courses/<slug:slug>/lms/untie", unlink, name="lms-unlink"),
    path("courses/<slug:slug>/lms/grades/<slug:competition>", grades, name="lms-grades"),
    path("courses/<slug:slug>/lms/league-grades/<slug:league>", grades, name="league-lms-grades"),
    path("admin/lms", register, name="platforms"),
    path("admin/lms/<int:platform_id>", register, name="platform"),
    path("admin/lms/<int:platform_id>/remove", remove, name="remove-platform"),
]
