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
from competition.handins.models import HandIn
from competition.handins.parties import Party, parties, party_of, teams_from
from competition.handins.progress import published_hand_ins
from competition.handins.queries import page_of
from competition.handins.rules import due_with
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
    ahead = (
        Q(deadline__gt=now)
        | Q(folders__extension__gt=now)
        | Q(deadline=None, competition__in=running.values("pk"))
    )
    for hand_in in published_hand_ins().filter(ahead).distinct():
        if due_with(hand_in).deadline <= now + _notice_period(teams_from(hand_in)):
            OutgoingMail.objects.bulk_create(_new_hand_in_reminders(hand_in, now), ignore_conflicts=True)


def _needs_reminder(party: Party, now: datetime, period: timedelta) -> bool:
    """Code is asked for only once there is a final pick: until then they hear of the predictions."""
    is_lacking = bool(party.missing_picks) if party.hand_in.for_picks else not (party.counted or party.mark)
    is_near = now < min(party.due.deadline, party.due.closes_at) <= now + period
    return is_lacking and is_near and not party.team.disqualified_reason


def _new_hand_in_reminders(hand_in: HandIn, now: datetime) -> list[OutgoingMail]:
    competition = teams_from(hand_in)
    period = _notice_period(competition)
    reminded = {pk: at for pk, at in hand_in.mails.order_by("pk").values_list("membership", "deadline") if at}
    idle = (party for party in parties(hand_in) if _needs_reminder(party, now, period))
    deadlines = {user: party.due.deadline for party in idle for user in party.user_ids}
    students = mailable(competition.course).exclude(preferences__mail_reminders=False)
    return [
        OutgoingMail(competition=competition, hand_in=hand_in, membership_id=pk, deadline=deadline)
        for pk, user_id in students.values_list("pk", "user")
        if (deadline := deadlines.get(user_id))
        and (pk not in reminded or abs(deadline - reminded[pk]) >= period)
    ]


def deadline_to_remind_of(competition: Competition, place: Participation, now: datetime) -> datetime | None:
    """The student's own deadline, if they should hear of it now."""
    deadline = deadline_with(competition, place.extension)
    is_open = phase_at(competition, now, place.extension) == Phase.OPEN
    is_near = is_open and deadline <= now + _notice_period(competition)
    return deadline if is_near and not place.has_submitted and not place.disqualified else None


def _new_reminders(competition: Competition, now: datetime) -> list[OutgoingMail]:
    # A deadline that is moved a little brings no second reminder; one that is moved further does.
    mails = competition.mails.filter(announcement=None, hand_in=None).order_by("pk")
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
    if outgoing.hand_in:
        return _hand_in_reminder(outgoing, outgoing.hand_in) if wishes.mail_reminders else None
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


def _hand_in_reminder(outgoing: OutgoingMail, hand_in: HandIn) -> tuple[str, str] | None:
    party, course = party_of(hand_in, outgoing.membership.user_id), outgoing.competition.course
    if not (party and party.due.deadline == outgoing.deadline):
        return None
    if not _needs_reminder(party, timezone.now(), _notice_period(outgoing.competition)):
        return None
    return (
        _("{subject}: “{title}” is not handed in yet", subject=hand_in.subject.title, title=hand_in),
        _(
            "Your deadline for “{title}”, in {course}, is {deadline}, and a file is still missing. Hand it "
            "in here:\n\n{link}",
            title=hand_in,
            course=course,
            deadline=course.format_time(party.due.deadline),
            link=absolute_url(page_of(hand_in)),
        ),
    )


def _message_id(outgoing: OutgoingMail) -> str:
    own = keyed_hash("letter", f"{outgoing.pk} {outgoing.created_at}")
    return f"<{own}@{parseaddr(settings.DEFAULT_FROM_EMAIL)[1].rpartition('@')[2]}>"
