"""From a join link, a code or a personal link into a course, with a new account if need be."""

from collections.abc import Callable

from django.contrib.auth import login
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path
from django.views.decorators.http import require_POST

from competition.accounts.actions import new_user, save_new_user
from competition.accounts.models import User
from competition.courses import admission
from competition.courses.actions import join_course
from competition.courses.admission import limiting_guesses
from competition.courses.models import Course, Membership
from competition.courses.queries import course_with_code, is_member, place_with_secret
from competition.web.decorators import open_page, user_page, viewer_of
from competition.web.forms.accounts import SignUpForm
from competition.web.forms.base import Form
from competition.web.forms.courses import JoinCodeForm
from competition.web.pages import done, render_form
from scoring.language import _


@open_page
def enter_code(request: HttpRequest) -> HttpResponse:
    form = JoinCodeForm.of(request)
    if form.is_valid():
        with form.showing_refusals(), limiting_guesses(request, viewer_of(request)):
            return redirect("join", course_with_code(form.cleaned_data["code"]).join_code)
    return render_form(request, "courses/enter_code.html", form)


@open_page
def join(request: HttpRequest, code: str) -> HttpResponse:
    viewer = viewer_of(request)
    with limiting_guesses(request, viewer):
        course = course_with_code(code)
    if viewer and is_member(viewer, course):
        return redirect("course", course.slug)
    return _entrance(request, "courses/join.html", course, lambda user: join_course(user, code))


@open_page
def take_place(request: HttpRequest, secret: str) -> HttpResponse:
    place = place_with_secret(secret)
    return _entrance(
        request,
        "courses/take_place.html",
        place.course,
        lambda user: admission.take_place(user, secret),
        place,
    )


@require_POST
@user_page
def take_offered_place(request: HttpRequest, user: User, slug: str) -> HttpResponse:
    return _welcome(request, user, admission.take_offered_place(user, slug))


def _entrance(
    request: HttpRequest,
    template: str,
    course: Course,
    enter: Callable[[User], object],
    place: Membership | None = None,
) -> HttpResponse:
    viewer = viewer_of(request)
    listed = {"name": place.listed_name, "email": place.listed_email} if place else {}
    form = Form.of(request) if viewer else SignUpForm.of(request, initial=listed)
    if not viewer and listed.get("name"):
        form.fields["name"].disabled = True
    if form.is_valid():
        with form.showing_refusals():
            user = viewer or new_user(**form.cleaned_data)
            # An account is made only together with its place in a course, or its request for one.
            with transaction.atomic():
                if not viewer:
                    save_new_user(user)
                enter(user)
            login(request, user)
            return _welcome(request, user, course)
    return render_form(request, template, form, course=course, place=place)


def _welcome(request: HttpRequest, user: User, course: Course) -> HttpResponse:
    if is_member(user, course):
        return done(request, _("You have joined {course}.", course=course), "course", course.slug)
    return redirect("home")


urlpatterns = [
    path("join", enter_code, name="enter-code"),
    path("join/<code>", join, name="join"),
    path("place/<secret>", take_place, name="take-place"),
    path("courses/<slug:slug>/take-place", take_offered_place, name="take-offered-place"),
]
