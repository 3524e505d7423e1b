"""Each team's scored entries, kept in memory and reloaded only for the teams that changed."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from django.db.models import QuerySet, TextField
from django.db.models.functions import Cast

from competition.core.prepared import prepared
from competition.hosting.models import Competition
from competition.leaderboards.caches import Recent
from competition.submissions.models import PublicResult, Purpose
from competition.teams.models import Team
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
    revision: int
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
    if among is not None and len(among) == 1:
        teams = _one_standing_team(competition.pk, *among)
    else:
        teams = [team for team in _all_standing_teams(competition.pk) if among is None or team[0] in among]
    if (records := _records.get(competition.scoring.pk)) is None:
        _records.put(competition.scoring.pk, records := {})
    current = {
        pk: known for pk, _, revision in teams if (known := records.get(pk)) and known.revision == revision
    }
    if len(current) < len(teams):
        loaded = _load(competition, {pk: revision for pk, _, revision in teams if pk not in current})
        records.update(loaded)
        current |= loaded
    return [TeamRecord(pk, name, current[pk]) for pk, name, _ in teams if current[pk].entries]


def forget_records(competition: Competition) -> None:
    """For a scoring version that is not in force: its results arrive with no change of revision."""
    _records.put(competition.scoring.pk, {})


def _standing_teams(competition_id: int) -> QuerySet[Team, tuple[int, str, int]]:
    return Team.objects.filter(competition=competition_id, disqualified_reason="").values_list(
        "pk", "name", "revision"
    )


def _counted_results(scoring_id: int, **filters: object) -> QuerySet[PublicResult, Any]:
    results = PublicResult.objects.filter(
        scoring=scoring_id,
        score__isnull=False,
        submission__purpose=Purpose.ENTRY,
        submission__invalidated_reason="",
        **filters,
    )
    # The side metrics come as text, and only each team's best are decoded.
    entry = ("submission", "score", "submission__received_at", "submission__is_picked", "held")
    return results.values_list("submission__team", Cast("side", TextField()), *entry)


_all_standing_teams = prepared(_standing_teams)
_one_standing_team = prepared(
    lambda competition_id, team_id: _standing_teams(competition_id).filter(pk=team_id)
)
_results_of_team = prepared(
    lambda scoring_id, team_id: _counted_results(scoring_id, submission__team=team_id)
)


def _load(competition: Competition, revisions: dict[int, int]) -> dict[int, Record]:
    scoring = competition.scoring
    if len(revisions) == 1:
        results = _results_of_team(scoring.pk, *revisions)
    else:
        named = {"submission__team__in": revisions} if len(revisions) <= _MOST_NAMED else {}
        results = list(_counted_results(scoring.pk, **named))
    entries, sides = defaultdict(list), {}
    for result in results:
        entries[result[0]].append(Entry._make(result[2:]))
        sides[result[2]] = result[1]
    ordered = {pk: tuple(best_first(entries[pk], scoring.metric)) for pk in revisions}
    return {
        pk: Record(revisions[pk], own, json.loads(sides[own[0].submission_id]) if own else {})
        for pk, own in ordered.items()
    }
