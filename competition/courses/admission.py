"""The ways into a course. A listed place takes its personal link, a verified address or staff's approval.

Wrong join codes are limited. Right ones are never counted, so a lecture hall can all join at once.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta

from django.conf import settings
from django.http import HttpRequest
from django.utils import timezone

from competition.accounts.actions import request_verification_mail
from competition.accounts.models import User
from competition.core.mail import mail_is_configured
from competition.core.refusals import NotAllowed, NotFound, NotReady, or_not_found
from competition.core.throttling import RateLimit
from competition.courses.access import CourseAccess, people_locked
from competition.courses.models import Admission, Course, JoinRequest, Membership, Role, domains_in
from competition.courses.places import occupy, require_not_dropped
from competition.courses.queries import (
    MemberGroup,
    find_members,
    members,
    place_with_secret,
    places_listed_for,
)
from scoring.language import _


def admit(course: Course, user: User) -> None:
    """Enrols someone who has the join link, or has them wait for approval."""
    with people_locked(course):
        if own := course.memberships.filter(user=user).first():
            require_not_dropped(own)
            return
        if not course.joining_open:
            raise NotAllowed(
                _("This course is not taking new students. Ask its instructor."), "joining_closed"
            )
        if user.is_verified and _admit_verified(course, user):
            return
        if course.admission == Admission.DOMAIN and not course.has_domain_of(user.email):
            domains = _(" or ").join(domains_in(course.mail_domains))
            raise NotAllowed(
                _("This course takes only addresses at {domains}.", domains=domains), "wrong_domain"
            )
        if course.admission == Admission.ANYONE:
            Membership.objects.create(course=course, user=user)
            if not places_listed_for(user).not_joined().filter(course=course).exists():
                return
        JoinRequest.objects.get_or_create(course=course, user=user)
        if mail_is_configured() and not user.is_verified:
            request_verification_mail(user)


def settle_requests(user: User) -> None:
    """Lets a user whose address was just verified in, wherever that was all that they lacked."""
    for request in user.join_requests.filter(user__is_verified=True).select_related("course"):
        # A place that can't be merged with their own is left for staff, and the request with it.
        with suppress(NotAllowed), people_locked(request.course):
            _admit_verified(request.course, user)


def _admit_verified(course: Course, user: User) -> bool:
    own = course.memberships.filter(user=user).first()
    place = places_listed_for(user).filter(course=course).first()
    if own and (own.is_listed or own.dropped_at or (place and place.role != own.role)):
        return False
    if place:
        _take(place, user, by_link=False)
    elif course.admission == Admission.DOMAIN and course.has_domain_of(user.email):
        _enrol(course, user)
    else:
        return False
    return True


def take_place(user: User, secret: str) -> Course:
    course = place_with_secret(secret).course
    with people_locked(course):
        _take(place_with_secret(secret), user, by_link=True)
    return course


def take_offered_place(user: User, slug: str) -> Course:
    offered = places_listed_for(user).filter(course__slug=slug)
    if user.is_verified and (seen := offered.first()):
        with people_locked(seen.course):
            if place := offered.first():
                _take(place, user, by_link=False)
                return seen.course
    raise NotFound(_("No place in such a course is listed under a verified address of yours."))


def _take(place: Membership, user: User, *, by_link: bool) -> None:
    text = (
        _(
            "Took the place listed for {place} by its personal link, as {email}.",
            place=place,
            email=user.email,
        )
        if by_link
        else _(
            "Took the place listed for {place} by a verified address, as {email}.",
            place=place,
            email=user.email,
        )
    )
    occupy(place, user)
    CourseAccess(user, place.course, Role(place.role)).log(text)


def _enrol(course: Course, user: User) -> None:
    Membership.objects.get_or_create(course=course, user=user)
    course.join_requests.filter(user=user).delete()


def review_claims(course: Course, *addresses: str) -> None:
    """Updates join requests after a correction: unlisted students claim only what is now listed under
    them."""
    unlisted = course.memberships.students().filter(listed_name="", listed_email="")
    for own in unlisted.filter(user__sign_in_address__in=addresses).select_related("user"):
        if places_listed_for(own.user).not_joined().filter(course=course).exists():
            JoinRequest.objects.get_or_create(course=course, user=own.user)
        else:
            course.join_requests.filter(user=own.user).delete()


def approve(access: CourseAccess, user_ids: Sequence[int], emails: Sequence[str] | None = None) -> None:
    """Lets these users in, each to the student's place that is listed under their address, if there is one.

    `emails` are their addresses as staff saw them, since a changed one would give another place.
    """
    with people_locked(access.course):
        for user in _asking(access, user_ids, emails):
            if place := places_listed_for(user).not_joined().filter(course=access.course).first():
                _give(access, place, user)
            else:
                _enrol(access.course, user)
                access.log(_("Let {user} ({email}) join.", user=user, email=user.email))


def decline(access: CourseAccess, user_ids: Sequence[int], emails: Sequence[str] | None = None) -> None:
    """Deletes these users' requests. Whoever is in already came in under another's address, and is
    dropped."""
    with people_locked(access.course):
        for user in _asking(access, user_ids, emails):
            access.course.join_requests.filter(user=user).delete()
            access.log(_("Declined the request of {user} ({email}).", user=user, email=user.email))
            if own := find_members(access, MemberGroup.UNLISTED).filter(user=user).first():
                own.dropped_at = timezone.now()
                own.save(update_fields=["dropped_at"])
                access.log(_("Dropped {person}.", person=own))


def _asking(access: CourseAccess, user_ids: Sequence[int], emails: Sequence[str] | None = None) -> list[User]:
    access.require_staff()
    users = {request.user_id: request.user for request in access.course.join_requests.select_related("user")}
    if not set(user_ids) <= users.keys():
        raise NotFound(
            _("One of these requests is no longer waiting, so nothing was done. Look at the list again.")
        )
    if emails is not None and dict(zip(user_ids, emails, strict=False)) != {
        pk: users[pk].email for pk in user_ids
    }:
        raise NotReady(
            _("One of these accounts has changed its address, so nothing was done. Look at the list again."),
            "address_changed",
        )
    return [users[user_id] for user_id in sorted(set(user_ids))]


def unmatched_account(access: CourseAccess, user_id: int) -> User:
    """Someone who waits for approval, or who has joined but is not on the class list."""
    unlisted = find_members(access, MemberGroup.UNLISTED).filter(user=user_id).first()
    return unlisted.user if unlisted else _asking(access, [user_id])[0]


def match_to_place(access: CourseAccess, user_id: int, place_user_id: int) -> None:
    """Gives a listed place to an account on staff's word, whatever its address."""
    with people_locked(access.course):
        user = unmatched_account(access, user_id)
        place = members(access).not_joined().filter(user=place_user_id).first()
        _give(
            access, or_not_found(place, _("Choose a listed student who has not joined yet."), "place"), user
        )


def _give(access: CourseAccess, place: Membership, user: User) -> None:
    access.log(
        _("Gave the place listed for {place} to {user} ({email}).", place=place, user=user, email=user.email)
    )
    occupy(place, user)


BY_PERSON = RateLimit(_("wrong join codes"), 20, timedelta(minutes=10))
# For a script that keeps no cookie. A code has 49 bits, so this still leaves it a million years' work.
BY_ADDRESS = RateLimit(_("wrong join codes from your network"), 600, timedelta(minutes=1))


@contextmanager
def limiting_guesses(request: HttpRequest, user: User | None) -> Iterator[None]:
    limits = [] if user else [(BY_ADDRESS, _address(request))]
    if person := str(user.pk) if user else request.COOKIES.get(settings.CSRF_COOKIE_NAME):
        limits.append((BY_PERSON, person))
    for limit, who in limits:
        limit.check(who)
    try:
        yield
    except NotFound:
        for limit, who in limits:
            limit.count(who)
        raise


def _address(request: HttpRequest) -> str:
    # The last entry is the one that our own proxy added; the sender can forge the others.
    forwarded = request.headers.get("X-Forwarded-For", "").rpartition(",")[2].strip()
    return forwarded if forwarded and settings.BEHIND_HTTPS_PROXY else str(request.META.get("REMOTE_ADDR"))
