"""Taking a file for a hand-in. It is acknowledged only once it is stored durably and has its row."""

from datetime import datetime

from django.utils import timezone

from competition.core.refusals import Invalid, NotAllowed, NotReady, QuotaUsed, or_not_found, validate
from competition.core.storage import key_of, store
from competition.core.uploads import Upload
from competition.handins.folders import changing, ensure_folder
from competition.handins.models import HandIn, Version
from competition.handins.parties import Party
from competition.handins.queries import hand_in_in, own_party
from competition.handins.rules import endings, max_bytes
from competition.leagues.subjects import SubjectAccess
from competition.submissions.models import Submission
from scoring.faults import Refusal
from scoring.language import _
from scoring.limits import MEGABYTE, TOO_LARGE

MAX_VERSIONS = 30


def hand_in_file(
    access: SubjectAccess,
    hand_in_id: int,
    upload: Upload,
    key: str = "",
    *,
    submission_id: int | None = None,
    choose: bool = False,
) -> Version:
    """Adds a version. The same file under the same key is the same version, even once the hand-in is closed.

    With `choose` it counts even if it is late. Code goes with `submission_id`, or else with the first final
    pick that has none.
    """
    hand_in = hand_in_in(access, hand_in_id)
    party = own_party(access, hand_in)
    version = Version(
        author=access.user, received_at=upload.received_at, filename=upload.filename, size=len(upload.content)
    )
    if key:
        # The content is part of it: a form brought back by the Back button may carry another file.
        sent = (hand_in.pk, access.user.pk, key, key_of(upload.content), submission_id, choose)
        version.idempotency_key = key_of(repr(sent).encode())
    try:
        # A first look, so that a file that can't be taken isn't stored. The lock decides.
        _admit(access, party, upload, submission_id)
    except Refusal:
        if retried := _sent_before(version):
            return retried
        raise
    validate(version, exclude=["file"])
    version.file = store(upload.content)
    with changing(access, hand_in_id) as hand_in:
        if retried := _sent_before(version):
            return retried
        party = own_party(access, hand_in)
        version.submission_id = _admit(access, party, upload, submission_id)
        version.folder = ensure_folder(party)
        version.was_on_time = upload.received_at < party.due.deadline
        version.chosen_at = upload.received_at if choose and not version.was_on_time else None
        version.save()
    return version


def choose_version(access: SubjectAccess, hand_in_id: int, version_id: int) -> None:
    """Has one of the student's own versions count, with any penalty that it costs."""
    asked_at = timezone.now()
    with changing(access, hand_in_id) as hand_in:
        party = own_party(access, hand_in)
        own = Version.objects.filter(folder=party.folder_id or 0, pk=version_id)
        or_not_found(own.first(), _("There is no such version."))
        require_open(access, party, asked_at)
        own.update(chosen_at=asked_at)


def require_open(access: SubjectAccess, party: Party, moment: datetime) -> None:
    if reason := party.team.disqualified_reason:
        raise NotAllowed(_("Your team was disqualified: {reason}", reason=reason), "disqualified")
    if moment >= party.due.closes_at:
        end = access.course.format_time(party.due.closes_at)
        raise NotAllowed(_("“{title}” closed on {end}.", title=party.hand_in, end=end), "closed")


def check_file(hand_in: HandIn, upload: Upload) -> None:
    if len(upload.content) > max_bytes(hand_in):
        raise Invalid(
            _(
                "“{title}” takes files of at most {most:g} MB. Clear a notebook's large outputs, or leave "
                "out the data.",
                title=hand_in,
                most=round(max_bytes(hand_in) / MEGABYTE, 3),
            ),
            TOO_LARGE,
        )
    if not upload.content:
        raise Invalid(_("The file is empty. Save it, and choose it again."), "file")
    if (allowed := endings(hand_in)) and not upload.filename.lower().endswith(tuple(allowed)):
        raise Invalid(
            _("“{title}” takes only these kinds of file: {kinds}.", title=hand_in, kinds=", ".join(allowed)),
            "file",
        )


def _sent_before(version: Version) -> Version | None:
    key = version.idempotency_key
    return Version.objects.filter(idempotency_key=key).first() if key else None


def _admit(access: SubjectAccess, party: Party, upload: Upload, submission_id: int | None) -> int | None:
    """Refuses what can't be taken, and returns the submission that the file goes with."""
    require_open(access, party, upload.received_at)
    check_file(party.hand_in, upload)
    if submission_id is not None:
        entries = Submission.objects.entries().filter(team=party.team.id)
        if not entries.filter(pk=submission_id).exists():
            raise Invalid(_("Your team has no such submission in this competition."), "submission")
    elif party.hand_in.for_picks:
        if not party.picks:
            raise NotReady(
                _("This goes with a final pick. Submit predictions first, and wait for their score.")
            )
        submission_id = [*party.missing_picks, *party.picks][0]
    rivals = [
        one for one in party.versions if not party.hand_in.for_picks or one.submission_id == submission_id
    ]
    if len(rivals) >= MAX_VERSIONS:
        raise QuotaUsed(
            _("A hand-in takes {most} versions. Send this one to your instructor.", most=MAX_VERSIONS)
        )
    return submission_id
