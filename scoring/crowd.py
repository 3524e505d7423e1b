"""What the class as a whole did, from its predictions. For after the reveal."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from scoring.arrays import Floats
from scoring.debrief import mid_ranks
from scoring.feedback import defined_score
from scoring.metrics import Metric, Sample, get_metric
from scoring.rounding import merge_ties
from scoring.shapes import Pooling, shape_of
from scoring.solution import Part
from scoring.task import Task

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
    pooling = shape_of(metric, task).pooling
    own_rows = Part(np.arange(len(part.rows)), part.y, part.weights)
    sizes = set(np.rint(np.geomspace(1, count, _MAX_AVERAGES)).astype(int).tolist())
    voting = pooling is Pooling.VOTE
    total = np.zeros((len(part.rows), len(task.classes)), np.int32) if voting else np.zeros(())
    scores, averages = [], []
    for size, values in enumerate(predictions, start=1):
        sample = Sample(part, values, task)
        scores.append(defined_score(metric, sample))
        if voting:
            total[own_rows.rows, sample.predicted_class] += 1
        else:
            total = total + (mid_ranks(sample.p) if pooling is Pooling.RANK else sample.p)
        if size in sizes:
            average = total.argmax(axis=1).astype(np.float64) if voting else total / size
            averages.append((size, defined_score(metric, Sample(own_rows, average, task))))
    score = averages[-1][1]
    own, *others = merge_ties(map(metric.sort_key, [score, *scores]))
    return Crowd(
        score=score,
        rank=1 + sum(other < own for other in others),
        teams=count,
        best_team=min(scores, key=metric.sort_key),
        median_team=float(np.median(scores)),
        averages=averages,
        combined_by=pooling,
    )
