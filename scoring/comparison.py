"""Two submissions on the same rows: is the gap between them more than chance?"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from scoring.arrays import Floats
from scoring.gaps import gap_p_value
from scoring.metrics import Method, Metric
from scoring.solution import Part
from scoring.task import Task
from scoring.uncertainty import LEVEL, require_ranking, score_covariance


class Estimate(NamedTuple):
    """A figure with its 95% interval."""

    value: float
    standard_error: float
    low: float
    high: float


@dataclass(frozen=True)
class Comparison:
    first: Estimate
    second: Estimate
    lead: Estimate  # by how much the first is better; negative if it is worse
    p_value: float  # two-sided
    method: Method
    units: int

    @property
    def told_apart(self) -> bool:
        return self.p_value < 1 - LEVEL


def compare(part: Part, task: Task, metric: Metric, first: Floats, second: Floats) -> Comparison:
    from scipy.special import stdtr

    require_ranking(metric)
    covariance = score_covariance(part, task, metric, [first, second])
    columns = (covariance.scores, covariance.standard_errors, *covariance.intervals)
    one, other = map(Estimate, *(column.tolist() for column in columns))
    gap = float(covariance.keys[1] - covariance.keys[0])
    # They move as one where the metric can't tell them apart, as AUC can't a file from its square.
    are_twins = np.array_equal(first[part.rows], second[part.rows]) or (gap == 0 and covariance.move_as_one)
    error = 0.0 if are_twins else float(covariance.gap_errors[0, 1])
    if error:
        p_value = 2 * float(stdtr(covariance.freedom, -abs(gap) / error))
    else:
        p_value = float(gap == 0 or covariance.units == 1)
    low, high = gap - covariance.margin * error, gap + covariance.margin * error
    # The familiar t test stands unless a wild row, or a handful of blocks, has misled it.
    robust = gap_p_value(covariance)
    if (robust < 1 - LEVEL) != (p_value < 1 - LEVEL):
        p_value, (low, high) = robust, (0.0, high) if gap > 0 else (low, 0.0)
    return Comparison(
        one, other, Estimate(gap, error, low, high), p_value, covariance.method, covariance.units
    )
