"""Signing in with a password. Wrong ones are limited by account, as a lecture hall shares one address."""

from datetime import timedelta
from typing import Any

from django.contrib.auth import views as auth_views
from django.http import HttpRequest, HttpResponse
from django.urls import path
from django.utils.crypto import salted_hmac

from competition.accounts.models import normalised_email
from competition.accounts.queries import has_admin
from competition.core.refusals import TooOften
from competition.core.throttling import Limit
from competition.web.forms.accounts import SignInForm
from scoring.language import _

WRONG_PASSWORDS = Limit(_("wrong passwords for this account"), 10, timedelta(minutes=5))

# A browser that has signed in to an account has its own allowance, so that nobody can lock a classmate
# out on deadline night by typing their address.
_KNOWN_BROWSER = "podium_known"


class SignIn(auth_views.LoginView):
    template_name = "accounts/sign_in.html"
    form_class = SignInForm
    extra_context = {"has_admin": has_admin}

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        account = _mark_of(request.POST.get("username", ""))
        guesser = (account, request.COOKIES.get(_KNOWN_BROWSER) == account)
        try:
            WRONG_PASSWORDS.check(guesser)
        except TooOften as refusal:
            form = SignInForm(request, initial={"username": request.POST.get("username")})
            return self.render_to_response(self.get_context_data(form=form, refusal=refusal), status=429)
        response = super().post(request, *args, **kwargs)
        if response.status_code != 302:
            WRONG_PASSWORDS.count(guesser)
            return response
        response.set_cookie(
            _KNOWN_BROWSER,
            account,
            timedelta(days=180),
            secure=request.is_secure(),
            httponly=True,
            samesite="Lax",
        )
        return response


def _mark_of(email: str) -> str:
    return salted_hmac("podium.known-browser", normalised_email(email), algorithm="sha256").hexdigest()


urlpatterns = [
    path("sign-in", SignIn.as_view(), name="sign-in"),
    path("sign-out", auth_views.LogoutView.as_view(), name="sign-out"),
]
