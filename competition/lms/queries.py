from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated

from django.db.models import TextChoices
from pydantic import Field

from competition.core.jobs import failure_of
from competition.core.refusals import or_not_found
from competition.courses.access import CourseAccess
from competition.courses.queries import members
from competition.grading.queries import released_grades
from competition.leagues.subjects import (
    SubjectAccess,
    owned_by,
    subject_of,
)
from competition.lms.models import CourseLink, Delivery
from scoring.language import _


class DeliveryStatus(TextChoices):
    """Where one grade has got to. Those that need attention come first."""

    FAILED = "failed", _("failed")
    UNKNOWN = "unknown_to_lms", _("not known to the LMS")
    RETRYING = "retrying", _("retrying")
    WAITING = "waiting", _("waiting")
    NOT_SENT = "not_sent", _("not sent")
    SENT = "sent", _("sent")


@dataclass(frozen=True)
class StudentStatus:
    user_id: int
    name: str
    points: float
    out_of: float
    status: DeliveryStatus
    message: str
    at: Annotated[datetime | None, Field(description="When it was sent or given up, or will next be tried")]


@dataclass(frozen=True)
class GradeReturn:
    is_on: bool
    failure: str
    students: list[StudentStatus]

    @property
    def summary(self) -> str:
        counts = Counter(student.status for student in self.students)
        return ", ".join(f"{counts[status]:,} {status.label}" for status in DeliveryStatus if counts[status])


def course_link_of(access: CourseAccess) -> CourseLink | None:
    access.require_staff()
    return CourseLink.objects.select_related("platform", "sync_job").filter(course=access.course).first()


def required_course_link(access: CourseAccess) -> CourseLink:
    return or_not_found(course_link_of(access), _("This course is not tied to one in an LMS."), "not_tied")


def sending(access: SubjectAccess) -> GradeReturn:
    """Where each released grade has got to."""
    link = required_course_link(access)
    column = link.columns.select_related("job").filter(**owned_by(subject_of(access))).first()
    is_on = bool(column and column.is_on)
    names = {member.user_id: str(member) for member in members(access)}
    enrolments = dict(link.enrolments.values_list("membership__user", "pk"))
    deliveries = {one.enrolment_id: one for one in column.deliveries.all()} if column else {}
    next_try = column.job.lease_until if column and column.job else None
    students = []
    for user_id, points, out_of in released_grades(subject_of(access)):
        delivery, message, at = deliveries.get(enrolments.get(user_id, 0)), "", None
        if user_id not in enrolments:
            status = DeliveryStatus.UNKNOWN
        elif delivery and (delivery.points, delivery.out_of) == (points, out_of):
            status, message = _progress(delivery, is_on), delivery.message
            at = next_try if next_try and status == DeliveryStatus.RETRYING else delivery.at
        else:
            status = DeliveryStatus.WAITING if is_on else DeliveryStatus.NOT_SENT
        students.append(StudentStatus(user_id, names.get(user_id, ""), points, out_of, status, message, at))
    students.sort(key=lambda student: (list(DeliveryStatus).index(student.status), student.name.casefold()))
    return GradeReturn(is_on, failure_of(column.job) if column else "", students)


def _progress(delivery: Delivery, is_on: bool) -> DeliveryStatus:
    if delivery.state != Delivery.State.WAITING:
        return DeliveryStatus(delivery.state)
    if not is_on:
        return DeliveryStatus.NOT_SENT
    return DeliveryStatus.RETRYING if delivery.message else DeliveryStatus.WAITING
