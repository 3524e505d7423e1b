"""Showing everyone the private leaderboard. It can't be undone."""

from contextlib import suppress

from django.utils import timezone

from competition.core.arrivals import may_have_uploads_from_before
from competition.core.models import Status
from competition.core.refusals import Denied, NotAllowed, NotReady
from competition.hosting.access import Access, automatic_access
from competition.hosting.locking import locked, mark_changed
from competition.hosting.models import Competition
from competition.leaderboards.analyses import Urgency
from competition.leaderboards.debrief import debrief_of
from competition.leaderboards.ranks import honest_ranks
from competition.leaderboards.reports import prepare_reports
from competition.teams.queries import last_moment_of_anyone
from scoring.language import _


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
        access.log(_("Revealed the private leaderboard."))
    start_analyses(access)


def start_analyses(access: Access) -> None:
    """What the class is about to open, in that order. The private board waits for none of it."""
    honest_ranks(access)
    debrief_of(access, Urgency.AHEAD_OF_NEED)
    prepare_reports(access)


def reveal_obstacle(competition: Competition) -> Denied | None:
    if competition.published_at is None:
        return NotAllowed(_("Publish the competition first."), "draft")
    if (end := last_moment_of_anyone(competition)) > timezone.now():
        return NotAllowed(
            _(
                "Uploads are still open, for at least one team, until {end}.",
                end=competition.course.spell(end),
            ),
            "still_open",
        )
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
    if competition.corrections.filter(switched_at=None, automatic=True).exists():
        return NotReady(
            _("A correction is still being rescored. Wait for its switch, or retry or discard it."),
            "correcting",
        )
    return None


def reveal_all_due() -> None:
    """A set reveal time waits for extensions and for scoring, like the button."""
    now = timezone.now()
    due = Competition.objects.filter(reveal_at__lte=now, deadline__lte=now, revealed_at=None)
    for competition in due.exclude(published_at=None).select_related("course"):
        with suppress(Denied), locked(competition):
            # Looked at again under the lock, in case the instructor has just put it off.
            if competition.reveal_at and competition.reveal_at <= now:
                reveal(automatic_access(competition))
