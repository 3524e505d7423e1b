"""The training outcomes, with subsamples that keep the classes in proportion, and folds like the split."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from scoring.arrays import Floats, Ints

FOLDS = 5


@dataclass(frozen=True, eq=False)
class Outcomes:
    """`y` is NaN in a row that can't be used. At most one of `units` and `periods` is given, for folds."""

    y: Floats
    weights: Floats | None = None
    exposure: Floats | None = None
    units: Ints | None = None
    periods: Ints | None = None
    importance: Floats | None = None  # what the metric makes of each row's weight; 0 if it can't score it
    inputs: Mapping[str, Floats] = field(default_factory=dict)  # the metric's

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: Ints | slice) -> Self:
        arrays = {name: each[rows] for name, each in vars(self).items() if hasattr(each, "shape")}
        return replace(self, **arrays, inputs={name: each[rows] for name, each in self.inputs.items()})

    @property
    def fitting_weights(self) -> Floats | None:
        """A rate that is weighted by its exposure gives the same fit as an offset."""
        factors = [each for each in (self.weights, self.exposure, self.importance) if each is not None]
        return np.prod(factors, axis=0) if factors else None

    def splits(self, stratify: bool) -> list[tuple[Ints, Ints]]:
        """For each fold, the rows to fit to and the rows held out. The rows must be in random order."""
        if self.periods is not None and np.ptp(self.periods):
            # The later half of the periods in five blocks, each predicted from all that came before it.
            distinct, periods = np.unique(self.periods, return_inverse=True)
            folds = periods * 2 * FOLDS // len(distinct) - FOLDS
            return [
                (np.flatnonzero(folds < k), np.flatnonzero(folds == k)) for k in np.unique(folds) if k >= 0
            ]
        if self.units is not None and np.ptp(self.units):
            _, first_rows, units = np.unique(self.units, return_index=True, return_inverse=True)
            folds = first_rows.argsort().argsort()[units] % FOLDS
        else:
            order = np.argsort(self.y, kind="stable") if stratify else np.arange(len(self))
            folds = order.argsort() % FOLDS
        return [(np.flatnonzero(folds != k), np.flatnonzero(folds == k)) for k in np.unique(folds)]


def shuffled(y: Floats, stratify: bool, seed: int) -> Ints:
    """The labelled rows in a random order, whose every beginning has the classes in proportion."""
    rows = np.random.default_rng(seed).permutation(np.flatnonzero(~np.isnan(y)))
    if not stratify:
        return rows
    rows = rows[np.argsort(y[rows], kind="stable")]
    counts = np.unique(y[rows], return_counts=True)[1]
    progress = np.concatenate([np.arange(count) / count for count in counts])
    return rows[np.argsort(progress, kind="stable")]
