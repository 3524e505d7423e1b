"""Signing in, passwords, and one's own account."""

from django.contrib.auth import login
from django.contrib.auth import views as auth_views
from django.contrib.messages.views import SuccessMessageMixin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path, reverse_lazy
from django.views.decorators.http import require_POST

from competition.accounts import actions
from competition.accounts.links import setup_is_open
from competition.accounts.models import User
from competition.accounts.queries import has_admin
from competition.core.mail import mail_is_configured
from competition.core.refusals import NotFound
from competition.web.forms.accounts import EmailForm, NameForm, SignInForm, SignUpForm, TokenForm
from competition.web.guards import open_page, user_page
from competition.web.pages import done, render_form


class ChangePassword(SuccessMessageMixin, auth_views.PasswordChangeView):  # type: ignore[type-arg]
    template_name = "accounts/change_password.html"
    success_url = reverse_lazy("account")
    success_message = "Your password is changed."


@open_page
def setup(request: HttpRequest, secret: str) -> HttpResponse:
    if not setup_is_open(secret):
        raise NotFound("This set-up link has been used, or is not complete.")
    form = SignUpForm.of(request)
    form.fields["name"].help_text = ""
    if form.is_valid():
        with form.showing_refusals():
            login(request, actions.create_first_admin(secret, **form.cleaned_data))
            return done(request, "You are this site's administrator. Start with a course.", "new-course")
    return render_form(request, "accounts/setup.html", form)


@open_page
def forgot_password(request: HttpRequest) -> HttpResponse:
    form = EmailForm.of(request)
    if mail_is_configured() and form.is_valid():
        actions.request_password_mail(form.cleaned_data["email"])
        return done(request, "If that address has an account, a link is on its way to it.", "sign-in")
    return render_form(request, "accounts/forgot_password.html", form, by_mail=mail_is_configured())


@user_page
def account(request: HttpRequest, user: User) -> HttpResponse:
    form = NameForm.of(request, initial={"name": user.name})
    if form.is_valid():
        with form.showing_refusals():
            actions.rename_user(user, form.cleaned_data["name"])
            return done(request, "Saved.", "account")
    tokens, token_form = user.tokens.order_by("pk"), TokenForm(auto_id="token_%s")
    return render_form(request, "accounts/account.html", form, tokens=tokens, token_form=token_form)


@require_POST
@user_page
def new_token(request: HttpRequest, user: User) -> HttpResponse:
    return render(
        request, "accounts/token.html", {"secret": actions.issue_token(user, request.POST.get("name", ""))}
    )


@require_POST
@user_page
def revoke_token(request: HttpRequest, user: User, token_id: int) -> HttpResponse:
    actions.revoke_token(user, token_id)
    return done(request, "The token no longer works.", "account")


sign_in = auth_views.LoginView.as_view(
    template_name="accounts/sign_in.html", form_class=SignInForm, extra_context={"has_admin": has_admin}
)
set_password = auth_views.PasswordResetConfirmView.as_view(
    template_name="accounts/set_password.html", post_reset_login=True, success_url=reverse_lazy("home")
)

urlpatterns = [
    path("setup/<secret>", setup, name="setup"),
    path("sign-in", sign_in, name="sign-in"),
    path("sign-out", auth_views.LogoutView.as_view(), name="sign-out"),
    path("password/forgot", forgot_password, name="forgot-password"),
    path("password/<uidb64>/<token>", set_password, name="set-password"),
    path("account", account, name="account"),
    path("account/password", ChangePassword.as_view(), name="change-password"),
    path("account/tokens", new_token, name="new-token"),
    path("account/tokens/<int:token_id>/revoke", revoke_token, name="revoke-token"),
]
