"""Each team's scored entries, kept in memory and reloaded only for the teams that changed."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from threading import Lock
from typing import Any, NamedTuple

from cachetools import LRUCache
from django.db.models import QuerySet, TextField
from django.db.models.functions import Cast

from competition.core.prepared import prepared
from competition.hosting.models import Competition
from competition.hosting.timeline import daily_penalty, days_late, deadline_with
from competition.submissions.models import PublicResult, Purpose
from competition.teams.models import Team
from scoring.metrics import Metric

# Past this many changed teams, reading them all is quicker than naming them.
_MAX_NAMED = 500


class ScoredEntry(NamedTuple):
    submission_id: int
    score: float | None  # public, as shown; None with no public board
    received_at: datetime
    is_picked: bool
    held: bool
    days_late: int


class _Version(NamedTuple):
    """All that a team's record depends on."""

    revision: int
    deadline: datetime
    daily_penalty: float


@dataclass(frozen=True)
class TeamScores:
    version: _Version
    entries: tuple[ScoredEntry, ...]  # best first; of equal scores, the earliest
    best_side: dict[str, float | None]
    latest_counts: bool

    @cached_property
    def eligible(self) -> list[ScoredEntry]:
        """The entries that may count for a grade: a late penalty that can be avoided is never chosen."""
        # By days even where the penalty is flat or has reached 100%, as grace days may cover the fewer.
        costs = [entry.days_late if self.version.daily_penalty else 0 for entry in self.entries]
        least = min(costs, default=0)
        return [one for one, cost in zip(self.entries, costs, strict=True) if one.is_picked or cost == least]

    def finals(self, slots: int) -> list[ScoredEntry]:
        """The team's own picks, and then its best public scores. Or its picks alone, or else its latest."""
        if self.latest_counts:
            ordered = latest_first(self.eligible)
            return [entry for entry in ordered if entry.is_picked][:slots] or ordered[:1]
        return sorted(self.eligible, key=lambda entry: not entry.is_picked)[:slots]


class TeamRecord(NamedTuple):
    team_id: int
    name: str
    record: TeamScores


_records: LRUCache[int, dict[int, TeamScores]] = LRUCache(16)
_records_lock = Lock()


def best_first(entries: Iterable[ScoredEntry], metric: Metric) -> list[ScoredEntry]:
    return sorted(
        entries, key=lambda e: (e.held, metric.sort_key(e.score or 0), e.received_at, e.submission_id)
    )


def latest_first(entries: Iterable[ScoredEntry]) -> list[ScoredEntry]:
    """Those that were on time come before any late one."""
    return sorted(entries, key=lambda e: (not e.days_late, e.received_at, e.submission_id), reverse=True)


def team_records(competition: Competition, among: Collection[int] | None = None) -> list[TeamRecord]:
    """The teams that stand on the boards: those not disqualified, with a score."""
    if among is not None and len(among) == 1:
        teams = _one_standing_team(competition.pk, *among)
    else:
        teams = [team for team in _all_standing_teams(competition.pk) if among is None or team[0] in among]
    scoring_id = competition.scoring.pk
    with _records_lock:
        records = _records.setdefault(scoring_id, {})
    penalty, current, stale = daily_penalty(competition), {}, {}
    for pk, _name, revision, extension in teams:
        version = (revision, deadline_with(competition, extension), penalty)
        if (known := records.get(pk)) and known.version == version:
            current[pk] = known
        else:
            stale[pk] = _Version._make(version)
    if stale:
        loaded = _load(competition, stale)
        records.update(loaded)
        current |= loaded
    return [TeamRecord(pk, name, current[pk]) for pk, name, _, _ in teams if current[pk].entries]


def final_pick_ids(competition: Competition, among: Collection[int] | None = None) -> list[int]:
    """The submissions that are final picks, team by team."""
    teams = team_records(competition, among)
    return [entry.submission_id for team in teams for entry in team.record.finals(competition.final_picks)]


def forget_records(competition: Competition) -> None:
    """Drops the cache of a scoring version that is not in force, whose results change no revision."""
    with _records_lock:
        _records.pop(competition.scoring.pk, None)


def _standing_teams(competition_id: int) -> QuerySet[Team, tuple[int, str, int, datetime | None]]:
    return Team.objects.filter(competition=competition_id, disqualified_reason="").values_list(
        "pk", "name", "revision", "extension"
    )


def _counted_results(scoring_id: int, **filters: object) -> QuerySet[PublicResult, Any]:
    results = PublicResult.objects.filter(
        scoring=scoring_id,
        is_scorable=True,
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


def _load(competition: Competition, versions: dict[int, _Version]) -> dict[int, TeamScores]:
    scoring = competition.scoring
    if len(versions) == 1:
        results = _results_of_team(scoring.pk, *versions)
    else:
        named = {"submission__team__in": versions} if len(versions) <= _MAX_NAMED else {}
        results = list(_counted_results(scoring.pk, **named))
    entries, sides = defaultdict(list), {}
    for team_id, side, pk, score, received_at, is_picked, held in results:
        if version := versions.get(team_id):
            days = days_late(received_at, version.deadline)
            entries[team_id].append(ScoredEntry(pk, score, received_at, is_picked, held, days))
            sides[pk] = side
    ordered = {pk: tuple(best_first(entries[pk], scoring.metric)) for pk in versions}
    return {
        pk: TeamScores(
            versions[pk], own, json.loads(sides[own[0].submission_id]) if own else {}, scoring.latest_counts
        )
        for pk, own in ordered.items()
    }
