"""Supplying outcomes that come later. Each part is a correction that only adds, and switches by itself."""

from dataclasses import dataclass, field, replace
from typing import Annotated, Literal

from django.utils import timezone
from pydantic import Field

from competition.core.models import Status
from competition.core.refusals import NotAllowed, NotReady
from competition.corrections.actions import advance, open_correction, stage
from competition.corrections.proposals import propose
from competition.hosting.access import Access
from competition.hosting.actions import close_now
from competition.hosting.locking import locked
from competition.hosting.models import Competition
from competition.hosting.queries import ready_dataset
from competition.hosting.timeline import last_moment
from competition.teams.queries import last_moment_of_anyone
from scoring.language import _


@dataclass(frozen=True)
class OutcomesState:
    """How far the outcomes are, for staff."""

    rows: Annotated[int, Field(description="Of the test file")]
    known_rows: Annotated[int, Field(description="Those that have an outcome, and are not ignored")]
    status: Literal["awaiting_outcomes", "scoring", "scored", "failed"]
    problem: Annotated[str, Field(description="Why there are no private scores yet")]
    notes: list[str] = field(default_factory=list)


def outcomes_state(access: Access) -> OutcomesState:
    access.require_staff()
    competition = access.competition
    _require_later(competition)
    scoring, correction = competition.scoring, open_correction(competition)
    state = OutcomesState(scoring.dataset.test_rows, 0, "awaiting_outcomes", "")
    if correction and correction.brings_outcomes:
        has_failed = correction.job and correction.job.status == Status.FAILED
        scoring, state = correction.scoring, replace(state, status="failed" if has_failed else "scoring")
    elif not scoring.awaits_outcomes:
        state = replace(state, status="scored")
    return replace(state, known_rows=scoring.known_rows or 0, problem=scoring.outcomes_problem)


def supply_outcomes(access: Access, file: bytes, *, close: bool = False) -> OutcomesState:
    """Adds a file's outcomes to those known, and scores everything. Sending one again changes nothing.

    With `close`, a deadline that is still ahead moves to now.
    """
    access.require_instructor()
    competition = access.competition
    _require_later(competition)
    if competition.published_at is None:
        raise NotAllowed(_("Publish the competition first."), "draft")
    current, earlier = competition.scoring, open_correction(competition)
    if earlier and not earlier.automatic:
        raise NotReady(_("Another correction is in hand. Switch to it or discard it first."), "correcting")
    base = earlier.scoring if earlier else current
    proposal, correction = propose(current, base, {}, file, adds_outcomes=True), None
    with locked(competition):
        is_overtaken = competition.current_scoring_id != current.pk or open_correction(competition) != earlier
        if not is_overtaken:
            had_extra_time = last_moment_of_anyone(competition) > max(competition.deadline, timezone.now())
            if close and not access.is_revealed:
                close_now(access)
            if proposal.scoring.solution != base.solution:
                if earlier:
                    earlier.scoring.delete()  # this one has all that it had
                correction = stage(access, proposal, earlier.note if earlier else "", automatic=True)
    if is_overtaken:
        return supply_outcomes(access, file, close=close)
    notes = [
        *proposal.notes,
        *([] if correction else [_("The file has no new outcome, so nothing changed.")]),
    ]
    if correction:
        advance(access, correction)
    if competition.outcomes_known_at and not access.is_revealed:
        if timezone.now() < last_moment(competition):
            notes.append(_still_open_warning(access))
        if had_extra_time:
            notes.append(
                _("Nothing is taken after the deadline now: late uploads and extensions have ended.")
            )
    return replace(outcomes_state(access), notes=notes)


def _still_open_warning(access: Access) -> str:
    return _(
        "Uploads are open until {end}. If students can find these outcomes, close the competition now.",
        end=access.course.format_time(access.competition.deadline),
    )


def _require_later(competition: Competition) -> None:
    ready_dataset(competition)
    if not competition.scoring.outcomes_come_later:
        raise NotAllowed(
            _("This competition has had its solution from the start. To change it, make a correction."),
            "has_solution",
        )
