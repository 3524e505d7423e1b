"""Sending a letter.

SMTP can't commit together with the database: if a sender dies after the server has taken a letter, that one
goes again, under the same Message-ID. That is better than a reminder that never comes.
"""

from email.utils import parseaddr

from django.conf import settings
from django.urls import reverse
from django.utils import timezone
from django.utils.crypto import salted_hmac

from competition.core import mail
from competition.core.leases import GIVE_UP_AFTER, Claim, TryAgainLater
from competition.core.links import absolute_url
from competition.core.models import Status
from competition.notices.models import Letter
from competition.notices.participation import Participation, places_in
from competition.notices.preferences import mailable, opt_out_path, preferences_of
from competition.notices.reminders import deadline_to_recall
from scoring.faults import Refusal
from scoring.language import _


def send_letter(claim: Claim[Letter]) -> None:
    row = Letter.objects.filter(pk=claim.pk)
    letter = row.select_related("competition__course", "membership__user", "announcement").first()
    if letter is None or not (wording := _wording(letter)):
        row.delete()
    elif letter.queued_at < timezone.now() - GIVE_UP_AFTER:  # old news, as after a restore
        claim.finish(Status.FAILED)
    else:
        try:
            _send(letter, *wording)
        except TryAgainLater as trouble:
            claim.postpone(problem=str(trouble))
        except Refusal as refusal:
            claim.finish(Status.FAILED, problem=str(refusal))
        else:
            claim.finish(problem="")


def _send(letter: Letter, subject: str, text: str) -> None:
    opt_out = absolute_url(opt_out_path(letter.membership))
    headers = {
        "Message-ID": _message_id(letter),
        "Auto-Submitted": "auto-generated",
        "List-Unsubscribe": f"<{opt_out}>",
        "List-Unsubscribe-Post": "List-Unsubscribe=One-Click",
    }
    footer = _("You get this as a student of {course}. To stop such mail:", course=letter.competition.course)
    mail.send(letter.membership.user.email, subject, f"{text}\n\n-- \n{footer}\n{opt_out}\n", headers=headers)


def _wording(letter: Letter) -> tuple[str, str] | None:
    """The subject and text, unless the letter has lost its point while it waited."""
    competition, member = letter.competition, letter.membership
    wishes, course = preferences_of(member), competition.course
    if not mailable(course).filter(pk=member.pk).exists():
        return None
    if announcement := letter.announcement:
        link = absolute_url(reverse("discussion", args=[competition.slug]))
        wording = f"{competition.title}: {announcement.title}", f"{announcement.text}\n\n{link}"
        return wording if wishes.mail_announcements else None
    place = places_in([competition], member.user_id).get((competition.pk, member.user_id), Participation())
    deadline = deadline_to_recall(competition, place, timezone.now())
    if deadline is None or deadline != letter.deadline or not wishes.mail_reminders:
        return None
    return (
        _("{competition}: no submission from you yet", competition=competition.title),
        _(
            "Your deadline for {competition}, in {course}, is {deadline}, and you have no submission that "
            "counts. Send your predictions here:\n\n{link}",
            competition=competition.title,
            course=course,
            deadline=course.spell(deadline),
            link=absolute_url(reverse("submit", args=[competition.slug])),
        ),
    )


def _message_id(letter: Letter) -> str:
    own = salted_hmac("podium.letter", f"{letter.pk} {letter.created_at}", algorithm="sha256").hexdigest()
    return f"<{own[:32]}@{parseaddr(settings.DEFAULT_FROM_EMAIL)[1].rpartition('@')[2]}>"
