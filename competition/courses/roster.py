"""Brings a course's students into line with a class list, and says beforehand what that would change."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Any

from django.utils import timezone

from competition.courses.access import CourseAccess, people_locked
from competition.courses.admission import review_claims
from competition.courses.class_lists import (
    AnonymisedStudents,
    ClassList,
    ListedStudent,
    identifiers,
    line_fault,
    refuse_if_any,
)
from competition.courses.list_columns import IDENTIFIER_NAMES
from competition.courses.models import JoinRequest, LogEntry, Membership, Role
from competition.courses.people import FIELD_NAMES, FIELDS, describe
from competition.courses.places import create_places, relist, save_relisted
from competition.courses.queries import members
from competition.courses.student_ids import plain_id
from scoring.faults import Fault
from scoring.language import _
from scoring.reading.wording import listing, quote


@dataclass(frozen=True)
class RosterMatch:
    listed: ListedStudent
    member: Membership
    changes: dict[str, Any]
    before: dict[str, Any]

    @property
    def differences(self) -> list[str]:
        shown = [
            f"{label}: {self.before[name] or _('none')} → {self.changes[name]}"
            for name, label in FIELD_NAMES.items()
            if name in self.changes
        ]
        return shown or ([_("details for the gradebook")] if self.changes else [])


@dataclass
class RosterPlan:
    notes: list[str]
    added: list[ListedStudent] = field(default_factory=list)
    # Had joined by the join link under a listed address, and get the place at once, or on approval.
    recognised: list[RosterMatch] = field(default_factory=list)
    unproven: list[Membership] = field(default_factory=list)
    changed: list[RosterMatch] = field(default_factory=list)
    restored: list[RosterMatch] = field(default_factory=list)
    unchanged: list[RosterMatch] = field(default_factory=list)
    anonymised: list[ListedStudent] = field(default_factory=list)
    missing: list[Membership] = field(default_factory=list)
    dropped: list[Membership] = field(default_factory=list)

    @property
    def summary(self) -> str:
        groups = [
            (self.added, _("{count:,} added", count=len(self.added))),
            (self.recognised, _("{count:,} recognised", count=len(self.recognised))),
            (self.changed, _("{count:,} changed", count=len(self.changed))),
            (self.restored, _("{count:,} restored", count=len(self.restored))),
            (self.dropped, _("{count:,} dropped", count=len(self.dropped))),
            (self.unchanged, _("{count:,} unchanged", count=len(self.unchanged))),
            (self.anonymised, _("{count:,} left out as anonymised", count=len(self.anonymised))),
        ]
        return ", ".join(text for people, text in groups if people) or _("no students")


def plan_import(access: CourseAccess, class_list: ClassList) -> RosterPlan:
    access.require_instructor()
    present = list(members(access))
    plan, staff = RosterPlan(list(class_list.notes)), []
    students = _with_leading_zeros(class_list.students, present)
    matched = _matched(students, present)
    anonymised = AnonymisedStudents(access.course)
    for student in students:
        if not (member := matched.get(student.line)):
            (plan.anonymised if anonymised.include(student.identifiers) else plan.added).append(student)
        elif member.role != Role.STUDENT:
            staff.append(student)
        else:
            match = _compared(student, member)
            _group_for(plan, match).append(match)
    found = {member.pk for member in matched.values()}
    new_addresses = {student.email for student in plan.added} | {
        match.changes.get("listed_email") for match in plan.changed if match.member.is_open
    }
    # Whoever waits for a place in the file is not missing from it.
    awaited = {member.listed_email for member in matched.values() if member.joined_at is None}
    waiting = set(access.course.join_requests.values_list("user", flat=True))
    for member in present:
        if member.role != Role.STUDENT or member.pk in found or member.dropped_at:
            continue
        if not member.is_listed and member.email in new_addresses:
            plan.unproven.append(member)
        elif not (member.user_id in waiting and member.email in awaited):
            plan.missing.append(member)
    if staff:
        plan.notes.append(_("Left as they are, being staff: {staff}.", staff=listing(staff)))
    if plan.anonymised:
        plan.notes.append(
            _(
                "Left out, as they were anonymised in this course: {students}. To take one back, add them on "
                "the People page.",
                students=listing(plan.anonymised),
            )
        )
    return plan


def import_roster(
    access: CourseAccess, class_list: ClassList, drop: Collection[int] | bool = False
) -> RosterPlan:
    """Applies a class list. `drop` is whether to drop the students whom it lacks, or their user ids."""
    with people_locked(access.course):
        plan = plan_import(access, class_list)
        plan.dropped = [m for m in plan.missing if (drop if isinstance(drop, bool) else m.user_id in drop)]
        updated = [*plan.recognised, *plan.changed, *plan.restored]
        for match in updated:
            relist(match.member, match.changes | {"dropped_at": None})
        for member in plan.dropped:
            member.dropped_at = timezone.now()
        save_relisted([*(match.member for match in updated), *plan.dropped])
        create_places([Membership(course=access.course, **_listing(student)) for student in plan.added])
        settled = [*plan.dropped, *(match.member for match in plan.recognised)]
        access.course.join_requests.filter(user__in=[member.user_id for member in settled]).delete()
        requests = (JoinRequest(course=access.course, user=member.user) for member in plan.unproven)
        JoinRequest.objects.bulk_create(requests, ignore_conflicts=True)
        corrected = [match for match in plan.changed if "listed_email" in match.changes]
        review_claims(access.course, *(match.before["listed_email"] for match in corrected))
        _log(access, plan)
    return plan


def _with_leading_zeros(students: list[ListedStudent], present: list[Membership]) -> list[ListedStudent]:
    """Gives back the zeros that a spreadsheet took off listed ids, unless the file still has some."""
    if any(student.student_id.startswith("0") for student in students):
        return students
    listed = defaultdict(set)
    for member in present:
        listed[member.student_id.lstrip("0")].add(member.student_id)

    def restored(student: ListedStudent) -> ListedStudent:
        if not student.student_id or len(found := listed[student.student_id]) != 1:
            return student
        [whole] = found
        copies = dict.fromkeys(student.lms_fields.keys() & {"SIS User ID", "ID number"}, whole)
        return replace(student, student_id=whole, lms_fields=student.lms_fields | copies)

    return list(map(restored, students))


def _matched(students: list[ListedStudent], present: list[Membership]) -> dict[int, Membership]:
    """The member that each line stands for. An address that a student merely typed shows nothing."""
    # Of two places with one id, the one that spells it plainly comes last, and so wins.
    present = sorted(present, key=lambda member: member.student_id == plain_id(member.student_id))
    known = {key: m for m in present for key in identifiers(m.listed_email, m.student_id, m.lms_fields)}
    unlisted = {
        m.user.email: m
        for m in present
        if m.user.email and (m.role != Role.STUDENT or (m.user.is_verified and not m.is_listed))
    }
    matched: dict[int, Membership] = {}
    lines: dict[int, int] = {}
    faults: list[Fault] = []
    for student in students:
        keys = student.identifiers
        found = {known[key]: key for key in keys if key in known}
        if not (member := next(iter(found), None) or unlisted.get(student.email)):
            continue
        has_one_proof = sum(key in known for key in keys) == 1
        if len(found) > 1 or (has_one_proof and _is_someone_else(student, member)):
            owners = _(" and ").join(
                _(
                    "the {kind} {value} is {owner}'s",
                    kind=IDENTIFIER_NAMES[kind],
                    value=quote(value),
                    owner=owner,
                )
                for owner, (kind, value) in found.items()
            )
            text = _(
                "This is {student}, but {owners}. Correct the file or the People page.",
                student=quote(student),
                owners=owners,
            )
            faults.append(line_fault(student.line, text))
        elif lines.setdefault(member.pk, student.line) != student.line:
            text = _("This is {member}, and so is line {line}.", member=member, line=lines[member.pk])
            faults.append(line_fault(student.line, text))
        matched[student.line] = member
    refuse_if_any(faults)
    return matched


def _is_someone_else(student: ListedStudent, member: Membership) -> bool:
    """Whether both name and address differ, as when a column of ids is only row numbers."""
    pairs = [(student.name, member.listed_name), (student.email, member.listed_email)]
    return all(new and old and new != old for new, old in pairs)


def _listing(student: ListedStudent) -> dict[str, Any]:
    return {name: getattr(student, key) for key, name in FIELDS.items()} | {"lms_fields": student.lms_fields}


def _compared(student: ListedStudent, member: Membership) -> RosterMatch:
    """What a line would change. An empty cell erases nothing, so one file can add to what another gave."""
    wanted = _listing(student) | {"lms_fields": member.lms_fields | student.lms_fields}
    if "Email address" in member.lms_fields and "Email address" not in student.lms_fields:
        del wanted["listed_email"]  # made from a login, and no match for a real one
    changes = {name: value for name, value in wanted.items() if value and value != getattr(member, name)}
    return RosterMatch(student, member, changes, {name: getattr(member, name) for name in changes})


def _group_for(plan: RosterPlan, match: RosterMatch) -> list[RosterMatch]:
    if match.member.dropped_at:
        return plan.restored
    if not match.member.is_listed:
        return plan.recognised
    return plan.changed if match.changes else plan.unchanged


def _log(access: CourseAccess, plan: RosterPlan) -> None:
    lines = [
        *(_("Restored {person}.", person=match.member) for match in plan.restored),
        *(_("Dropped {person}.", person=member) for member in plan.dropped),
    ]
    for match in plan.changed:
        if shown := {name: value for name, value in match.changes.items() if name != "lms_fields"}:
            lines.append(
                _("Changed the details of {person}: {changes}.", person=match.member, changes=describe(shown))
            )
    lines.append(_("Imported a class list: {summary}.", summary=plan.summary))
    LogEntry.objects.bulk_create(
        LogEntry(course=access.course, actor=access.user, text=text) for text in lines
    )
