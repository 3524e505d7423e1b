"""Two submissions on the same rows: is the gap between them more than chance?"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from scoring.arrays import Floats
from scoring.metrics import Metric
from scoring.solution import Part
from scoring.task import Task
from scoring.uncertainty import LEVEL, Method, require_ranking, score_covariance


class Estimate(NamedTuple):
    """A figure with its 95% interval."""

    value: float
    standard_error: float
    low: float
    high: float

    @classmethod
    def around(cls, value: float, standard_error: float, margin: float) -> "Estimate":
        value, standard_error = float(value), float(standard_error)
        return cls(value, standard_error, value - margin * standard_error, value + margin * standard_error)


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


def compare(
    part: Part, task: Task, metric: Metric, first: Floats, second: Floats, quantile: float | None = None
) -> Comparison:
    from scipy.special import stdtr

    require_ranking(metric)
    covariance = score_covariance(part, task, metric, [first, second], quantile)
    scores, errors, margin = covariance.scores, covariance.standard_errors, covariance.margin
    gap_error = 0 if np.array_equal(first[part.rows], second[part.rows]) else covariance.gap_errors[0, 1]
    lead = Estimate.around(metric.sort_key(scores[1]) - metric.sort_key(scores[0]), gap_error, margin)
    if lead.standard_error:
        p_value = 2 * float(stdtr(covariance.freedom, -abs(lead.value) / lead.standard_error))
    else:
        p_value = float(lead.value == 0 or covariance.units == 1)
    return Comparison(
        Estimate.around(scores[0], errors[0], margin),
        Estimate.around(scores[1], errors[1], margin),
        lead,
        p_value,
        covariance.method,
        covariance.units,
    )
