"""The reveal at a set time. It waits for all that the button waits for, and in doubt it waits for staff.

One doubt is that the site was stopped or asleep near a deadline, since nobody can get an extension later.
Web processes record a pulse, as it is they that take uploads. A timed reveal waits for a pulse from after the
last deadline, and the pulse that ends a gap holds the reveals in the same transaction. So no worker can
reveal before the gap has been looked at, whichever wakes first.
"""

import logging
from contextlib import suppress
from datetime import datetime, timedelta

from django.db import close_old_connections
from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone

from competition.core import mail
from competition.core.jobs import JobLane, job_handler, start_job
from competition.core.leases import stopping
from competition.core.links import absolute_url
from competition.core.models import Job
from competition.core.outages import is_outage
from competition.core.refusals import Denied
from competition.core.sweep import on_every_sweep
from competition.core.transactions import write_transaction
from competition.courses.models import Membership, Role
from competition.hosting.access import automatic_access
from competition.hosting.actions import hold_reveal
from competition.hosting.locking import locked
from competition.hosting.models import Competition, Pulse
from competition.hosting.outcomes import why_reveal_waits
from competition.hosting.timeline import deadline_with, last_moment
from competition.publishing.reveal import previewed_correction, reveal
from competition.publishing.rounds import publish_when_due, waiting_rounds
from competition.teams.queries import last_moment_of_anyone
from scoring.language import _

logger = logging.getLogger(__name__)

PULSE_INTERVAL = timedelta(seconds=3)
# A gap longer than the first time matters if it reaches into the second before a deadline.
NEAR_A_DEADLINE = {timedelta(seconds=10): timedelta(minutes=10), timedelta(minutes=1): timedelta(hours=1)}


@on_every_sweep
def reveal_all_due() -> None:
    now = timezone.now()
    due = _timed_reveals().filter(reveal_at__lte=now, deadline__lte=now)
    for competition in due:
        # Read before the lock, so that any hold which came with this pulse is seen under it.
        served_at = last_pulse()
        with suppress(Denied), locked(competition):
            # Looked at again under the lock, in case the instructor has just put it off.
            is_due = due.filter(pk=competition.pk).exists()
            if not is_due or served_at is None or served_at < last_moment_of_anyone(competition):
                continue
            if _waits_for_outcomes(competition):
                continue
            # Held and not just put off, or discarding the correction for a better one would set it off.
            if previewed_correction(competition):
                _hold(competition, _("When it was due, a correction was previewed but not switched to."))
            else:
                reveal(automatic_access(competition))


@on_every_sweep
def publish_due_rounds() -> None:
    for round_ in waiting_rounds().select_related("competition__course"):
        publish_when_due(round_)


def _waits_for_outcomes(competition: Competition) -> bool:
    """Tells the instructors, once, if there are no scores to reveal. It then waits for every outcome, or
    the first of several parts would set it off."""
    scoring = competition.scoring
    if why_reveal_waits(competition):
        return True
    if not scoring.outcomes_problem:
        return False
    if competition.corrections.filter(switched_at=None, automatic=True).exists():
        return True
    competition.outcomes_asked_at = timezone.now()
    competition.save(update_fields=["outcomes_asked_at"])
    automatic_access(competition).log(why_reveal_waits(competition))
    _mail_instructors(competition)
    return True


def pulse_until_stopped() -> None:
    while True:
        try:
            close_old_connections()
            record_pulse()
        except Exception as error:
            if not is_outage(error):
                logger.exception("The pulse could not be recorded, and will be tried again")
        if stopping.wait(PULSE_INTERVAL.total_seconds()):
            return


def last_pulse() -> datetime | None:
    return Pulse.objects.values_list("served_at", flat=True).first()


def record_pulse() -> None:
    if (last := last_pulse()) and abs(timezone.now() - last) < PULSE_INTERVAL / 2:
        return  # another process has seen to it
    with write_transaction():
        last = Pulse.objects.select_for_update().values_list("served_at", flat=True).first()
        now = timezone.now()
        margins = [margin for gap, margin in NEAR_A_DEADLINE.items() if last is None or now - last > gap]
        for competition in _timed_reveals().order_by("pk") if margins else ():
            with locked(competition):
                _hold_if_near(competition, last, now, max(margins))
        Pulse.objects.update_or_create(pk=1, defaults={"served_at": now})


def _timed_reveals() -> QuerySet[Competition]:
    published = Competition.objects.exclude(published_at=None).select_related("course")
    return published.filter(reveal_at__isnull=False, revealed_at=None, reveal_hold="")


def _hold_if_near(competition: Competition, start: datetime | None, end: datetime, margin: timedelta) -> None:
    """Holds the reveal if an outage came near a deadline. After an upgrade from 0.1.0, `start` is unknown."""
    extensions = {None, *competition.teams.values_list("extension", flat=True)}
    moments = {when(competition, each) for each in extensions for when in (deadline_with, last_moment)}
    if not (near := [at for at in moments if (start is None or start < at) and at < end + margin]):
        return
    format_time = competition.course.format_time
    if start is None:
        reason = _(
            "Podium was upgraded, and can't tell whether it took uploads up to {moment}.",
            moment=format_time(min(near)),
        )
    else:
        reason = _(
            "Podium was not running from {start} to {end}, and uploads were due on {moment}. Some "
            "students may need an extension.",
            start=format_time(start),
            end=format_time(end),
            moment=format_time(min(near)),
        )
    _hold(competition, reason)


def _hold(competition: Competition, reason: str) -> None:
    """Holds the reveal, and mails the instructors, as nobody is watching."""
    if hold_reveal(automatic_access(competition), reason):
        _mail_instructors(competition)


def _mail_instructors(competition: Competition) -> None:
    if mail.mail_is_configured():
        for member in competition.course.memberships.active().filter(role=Role.INSTRUCTOR):
            start_job(mail_reveal_hold, time_limit=60, competition_id=competition.pk, membership_id=member.pk)


@job_handler("mail_reveal_hold", JobLane.MAIL)
def mail_reveal_hold(job: Job, competition_id: int, membership_id: int) -> None:
    held = Competition.objects.filter(pk=competition_id, revealed_at=None).first()
    instructor = Membership.objects.active().filter(pk=membership_id, role=Role.INSTRUCTOR).first()
    if not (held and instructor and (reason := held.reveal_hold or why_reveal_waits(held))):
        return
    subject = _("{competition}: the reveal waits for you", competition=held.title)
    text = _(
        "The private leaderboard will not be revealed at its set time. {reason}\n\nReveal it when you are "
        "ready, or set a new reveal time:\n\n{link}\n",
        reason=reason,
        link=absolute_url(reverse("manage", args=[held.slug])),
    )
    mail.send(instructor.user.email, subject, text)
