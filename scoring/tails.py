"""What rare large losses do to a score's interval."""

import math
from dataclasses import replace

import numpy as np

from scoring.arrays import Floats
from scoring.combined import samples_by_target
from scoring.dependence import Clustering, clusterings
from scoring.metrics import Direction, Metric, Sample

# The squared coefficient of variation of a squared normal error. Losses that vary more have a heavy tail.
_LIGHT_TAIL = 2
# Both were chosen by simulation on wages, whose squared errors have a Pareto tail.
_HEAVY_STRETCH, _MAX_STRETCH = 12, 4.5
# The skewness of a mean, where one row is about four fifths of its variance.
_MAX_SKEWNESS = 0.75
# With fewer rows, a skewed target's tail is too often missing altogether.
_MIN_ROWS = 120
# A target is skewed if its range reaches this many times as far on one side of its median.
_LOPSIDED = 2
# The share of a board's loss that one extreme row must add, for the tail to matter.
_EXTREME_SHARE = 0.15


def is_open_ended(metric: Metric) -> bool:
    """Whether the metric follows a mean loss that starts from zero and has no ceiling."""
    best, worst = sorted(map(metric.sort_key, metric.bounds))
    if worst < math.inf or best == -math.inf:
        return False
    if not metric.has_influence:
        return metric.direction is Direction.LOWER and best == 0
    return bool(metric.row_loss and (metric.compute or best == 0))


def tail(metric: Metric, sample: Sample, terms: Floats, clustering: Clustering) -> tuple[float, bool]:
    """By how much to stretch a mean loss's interval towards worse scores, and whether a few rows decide it.

    A board that lacks the rare large losses has both too good a score and too small a standard error. So
    the stretch grows with the mean's skewness, and steeply where errors are heavier than normal ones.
    """
    if not (total := terms.sum()) > 0:
        return 1, False
    deviations = terms / total - sample.weighted(np.full(sample.size, 1 / sample.weight))
    by_row = _skewness_of_sum(deviations)
    by_group = by_row if clustering.codes is None else _skewness_of_sum(clustering.sums(deviations))
    skewness = max(by_row * math.sqrt(clustering.inflation), by_group, 0)
    variation = sample.size * float(deviations @ deviations) if sample.task.is_numeric else 0
    heaviness = min(max(variation - _LIGHT_TAIL, 0), 1)
    stretch = min(1 + skewness * (1 + _HEAVY_STRETCH * heaviness), _MAX_STRETCH)
    return stretch, by_row > _MAX_SKEWNESS or _lacks_the_tail(metric, sample)


def combined_tail(metric: Metric, sample: Sample, clustering: Clustering) -> tuple[float, bool]:
    """`tail` for several targets: each one's own, by its share of their variances."""
    found = []
    for term, share, own in zip(metric.terms, metric.shares, samples_by_target(metric, sample), strict=True):
        stretch, few_rows_decide = 1.0, False
        if term.row_loss and is_open_ended(term):
            groups = clustering if own.size == sample.size else clusterings(own.part)[0]
            stretch, few_rows_decide = tail(term, own, own.weighted(term.row_loss(own)), groups)
        found.append((stretch, few_rows_decide, float(np.sum((share * term.row_influence(own)) ** 2))))
    stretches, flags, variances = np.array(found).T
    if not variances.sum() > 0:
        return 1, False
    return float(np.average(stretches, weights=variances)), bool(np.average(flags, weights=variances) > 0.5)


def _lacks_the_tail(metric: Metric, sample: Sample) -> bool:
    """Whether a small board may show no sign of a tail that the training rows have, and that would matter.

    A series may have moved away from its training range, which then says nothing of its tails.
    """
    ends, part = sample.task.train_range, sample.part
    if ends is None or metric.row_loss is None or sample.size >= _MIN_ROWS or part.periods is not None:
        return False
    typical = np.argsort(sample.y)[sample.size // 2]
    near, far = sorted(ends, key=lambda end: abs(end - sample.y[typical]))
    if abs(far - sample.y[typical]) <= _LOPSIDED * abs(near - sample.y[typical]):
        return False
    with_extreme = replace(sample, part=replace(part, y=np.full(sample.size, far)))
    with np.errstate(all="ignore"):
        return bool(metric.row_loss(with_extreme)[typical] > _EXTREME_SHARE * metric.row_loss(sample).sum())


def _skewness_of_sum(deviations: Floats) -> float:
    """From -1 to 1. The deviations are shares of the sum, so tiny ones are rounding noise."""
    squares = deviations * deviations
    return float(squares @ deviations / squares.sum() ** 1.5) if squares.sum() > 1e-24 else 0.0
