"""Two submissions on the same rows: is the gap between them more than chance?"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from scoring.arrays import Floats
from scoring.dependence import MIN_GROUPS, Dependence
from scoring.gaps import gap_p_value, is_far_ahead
from scoring.metrics import Method, Metric
from scoring.solution import Part
from scoring.task import Task
from scoring.uncertainty import LEVEL, Covariance, require_ranking, score_covariance


class Estimate(NamedTuple):
    """A figure with its 95% interval from `low` to `high`, not to be trusted if `few_rows_decide`."""

    value: float
    standard_error: float
    low: float
    high: float
    few_rows_decide: bool = False  # so pages show no interval


@dataclass(frozen=True)
class Comparison:
    first: Estimate
    second: Estimate
    lead: Estimate  # by how much the first is better; negative if it is worse
    p_value: float  # two-sided
    method: Method
    dependence: Dependence

    @property
    def told_apart(self) -> bool:
        return _is_small(self.p_value)


def compare(part: Part, task: Task, metric: Metric, first: Floats, second: Floats) -> Comparison:
    require_ranking(metric)
    covariance = score_covariance(part, task, metric, [first, second])
    columns = (
        covariance.scores,
        covariance.standard_errors,
        *covariance.intervals,
        covariance.few_rows_decide,
    )
    one, other = map(Estimate, *(column.tolist() for column in columns))
    gap = covariance.gap(0, 1)
    # They move as one where the metric can't tell them apart, as AUC can't a file from its square.
    if np.array_equal(first[part.rows], second[part.rows]) or (gap.value == 0 and covariance.move_as_one):
        gap = gap._replace(standard_error=0.0)
    p_value = gap.p_value if covariance.groups > 1 else 1.0
    low, high = gap.value - gap.reach, gap.value + gap.reach
    robust, dependence = gap_p_value(covariance), Dependence.of(part)
    if _is_small(robust) != _is_small(p_value) and _overrules(covariance, robust, dependence):
        p_value, (low, high) = robust, (0.0, high) if gap.value > 0 else (low, 0.0)
    lead = Estimate(gap.value, gap.standard_error, low, high)
    return Comparison(one, other, lead, p_value, metric.method, dependence)


def _overrules(covariance: Covariance, robust: float, dependence: Dependence) -> bool:
    """Whether the familiar test gives way to the robust one, as for a wild row or a handful of groups."""
    if covariance.groups < MIN_GROUPS or not covariance.metric.has_influence or is_far_ahead(covariance):
        return True
    # The robust test assumes the worst autocorrelation, and no row can move an AUC far.
    if not _is_small(robust) or covariance.is_normal:
        return False
    if covariance.spreads[-1].clustering.count >= 2 * MIN_GROUPS and not dependence.is_short:
        return True
    # Losing in each of a few periods proves little. It takes a wild row, which misleads the laxest test.
    main = covariance.spreads[0]
    laxest = [main._replace(clustering=replace(main.clustering, inflation=1))]
    return not _is_small(replace(covariance.by_main_groups, spreads=laxest).gap(0, 1).p_value)


def _is_small(p_value: float) -> bool:
    return p_value < 1 - LEVEL
