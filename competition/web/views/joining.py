"""From a join link or code into a course, with a new account if need be."""

from django.contrib.auth import login
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path

from competition.accounts.actions import new_user, save_new_user
from competition.courses.actions import join_course
from competition.courses.queries import course_with_code
from competition.web.forms.accounts import SignUpForm
from competition.web.forms.base import Form
from competition.web.forms.courses import JoinCodeForm
from competition.web.guards import open_page, viewer_of
from competition.web.pages import done, render_form


@open_page
def enter_code(request: HttpRequest) -> HttpResponse:
    form = JoinCodeForm.of(request)
    if form.is_valid():
        with form.showing_refusals():
            return redirect("join", course_with_code(form.cleaned_data["code"]).join_code)
    return render_form(request, "courses/enter_code.html", form)


@open_page
def join(request: HttpRequest, code: str) -> HttpResponse:
    course, viewer = course_with_code(code), viewer_of(request)
    if viewer and course.memberships.active().filter(user=viewer).exists():
        return redirect("course", course.slug)
    form = Form.of(request) if viewer else SignUpForm.of(request)
    if form.is_valid():
        with form.showing_refusals():
            user = viewer or new_user(**form.cleaned_data)
            # An account is made only together with its place in a course.
            with transaction.atomic():
                if not viewer:
                    save_new_user(user)
                join_course(user, code)
            login(request, user)
            return done(request, f"You have joined {course}.", "course", course.slug)
    return render_form(request, "courses/join.html", form, course=course)


urlpatterns = [
    path("join", enter_code, name="enter-code"),
    path("join/<code>", join, name="join"),
]
