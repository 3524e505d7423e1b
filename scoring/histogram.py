"""The distribution of a set of predictions."""

from typing import NamedTuple

import numpy as np

from scoring.arrays import Floats
from scoring.sample import predicted_class
from scoring.task import Task

BARS = 20


class Histogram(NamedTuple):
    """Counts between `edges` for numbers, or one count for each of `classes`; the other list is empty."""

    edges: list[float]
    counts: list[int]
    classes: list[str]


def histogram(values: Floats) -> Histogram:
    """Bars of equal width from the lowest value to the highest. A constant gets one bar of no width."""
    low, high = float(values.min()), float(values.max())
    if low == high:
        return Histogram([low, high], [len(values)], [])
    # Scaled first, because the range itself can overflow.
    scale = max(-low, high)
    position = values / scale
    position -= low / scale
    position *= BARS / (high / scale - low / scale)
    counts = np.bincount(position.astype(np.int64), minlength=BARS + 1)
    counts[BARS - 1] += counts[BARS]
    edges = [low * (1 - step / BARS) + high * (step / BARS) for step in range(BARS + 1)]
    return Histogram(edges, counts[:BARS].tolist(), [])


def class_histogram(predictions: Floats, task: Task) -> Histogram:
    counts = np.bincount(predicted_class(predictions, task), minlength=len(task.classes))
    return Histogram([], counts.tolist(), list(task.classes))
