"""Changing a member's role. Staff see solutions, so crossing that line can spoil a competition."""

from competition.core.refusals import Invalid, NotReady
from competition.courses.access import CourseAccess, people_locked
from competition.courses.links import new_link_secret
from competition.courses.models import Membership, Role
from competition.courses.people import changeable_member, require_another_instructor
from competition.hosting.models import Competition
from competition.submissions.models import Submission
from competition.teams.models import TeamMember
from scoring.language import _
from scoring.reading.wording import listing


def change_role(access: CourseAccess, user_id: int, role: str, *, confirmed: bool = False) -> Membership:
    """Changes a role. A change with consequences is refused, naming them, unless it is `confirmed`."""
    access.require_instructor()
    if role not in Role.values:
        raise Invalid(_("The role must be one of {roles}.", roles=listing(Role.values)), "role")
    with people_locked(access.course):
        person = changeable_member(access, user_id)
        if person.role == role:
            return person
        require_another_instructor(person)
        warnings = consequences(person, role)
        if warnings and not confirmed:
            raise NotReady(" ".join(warnings), "needs_confirming")
        change = _(
            "Changed the role of {person} from {old} to {new}.",
            person=person,
            old=Role(person.role).label.lower(),
            new=Role(role).label.lower(),
        )
        if person.joined_at is None:
            # Assistants may have seen a student's link.
            person.link_secret, person.invited_at = new_link_secret(), None
        person.role = role
        person.save()
        access.course.join_requests.filter(user=person.user).delete()
        access.log(" ".join([change, *warnings]))
    return person


def consequences(person: Membership, role: str) -> list[str]:
    hidden = Competition.objects.filter(course=person.course_id, revealed_at=None).order_by("pk")
    if (person.role == Role.STUDENT) == (role == Role.STUDENT):
        return []
    if role == Role.STUDENT:
        seen = list(hidden) if person.joined_at else []
        warning = _(
            "As staff, {person} could see the solution of {competitions}, and can now compete.",
            person=person,
            competitions=listing(seen),
        )
        return [warning] if seen else []
    warnings = []
    if competing := list(
        hidden.filter(pk__in=TeamMember.objects.filter(user=person.user).values("competition"))
    ):
        warnings.append(
            _(
                "{person} will see the solution of {competitions}, where their team stays on the board.",
                person=person,
                competitions=listing(competing),
            )
        )
    if Submission.objects.entries().filter(competition__course=person.course_id, author=person.user).exists():
        warnings.append(
            _("{person} has submitted, and as staff will have no row in the gradebook.", person=person)
        )
    return warnings
