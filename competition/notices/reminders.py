"""Deciding who is to be reminded of a deadline."""

from datetime import datetime, timedelta

from django.db.models import Max, Q
from django.utils import timezone

from competition.hosting.models import Competition
from competition.hosting.timeline import Phase, deadline_with, phase_at
from competition.notices.models import OutgoingMail
from competition.notices.participation import Participation, participation_in
from competition.notices.preferences import mailable, reminder_rule


def queue_reminders() -> None:
    """Queues the reminders that are due. Two may run at once: a constraint allows one for each deadline."""
    now = timezone.now()
    running = Competition.objects.filter(revealed_at=None).exclude(published_at=None)
    running = running.annotate(latest=Max("teams__extension")).filter(Q(deadline__gt=now) | Q(latest__gt=now))
    for competition in running.select_related("course__reminder_rule"):
        if competition.deadline <= now + _notice_period(competition):
            OutgoingMail.objects.bulk_create(_new_reminders(competition, now), ignore_conflicts=True)


def deadline_to_remind_of(competition: Competition, place: Participation, now: datetime) -> datetime | None:
    """The student's own deadline, if they should hear of it now."""
    deadline = deadline_with(competition, place.extension)
    is_open = phase_at(competition, now, place.extension) == Phase.OPEN
    is_near = is_open and deadline <= now + _notice_period(competition)
    return deadline if is_near and not place.has_submitted and not place.disqualified else None


def _new_reminders(competition: Competition, now: datetime) -> list[OutgoingMail]:
    # A deadline that is moved a little brings no second reminder; one that is moved further does.
    mails = competition.mails.filter(announcement=None).order_by("pk")
    reminded = {pk: deadline for pk, deadline in mails.values_list("membership", "deadline") if deadline}
    students = mailable(competition.course).exclude(preferences__mail_reminders=False)
    places, no_team = participation_in([competition]), Participation()
    return [
        OutgoingMail(competition=competition, membership_id=pk, deadline=deadline)
        for pk, user_id in students.values_list("pk", "user")
        if (
            deadline := deadline_to_remind_of(
                competition, places.get((competition.pk, user_id), no_team), now
            )
        )
        and (pk not in reminded or abs(deadline - reminded[pk]) >= _notice_period(competition))
    ]


def _notice_period(competition: Competition) -> timedelta:
    return timedelta(hours=reminder_rule(competition.course).hours)
