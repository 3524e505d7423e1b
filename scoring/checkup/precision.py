"""The standard error to expect on each board."""

import numpy as np

from scoring.arrays import Floats, Ints
from scoring.checkup.excerpt import Excerpt
from scoring.checkup.reference import reference_predictions
from scoring.checkup.report import StandardErrors
from scoring.metrics import DEFAULT_QUANTILE, Metric, Sample
from scoring.reading.wording import count
from scoring.solution import Part, Solution
from scoring.task import Kind

_FEWEST_BLOCKS = 8
_MANY_ROWS = 100
_DRAWS = 100


def standard_errors(
    excerpt: Excerpt, solution: Solution, metric: Metric, quantile: float | None
) -> StandardErrors | None:
    """One error is estimated from the test rows of both boards, then scaled to the size of each."""
    task, rows = solution.task, excerpt.test_rows
    aim = (quantile or DEFAULT_QUANTILE) if metric.takes_quantile else None
    predictions, model = reference_predictions(excerpt, metric.needs[task.kind], aim)
    weights = None if solution.weights is None else solution.weights[rows]
    sample = Sample(Part(np.arange(len(rows)), solution.y[rows], weights), predictions, task, quantile)
    if (score := metric.score(sample)) is None:
        return None

    blocks, remark = np.arange(len(rows)), ""
    if solution.blocks is not None:
        found = np.unique(solution.blocks[rows], return_inverse=True)[1]
        if found.max() + 1 >= _FEWEST_BLOCKS:
            blocks, remark = found, " Rows of one group or period are counted together."
        elif found.max() + 1 < len(rows):
            remark = (
                " There are too few groups or periods to allow for them, so the real error may be larger."
            )
    if not np.isfinite(error := _standard_error(metric, sample, blocks)):
        return None
    public, private = (
        error * np.sqrt(len(rows) / len(part.rows)) for part in (solution.public, solution.private)
    )
    if task.kind is Kind.REGRESSION and metric.has_influence and len(rows) >= _MANY_ROWS:
        squares = metric.row_influence(sample) ** 2
        if squares.max() > squares.sum() / 3:
            remark += " One extreme row causes much of this uncertainty; a logged target would be steadier."
    sentence = (
        f"From {model} fitted to {count(int(excerpt.in_train.sum()), 'training row')}, without any column that "
        f"gives the target away, and scored on {count(len(rows), 'test row')}.{remark} The gap between two "
        "similar models is known more precisely than either score."
    )
    return StandardErrors(float(public), float(private), score, sentence)


def _standard_error(metric: Metric, sample: Sample, blocks: Ints) -> float:
    if metric.has_influence:
        return float(np.sqrt((np.bincount(blocks, metric.row_influence(sample)) ** 2).sum()))
    generator, size, part = np.random.default_rng(0), int(blocks.max()) + 1, sample.part
    scores = []
    for _ in range(_DRAWS):
        rows = part.rows.repeat(np.bincount(generator.integers(size, size=size), minlength=size)[blocks])
        drawn = Part(rows, part.y[rows], None if part.weights is None else part.weights[rows])
        scores.append(metric.score(Sample(drawn, sample.predictions, sample.task, sample.quantile)))
    defined: Floats = np.array([score for score in scores if score is not None])
    return float(defined.std(ddof=1)) if len(defined) > 1 else np.nan
