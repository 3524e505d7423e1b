"""The standard error to expect on each board."""

import numpy as np

from scoring.checkup.excerpt import Excerpt
from scoring.checkup.reference import reference_predictions
from scoring.checkup.report import StandardErrors
from scoring.faults import Refusal
from scoring.metrics import DEFAULT_QUANTILE, Metric, Sample
from scoring.reading.wording import count
from scoring.solution import Part, Solution
from scoring.task import Kind
from scoring.uncertainty import standard_error

_FEWEST_BLOCKS = 8
_MANY_ROWS = 100


def standard_errors(
    excerpt: Excerpt, solution: Solution, metric: Metric, quantile: float | None
) -> StandardErrors | None:
    """One error is estimated from the test rows of both boards, then scaled to the size of each."""
    task, rows = solution.task, excerpt.test_rows
    aim = (quantile or DEFAULT_QUANTILE) if metric.takes_quantile else None
    predictions, model = reference_predictions(excerpt, metric.needs[task.kind], aim)
    weights = None if solution.weights is None else solution.weights[rows]
    blocks, remark = None if solution.blocks is None else solution.blocks[rows], ""
    if blocks is not None and (distinct := len(np.unique(blocks))) < len(rows):
        remark = " Rows of one group or period are counted together."
        if distinct < _FEWEST_BLOCKS:
            blocks = None
            remark = " There are too few groups or periods to allow for, so the real error may be larger."
    sample = Sample(
        Part(np.arange(len(rows)), solution.y[rows], weights, blocks), predictions, task, quantile
    )
    if (score := metric.score(sample)) is None:
        return None
    try:
        error = standard_error(metric, sample)
    except Refusal:
        return None
    if task.kind is Kind.REGRESSION and metric.has_influence and len(rows) >= _MANY_ROWS:
        squares = metric.row_influence(sample) ** 2
        if squares.max() > squares.sum() / 3:
            remark += " One extreme row causes much of this uncertainty; a logged target would be steadier."
    public, private = (
        error * np.sqrt(len(rows) / len(part.rows)) for part in (solution.public, solution.private)
    )
    sentence = (
        f"From {model} fitted to {count(int(excerpt.in_train.sum()), 'training row')}, without any column "
        f"that gives the target away, and scored on {count(len(rows), 'test row')}.{remark} The gap between "
        "two similar models is known more precisely than either score."
    )
    return StandardErrors(float(public), float(private), score, sentence)
