"""Each team's scored entries, kept in memory and reloaded only for the teams that changed."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from competition.hosting.models import Competition
from competition.leaderboards.caches import Recent
from competition.submissions.models import PublicResult, Purpose
from scoring.metrics import Metric

# Past this many changed teams, reading them all is quicker than naming them.
_MOST_NAMED = 500


class Entry(NamedTuple):
    submission_id: int
    score: float  # public, as shown
    received_at: datetime
    is_picked: bool
    held: bool


@dataclass(frozen=True)
class Record:
    revision: UUID
    entries: tuple[Entry, ...]  # best first; of equal scores, the earliest
    best_side: dict[str, float | None]

    def finals(self, slots: int) -> list[Entry]:
        return finals_among(self.entries, slots)


class TeamRecord(NamedTuple):
    team_id: int
    name: str
    record: Record


_records: Recent[int, dict[int, Record]] = Recent(16)


def best_first(entries: Iterable[Entry], metric: Metric) -> list[Entry]:
    return sorted(entries, key=lambda e: (e.held, metric.sort_key(e.score), e.received_at, e.submission_id))


def finals_among(entries: Iterable[Entry], slots: int) -> list[Entry]:
    """Of entries that come best first: the team's own picks, and then its best public scores."""
    return sorted(entries, key=lambda entry: not entry.is_picked)[:slots]


def team_records(competition: Competition, among: Collection[int] | None = None) -> list[TeamRecord]:
    """The teams that stand on the boards: those not disqualified, with a score."""
    standing = competition.teams.filter(disqualified_reason="").values_list("pk", "name", "revision")
    teams = list(standing if among is None else standing.filter(pk__in=among))
    known = _records.get(competition.scoring.pk) or {}
    stale = {pk: revision for pk, _, revision in teams if pk not in known or known[pk].revision != revision}
    records = known | _load(competition, stale) if stale else known
    _records.put(competition.scoring.pk, records)
    return [TeamRecord(pk, name, records[pk]) for pk, name, _ in teams if records[pk].entries]


def forget_records(competition: Competition) -> None:
    """For a scoring version that is not in force: its results arrive with no change of revision."""
    _records.put(competition.scoring.pk, {})


def _load(competition: Competition, revisions: dict[int, UUID]) -> dict[int, Record]:
    results = PublicResult.objects.filter(
        scoring=competition.scoring,
        score__isnull=False,
        submission__purpose=Purpose.ENTRY,
        submission__invalidated_reason="",
    )
    if len(revisions) <= _MOST_NAMED:
        results = results.filter(submission__team__in=revisions)
    entries, sides = defaultdict(list), {}
    for team_id, side, *fields in results.values_list(
        "submission__team",
        "side",
        "submission",
        "score",
        "submission__received_at",
        "submission__is_picked",
        "held",
    ):
        entry = Entry._make(fields)
        entries[team_id].append(entry)
        sides[entry.submission_id] = side
    metric = competition.scoring.metric
    ordered = {pk: tuple(best_first(entries[pk], metric)) for pk in revisions}
    return {
        pk: Record(revisions[pk], own, sides[own[0].submission_id] if own else {})
        for pk, own in ordered.items()
    }
