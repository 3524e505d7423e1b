"""Learns the target from a single number for each row."""

import warnings
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product

import numpy as np

from scoring.arrays import Bools, Floats
from scoring.checkup.association import correlation, ranks

Rule = Callable[[Floats], Floats]
_SCALES: tuple[tuple[Rule, Rule], ...] = ((np.positive, np.positive), (np.log, np.exp))


def lines(x: Floats, y: Floats) -> Iterator[Rule]:
    """In levels or logs. Unlike a free curve, they hold beyond the training range."""
    order = np.argsort(x)
    for (of_x, _inverse), (of_y, back) in product(_SCALES, _SCALES):
        if line := _robust_line(of_x(x[order]), of_y(y[order])):
            yield partial(_through, (of_x, line, back))


def monotone_curve(x: Floats, y: Floats) -> Rule:
    """Gives each quantile of `x` the same quantile of `y`, or the opposite one."""
    in_order = np.sort(y)[:: 1 if correlation(ranks(x), ranks(y)) >= 0 else -1]
    distinct, levels, counts = np.unique(np.sort(x), return_inverse=True, return_counts=True)
    means = np.bincount(levels, in_order) / counts
    return lambda values: np.interp(values, distinct, means)


def interpolated(x: Floats, y: Floats, known: Bools) -> Floats:
    """Each row's `y` from the known rows on either side in `x`, never from those with its own `x`."""
    known = known & np.isfinite(x)
    distinct, levels = np.unique(x[known], return_inverse=True)
    if len(distinct) < 2:
        return np.full(len(x), np.nan)
    means = np.bincount(levels, y[known]) / np.bincount(levels)
    below = (np.searchsorted(distinct, x, "left") - 1).clip(0)
    above = np.searchsorted(distinct, x, "right").clip(max=len(distinct) - 1)
    share = (x - distinct[below]) / (distinct[above] - distinct[below])
    return np.where((share > 0) & (share < 1), means[below] + share * (means[above] - means[below]), np.nan)


def class_rule(x: Floats, y: Floats, pieces: int) -> Rule:
    """Cuts the number into a few ranges, with a class for each."""
    from sklearn.tree import DecisionTreeClassifier  # slow to import, and web processes seldom need it

    distinct = np.unique(x)

    def ranked(values: Floats) -> Floats:  # a tree works in float32
        return np.interp(values, distinct, np.arange(len(distinct)))[:, None]

    tree = DecisionTreeClassifier(max_leaf_nodes=pieces, random_state=0)
    with warnings.catch_warnings(action="ignore"):  # of many classes in few rows
        tree.fit(ranked(x), y)
    return lambda values: np.where(np.isnan(values), np.nan, tree.predict(np.nan_to_num(ranked(values))))


def _robust_line(x: Floats, y: Floats) -> Rule | None:
    """Theil's line, through rows in the order of `x`. It ignores the odd ones, as where a new unit starts."""
    half = len(x) // 2
    slopes = (y[half : 2 * half] - y[:half]) / (x[half : 2 * half] - x[:half])
    if not len(slopes := slopes[np.isfinite(slopes)]):
        return None
    slope = np.median(slopes)
    intercept = np.nanmedian(y - slope * x)
    return lambda values: intercept + slope * values


def _through(steps: tuple[Rule, ...], values: Floats) -> Floats:
    for step in steps:
        values = step(values)
    return values
