"""An upload in three requests, as the Kaggle client makes it: ask for a ticket, send the bytes, collect.

The submission is made when the bytes arrive, under the deadline and the quota of that moment. Collecting
only reports the outcome and adds the description, so holding back either request gains nothing.
"""

from datetime import datetime, timedelta

from django.conf import settings
from django.utils import timezone

from competition.accounts.models import User
from competition.accounts.queries import token_digest
from competition.api.kaggle.models import UploadTicket
from competition.core.refusals import Invalid, NotFound, NotReady, NotSignedIn
from competition.core.uploads import Upload, too_large
from competition.hosting.access import Access, competition_access
from competition.hosting.locking import locked, mark_changed
from competition.submissions import intake, queries
from competition.submissions.models import Submission
from scoring.faults import Fault, Refusal
from scoring.language import _

LIFETIME = timedelta(hours=2)
_MAX_DESCRIPTION = Submission._meta.get_field("description").max_length


def issue(access: Access, token: str, filename: str, size: int) -> str:
    """Returns a new ticket's key. `token` is the one that the user came with."""
    if size > settings.LIMITS.upload_bytes:
        raise too_large()
    return UploadTicket.objects.create(
        user=access.user,
        competition=access.competition,
        token_digest=token_digest(token),
        filename=filename or "upload",
        size=max(size, 0),
    ).key


def redeem(key: str, content: bytes, received_at: datetime) -> None:
    """A ticket takes one file. Sending it again, after a lost reply, changes nothing."""
    ticket = _find(key)
    user = User.objects.filter(tokens__digest=ticket.token_digest, is_active=True).first()
    if user is None:
        raise NotSignedIn(_("The token that began this upload no longer works."))
    if len(content) != ticket.size:
        raise Invalid(
            _(
                "{received:,} bytes came, not the {size:,} announced. Submit again.",
                received=len(content),
                size=ticket.size,
            )
        )
    if ticket.submission_id or ticket.faults:
        return
    try:
        access = competition_access(user, ticket.competition.slug)
        upload = Upload(ticket.filename, content, received_at)
        ticket.submission = intake.submit(access, upload, intake.SubmissionDetails(), key)
    except Refusal as refusal:
        ticket.faults = [[fault.code, fault.message] for fault in refusal.faults]
    ticket.save()


def collect(access: Access, key: str, description: str) -> tuple[Submission, list[str]]:
    """The submission and the notes on it, or the refusal that its file met."""
    ticket = _find(key)
    if (ticket.user_id, ticket.competition_id) != (access.user.pk, access.competition.pk):
        raise _not_found()
    if ticket.faults:
        raise Refusal(*(Fault(*fault) for fault in ticket.faults))
    if ticket.submission_id is None:
        raise NotReady(_("The file has not arrived. Submit again."))
    submission, kept = queries.submission_in(access, ticket.submission_id), description[:_MAX_DESCRIPTION]
    if kept:
        with locked(access.competition):
            Submission.objects.filter(pk=submission.pk, description="").update(description=kept)
            if access.is_staff:  # a baseline goes by its description on the boards
                mark_changed(access.competition)
    cut = _("The description was cut to {length} characters.", length=len(kept))
    return submission, submission.notes if kept == description else [*submission.notes, cut]


def _find(key: str) -> UploadTicket:
    live = UploadTicket.objects.filter(issued_at__gt=timezone.now() - LIFETIME)
    if ticket := live.filter(key=key).first():
        return ticket
    raise _not_found()


def _not_found() -> NotFound:
    return NotFound(_("There is no such upload, or it has expired. Submit again."))
