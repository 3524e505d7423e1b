"""Correcting an account's address."""

from django.http import HttpRequest, HttpResponse
from django.urls import path, reverse

from competition.accounts.actions import account_for_admin
from competition.accounts.models import User
from competition.people import addresses
from competition.web.forms.accounts import EmailForm, OwnAddressForm
from competition.web.guards import user_page
from competition.web.pages import done, render_form
from scoring.language import _


@user_page
def own_address(request: HttpRequest, user: User) -> HttpResponse:
    addresses.require_correctable(user)
    form = OwnAddressForm.of(request, initial={"email": user.email})
    if form.is_valid():
        with form.showing_refusals():
            addresses.correct_own_address(user, **form.cleaned_data)
            return done(request, _("You now sign in as {email}.", email=user.email), "account")
    return render_form(request, "accounts/address.html", form, person=user, back=reverse("account"))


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
    path("account/address", own_address, name="own-address"),
    path("admin/accounts/<int:user_id>/address", account_address, name="account-address"),
]
