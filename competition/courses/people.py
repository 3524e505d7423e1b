"""Staff's changes to one member of a course."""

from collections.abc import Callable

from django.utils import timezone

from competition.accounts.models import normalised_email
from competition.core.refusals import Invalid, NotAllowed, validate
from competition.courses.access import CourseAccess, people_locked
from competition.courses.admission import review_claims
from competition.courses.models import Membership, Role
from competition.courses.places import create_places, listing_of, relist, save_relisted
from competition.courses.queries import member, members
from competition.courses.student_ids import plain_id
from scoring.faults import Fault, Refusal
from scoring.language import _

# What the interfaces call each listed field.
FIELDS = {"name": "listed_name", "email": "listed_email", "student_id": "student_id", "section": "section"}
FIELD_NAMES = {
    "listed_name": _("name"),
    "listed_email": _("email"),
    "student_id": _("student id"),
    "section": _("section"),
}


def add_person(access: CourseAccess, role: str = Role.STUDENT, **details: str) -> Membership:
    """Makes a place, which its person takes with the personal link. `details` are keys of `FIELDS`."""
    access.require_instructor()
    with people_locked(access.course):
        place = Membership(course=access.course, role=role, **_as_listed(details))
        if members(access).active().filter(user__email=place.listed_email).exclude(user__email="").exists():
            raise Invalid(_("A member has this address. Change their role or details instead."), "email")
        _check(access, place)
        create_places([place])
        access.log(_("Added {place} as {role}.", place=place, role=Role(role).label.lower()))
    return place


def change_person(access: CourseAccess, user_id: int, **details: str) -> Membership:
    access.require_instructor()
    with people_locked(access.course):
        person = changeable_member(access, user_id)
        changes = {field: new for field, new in _as_listed(details).items() if new != getattr(person, field)}
        if changes:
            old_address = person.listed_email
            relist(person, changes | {"lms_fields": _corrected_lms_fields(person, changes)})
            _check(access, person)
            save_relisted([person])
            if "listed_email" in changes and person.is_open:
                review_claims(access.course, old_address, person.listed_email)
            access.log(
                _("Changed the details of {person}: {changes}.", person=person, changes=describe(changes))
            )
    return person


def describe(changes: dict[str, str]) -> str:
    return ", ".join(f"{FIELD_NAMES[field]} “{value}”" for field, value in changes.items())


def _as_listed(details: dict[str, str]) -> dict[str, str]:
    tidy: dict[str, Callable[[str], str]] = {"email": normalised_email, "student_id": plain_id}
    return {FIELDS[key]: tidy.get(key, str)(" ".join(value.split())) for key, value in details.items()}


def _corrected_lms_fields(person: Membership, changes: dict[str, str]) -> dict[str, str]:
    """The LMS fields with staff's corrections, so that a gradebook doesn't carry an old id or address."""
    copies = {"SIS User ID": "student_id", "ID number": "student_id", "Email address": "listed_email"}
    return {key: changes.get(copies.get(key, ""), cell) for key, cell in person.lms_fields.items()}


def _check(access: CourseAccess, person: Membership) -> None:
    try:
        validate(person)
    except Refusal as refusal:
        raise Refusal(*(Fault(f.code.removeprefix("listed_"), f.message) for f in refusal.faults)) from None
    if not person.is_listed and (person.pk is None or person.joined_at is None):
        raise Invalid(_("Give a name or an address."), "name")
    for key in ("email", "student_id"):
        value = getattr(person, FIELDS[key])
        if value and (other := members(access).exclude(pk=person.pk).filter(**{FIELDS[key]: value}).first()):
            raise Invalid(
                _("{other}, who was dropped, has this already.", other=other)
                if other.dropped_at
                else _("{other} has this already.", other=other),
                key,
            )


def changeable_member(access: CourseAccess, user_id: int) -> Membership:
    if (person := member(access, user_id)).is_anonymised:
        raise NotAllowed(_("This person was anonymised, so their place can't change."))
    return person


def drop(access: CourseAccess, user_id: int) -> Membership:
    """Ends a member's access. Their submissions, team and marks stay."""
    access.require_instructor()
    with people_locked(access.course):
        person = member(access, user_id)
        if not person.dropped_at:
            require_another_instructor(person)
            person.dropped_at = timezone.now()
            person.save(update_fields=["dropped_at"])
            access.course.join_requests.filter(user=person.user).delete()
            access.log(_("Dropped {person}.", person=person))
    return person


def restore(access: CourseAccess, user_id: int) -> Membership:
    access.require_instructor()
    with people_locked(access.course):
        person = changeable_member(access, user_id)
        if person.dropped_at:
            person.dropped_at = None
            person.save(update_fields=["dropped_at"])
            access.log(_("Restored {person}.", person=person))
    return person


def release_place(access: CourseAccess, user_id: int) -> Membership:
    """Drops the wrong account and lists a new place, for `people.matched_places.reopen_place`."""
    access.require_instructor()
    with people_locked(access.course):
        holder = changeable_member(access, user_id)
        if not holder.is_listed or holder.joined_at is None:
            raise NotAllowed(_("Only a listed place that someone has taken can be reopened."))
        require_another_instructor(holder)
        place = Membership(course=access.course, role=holder.role, **listing_of(holder))
        vacated = listing_of(Membership()) | {"dropped_at": holder.dropped_at or timezone.now()}
        Membership.objects.filter(pk=holder.pk).update(**vacated)
        create_places([place])
        access.log(
            _(
                "Reopened the place listed for {place}, and dropped the account {email}.",
                place=place,
                email=holder.user.email,
            )
        )
    return place


def require_another_instructor(leaving: Membership) -> None:
    """Refuses to leave the course without an instructor. Call with the course's people locked."""
    instructors = Membership.objects.joined().filter(course=leaving.course_id, role=Role.INSTRUCTOR)
    if leaving.role == Role.INSTRUCTOR and not instructors.exclude(pk=leaving.pk).exists():
        raise NotAllowed(
            _(
                "{course} would be left with no instructor. Another must join it first.",
                course=leaving.course,
            ),
            "last_instructor",
        )
