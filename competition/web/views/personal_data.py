"""Exporting and anonymising one person's data."""

from typing import Any

from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path, reverse
from django.views.decorators.http import require_POST

from competition.accounts.actions import account_for_admin
from competition.accounts.models import User
from competition.courses.access import CourseAccess
from competition.courses.queries import member
from competition.people import anonymising, personal_data
from competition.web.decorators import course_page, download, user_page
from competition.web.pages import done
from competition.web.views.people import person_url
from scoring.language import _


@require_POST
@course_page
def member_data(request: HttpRequest, access: CourseAccess, user_id: int) -> FileResponse:
    return personal_data.export_member_data(access, user_id).response()


@course_page
def anonymise_member(request: HttpRequest, access: CourseAccess, user_id: int) -> HttpResponse:
    outcome = anonymising.anonymise_member(access, user_id, **_options(request))
    if request.method == "POST":
        (person,) = outcome.stand_ins
        return done(request, _("They are now {person}.", person=person), person_url(person))
    person = member(access, user_id)
    return _preview(request, str(person), outcome, person_url(person))


@user_page
def anonymise_account(request: HttpRequest, user: User, user_id: int) -> HttpResponse:
    outcome = anonymising.anonymise_account(user, user_id, **_options(request))
    if request.method == "POST":
        return done(request, _("The account is deleted, and its work is anonymised."), "accounts")
    return _preview(request, account_for_admin(user, user_id).email, outcome, reverse("accounts"))


def _options(request: HttpRequest) -> dict[str, Any]:
    return {"keep": request.POST.getlist("keep"), "preview": request.method != "POST"}


def _preview(
    request: HttpRequest, person: str, outcome: anonymising.Anonymisation, back: str
) -> HttpResponse:
    return render(request, "accounts/anonymise.html", {"person": person, "outcome": outcome, "back": back})


urlpatterns = [
    path("account/data.zip", user_page(download(personal_data.export_own_data)), name="own-data"),
    path("courses/<slug:slug>/people/<int:user_id>/data.zip", member_data, name="member-data"),
    path("courses/<slug:slug>/people/<int:user_id>/anonymise", anonymise_member, name="anonymise-member"),
    path("admin/accounts/<int:user_id>/anonymise", anonymise_account, name="anonymise-account"),
]
