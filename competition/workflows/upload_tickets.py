"""An upload in three requests, as the Kaggle client makes it: ask for a ticket, send the bytes, collect.

The submission is made when the bytes arrive, under the deadline and the quota of that moment. Collecting
only reports the outcome and adds the description, so holding back either request gains nothing.
"""

import secrets
from datetime import datetime

from django.conf import settings
from django.contrib.sessions.backends.db import SessionStore
from django.contrib.sessions.models import Session

from competition.accounts.models import User
from competition.accounts.queries import token_digest
from competition.core.refusals import Invalid, NotFound, NotReady, NotSignedIn
from competition.core.uploads import Upload, too_large
from competition.hosting.access import Access, competition_access
from competition.hosting.locking import locked, mark_changed
from competition.submissions import intake, queries
from competition.submissions.models import Submission
from scoring.faults import Fault, Refusal
from scoring.language import _

# Tells a ticket from a sign-in in the table that they share. Reading one as the other logs a warning.
KEY_PREFIX = "upload-"
LIFETIME_SECONDS = 2 * 3600
_LONGEST_DESCRIPTION = Submission._meta.get_field("description").max_length


class Ticket(SessionStore):
    """A secret key to expiring data that every web machine sees. Its signature differs from a sign-in's."""

    def _get_new_session_key(self) -> str:
        return KEY_PREFIX + secrets.token_hex(16)


def issue(access: Access, token: str, filename: str, size: int) -> str:
    """`token` is the one that the user came with: revoking it ends the ticket."""
    if size > settings.LIMITS.upload_bytes:
        raise too_large()
    ticket = Ticket()
    ticket.update(
        {
            "user": access.user.pk,
            "digest": token_digest(token),
            "slug": access.competition.slug,
            "filename": filename or "upload",
            "size": size,
        }
    )
    ticket.set_expiry(LIFETIME_SECONDS)
    ticket.create()
    return str(ticket.session_key)


def redeem(key: str, content: bytes, received_at: datetime) -> None:
    """A ticket takes one file. Sending it again, after a lost reply, changes nothing."""
    ticket = _find(key)
    user = User.objects.filter(tokens__digest=ticket["digest"], is_active=True).first()
    if user is None:
        raise NotSignedIn(_("The token that began this upload no longer works."))
    if len(content) != ticket["size"]:
        raise Invalid(
            _(
                "{received:,} bytes came, not the {size:,} announced. Submit again.",
                received=len(content),
                size=ticket["size"],
            )
        )
    if "submission" in ticket or "faults" in ticket:
        return
    try:
        access = competition_access(user, ticket["slug"])
        upload = Upload(ticket["filename"], content, received_at)
        ticket["submission"] = intake.submit(access, upload, intake.Details(), key).pk
    except Refusal as refusal:
        ticket["faults"] = [[fault.code, fault.message] for fault in refusal.faults]
    ticket.save()


def collect(access: Access, key: str, description: str) -> tuple[Submission, list[str]]:
    """The submission and the notes on it, or the refusal that its file met."""
    ticket = _find(key)
    if (ticket["user"], ticket["slug"]) != (access.user.pk, access.competition.slug):
        raise _not_found()
    if "faults" in ticket:
        raise Refusal(*(Fault(*fault) for fault in ticket["faults"]))
    if "submission" not in ticket:
        raise NotReady(_("The file has not arrived. Submit again."))
    submission, kept = queries.submission_in(access, ticket["submission"]), description[:_LONGEST_DESCRIPTION]
    if kept:
        with locked(access.competition):
            Submission.objects.filter(pk=submission.pk, description="").update(description=kept)
            if access.is_staff:  # a baseline goes by its description on the boards
                mark_changed(access.competition)
    cut = _("The description was cut to {length} characters.", length=len(kept))
    return submission, submission.notes if kept == description else [*submission.notes, cut]


def discard_tickets(user: User) -> None:
    """They hold the names of the user's files."""
    for row in Session.objects.filter(pk__startswith=KEY_PREFIX):
        if Ticket().decode(row.session_data).get("user") == user.pk:
            row.delete()


def _find(key: str) -> Ticket:
    ticket = Ticket(key)
    if not key.startswith(KEY_PREFIX) or "digest" not in ticket:
        raise _not_found()
    return ticket


def _not_found() -> NotFound:
    return NotFound(_("There is no such upload, or it has expired. Submit again."))
