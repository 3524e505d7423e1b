"""One-time links: to set a password, to verify an address, and to become a new site's administrator."""

from django.conf import settings
from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.core import signing
from django.urls import reverse
from django.utils.crypto import constant_time_compare
from django.utils.http import urlsafe_base64_encode

from competition.accounts.models import User
from competition.accounts.queries import has_admin
from competition.core.links import keyed_hash


class PasswordLinks(PasswordResetTokenGenerator):
    """Makes and checks links to set a password. A link stops working once the user sets a password or signs
    in, and after a week. Each route has its own kind, as what a link proves depends on who could have seen
    it."""

    def __init__(self, route: str) -> None:
        super().__init__()
        self.route = self.key_salt = route

    def path(self, user: User) -> str:
        return reverse(self.route, args=[urlsafe_base64_encode(str(user.pk).encode()), self.make_token(user)])


ADMIN_LINKS = PasswordLinks("set-password")
MAILED_LINKS = PasswordLinks("set-password-by-mail")


def password_path(user: User) -> str:
    return ADMIN_LINKS.path(user)


def verification_path(user: User) -> str:
    return reverse("verify-address", args=[_verifier(user).sign(str(user.pk))])


def verification_is_for(user: User, secret: str) -> bool:
    try:
        return _verifier(user).unsign(secret, settings.PASSWORD_RESET_TIMEOUT) == str(user.pk)
    except signing.BadSignature:
        return False


def _verifier(user: User) -> signing.TimestampSigner:
    return signing.TimestampSigner(sep=".", salt=f"podium.verify {user.email} {user.password}")


def setup_path() -> str:
    return reverse("setup", args=[_setup_secret()])


def setup_is_open(secret: str) -> bool:
    return constant_time_compare(secret, _setup_secret()) and not has_admin()


def _setup_secret() -> str:
    return keyed_hash("setup", "first administrator")
