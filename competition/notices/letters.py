"""Sending the letters that wait.

A sender takes a letter by a conditional update, so no two send the same one. SMTP can't commit together with
the database: if a sender dies after the server has taken a letter, that one goes again, under the same
Message-ID. That is better than a reminder that never comes.
"""

import logging
import time
from datetime import timedelta
from email.utils import parseaddr

from django.conf import settings
from django.core.mail.backends.base import BaseEmailBackend
from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone
from django.utils.crypto import salted_hmac

from competition.core import mail
from competition.core.jobs import JobLane, job_handler
from competition.core.links import absolute_url
from competition.core.models import Job
from competition.notices.models import Letter
from competition.notices.participation import Place, places_in
from competition.notices.preferences import mailable, opt_out_path, preferences_of
from competition.notices.reminders import deadline_to_recall
from scoring.language import _

logger = logging.getLogger(__name__)

State = Letter.State

MOST_TRIES = 5
PAUSE = timedelta(minutes=5)  # after the first try; it doubles with each
STALE = timedelta(days=3)
# After this many seconds the job gives way to other heavy work, and the sweep starts another.
TURN = 20


def due_letters() -> QuerySet[Letter]:
    return Letter.objects.filter(state=State.WAITING, not_before__lte=timezone.now())


@job_handler("send_letters", JobLane.HEAVY)
def send_letters(job: Job) -> None:
    give_way_at = time.monotonic() + TURN
    due_letters().filter(created_at__lt=timezone.now() - STALE).update(state=State.FAILED)
    if not due_letters().exists():
        return
    try:
        with mail.connected() as connection:
            while time.monotonic() < give_way_at and (letter := _take_next()):
                _send(letter, connection)
    except (OSError, ValueError) as error:
        logger.warning("The mail server can't be used (%r). Letters wait, and will be tried again.", error)
        problem = _("The mail server could not be used. The server's log has the cause.")
        due_letters().update(not_before=timezone.now() + PAUSE, problem=problem)


def _take_next() -> Letter | None:
    related = ("competition__course", "membership__user", "membership__preferences", "announcement")
    while letter := due_letters().select_related(*related).order_by("tries", "pk").first():
        row = due_letters().filter(pk=letter.pk, tries=letter.tries)
        if letter.tries >= MOST_TRIES:
            row.update(state=State.FAILED, problem=letter.problem or _("The mail server did not take it."))
        elif row.update(tries=letter.tries + 1, not_before=timezone.now() + PAUSE * 2**letter.tries):
            return letter
    return None


def _send(letter: Letter, connection: BaseEmailBackend) -> None:
    row = Letter.objects.filter(pk=letter.pk)
    if not (wording := _wording(letter)):
        row.delete()
        return
    (subject, text), course = wording, letter.competition.course
    opt_out = absolute_url(opt_out_path(letter.membership))
    headers = {
        "Message-ID": _message_id(letter),
        "Auto-Submitted": "auto-generated",
        "List-Unsubscribe": f"<{opt_out}>",
        "List-Unsubscribe-Post": "List-Unsubscribe=One-Click",
    }
    footer = _("You get this as a student of {course}. To stop such mail:", course=course)
    body = f"{text}\n\n-- \n{footer}\n{opt_out}\n"
    try:
        mail.send(letter.membership.user.email, subject, body, headers=headers, connection=connection)
    except (OSError, ValueError) as error:
        if (code := mail.refusal_code(error)) is None:
            raise
        state = State.FAILED if code >= 500 else State.WAITING
        row.update(state=state, problem=_("The mail server refused it, with code {code}.", code=code))
    else:
        row.update(state=State.SENT, problem="")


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
    place = places_in([competition], member.user_id).get((competition.pk, member.user_id), Place())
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
