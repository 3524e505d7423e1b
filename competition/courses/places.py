"""Places: memberships that wait for their person. Call what changes one with the course's people locked.

Listing an address never looks at the site's accounts, so it opens none and tells staff of none. An account
gets a place only by a step of its own holder's.
"""

from collections.abc import Sequence
from typing import Any

from django.contrib.auth.hashers import UNUSABLE_PASSWORD_PREFIX
from django.dispatch import Signal
from django.utils import timezone

from competition.accounts.models import User
from competition.core.refusals import NotAllowed
from competition.courses.links import new_link_secret
from competition.courses.models import Membership
from scoring.language import _

LISTING = ("listed_name", "listed_email", "student_id", "section", "lms_fields", "former_names")
# Sent with `place` and `account` just before a member's account takes over a place, for the apps above.
combining = Signal()
# Sent with `old` and `new`, two users or two memberships, for the apps above to move what refers to `old`.
replacing = Signal()


def placeholder(name: str, email: str = "") -> User:
    return User(
        name=name, email=email, password=UNUSABLE_PASSWORD_PREFIX, is_placeholder=True, is_active=False
    )


def create_places(places: Sequence[Membership]) -> None:
    users = User.objects.bulk_create(placeholder(place.listed_name, place.listed_email) for place in places)
    for place, user in zip(places, users, strict=True):
        place.user, place.joined_at, place.link_secret = user, None, new_link_secret()
    Membership.objects.bulk_create(places)


def relist(member: Membership, changes: dict[str, Any]) -> None:
    """Changes what is listed, in memory only."""
    before = {member.listed_name, member.listed_email, member.student_id}
    if member.joined_at is None and changes.get("listed_email", member.listed_email) != member.listed_email:
        # The link may have gone to the wrong address. One that was handed over in person stays good.
        member.link_secret = new_link_secret() if member.listed_email else member.link_secret
        member.invited_at = None
    for field, value in changes.items():
        setattr(member, field, value)
    gone = before - {member.listed_name, member.listed_email, member.student_id, ""}
    member.former_names = sorted({*member.former_names, *gone})


def save_relisted(members: Sequence[Membership]) -> None:
    """Saves what `relist` changed, by upsert, which for a large class is far quicker than `bulk_update`."""
    fields = [*LISTING, "link_secret", "invited_at", "dropped_at"]
    Membership.objects.bulk_create(members, update_conflicts=True, unique_fields=["pk"], update_fields=fields)
    places = [member for member in members if member.joined_at is None]
    for place in places:
        place.user.name, place.user.email = place.listed_name, place.listed_email
    users = [place.user for place in places]
    User.objects.bulk_create(
        users, update_conflicts=True, unique_fields=["pk"], update_fields=["name", "email"]
    )


def listing_of(member: Membership) -> dict[str, Any]:
    return {field: getattr(member, field) for field in LISTING}


def occupy(place: Membership, user: User) -> None:
    """Gives an open place to an account, with all that was recorded for it meanwhile: a team, a mark."""
    stand_in = place.user
    if own := place.course.memberships.filter(user=user).first():
        _require_mergeable(own, place)
        combining.send(Membership, place=place, account=user)
        relist(own, {field: value for field, value in listing_of(place).items() if value})
        own.save()
        _hand_over(place, own)
    else:
        place.user, place.joined_at, place.link_secret = user, timezone.now(), None
        place.save()
    _hand_over(stand_in, user)
    place.course.join_requests.filter(user=user).delete()


def require_not_dropped(member: Membership) -> None:
    if member.dropped_at:
        raise NotAllowed(_("You were removed from this course. Ask its staff to restore your place."))


def _require_mergeable(own: Membership, place: Membership) -> None:
    require_not_dropped(own)
    if own.is_listed or own.role != place.role:
        raise NotAllowed(
            _(
                "The account {email} has its own place in this course, and can't take a second. If the "
                "role is wrong, an instructor can change it on the People page.",
                email=own.user.email,
            ),
            "has_place",
        )


def _hand_over(old: User | Membership, new: User | Membership) -> None:
    replacing.send(type(old), old=old, new=new)
    old.delete()
