"""Queuing reminders of deadlines, and sending them and announcements.

SMTP can't commit together with the database: if a sender dies after the server has taken a mail, that one
goes again, under the same Message-ID. That is better than a reminder that never comes.
"""

from datetime import datetime, timedelta
from email.utils import parseaddr

from django.conf import settings
from django.db.models import Max, Q
from django.urls import reverse
from django.utils import timezone

from competition.core import mail
from competition.core.leases import GIVE_UP_AFTER, Claim, TryAgainLater
from competition.core.links import absolute_url, keyed_hash
from competition.core.models import Status
from competition.hosting.models import Competition
from competition.hosting.timeline import Phase, deadline_with, phase_at
from competition.notices.models import OutgoingMail
from competition.notices.participation import Participation, participation_in
from competition.notices.preferences import mailable, opt_out_path, preferences_of, reminder_rule
from scoring.faults import Refusal
from scoring.language import _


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


def send_outgoing(claim: Claim[OutgoingMail]) -> None:
    row = OutgoingMail.objects.filter(pk=claim.pk)
    outgoing = row.select_related("competition__course", "membership__user", "announcement").first()
    if outgoing is None or not (wording := _compose(outgoing)):
        row.delete()
    elif outgoing.queued_at < timezone.now() - GIVE_UP_AFTER:  # old news, as after a restore
        claim.finish(Status.FAILED)
    else:
        try:
            _send(outgoing, *wording)
        except TryAgainLater as trouble:
            claim.postpone(problem=str(trouble))
        except Refusal as refusal:
            claim.finish(Status.FAILED, problem=str(refusal))
        else:
            claim.finish(problem="")


def _send(outgoing: OutgoingMail, subject: str, text: str) -> None:
    opt_out = absolute_url(opt_out_path(outgoing.membership))
    headers = {
        "Message-ID": _message_id(outgoing),
        "Auto-Submitted": "auto-generated",
        "List-Unsubscribe": f"<{opt_out}>",
        "List-Unsubscribe-Post": "List-Unsubscribe=One-Click",
    }
    footer = _(
        "You get this as a student of {course}. To stop such mail:", course=outgoing.competition.course
    )
    mail.send(
        outgoing.membership.user.email, subject, f"{text}\n\n-- \n{footer}\n{opt_out}\n", headers=headers
    )


def _compose(outgoing: OutgoingMail) -> tuple[str, str] | None:
    """The subject and text, unless the mail has lost its point while it waited."""
    competition, member = outgoing.competition, outgoing.membership
    wishes, course = preferences_of(member), competition.course
    if not mailable(course).filter(pk=member.pk).exists():
        return None
    if announcement := outgoing.announcement:
        link = absolute_url(reverse("discussion", args=[competition.slug]))
        wording = f"{competition.title}: {announcement.title}", f"{announcement.text}\n\n{link}"
        return wording if wishes.mail_announcements else None
    place = participation_in([competition], member.user_id).get(
        (competition.pk, member.user_id), Participation()
    )
    deadline = deadline_to_remind_of(competition, place, timezone.now())
    if deadline is None or deadline != outgoing.deadline or not wishes.mail_reminders:
        return None
    return (
        _("{competition}: no submission from you yet", competition=competition.title),
        _(
            "Your deadline for {competition}, in {course}, is {deadline}, and you have no submission that "
            "counts. Send your predictions here:\n\n{link}",
            competition=competition.title,
            course=course,
            deadline=course.format_time(deadline),
            link=absolute_url(reverse("submit", args=[competition.slug])),
        ),
    )


def _message_id(outgoing: OutgoingMail) -> str:
    own = keyed_hash("letter", f"{outgoing.pk} {outgoing.created_at}")
    return f"<{own}@{parseaddr(settings.DEFAULT_FROM_EMAIL)[1].rpartition('@')[2]}>"
