"""Where a competition stands in time, and how late work is: pure functions of the moment passed in."""

from datetime import datetime, timedelta
from enum import StrEnum

from competition.hosting.models import Competition, TeamMode


class Phase(StrEnum):
    DRAFT = "draft"
    UPCOMING = "upcoming"
    OPEN = "open"
    LATE = "late"
    CLOSED = "closed"
    REVEALED = "revealed"

    @property
    def takes_entries(self) -> bool:
        return self in (Phase.OPEN, Phase.LATE)

    @property
    def has_opened(self) -> bool:
        return self not in (Phase.DRAFT, Phase.UPCOMING)


def deadline_with(competition: Competition, extension: datetime | None) -> datetime:
    return (
        _before_outcomes(competition, max(competition.deadline, extension))
        if extension
        else competition.deadline
    )


def last_moment(competition: Competition, extension: datetime | None = None) -> datetime:
    """The end of the late period, which without one is the deadline."""
    end = deadline_with(competition, extension) + timedelta(days=competition.late_days)
    return _before_outcomes(competition, end)


def _before_outcomes(competition: Competition, moment: datetime) -> datetime:
    """Nobody gets more time than the others once the answer is known, as they could look it up."""
    known_at = competition.outcomes_known_at
    return min(moment, max(competition.deadline, known_at)) if known_at else moment


def merging_ends(competition: Competition) -> datetime:
    """When teams become fixed. An extension or a late period doesn't lengthen the window."""
    return min(competition.deadline, competition.merge_closes_at or competition.deadline)


def phase_at(competition: Competition, moment: datetime, extension: datetime | None = None) -> Phase:
    """The phase for a team with this extension. The deadline itself is the first closed instant."""
    if competition.published_at is None:
        return Phase.DRAFT
    if competition.revealed_at and moment >= competition.revealed_at:
        return Phase.REVEALED
    if moment >= last_moment(competition, extension):
        return Phase.CLOSED
    if moment >= deadline_with(competition, extension):
        return Phase.LATE
    if competition.opens_at and moment < competition.opens_at:
        return Phase.UPCOMING
    return Phase.OPEN


def merging_is_open(competition: Competition, moment: datetime) -> bool:
    """Whether students may invite, accept and leave."""
    if competition.team_mode != TeamMode.INVITED or competition.revealed_at:
        return False
    return (competition.merge_opens_at or moment) <= moment < merging_ends(competition)


def days_late(received_at: datetime, deadline: datetime) -> int:
    """Days begun. The deadline itself is the first late instant."""
    return max(0, (received_at - deadline) // timedelta(days=1) + 1)


def daily_penalty(competition: Competition) -> float:
    """The share of the grade that each late day costs: nothing without a late period."""
    return competition.late_penalty if competition.late_days else 0


def late_share(days: int, penalty: float, is_flat: bool = False) -> float:
    """The share that lateness costs: the penalty for each day, or once if it is flat."""
    return min(1.0, (min(days, 1) if is_flat else days) * penalty)
