"""Links that instructors hand out: to take a place, and to set a password."""

import secrets

from django.urls import reverse

from competition.accounts.links import PasswordLinks
from competition.accounts.models import User
from competition.courses.models import Membership, Role


class _StaffLinks(PasswordLinks):
    """Password links that also stop working when the account gains a course or a role, or asks to join a
    course, and when its instructors change, as one of them made the link."""

    def _make_hash_value(self, user: User, timestamp: int) -> str:
        roles = sorted(user.memberships.values_list("course", "role"))
        courses = [course for course, _role in roles]
        asked = sorted(user.join_requests.exclude(course__in=courses).values_list("course"))
        instructors = Membership.objects.joined().filter(course__in=courses, role=Role.INSTRUCTOR)
        reach = (roles, asked, sorted(instructors.values_list("pk")), user.can_create_courses)
        return f"{super()._make_hash_value(user, timestamp)}{reach}"


STAFF_LINKS = _StaffLinks("set-password-from-staff")


def new_link_secret() -> str:
    return secrets.token_hex(16)


def personal_path(place: Membership) -> str:
    return reverse("take-place", args=[place.link_secret])
