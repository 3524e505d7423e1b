"""What a shock that all units share would do to a score, on a board with too few periods to measure one.

Such a shock looks just like a bias in the predictions, so it is imitated by moving them all up and down.
Files of the same level move alike, and their gap stays as certain as it was.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from scoring.arrays import Floats
from scoring.combined import samples_by_target
from scoring.metrics import Metric, Sample


class Shock(NamedTuple):
    slope: float = 0  # by how much a shock of one standard deviation moves the score
    cost: float = 0  # by how much shocks worsen it on average


def shocks_on(metric: Metric, sample: Sample, score: float, share: float) -> Floats:
    """A row for each target, with the `Shock` that it adds to the score."""
    if not (metric.terms and share):
        return np.array([_shock_on(metric, sample, score, share)])
    pairs = zip(metric.terms, samples_by_target(metric, sample), strict=True)
    shocks = [_shock_on(term, own, term.score(own) or 0, share) for term, own in pairs]
    return np.asarray(np.array(shocks) * np.array(metric.shares)[:, None])


def _shock_on(metric: Metric, sample: Sample, score: float, share: float) -> Shock:
    """For a shock with this share of the variance of the file's own errors."""
    task, p = sample.task, sample.p
    if not (share and (task.is_numeric or task.is_binary)):
        return Shock()
    errors = sample.y - (p if p.ndim == 1 else p.mean(axis=1))
    errors = errors / (sizes := _sizes(sample, errors))
    # The mean absolute deviation, scaled to a normal's standard deviation, which a wild row moves less.
    spread = sample.mean(np.abs(errors - sample.mean(errors))) * math.sqrt(math.pi / 2)
    step = (np.full(p.shape, spread * math.sqrt(share)).T * sizes).T
    if sample.y.min() >= 0:  # amounts and probabilities must stay within their bounds
        step = np.minimum(step, (np.minimum(p, 1 - p) if task.is_binary else p).clip(0) / 2)
    part = replace(sample.part, rows=np.arange(sample.size))
    up, down = (metric.score(Sample(part, moved, task)) for moved in (p + step, p - step))
    if up is None or down is None:
        return Shock()
    return Shock((up - down) / 2, max(metric.sort_key((up + down) / 2 - score), 0))


def _sizes(sample: Sample, errors: Floats) -> Floats | float:
    """The mean absolute error of each row's series under a horizon, where they may differ a thousandfold."""
    units = sample.part.units
    if sample.part.steps is None or units is None or not sample.task.is_numeric:
        return 1
    means = np.bincount(units, np.abs(errors)) / np.bincount(units).clip(1)
    return np.asarray(np.where(means > 0, means, np.finfo(float).tiny)[units])
