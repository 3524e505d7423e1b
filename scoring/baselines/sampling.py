"""Subsamples and folds that keep the classes in proportion."""

import numpy as np

from scoring.arrays import Floats, Ints

FOLDS = 5


def shuffled(y: Floats, stratify: bool, seed: int) -> Ints:
    """The labelled rows in a random order, whose every beginning has the classes in proportion."""
    rows = np.random.default_rng(seed).permutation(np.flatnonzero(~np.isnan(y)))
    if not stratify:
        return rows
    rows = rows[np.argsort(y[rows], kind="stable")]
    counts = np.unique(y[rows], return_counts=True)[1]
    progress = np.concatenate([np.arange(count) / count for count in counts])
    return rows[np.argsort(progress, kind="stable")]


def folds_of(y: Floats, stratify: bool) -> Ints:
    """Deals rows that are in random order into folds, class by class."""
    order = np.argsort(y, kind="stable") if stratify else np.arange(len(y))
    folds = np.empty(len(y), dtype=np.int64)
    folds[order] = np.arange(len(y)) % FOLDS
    return folds
