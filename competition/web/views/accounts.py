"""Signing in, passwords, and one's own account."""

from collections.abc import Callable
from datetime import timedelta
from functools import partial
from typing import Any

from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth import views as auth_views
from django.contrib.messages.views import SuccessMessageMixin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path, reverse, reverse_lazy
from django.utils.crypto import salted_hmac
from django.views.decorators.http import require_POST

from competition.accounts import actions
from competition.accounts.links import ADMIN_LINKS, MAILED_LINKS, PasswordLinks, setup_is_open
from competition.accounts.models import User, normalised_email
from competition.accounts.queries import has_admin
from competition.core.mail import mail_is_configured
from competition.core.refusals import NotFound, TooOften
from competition.core.throttling import RateLimit
from competition.courses.admission import settle_requests
from competition.courses.links import STAFF_LINKS
from competition.people import addresses
from competition.web.decorators import View, open_page, user_page
from competition.web.forms.accounts import (
    EmailForm,
    NameForm,
    OwnAddressForm,
    SignInForm,
    SignUpForm,
    TokenForm,
)
from competition.web.pages import confirm, done, render_form
from competition.web.receipts import shown_once
from competition.web.unsent import unsent_form
from scoring.language import _

_JUST_ASKED = _(
    "No new link was sent, as one was asked for this address less than five minutes ago. Use that one, or "
    "ask again in five minutes."
)


class ChangePassword(SuccessMessageMixin, auth_views.PasswordChangeView):  # type: ignore[type-arg]
    template_name = "accounts/change_password.html"
    success_url = reverse_lazy("account")
    success_message = _("Your password is changed. Any API tokens of yours still work.")


def set_password(links: PasswordLinks, afterwards: Callable[[User], None] | None = None) -> View:
    """Makes the view that sets a password by one kind of link."""

    class SetPassword(auth_views.PasswordResetConfirmView):
        template_name = "accounts/set_password.html"
        post_reset_login = True
        success_url = reverse_lazy("home")
        token_generator = links

        def get_context_data(self, **context: Any) -> dict[str, Any]:
            context = super().get_context_data(**context)
            return context | {
                "tokens": actions.tokens_lost_by_reset(self.user, links) if self.validlink else ()
            }

        def form_valid(self, form: Any) -> HttpResponse:
            # First, so that a crash can't leave the link used up and the tokens working.
            if actions.tokens_lost_by_reset(form.user, links).delete()[0]:
                messages.info(
                    self.request, _("Your API tokens are revoked. Your account page makes new ones.")
                )
            response = super().form_valid(form)
            if afterwards:
                afterwards(form.user)
            return response

    return SetPassword.as_view()


def _after_mailed_link(user: User) -> None:
    actions.set_verified(user, True)
    settle_requests(user)


@require_POST
@user_page
def send_verification(request: HttpRequest, user: User) -> HttpResponse:
    if not actions.request_verification_mail(user):
        messages.warning(request, _JUST_ASKED)
        return redirect("account")
    message = _("A link is on its way to {email}. Open it while you are signed in.", email=user.email)
    return done(request, message, "account")


@user_page
def verify_address(request: HttpRequest, user: User, secret: str) -> HttpResponse:
    if request.method != "POST":
        text = _(
            "Podium will take {email} to be yours, and offer you the places listed under it.",
            email=user.email,
        )
        return confirm(request, _("Verify your address?"), text, button=_("Verify"), back=reverse("home"))
    actions.verify_address(user, secret)
    settle_requests(user)
    return done(request, _("Your address is verified."), "home")


@open_page
def setup(request: HttpRequest, secret: str) -> HttpResponse:
    if not setup_is_open(secret):
        raise NotFound(_("This set-up link has been used, or is not complete."))
    form = SignUpForm.of(request)
    form.fields["name"].help_text = ""
    if form.is_valid():
        with form.showing_refusals():
            login(request, actions.create_first_admin(secret, **form.cleaned_data))
            return done(request, _("You are this site's administrator. Start with a course."), "new-course")
    return render_form(request, "accounts/setup.html", form)


@open_page
def forgot_password(request: HttpRequest) -> HttpResponse:
    form = EmailForm.of(request)
    if mail_is_configured() and form.is_valid():
        if actions.request_password_mail(form.cleaned_data["email"]):
            return done(request, _("If that address has an account, a link is on its way to it."), "sign-in")
        form.add_error(None, _JUST_ASKED)
    return render_form(request, "accounts/forgot_password.html", form, by_mail=mail_is_configured())


@user_page
def account(request: HttpRequest, user: User) -> HttpResponse:
    form = NameForm.of(request, current={"name": user.name})
    if form.is_valid():
        with form.showing_refusals():
            actions.rename_user(user, form.cleaned_data["name"])
            return done(request, _("Saved."), "account")
    return _account_page(request, user, form, TokenForm(auto_id="token_%s"))


@require_POST
@user_page
def new_token(request: HttpRequest, user: User) -> HttpResponse:
    form = TokenForm.of(request, auto_id="token_%s")
    if form.is_valid():
        with form.showing_refusals():
            secret = actions.issue_token(user, form.cleaned_data["name"])
            return shown_once(render(request, "accounts/token.html", {"secret": secret}), reverse("account"))
    page = _account_page(request, user, NameForm(current={"name": user.name}), form)
    page.status_code = form.refusal_status
    return page


def _account_page(request: HttpRequest, user: User, form: NameForm, token_form: TokenForm) -> HttpResponse:
    tokens, by_mail = user.tokens.order_by("pk"), mail_is_configured()
    return render_form(
        request, "accounts/account.html", form, tokens=tokens, token_form=token_form, by_mail=by_mail
    )


@require_POST
@user_page
def revoke_token(request: HttpRequest, user: User, token_id: int) -> HttpResponse:
    actions.revoke_token(user, token_id)
    return done(request, _("The token no longer works."), "account")


set_password_by_mail = set_password(MAILED_LINKS, _after_mailed_link)
# Staff could have used the link themselves, so the account no longer shows who owns the address.
set_password_from_staff = set_password(STAFF_LINKS, partial(actions.set_verified, is_verified=False))


@user_page
def own_address(request: HttpRequest, user: User) -> HttpResponse:
    addresses.require_correctable(user)
    form = OwnAddressForm.of(request, initial={"email": user.email})
    if form.is_valid():
        with form.showing_refusals():
            addresses.correct_own_address(user, **form.cleaned_data)
            return done(request, _("You now sign in as {email}.", email=user.email), "account")
    return render_form(request, "accounts/address.html", form, person=user, back=reverse("account"))


WRONG_PASSWORDS = RateLimit(_("wrong passwords for this account"), 10, timedelta(minutes=5))

# A browser that has signed in to an account has its own allowance, so that nobody can lock a classmate
# out on deadline night by typing their address.
_KNOWN_BROWSER = "podium_known"


class SignIn(auth_views.LoginView):
    """Limits wrong passwords by account, as a lecture hall shares one address."""

    template_name = "accounts/sign_in.html"
    form_class = SignInForm
    extra_context = {"has_admin": has_admin}

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        account = _account_digest(request.POST.get("username", ""))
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


def _account_digest(email: str) -> str:
    return salted_hmac("podium.known-browser", normalised_email(email), algorithm="sha256").hexdigest()


@open_page
def unsent(request: HttpRequest) -> HttpResponse:
    """Offers a form again, after a sign-in that had expired."""
    form = unsent_form(request)
    if form is None:
        return redirect("home")
    # What a person wrote has spaces in it, unlike numbers, ticks and keys.
    texts = [text for name, text in form["fields"] if " " in text and not name.startswith("initial-")]
    return render(request, "unsent.html", {"unsent": form, "texts": texts})


urlpatterns = [
    path("setup/<secret>", setup, name="setup"),
    path("password/forgot", forgot_password, name="forgot-password"),
    path("password/<uidb64>/mailed_<token>", set_password_by_mail, name=MAILED_LINKS.route),
    path("password/<uidb64>/staff_<token>", set_password_from_staff, name=STAFF_LINKS.route),
    path("password/<uidb64>/<token>", set_password(ADMIN_LINKS), name=ADMIN_LINKS.route),
    path("account/verify", send_verification, name="send-verification"),
    path("account/verify/<secret>", verify_address, name="verify-address"),
    path("account", account, name="account"),
    path("account/address", own_address, name="own-address"),
    path("account/password", ChangePassword.as_view(), name="change-password"),
    path("account/tokens", new_token, name="new-token"),
    path("account/tokens/<int:token_id>/revoke", revoke_token, name="revoke-token"),
    path("sign-in", SignIn.as_view(), name="sign-in"),
    path("sign-out", auth_views.LogoutView.as_view(), name="sign-out"),
    path("unsent", unsent, name="unsent"),
]
