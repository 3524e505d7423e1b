"""The scores that the same predictions would get on other test rows: a cluster bootstrap."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from scoring.arrays import Floats
from scoring.dependence import clusterings
from scoring.metrics import Metric
from scoring.sample import Sample
from scoring.solution import Part
from scoring.task import Task

DRAWS = 100
_MAX_ROWS = 5_000
_MIN_DRAWN_GROUPS = 20


def resampled_scores(
    part: Part, task: Task, metric: Metric, predictions: Sequence[Floats]
) -> Iterator[list[float]]:
    """Each submission's scores on the same `DRAWS` resamples of rows, units or runs of periods.

    A large board is resampled m out of n, and the deviations are shrunk to its own size. Unlike a normal
    approximation, this can't carry a wild file past the others. A resample on which the metric is undefined
    leaves the score as it is, and a submission with no score gets none.
    """
    way = clusterings(part)[0]
    drawn = min(way.count, max(way.count * _MAX_ROWS // len(part.rows), _MIN_DRAWN_GROUPS))
    picks, shrinkage = np.random.default_rng(0).integers(way.count, size=(DRAWS, drawn)), drawn / way.count
    renumbered = replace(part, rows=np.arange(len(part.rows)))
    resamples = [renumbered.take(way.rows_of(pick)) for pick in picks]
    for values in predictions:
        sample = Sample(part, values, task)
        if (score := metric.score(sample)) is None:
            yield []
            continue
        others = (metric.score(Sample(rows, sample.p, task)) for rows in resamples)
        yield [score if other is None else score + (other - score) * math.sqrt(shrinkage) for other in others]
