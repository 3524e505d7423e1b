"""Links that staff hand out: to take a place, and to set a password."""

import secrets

from django.urls import reverse

from competition.accounts.links import PasswordLinks
from competition.accounts.models import User
from competition.courses.models import Membership


class _StaffLinks(PasswordLinks):
    """These also stop working when the account gains a course or a role."""

    def _make_hash_value(self, user: User, timestamp: int) -> str:
        roles = sorted(user.memberships.values_list("course", "role"))
        return f"{super()._make_hash_value(user, timestamp)}{roles}{user.can_create_courses}"


STAFF_LINKS = _StaffLinks("set-password-from-staff")


def new_link_secret() -> str:
    return secrets.token_hex(16)


def personal_path(place: Membership) -> str:
    return reverse("take-place", args=[place.link_secret])
