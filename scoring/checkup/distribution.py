"""The training target's distribution, as the bars of a chart."""

from itertools import pairwise

import numpy as np

from scoring.arrays import Floats
from scoring.language import _, ngettext
from scoring.task import Task

_MAX_BARS = 20
_TAIL = 0.005


def target_distribution(task: Task, y: Floats) -> tuple[list[str], list[int]]:
    if task.classes:
        return _classes(task, y)
    values, counts = np.unique(y, return_counts=True)
    if len(values) <= _MAX_BARS:
        return [f"{value:.10g}" for value in values], counts.tolist()
    return _histogram(y)


def _classes(task: Task, y: Floats) -> tuple[list[str], list[int]]:
    counts = np.bincount(y.astype(np.int64), minlength=len(task.classes))
    if len(counts) <= _MAX_BARS:
        return list(task.classes), counts.tolist()
    shown, others = np.split(np.argsort(-counts, kind="stable"), [_MAX_BARS - 1])
    labels = [
        *(task.classes[index] for index in shown),
        ngettext("{count} other", "{count:,} others", len(others)),
    ]
    return labels, [*counts[shown].tolist(), int(counts[others].sum())]


def _histogram(y: Floats) -> tuple[list[str], list[int]]:
    """Bins of a round width, each with its lower edge. A long tail goes into one open bin."""
    low, high = np.quantile(y, [_TAIL, 1 - _TAIL])
    if low == high:
        low, high = y.min(), y.max()
    rough = (high - low) / min(_MAX_BARS - 4, max(5, np.sqrt(len(y))))
    unit = 10.0 ** np.floor(np.log10(rough))
    width = next(step * unit for step in (1, 2, 5, 10) if step * unit >= rough)
    if (y == np.round(y)).all():
        width = max(width, 1)
    steps = np.arange(np.floor(low / width), np.floor(high / width) + 2)
    texts = [f"{edge + 0:.12g}" for edge in steps * width]
    labels = [
        _("under {edge}", edge=texts[0]),
        *(_("{low} to {high}", low=a, high=b) for a, b in pairwise(texts)),
        _("{edge} or more", edge=texts[-1]),
    ]
    bins = np.searchsorted([float(text) for text in texts], y, side="right")
    counts = np.bincount(bins, minlength=len(labels))
    used = slice(bins.min(), bins.max() + 1)
    return labels[used], counts[used].tolist()
