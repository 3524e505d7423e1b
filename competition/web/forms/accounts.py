from django import forms
from django.contrib.auth.forms import AuthenticationForm

from competition.web.forms.base import Form
from scoring.language import _


class SignInForm(AuthenticationForm):
    error_messages = AuthenticationForm.error_messages | {
        "invalid_login": _("This address and password don't match an account."),
    }


class SignUpForm(Form):
    name = forms.CharField(
        label=_("Full name"),
        help_text=_("Only staff and your teammates see it. Leaderboards show team names."),
        widget=forms.TextInput({"autocomplete": "name"}),
    )
    email = forms.EmailField(label=_("Email address"), widget=forms.EmailInput({"autocomplete": "email"}))
    password = forms.CharField(
        label=_("Password"),
        strip=False,
        help_text=_("At least 8 characters."),
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )


class EmailForm(Form):
    email = forms.EmailField(label=_("Email address"))


class OwnAddressForm(EmailForm):
    password = forms.CharField(
        label=_("Your password"),
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "current-password"}),
    )


class NameForm(Form):
    name = forms.CharField(label=_("Full name"))


class TokenForm(Form):
    name = forms.CharField(label=_("What it is for"), initial=_("My laptop"), max_length=100)


class InstructorForm(Form):
    email = forms.EmailField(label=_("Email address"))
    name = forms.CharField(label=_("Full name"), required=False)
