from django import forms
from django.contrib.auth.forms import AuthenticationForm

from competition.web.forms.base import Form


class SignInForm(AuthenticationForm):
    error_messages = AuthenticationForm.error_messages | {
        "invalid_login": "This address and password don't match an account.",
    }


class SignUpForm(Form):
    name = forms.CharField(
        label="Full name",
        help_text="Only staff see it. Leaderboards show team names.",
        widget=forms.TextInput({"autocomplete": "name"}),
    )
    email = forms.EmailField(label="Email address", widget=forms.EmailInput({"autocomplete": "email"}))
    password = forms.CharField(
        strip=False,
        help_text="At least 8 characters.",
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )


class EmailForm(Form):
    email = forms.EmailField(label="Email address")


class NameForm(Form):
    name = forms.CharField(label="Full name")


class TokenForm(Form):
    name = forms.CharField(label="What it is for", initial="My laptop")


class InstructorForm(Form):
    email = forms.EmailField(label="Email address")
    name = forms.CharField(label="Full name", required=False)
