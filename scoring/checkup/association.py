"""Measures of how closely two columns go together."""

import numpy as np

from scoring.arrays import Floats, Ints


def ranks(values: np.ndarray) -> Floats:
    """From 0 to 1. Ties share their middle rank."""
    _, levels, counts = np.unique(values, return_inverse=True, return_counts=True)
    middles: Floats = (np.cumsum(counts) - counts / 2) / len(values)
    return middles[levels]


def correlation(first: Floats, second: Floats) -> float:
    """Zero if either is constant."""
    if not len(first) or np.ptp(first) == 0 or np.ptp(second) == 0:
        return 0.0
    first, second = first - first.mean(), second - second.mean()
    return float(first @ second / np.sqrt((first @ first) * (second @ second)))


def quantile_bins(values: Floats, bins: int) -> Ints:
    """Ties stay together, and NaN has a bin of its own."""
    known = ~np.isnan(values)
    levels = np.full(len(values), bins)
    levels[known] = ranks(values[known]) * bins
    return levels


def level_means(levels: Ints, values: Floats, size: int) -> Floats:
    """The overall mean for a level with no rows."""
    counts = np.bincount(levels, minlength=size)
    return np.where(counts, np.bincount(levels, values, size) / np.maximum(counts, 1), values.mean())


def level_modes(levels: Ints, classes: Ints, size: int) -> Ints:
    """The commonest class of all for a level with no rows."""
    width = classes.max() + 1
    pairs, counts = np.unique(levels * width + classes, return_counts=True)
    pairs = pairs[np.lexsort((-counts, pairs // width))]
    seen, first = np.unique(pairs // width, return_index=True)
    modes = np.full(size, np.bincount(classes).argmax())
    modes[seen] = pairs[first] % width
    return modes
