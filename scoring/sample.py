"""One submission's predictions beside one board's labels."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scoring.arrays import Floats, Ints
from scoring.rounding import PREDICTION_NOISE, real_steps
from scoring.solution import Part
from scoring.task import Task


def predicted_class(predictions: Floats, task: Task) -> Ints:
    """The label given, or else the most probable class; the first of them in a tie."""
    if predictions.ndim == 2:
        most_probable: Ints = (predictions >= predictions.max(axis=1)[:, None] - PREDICTION_NOISE).argmax(
            axis=1
        )
        return most_probable
    return (predictions > 0.5 + PREDICTION_NOISE if task.is_binary else predictions).astype(np.int64)


@dataclass(frozen=True, eq=False)
class Levels:
    """The distinct predictions in rising order, with tied rows pooled. Rows of no weight are left out."""

    values: Floats
    weight: Floats
    total: Floats  # the weighted sum of y
    order: Ints  # the rows, sorted by prediction
    bounds: Ints  # level i holds order[bounds[i]:bounds[i + 1]]

    @property
    def rows(self) -> Ints:
        return np.diff(self.bounds)

    def for_rows(self, per_level: Floats, size: int) -> Floats:
        """Each row's entry of `per_level`, in the sample's order."""
        spread = np.zeros(size)
        spread[self.order] = per_level if len(per_level) == len(self.order) else per_level.repeat(self.rows)
        return spread


@dataclass(frozen=True, eq=False)
class Sample:
    """`predictions` covers all test rows; `p`, `y` and everything else cover the part's rows alone."""

    part: Part
    predictions: Floats
    task: Task

    @cached_property
    def p(self) -> Floats:
        return np.asarray(self.predictions, dtype=np.float64).take(self.part.rows, axis=0)

    @property
    def y(self) -> Floats:
        return self.part.y

    @property
    def size(self) -> int:
        return len(self.part.rows)

    @cached_property
    def weight(self) -> float:
        return float(self.size if self.part.weights is None else self.part.weights.sum())

    def weighted(self, values: Floats) -> Floats:
        return values if self.part.weights is None else values * self.part.weights

    def mean(self, values: Floats) -> float:
        return float(self.weighted(values).sum() / self.weight)

    def some_rows(self, count: int = 600) -> Ints:
        """A fixed random choice of rows, few enough to draw."""
        return np.random.default_rng(0).choice(self.size, min(count, self.size), replace=False)

    @cached_property
    def true_class(self) -> Ints:
        return self.y.astype(np.int64)

    @cached_property
    def predicted_class(self) -> Ints:
        return predicted_class(self.p, self.task)

    @cached_property
    def levels(self) -> Levels:
        """The one sort that every rank statistic shares."""
        weights = self.part.weights
        order = np.argsort(self.p)
        if weights is not None and not weights.all():
            order = order[weights[order] > 0]
        values = self.p.take(order)
        weight = np.ones(len(order)) if weights is None else weights.take(order)
        total = self.weighted(self.y).take(order)
        changes = real_steps(values)
        if changes.all():
            return Levels(values, weight, total, order, np.arange(len(order) + 1))
        bounds = np.flatnonzero(np.concatenate(([True], changes, [True])))
        starts = bounds[:-1]
        return Levels(
            values[starts], np.add.reduceat(weight, starts), np.add.reduceat(total, starts), order, bounds
        )
