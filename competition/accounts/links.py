"""One-time links: to set a password, and to become a new installation's administrator."""

from django.contrib.auth.tokens import default_token_generator
from django.urls import reverse
from django.utils.crypto import constant_time_compare, salted_hmac
from django.utils.http import urlsafe_base64_encode

from competition.accounts.models import User
from competition.accounts.queries import has_admin


def password_path(user: User) -> str:
    """It stops working once the user sets a password or signs in, and after a week."""
    uid = urlsafe_base64_encode(str(user.pk).encode())
    return reverse("set-password", args=[uid, default_token_generator.make_token(user)])


def setup_path() -> str:
    return reverse("setup", args=[_setup_secret()])


def setup_is_open(secret: str) -> bool:
    return constant_time_compare(secret, _setup_secret()) and not has_admin()


def _setup_secret() -> str:
    return salted_hmac("podium.setup", "first administrator", algorithm="sha256").hexdigest()[:32]
