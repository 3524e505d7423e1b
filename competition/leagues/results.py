"""What one revealed round gives each team, as a loss on the league's scale: smaller is better."""

import math
from collections.abc import Container
from dataclasses import dataclass
from threading import Lock
from typing import NamedTuple

from cachetools import LRUCache, cached

from competition.baselines.models import Fit
from competition.courses.models import Role
from competition.hosting.access import Access
from competition.hosting.models import Competition
from competition.hosting.timeline import daily_penalty, late_share
from competition.leaderboards.boards import BoardKind, board
from competition.leaderboards.private import private_scores
from competition.leagues.models import League, MissedRound, RankBy
from scoring.baselines import BASELINES
from scoring.language import _
from scoring.metrics import Metric
from scoring.rounding import is_tie, merge_ties

AUTOMATIC_BASELINES = ("seasonal_naive", "naive", "constant")
# As a multiple of the baseline's error.
_POOR = 2


class TeamScore(NamedTuple):
    score: float
    rank: int
    days_late: int


class RoundScores(NamedTuple):
    teams: dict[int, TeamScore]
    baselines: dict[str, float | None]  # the standard models that are fitted, or on their way
    disqualified: frozenset[int]
    late_penalty: float
    penalty_is_flat: bool

    def late_share(self, team_id: int, grace_days: int = 0) -> float:
        days = self.teams[team_id].days_late - grace_days if team_id in self.teams else 0
        return late_share(max(days, 0), self.late_penalty, self.penalty_is_flat)


class UncountedRoundError(Exception):
    """A round can't be put on the league's scale. Its text says why, and is shown to students too."""


@cached(LRUCache(256), key=lambda competition: (competition.pk, competition.revision), lock=Lock())
def round_scores(competition: Competition) -> RoundScores:
    """A revealed round's private scores. They are asked for as a student, so the gate refuses any other."""
    access = Access(None, competition.course, Role.STUDENT, competition)
    teams = {
        row.team_id: TeamScore(row.score, row.rank, row.days_late)
        for row in board(access, BoardKind.PRIVATE).rows
        if row.team_id and row.rank
    }
    fits = Fit.objects.filter(competition=competition)
    valid = dict(fits.filter(submission__invalidated_reason="").values_list("submission", "name"))
    scored = {valid[pk]: found.score for pk, found in private_scores(access, valid).items()}
    disqualified = competition.teams.exclude(disqualified_reason="").values_list("pk", flat=True)
    baselines = dict.fromkeys(fits.values_list("name", flat=True)) | scored
    late_rule = daily_penalty(competition), competition.late_penalty_is_flat
    return RoundScores(teams, baselines, frozenset(disqualified), *late_rule)


@dataclass(frozen=True)
class RoundLosses:
    teams: dict[int, float]  # before any late penalty
    baselines: dict[str, float]
    missed: float

    def of(self, team_id: int, late_share: float) -> float:
        """A late file loses its late share of what it gains over a missed round."""
        own = self.teams.get(team_id, self.missed)
        return own + late_share * (self.missed - own)


def round_losses(league: League, scores: RoundScores, metric: Metric, last_place: int) -> RoundLosses:
    """The losses: a score's sort key, its error as a multiple of the baseline's, or its rank.

    None is above that of a missed round, which depends on no team's file. So a file never costs more than
    skipping would.
    """
    known = {name: score for name, score in scores.baselines.items() if score is not None}
    given = [*(team.score for team in scores.teams.values()), *known.values()]
    keys = dict(zip(given, merge_ties(map(metric.sort_key, given)), strict=True))

    def baseline() -> float:
        return _baseline_score(league, scores)

    def loss(score: float) -> float:
        if league.rank_by == RankBy.SKILL:
            return 1 + (keys[score] - keys[baseline()]) / _error(baseline(), metric)
        if league.rank_by == RankBy.RANK:
            return 1 + sum(keys[team.score] < keys[score] for team in scores.teams.values())
        return keys[score]

    missed: float
    if league.missed_round == MissedRound.FIXED:
        missed = as_loss(league, metric, league.missed_value or 0)
    elif league.missed_round == MissedRound.BASELINE:
        missed = loss(baseline())
    elif league.rank_by == RankBy.RANK:
        missed = last_place
    elif league.rank_by == RankBy.SKILL:
        missed = _POOR
    else:
        missed = loss(baseline()) + (_POOR - 1) * _error(baseline(), metric)

    def counted(team: TeamScore) -> float:
        return min(team.rank if league.rank_by == RankBy.RANK else loss(team.score), missed)

    return RoundLosses(
        {pk: counted(team) for pk, team in scores.teams.items()},
        {name: min(loss(score), missed) for name, score in known.items()},
        missed,
    )


def as_loss(league: League, metric: Metric, value: float) -> float:
    """A score, skill or rank as a loss. It is its own inverse, and so also turns a loss back."""
    if league.rank_by == RankBy.SKILL:
        return 1 - value
    return metric.sort_key(value) + 0.0 if league.rank_by == RankBy.SCORE else value


def baseline_name(league: League, fitted: Container[str]) -> str:
    automatic = (name for name in AUTOMATIC_BASELINES if name in fitted)
    return league.baseline or next(automatic, AUTOMATIC_BASELINES[-1])


def _baseline_score(league: League, scores: RoundScores) -> float:
    if (score := scores.baselines.get(name := baseline_name(league, scores.baselines))) is None:
        raise UncountedRoundError(_("Its baseline “{title}” has no score.", title=BASELINES[name].title))
    return score


def _error(score: float, metric: Metric) -> float:
    """The distance from a perfect score, or from 0 if the metric has none."""
    perfect = min(metric.bounds, key=metric.sort_key)
    perfect = perfect if math.isfinite(perfect) else 0
    if is_tie(score, perfect):
        raise UncountedRoundError(_("Its baseline makes no error, so nothing can be measured against it."))
    return abs(score - perfect)
