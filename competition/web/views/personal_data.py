"""Exporting and anonymising one person's data."""

from django.http import FileResponse, HttpRequest, HttpResponse
from django.urls import path, reverse
from django.views.decorators.http import require_POST

from competition.accounts.actions import account_for_admin
from competition.accounts.models import User
from competition.courses.access import CourseAccess
from competition.courses.people import changeable_member
from competition.web.guards import course_page, user_page
from competition.web.pages import confirm, done
from competition.web.views.people import person_url
from competition.workflows import anonymising, personal_data
from scoring.language import _

_CONSEQUENCES = (
    _(
        "Their name, address and ids are removed, from the log too. So are their posts, their attached "
        "reports, and the names and descriptions of their files. Their teams get new pseudonyms."
    ),
    _("Their scores stay, so nobody's rank moves. They leave the gradebook: export it first if you need it."),
    _(
        "A nickname or a first name alone in what others wrote stays, and so do earlier team names in the "
        "log."
    ),
    _("This can't be undone."),
)


@user_page
def own_data(request: HttpRequest, user: User) -> FileResponse:
    return personal_data.export_own_data(user).response()


@require_POST
@course_page
def member_data(request: HttpRequest, access: CourseAccess, user_id: int) -> FileResponse:
    return personal_data.export_member_data(access, user_id).response()


@course_page
def anonymise_member(request: HttpRequest, access: CourseAccess, user_id: int) -> HttpResponse:
    access.require_instructor()
    if request.method == "POST":
        person = anonymising.anonymise_member(access, user_id)
        return done(request, _("They are now {person}.", person=person), person_url(person))
    person = changeable_member(access, user_id)
    scope = _("They are dropped from this course. If they are in no other, their account is deleted.")
    return confirm(
        request,
        _("Anonymise {person}?", person=person),
        scope,
        *_CONSEQUENCES,
        button=_("Anonymise"),
        back=person_url(person),
    )


@user_page
def anonymise_account(request: HttpRequest, user: User, user_id: int) -> HttpResponse:
    if request.method == "POST":
        anonymising.anonymise_account(user, user_id)
        return done(request, _("The account is deleted, and its work is anonymised."), "accounts")
    title = _("Anonymise {email}?", email=account_for_admin(user, user_id).email)
    scope = _("The account is deleted, and they are dropped from every course.")
    return confirm(request, title, scope, *_CONSEQUENCES, button=_("Anonymise"), back=reverse("accounts"))


urlpatterns = [
    path("account/data.zip", own_data, name="own-data"),
    path("courses/<slug:slug>/people/<int:user_id>/data.zip", member_data, name="member-data"),
    path("courses/<slug:slug>/people/<int:user_id>/anonymise", anonymise_member, name="anonymise-member"),
    path("admin/accounts/<int:user_id>/anonymise", anonymise_account, name="anonymise-account"),
]
