"""Sends released grades to the LMS, and tries again when that fails."""

import time

from django.db import transaction
from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from competition.core.jobs import JobLane, job_handler
from competition.core.leases import GIVE_UP_AFTER, TryAgainLater
from competition.core.models import Job
from competition.grading.models import Release
from competition.grading.queries import released_grades
from competition.identities.remote import RemoteFault
from competition.leagues.subjects import (
    owned_by,
)
from competition.lms.models import Delivery, GradeColumn
from competition.lms.services import LmsClient, line_item_for

# A long class goes in turns, so that other courses get the lane in between.
TURN_SECONDS = 30
_OUTAGE_AFTER = 3
# Canvas throttles with 403, and Moodle answers 409 to a second score within a second.
_PASSING = (0, 401, 403, 408, 409, 425, 429)

State = Delivery.State


@job_handler("send_grades", JobLane.LMS)
def deliver(job: Job, column_id: int) -> None:
    columns = GradeColumn.objects.filter(pk=column_id, is_on=True)
    if not (column := columns.select_related("link__platform", "competition", "league").first()):
        return
    _queue_changed_grades(column)
    waiting = column.deliveries.filter(state=State.WAITING)
    # Those tried longest ago go first, so a few students whom the LMS chokes on can't hold up the rest.
    due = list(waiting.select_related("enrolment").order_by("at", "pk"))
    if not (fault := _send(column, due) if due else None):
        if waiting.exists():
            columns.update(due_at=timezone.now())
    elif job.queued_at < timezone.now() - GIVE_UP_AFTER:
        waiting.update(state=State.FAILED, message=str(fault), at=timezone.now())
    else:
        waiting.filter(message="").update(message=str(fault))
        raise TryAgainLater(str(fault))


@transaction.atomic
def _queue_changed_grades(column: GradeColumn) -> None:
    """Queues the grades that differ from those last queued, so a teacher's change in the LMS is left
    alone."""
    enrolments = dict(column.link.enrolments.values_list("membership__user", "pk"))
    wanted = {
        enrolments[user_id]: (points, out_of)
        for user_id, points, out_of in released_grades(column.subject)
        if user_id in enrolments
    }
    queued = {row[0]: row[1:] for row in column.deliveries.values_list("enrolment", "points", "out_of")}
    column.deliveries.filter(enrolment__in=[pk for pk in queued if queued[pk] != wanted.get(pk)]).delete()
    Delivery.objects.bulk_create(
        Delivery(column=column, enrolment_id=pk, points=points, out_of=out_of, at=timezone.now())
        for pk, (points, out_of) in wanted.items()
        if queued.get(pk) != (points, out_of)
    )


def _send(column: GradeColumn, due: list[Delivery]) -> RemoteFault | None:
    """Sends for one turn. Returns the last fault that may pass, if there was one."""
    services, stop_at = LmsClient(column.link), time.monotonic() + TURN_SECONDS
    try:
        url = services.line_item(column.line_item_url, line_item_for(column.subject, due[0].out_of))
    except RemoteFault as fault:
        return _record_failure(due, fault)
    if url != column.line_item_url:
        GradeColumn.objects.filter(pk=column.pk).update(line_item_url=url)
        # The column that had these is gone.
        column.deliveries.filter(state=State.SENT).update(state=State.WAITING, at=timezone.now())
    last_fault, faults_in_a_row = None, 0
    for delivery in due:
        if not _still_wanted(column):
            return None
        try:
            services.send_score(url, delivery.enrolment.subject, delivery.points, delivery.out_of)
        except RemoteFault as fault:
            last_fault = _record_failure([delivery], fault) or last_fault
            faults_in_a_row = faults_in_a_row + 1 if _may_pass(fault) else 0
        else:
            faults_in_a_row = 0
            Delivery.objects.filter(pk=delivery.pk).update(state=State.SENT, message="", at=timezone.now())
        if faults_in_a_row == _OUTAGE_AFTER or time.monotonic() > stop_at:
            break
    return last_fault


def _still_wanted(column: GradeColumn) -> bool:
    """False if sending was stopped, or the grades were withdrawn or released again, since the job began."""
    release = Release.objects.filter(**owned_by(column.subject), released_at=OuterRef("released_at"))
    same = GradeColumn.objects.filter(Q(released_at=column.released_at), pk=column.pk, is_on=True)
    return same.filter(Exists(release)).exists()


def _may_pass(fault: RemoteFault) -> bool:
    return fault.answered in _PASSING or fault.answered >= 500


def _record_failure(deliveries: list[Delivery], fault: RemoteFault) -> RemoteFault | None:
    """Notes the fault on the deliveries, and returns it if it may pass."""
    Delivery.objects.filter(pk__in=[delivery.pk for delivery in deliveries]).update(
        state=State.WAITING if _may_pass(fault) else State.FAILED, message=str(fault), at=timezone.now()
    )
    return fault if _may_pass(fault) else None
