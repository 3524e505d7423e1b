"""What the class as a whole did, from its scores and its predictions. For after the reveal."""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from statistics import median
from typing import NamedTuple

import numpy as np

from scoring.arrays import Floats
from scoring.feedback import defined_score
from scoring.language import ngettext
from scoring.metrics import Metric, Sample, get_metric
from scoring.rounding import merge_ties
from scoring.sample import predicted_class
from scoring.shapes import Pooling, Shape, shape_of
from scoring.solution import Part
from scoring.task import Task

RACE_TEAMS = 5
MAX_FAMILIES = 12
_MAX_STEPS = 100


@dataclass(frozen=True)
class TeamResult:
    """A team's score on each board, and what it declared of the submission that counted."""

    team: str
    public: float | None  # None with no public board
    private: float
    submissions: int = 1
    family: str = ""
    parameters: int | None = None
    cv_score: float | None = None


class TimedScore(NamedTuple):
    team: str
    time: datetime
    public: float


class RankMove(NamedTuple):
    team: str
    public: int
    private: int


class Run(NamedTuple):
    """Each time that the best public score so far improved."""

    team: str
    steps: list[tuple[datetime, float]]


@dataclass(frozen=True)
class Race:
    leaders: list[Run]  # the teams that ended on top of the public board, best first
    record: list[tuple[datetime, float]]  # the best of any team
    lead_changes: int
    end: datetime | None


class Gap(NamedTuple):
    team: str
    submissions: int
    gap: float  # by how much the private score is worse than the public one


@dataclass(frozen=True)
class Overfitting:
    gaps: list[Gap]
    correlation: float | None  # Spearman's, of the gap with the number of submissions


class Family(NamedTuple):
    name: str
    median: float
    scores: list[float]


def rank_moves(teams: Sequence[TeamResult], metric: Metric) -> list[RankMove]:
    """Each team's public and private rank, in the private order. Equal scores share a rank."""
    public = _ranks([metric.sort_key(team.public or 0) for team in teams])
    private = _ranks([metric.sort_key(team.private) for team in teams])
    moves = map(RankMove, (team.team for team in teams), public, private)
    return sorted(moves, key=lambda move: move.private)


def race(attempts: Iterable[TimedScore], metric: Metric) -> Race:
    """How the best public scores improved over time. Give times in the zone that the chart should show."""
    runs: defaultdict[str, list[tuple[datetime, float]]] = defaultdict(list)
    record: list[tuple[datetime, float]] = []
    leader, changes, end = None, 0, None

    def improves(steps: list[tuple[datetime, float]], score: float) -> bool:
        return not steps or metric.sort_key(score) < metric.sort_key(steps[-1][1])

    for team, end, score in sorted(attempts, key=lambda attempt: attempt.time.timestamp()):
        if improves(runs[team], score):
            runs[team].append((end, score))
        if improves(record, score):
            record.append((end, score))
            changes += leader not in (None, team)
            leader = team
    top = sorted(runs, key=lambda team: (metric.sort_key(runs[team][-1][1]), runs[team][-1][0].timestamp()))
    return Race([Run(team, _thin(runs[team])) for team in top[:RACE_TEAMS]], _thin(record), changes, end)


def overfitting(teams: Sequence[TeamResult], metric: Metric) -> Overfitting:
    gaps = [
        Gap(team.team, team.submissions, metric.sort_key(team.private) - metric.sort_key(team.public))
        for team in teams
        if team.public is not None
    ]
    return Overfitting(gaps, rank_correlation([gap.submissions for gap in gaps], [gap.gap for gap in gaps]))


def families(teams: Sequence[TeamResult], metric: Metric) -> list[Family]:
    """Private scores by declared model family, whatever its capitals, with the best median first."""
    groups: defaultdict[str, list[TeamResult]] = defaultdict(list)
    for team in teams:
        if key := " ".join(team.family.casefold().split()):
            groups[key].append(team)
    by_size = sorted(groups.values(), key=len, reverse=True)
    named = [(group[0].family.strip(), group) for group in by_size]
    if len(named) > MAX_FAMILIES:
        rest = by_size[MAX_FAMILIES - 1 :]
        others = ngettext("{count:,} other", "{count:,} others", len(rest))
        named[MAX_FAMILIES - 1 :] = [(others, [team for group in rest for team in group])]
    scored = [(name, [team.private for team in group]) for name, group in named]
    found = [Family(name, median(scores), scores) for name, scores in scored]
    return sorted(found, key=lambda family: metric.sort_key(family.median))


def rank_correlation(first: Sequence[float], second: Sequence[float]) -> float | None:
    """Spearman's; None for fewer than three pairs, or where either side is constant."""
    if len(first) < 3 or len(set(first)) < 2 or len(set(second)) < 2:
        return None
    return float(np.corrcoef(mid_ranks(first), mid_ranks(second))[0, 1])


def mid_ranks(values: Sequence[float] | Floats) -> Floats:
    """Ranks from 1, with ties given their mean."""
    _values, level, counts = np.unique(values, return_inverse=True, return_counts=True)
    ranks: Floats = (counts.cumsum() - (counts - 1) / 2)[level]
    return ranks


def _ranks(keys: list[float]) -> list[int]:
    keys = merge_ties(keys)
    ordered = sorted(keys)
    return [1 + bisect_left(ordered, key) for key in keys]


def _thin(steps: list[tuple[datetime, float]]) -> list[tuple[datetime, float]]:
    """Thins the steps to about `_MAX_STEPS`, keeping the first and the last."""
    return steps[:-1][:: math.ceil(len(steps) / _MAX_STEPS) or 1] + steps[-1:]


_MAX_AVERAGES = 30


class Skill(NamedTuple):
    """AUC and calibration error for two classes; DSC and MCB for a number."""

    team: str
    discrimination: float
    miscalibration: float


@dataclass(frozen=True)
class Crowd:
    score: float  # of the average of all teams
    rank: int  # that it would have had
    teams: int
    best_team: float
    median_team: float
    averages: list[tuple[int, float]]  # (k, the score of the average of the first k teams)
    combined_by: Pooling


def skills(
    part: Part, task: Task, metric: Metric, teams: Sequence[str], predictions: Sequence[Floats]
) -> list[Skill]:
    """Each team's skill, leaving out those whose predictions are neither probabilities nor numbers."""
    across, up = map(get_metric, ("auc", "ece") if task.is_binary else ("dsc", "mcb"))
    found = []
    for team, values in zip(teams, predictions, strict=True):
        if shape_of(metric, task).suits(up, values):
            sample = Sample(part, values, task)
            discrimination, miscalibration = across.score(sample), up.score(sample)
            if discrimination is not None and miscalibration is not None:
                found.append(Skill(team, discrimination, miscalibration))
    return found


def average_of_teams(part: Part, task: Task, metric: Metric, predictions: Sequence[Floats]) -> Crowd | None:
    """Scores the pooled predictions of the first k teams. Give them in public order, as chosen in advance."""
    count = len(predictions)
    if not count:
        return None
    shape = shape_of(metric, task)
    own_rows = Part(np.arange(len(part.rows)), part.y, part.weights, inputs=part.inputs)
    sizes = set(np.rint(np.geomspace(1, count, _MAX_AVERAGES)).astype(int).tolist())
    pools = list(map(_Pool, shape.each))
    scores, averages = [], []
    for size, values in enumerate(predictions, start=1):
        sample = Sample(part, values, task)
        scores.append(defined_score(metric, sample))
        for pool, columns in zip(pools, shape.split(sample.p), strict=True):
            pool.add(columns)
        if size in sizes:
            pooled = [pool.average(size) for pool in pools]
            average = np.column_stack(pooled) if task.targets else pooled[0]
            averages.append((size, defined_score(metric, Sample(own_rows, average, task))))
    poolings = {each.pooling for each in shape.each}
    score = averages[-1][1]
    own, *others = merge_ties(map(metric.sort_key, [score, *scores]))
    return Crowd(
        score=score,
        rank=1 + sum(other < own for other in others),
        teams=count,
        best_team=min(scores, key=metric.sort_key),
        median_team=float(np.median(scores)),
        averages=averages,
        combined_by=poolings.pop() if len(poolings) == 1 else Pooling.MEAN,
    )


class _Pool:
    """The running total of one target's predictions."""

    def __init__(self, shape: Shape) -> None:
        self.shape = shape
        self.total: Floats = np.zeros(())

    def add(self, values: Floats) -> None:
        if self.shape.pooling is not Pooling.VOTE:
            self.total = self.total + (mid_ranks(values) if self.shape.pooling is Pooling.RANK else values)
            return
        if not self.total.ndim:
            self.total = np.zeros((len(values), len(self.shape.task.classes)), np.float32)
        self.total[np.arange(len(values)), predicted_class(values, self.shape.task)] += 1

    def average(self, teams: int) -> Floats:
        is_vote = self.shape.pooling is Pooling.VOTE
        return np.asarray(self.total.argmax(axis=1) if is_vote else self.total / teams, np.float64)
