"""Measures how alike rows are within groups, and from one period to the next.

Most of it is about pairs of rows, which a random sample of rows estimates without bias.
"""

from dataclasses import dataclass
from functools import reduce

import numpy as np

from scoring.arrays import Floats, Ints

_MAX_TERMS = 40
_ROWS_PER_TERM = 10
_RESTATES_TARGET = 0.9
_HARDLY_CHANGES = 0.05
_Z = 4
_FAR = 4  # steps
_SEASONS = (4, 5, 7, 12, 24, 48, 52)


@dataclass(frozen=True)
class Likeness:
    within: float  # the correlation of two rows of one group
    adjacent: float  # that of two rows from groups with neighbouring values
    error: float  # the standard error of `within` if rows are independent

    @property
    def excess(self) -> float:
        """What a smooth effect, such as that of years of schooling, leaves unexplained."""
        return self.within - max(self.adjacent, 0)

    @property
    def is_clear(self) -> bool:
        return self.excess > max(_Z * self.error, self.within / 2)

    @property
    def significance(self) -> float:
        return self.within / self.error


def count_pairs(*codes: Ints) -> int:
    """The pairs of rows that are equal in all of these."""
    combined = reduce(lambda a, b: a * (b.max() + 1) + b, codes)
    is_dense = 0 <= combined.min() <= combined.max() < 10 * len(combined)  # counting is quicker than sorting
    sizes = np.bincount(combined) if is_dense else np.unique(combined, return_counts=True)[1]
    return int(sizes @ (sizes - 1)) // 2


def keep_their_label(units: Ints, y: Floats) -> bool:
    """Whether the target hardly ever changes within a unit, so that a unit's future could be looked up."""
    labels = np.unique(y, return_inverse=True)[1]
    within, overall = (
        1 - count_pairs(groups, labels) / max(count_pairs(groups), 1) for groups in (units, 0 * units)
    )
    return within < _HARDLY_CHANGES * overall


def rank_scores(codes: Ints) -> Floats:
    sizes = np.bincount(codes)
    return standardised((np.cumsum(sizes) - sizes / 2)[codes])


def standardised(values: Floats) -> Floats:
    if not len(values):
        return values
    return np.asarray((values - values.mean(axis=0)) / np.maximum(values.std(axis=0), 1e-9))


def centred(scores: Floats, groups: Ints) -> Floats:
    return standardised(scores - (np.bincount(groups, scores) / np.bincount(groups))[groups])


def likeness(scores: Floats, groups: Ints) -> Likeness:
    """Each row counts once, so that one large group, such as the zeros of an amount, doesn't decide."""
    sizes = np.bincount(groups)
    sums, squares, fourths = (np.bincount(groups, power) for power in (scores, scores**2, (scores**2) ** 2))
    weights = (sizes > 1) / np.maximum(sizes - 1, 1)
    total = max(squares @ (sizes > 1), 1)
    beside = 1 / np.maximum(np.maximum(sizes[1:], sizes[:-1]), 1)
    return Likeness(
        within=weights @ (sums**2 - squares) / total,
        adjacent=beside @ (sums[1:] * sums[:-1]) / max(beside @ (sizes[1:] * sizes[:-1]), 1),
        error=np.sqrt(np.maximum(2 * weights**2 @ (squares**2 - fourths), 1)) / total,
    )


def residuals(y: Floats, features: Floats, max_closeness: float = _RESTATES_TARGET) -> Floats:
    """What a linear model leaves of the target. Features that merely restate it would leave nothing."""
    closeness = np.abs(y @ features) / len(y)
    closest = np.argsort(-closeness, kind="stable")
    terms = features[
        :, closest[closeness[closest] < max_closeness][: min(_MAX_TERMS, len(y) // _ROWS_PER_TERM)]
    ]
    slopes = np.linalg.solve(terms.T @ terms + np.eye(terms.shape[1]), terms.T @ y)
    return standardised(y - terms @ slopes)


def roughness(series: Floats, units: Ints) -> Floats:
    """For each column, the variance of its changes over one step divided by that over a few.

    Rows are in order of time. It is near 1 for noise, even around a trend or a level for each unit.
    """
    near, far = (
        (series[lag:] - series[:-lag])[units[lag:] == units[:-lag]].var(axis=0) + 1e-12
        for lag in (1, min(_FAR, np.bincount(units).max() - 1))
    )
    return np.asarray(near / far)


def step_ratio(series: Floats, units: Ints) -> Floats:
    """Like `roughness`, but of absolute changes, which a few jumps don't decide. A random walk has 0.5."""
    near, far = (
        np.abs(series[lag:] - series[:-lag])[units[lag:] == units[:-lag]].mean(axis=0) + 1e-12
        for lag in (1, min(_FAR, np.bincount(units).max() - 1))
    )
    return np.asarray(near / far)


def season_of_values(y: Floats, units: Ints) -> int:
    """The usual season length at which the target's changes recur, or 1. Rows are in order of time."""
    changes, units = np.diff(y)[np.diff(units) == 0], units[1:][np.diff(units) == 0]
    changes = rank_scores(np.unique(changes, return_inverse=True)[1])
    # Uncentred, series that each drift their own way would recur at every lag.
    changes = centred(changes, np.unique(units, return_inverse=True)[1])

    def recurrence(lag: int) -> float:
        products = (changes[lag:] * changes[:-lag])[units[lag:] == units[:-lag]]
        return float(products.mean() - 4 / np.sqrt(len(products))) if len(products) > 1.5 * lag else 0.0

    # A smooth series recurs at every short lag, but a seasonal one does not in the middle of its season.
    peaks = {lag: recurrence(lag) - max(recurrence(lag // 2), 0) for lag in _SEASONS}
    best = max(peaks.values())
    return next(lag for lag, peak in peaks.items() if peak >= 0.6 * best) if best > 0.03 else 1
