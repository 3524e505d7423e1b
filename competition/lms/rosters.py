"""Brings a course's students into line with the LMS's class list."""

from collections import Counter
from collections.abc import Collection
from itertools import islice

from django.utils import timezone

from competition.accounts.models import User
from competition.core.jobs import JobLane, job_handler
from competition.core.models import Job
from competition.core.refusals import Invalid
from competition.courses import people
from competition.courses.access import CourseAccess, course_access, people_locked
from competition.courses.class_lists import MAX_STUDENTS, AnonymisedStudents, identifiers
from competition.courses.models import Membership, Role
from competition.courses.places import create_places, relist, save_relisted
from competition.identities.models import Identity
from competition.lms.launches import LmsMember
from competition.lms.models import REOPENED, CourseLink, Enrolment
from competition.lms.services import LmsClient
from scoring.language import _

_OUTCOMES = {
    "added": _("added"),
    "matched": _("matched to people already here"),
    "known": _("already known"),
    "unproven": _("joined under an unverified address, and will be matched on opening Podium from the LMS"),
    "clashing": _("left out, as someone else here has their address or student id"),
    "doubled": _("joined beside a place that is listed for them; match the two on the People page"),
    "anonymised": _("left out, as they were anonymised here"),
    "staff": _("left as staff"),
    "barred": _("dropped here but enrolled there; the People page restores them"),
    "gone": _("no longer in the LMS, and kept"),
    "dropped": _("no longer in the LMS, and dropped"),
}


@job_handler("sync_roster", JobLane.LMS)
def sync(job: Job, link_id: int, user_id: int, drop: bool) -> None:
    """Fetches the class list and applies it. Nothing changes until every page has arrived."""
    if not (link := CourseLink.objects.select_related("course", "platform").filter(pk=link_id).first()):
        return
    access = course_access(User.objects.get(pk=user_id), link.course.slug)
    access.require_instructor()
    members = list(islice(LmsClient(link).members(), 2 * MAX_STUDENTS + 1))
    students = {member.user_id: member for member in members if member.is_student}
    if len(members) > 2 * MAX_STUDENTS or len(students) > MAX_STUDENTS:
        raise Invalid(_("The class list is too long: a course takes {most:,} students.", most=MAX_STUDENTS))
    if not students:
        raise Invalid(
            _(
                "{platform} lists no active student, so nothing was changed. Is the course published?",
                platform=link.platform,
            )
        )
    with people_locked(link.course):
        if not CourseLink.objects.filter(pk=link_id).exists():
            return
        link.enrolments.filter(REOPENED).delete()
        counts = _RosterMerge(link, access).run(students, drop)
        summary = [f"{counts[key]:,} {words}" for key, words in _OUTCOMES.items() if counts[key]]
        CourseLink.objects.filter(pk=link_id).update(synced_at=timezone.now(), sync_summary=summary)
        link.columns.update(due_at=timezone.now())
        access.log(
            _(
                "Synced the class list from {platform}: {summary}.",
                platform=link.platform,
                summary="; ".join(summary),
            )
        )


def _without_shared_details(students: Collection[LmsMember]) -> list[LmsMember]:
    """Blanks an address or student id that two people give, as it shows nothing of either."""
    for field in ("email", "lis_person_sourcedid"):
        uses = Counter(getattr(student, field) for student in students)
        for student in students:
            if uses[getattr(student, field)] > 1:
                setattr(student, field, "")
    return list(students)


class _RosterMerge:
    def __init__(self, link: CourseLink, access: CourseAccess) -> None:
        self.link, self.access = link, access
        present = {member.pk: member for member in link.course.memberships.select_related("user")}
        self.enrolled = {
            subject: present[pk] for subject, pk in link.enrolments.values_list("subject", "membership")
        }
        self.claimed = {id(member) for member in self.enrolled.values()}
        by_user = {member.user_id: member for member in present.values()}
        identities = Identity.objects.filter(
            provider=link.platform.provider, user__memberships__course=link.course
        )
        self.linked = {subject: by_user[user] for subject, user in identities.values_list("subject", "user")}
        self.by_id = {member.student_id: member for member in present.values() if member.student_id}
        self.by_address = {member.listed_email: member for member in present.values() if member.listed_email}
        self.unlisted = {m.user.email: m for m in present.values() if m.user.email and not m.is_listed}
        self.anonymised = AnonymisedStudents(link.course)
        self.new: dict[str, Membership] = {}
        self.relisted: list[Membership] = []

    def run(self, students: dict[str, LmsMember], drop: bool) -> Counter[str]:
        # Those who have signed in go first, so that nobody's address displaces them.
        order = sorted(
            _without_shared_details(students.values()), key=lambda one: one.user_id not in self.linked
        )
        counts = Counter(self._place(student) for student in order)
        save_relisted(self.relisted)
        create_places([member for member in self.new.values() if member.pk is None])
        Enrolment.objects.bulk_create(
            Enrolment(link=self.link, subject=subject, membership=member, was_listed=member.is_listed)
            for subject, member in self.new.items()
        )
        for subject, member in self.enrolled.items():
            if subject not in students and member.role == Role.STUDENT and not member.dropped_at:
                counts["dropped" if drop else "gone"] += 1
                if drop:
                    people.drop(self.access, member.user_id)
        return counts

    def _place(self, student: LmsMember) -> str:
        if member := self.enrolled.get(student.user_id):
            outcome = "known"
        else:
            member, outcome = self._match(student)
            if member is None:
                return outcome
            self.new[student.user_id] = member
            self.claimed.add(id(member))
        if member.role != Role.STUDENT:
            return "staff"
        if not member.is_listed and self._has_open_place(student):
            return "doubled"
        self._fill_in(member, student)
        return "barred" if member.dropped_at else outcome

    def _match(self, student: LmsMember) -> tuple[Membership | None, str]:
        student_id = student.lis_person_sourcedid
        member = self.linked.get(student.user_id) or self.by_id.get(student_id)
        if not member and (member := self.by_address.get(student.email)) and student_id and member.student_id:
            return None, "clashing"
        if not member and (member := self.unlisted.get(student.email)) and not member.user.is_verified:
            return None, "unproven"
        if member is None:
            if self.anonymised.include(
                [("lms", student.user_id), *identifiers(student.email, student_id, {})]
            ):
                return None, "anonymised"
            return Membership(course=self.link.course), "added"
        if member.role != Role.STUDENT:
            return None, "staff"
        return (None, "clashing") if id(member) in self.claimed else (member, "matched")

    def _has_open_place(self, student: LmsMember) -> bool:
        places = filter(
            None, (self.by_id.get(student.lis_person_sourcedid), self.by_address.get(student.email))
        )
        return any(not (place.joined_at or place.dropped_at or id(place) in self.claimed) for place in places)

    def _fill_in(self, member: Membership, student: LmsMember) -> None:
        """Lists the missing details. What staff listed stays, and no two places share an address or a student
        id."""
        name = student.full_name or _("Student {user_id}", user_id=student.user_id)[:150]
        details = {} if member.listed_name else {"listed_name": name}
        for field, value, index in (
            ("listed_email", student.email, self.by_address),
            ("student_id", student.lis_person_sourcedid, self.by_id),
        ):
            fits = len(value) <= 64 or field == "listed_email"
            if value and fits and not getattr(member, field) and index.setdefault(value, member) is member:
                details[field] = value
        relist(member, details)
        if details and member.pk:
            self.relisted.append(member)
