"""Showing everyone the private leaderboard. It can't be undone."""

from datetime import datetime

from django.utils import timezone

from competition.core.arrivals import may_have_uploads_from_before
from competition.core.models import Status
from competition.core.refusals import Denied, NotAllowed, NotReady
from competition.corrections.models import Correction
from competition.hosting.access import Access
from competition.hosting.locking import locked, mark_changed
from competition.hosting.models import Competition
from competition.hosting.outcomes import left_out_sentence
from competition.hosting.schedule import PENALTIES_LIFTED
from competition.hosting.timeline import Phase, last_moment, phase_at
from competition.leaderboards.tasks import start_analyses
from competition.submissions.queries import entries_without_files
from competition.teams.queries import last_moment_of_anyone
from scoring.language import _
from scoring.reading.wording import listing


def reveal(access: Access) -> None:
    access.require_instructor()
    competition = access.competition
    with locked(competition):
        if access.is_revealed:
            return
        if obstacle := reveal_obstacle(competition):
            raise obstacle
        competition.revealed_at = timezone.now()
        competition.save(update_fields=["revealed_at"])
        mark_changed(competition)
        access.log(" ".join([_("Revealed the private leaderboard."), *reveal_warnings(competition)]))
    start_analyses(access)


def reveal_obstacle(competition: Competition) -> Denied | None:
    if competition.published_at is None:
        return NotAllowed(_("Publish the competition first."), "draft")
    if (end := last_moment_of_anyone(competition)) > timezone.now():
        return NotAllowed(_still_open(competition, end), "still_open")
    # Before the pending ones are counted: an upload gets its row before it leaves the gateway's hands.
    if may_have_uploads_from_before(end):
        return NotReady(
            _("Uploads from the last moments may still be coming in. Try again shortly."), "still_scoring"
        )
    if pending := competition.submissions.entries().filter(status=Status.PENDING).count():
        return NotReady(
            _("Submissions still being scored: {pending}. Try again in a moment.", pending=pending),
            "still_scoring",
        )
    ordered = competition.corrections.filter(switched_at=None, automatic=True)
    if ordered.filter(brings_outcomes=True).exists():
        return NotReady(
            _("The submissions are still being scored on the new outcomes. The Outcomes page shows how far."),
            "still_scoring",
        )
    if ordered.exists():
        return NotReady(
            _("A correction is still being rescored. Wait for its switch, or retry or discard it."),
            "correcting",
        )
    if problem := competition.scoring.outcomes_problem:
        return NotReady(f"{problem} {_('Supply outcomes first.')}", "awaiting_outcomes")
    return None


def _still_open(competition: Competition, end: datetime) -> str:
    """Who can still upload, and how to reach the reveal."""
    until = competition.course.format_time(end)
    if end > last_moment(competition):
        return _(
            "Uploads are still open, for a team with an extension, until {end}. You can reveal then, or "
            "sooner if you shorten the extension under Teams.",
            end=until,
        )
    if phase_at(competition, timezone.now()) is Phase.LATE:
        return _(
            "The deadline has passed, and late uploads are taken until {end}. You can reveal then, or "
            "sooner if you shorten the late period in Settings. {caution}",
            caution=PENALTIES_LIFTED,
            end=until,
        )
    return _("Uploads are still open until {end}.", end=until)


def previewed_correction(competition: Competition) -> Correction | None:
    """The correction that staff have begun, and have neither told to switch nor discarded."""
    return competition.corrections.filter(switched_at=None, automatic=False).first()


def reveal_warnings(competition: Competition) -> list[str]:
    """What doesn't stop an instructor from revealing, but should be known by then."""
    uncorrected = _(
        "A correction was previewed but not switched to, so the results are the uncorrected ones."
    )
    return [
        *([uncorrected] if previewed_correction(competition) else []),
        *filter(None, [left_out_sentence(competition.scoring)]),
        *lost_file_warnings(competition),
    ]


def lost_file_warnings(competition: Competition) -> list[str]:
    """A correction that switches by itself has no preview to name them."""
    if not (numbers := list(entries_without_files(competition).values_list("pk", flat=True))):
        return []
    warning = _(
        "Submissions that are missing from the leaderboards, as their stored files are damaged: {numbers}. "
        "Put the files back or invalidate the submissions, on their pages.",
        numbers=listing(numbers),
    )
    return [warning]
