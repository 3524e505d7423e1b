"""The administrator's pages: accounts, and the site's status."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path, reverse
from django.views.decorators.http import require_POST

from competition.accounts import actions
from competition.accounts.actions import account_for_admin
from competition.accounts.links import password_path
from competition.accounts.models import User
from competition.accounts.queries import accounts_matching
from competition.core.links import absolute_url
from competition.core.status import vitals
from competition.people import addresses
from competition.web.decorators import user_page
from competition.web.forms.accounts import EmailForm, InstructorForm
from competition.web.pages import done, page_of, render_form, search_text
from competition.web.receipts import shown_once
from scoring.language import _


def show_password_link(request: HttpRequest, person: User, link_path: str, back: str) -> HttpResponse:
    context = {"person": person, "link": absolute_url(link_path, request), "back": back}
    return shown_once(render(request, "accounts/password_link.html", context), back)


@user_page
def accounts(request: HttpRequest, user: User) -> HttpResponse:
    actions.require_admin(user)
    form = InstructorForm.of(request)
    if form.is_valid():
        with form.showing_refusals():
            person = actions.set_instructor(user, is_instructor=True, **form.cleaned_data)
            if not person.has_usable_password():
                return show_password_link(request, person, password_path(person), reverse("accounts"))
            told = [_("{person} can now create courses.", person=person)]
            if not person.is_verified:
                told.append(_("The address is not verified: check that the account is theirs."))
            return done(request, " ".join(told), "accounts")
    search = search_text(request)
    page = page_of(request, accounts_matching(search))
    return render_form(request, "accounts/accounts.html", form, page=page, search=search)


@require_POST
@user_page
def unmake_instructor(request: HttpRequest, user: User) -> HttpResponse:
    person = actions.set_instructor(user, request.POST.get("email", ""), is_instructor=False)
    message = _("{person} can't create new courses now, and keeps those they have.", person=person)
    return done(request, message, "accounts")


@require_POST
@user_page
def password_link(request: HttpRequest, user: User, user_id: int) -> HttpResponse:
    return show_password_link(request, *actions.password_link_from_admin(user, user_id), reverse("accounts"))


@user_page
def status(request: HttpRequest, user: User) -> HttpResponse:
    actions.require_admin(user)
    return render(request, "status.html", {"vitals": vitals()})


@user_page
def account_address(request: HttpRequest, user: User, user_id: int) -> HttpResponse:
    person = account_for_admin(user, user_id)
    form = EmailForm.of(request, current={"email": person.email})
    if form.is_valid():
        with form.showing_refusals():
            person = addresses.correct_address(user, user_id, form.cleaned_data["email"])
            return done(request, _("They now sign in as {email}.", email=person.email), "accounts")
    return render_form(request, "accounts/address.html", form, person=person, back=reverse("accounts"))


urlpatterns = [
    path("admin/accounts", accounts, name="accounts"),
    path("admin/accounts/unmake-instructor", unmake_instructor, name="unmake-instructor"),
    path("admin/accounts/<int:user_id>/password-link", password_link, name="admin-password-link"),
    path("admin/status", status, name="site-status"),
    path("admin/accounts/<int:user_id>/address", account_address, name="account-address"),
]
