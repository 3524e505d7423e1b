"""Sends a competition's released grades to the LMS, and tries again when that fails."""

import time
from datetime import timedelta

from django.db import transaction
from django.db.models import Min, Q
from django.utils import timezone

from competition.core.jobs import JobLane, job_handler
from competition.core.models import Job
from competition.grading.models import Release
from competition.grading.queries import released_grades
from competition.identities.remote import RemoteFault
from competition.lms.models import Column, Delivery
from competition.lms.services import Services, line_item_for

RETRY_DELAYS = [timedelta(minutes=minutes) for minutes in (1, 5, 30, 120, 360, 1080)]
# A long class goes in turns, so that other heavy work gets the worker in between.
TURN_SECONDS = 30
_OUTAGE_AFTER = 3
# Canvas throttles with 403, and Moodle answers 409 to a second score within a second.
_PASSING = (0, 401, 403, 408, 409, 425, 429)

State = Delivery.State


@job_handler("send_grades", JobLane.LMS)
def deliver(job: Job, column_id: int) -> None:
    columns = Column.objects.filter(pk=column_id, is_on=True)
    if not (column := columns.select_related("tie__platform", "competition").first()):
        return
    _queue_changed_grades(column)
    waiting = column.deliveries.filter(state=State.WAITING)
    if due := list(
        waiting.filter(at__lte=timezone.now()).select_related("enrolment").order_by("failures", "pk")
    ):
        _send(column, due)
    if next_try := waiting.aggregate(at=Min("at"))["at"]:
        columns.filter(Q(due_at=None) | Q(due_at__gt=next_try)).update(due_at=next_try)


@transaction.atomic
def _queue_changed_grades(column: Column) -> None:
    """A grade that the LMS already has is left alone, and so is a teacher's change to it there."""
    enrolments = dict(column.tie.enrolments.values_list("membership__user", "pk"))
    wanted = {
        enrolments[user_id]: (points, out_of)
        for user_id, points, out_of in released_grades(column.competition)
        if user_id in enrolments
    }
    queued = {row[0]: row[1:] for row in column.deliveries.values_list("enrolment", "points", "out_of")}
    column.deliveries.filter(enrolment__in=[pk for pk in queued if queued[pk] != wanted.get(pk)]).delete()
    Delivery.objects.bulk_create(
        Delivery(column=column, enrolment_id=pk, points=points, out_of=out_of, at=timezone.now())
        for pk, (points, out_of) in wanted.items()
        if queued.get(pk) != (points, out_of)
    )


def _send(column: Column, due: list[Delivery]) -> None:
    services, stop_at, faults_in_a_row = Services(column.tie), time.monotonic() + TURN_SECONDS, 0
    try:
        url = services.line_item(column.line_item_url, line_item_for(column.competition, due[0].out_of))
    except RemoteFault as fault:
        _record_failure(due, fault)
        return
    if url != column.line_item_url:
        Column.objects.filter(pk=column.pk).update(line_item_url=url)
        # The column that had these is gone.
        column.deliveries.filter(state=State.SENT).update(state=State.WAITING, at=timezone.now())
    for position, delivery in enumerate(due):
        if not _still_wanted(column):
            return
        try:
            services.send_score(url, delivery.enrolment.subject, delivery.points, delivery.out_of)
        except RemoteFault as fault:
            _record_failure([delivery], fault)
            faults_in_a_row = faults_in_a_row + 1 if _may_pass(fault) else 0
            if faults_in_a_row == _OUTAGE_AFTER:
                _postpone(due[position + 1 :], fault)
                return
        else:
            faults_in_a_row = 0
            Delivery.objects.filter(pk=delivery.pk).update(state=State.SENT, message="", at=timezone.now())
        if time.monotonic() > stop_at:
            return


def _still_wanted(column: Column) -> bool:
    """Not if sending was stopped, or the grades were withdrawn or released again, since the job began."""
    release = Release.objects.filter(Q(competition=column.competition_id, released_at=column.released_at))
    return Column.objects.filter(
        pk=column.pk, is_on=True, competition__in=release.values("competition")
    ).exists()


def _may_pass(fault: RemoteFault) -> bool:
    return fault.answered in _PASSING or fault.answered >= 500


def _postpone(untried: list[Delivery], fault: RemoteFault) -> None:
    """They lose no try, so a few students whom the LMS chokes on can't fail the rest."""
    rows = Delivery.objects.filter(pk__in=[delivery.pk for delivery in untried])
    rows.update(at=timezone.now() + RETRY_DELAYS[1], message=str(fault))


def _record_failure(deliveries: list[Delivery], fault: RemoteFault) -> None:
    for failures in {delivery.failures for delivery in deliveries}:
        will_retry = _may_pass(fault) and failures < len(RETRY_DELAYS)
        Delivery.objects.filter(pk__in=[one.pk for one in deliveries if one.failures == failures]).update(
            state=State.WAITING if will_retry else State.FAILED,
            failures=failures + 1,
            message=str(fault),
            at=timezone.now() + (RETRY_DELAYS[failures] if will_retry else timedelta()),
        )
