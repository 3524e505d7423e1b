"""The standard error to expect on each board."""

from dataclasses import replace

import numpy as np

from scoring.checkup.reference import reference_predictions
from scoring.checkup.report import StandardErrors
from scoring.checkup.subsample import Subsample
from scoring.faults import Refusal
from scoring.language import _, ngettext
from scoring.metrics import Metric, Sample
from scoring.shapes import shape_of
from scoring.solution import Solution
from scoring.uncertainty import standard_error

_MIN_BLOCKS = 8
_MANY_ROWS = 100


def standard_errors(subsample: Subsample, solution: Solution, metric: Metric) -> StandardErrors | None:
    """One error is estimated from the test rows of both boards, then scaled to the size of each."""
    task, rows = solution.task, subsample.test_rows
    # A first attempt is plain least squares, unless the instructor chose what to aim at.
    aim = metric.aimed_quantile if metric.parameters else None
    predictions, model = reference_predictions(subsample, shape_of(metric, task), aim)
    tested = replace(solution.part(rows), rows=np.arange(len(rows)))
    on_blocks = on_extreme = ""
    if tested.blocks is not None and (distinct := len(np.unique(tested.blocks))) < len(rows):
        on_blocks = _("Rows of one group or period are counted together.")
        if distinct < _MIN_BLOCKS:
            tested = replace(tested, blocks=None)
            on_blocks = _(
                "There are too few groups or periods to allow for, so the real error may be larger."
            )
    sample = Sample(tested, predictions, task)
    if (score := metric.score(sample)) is None:
        return None
    try:
        error = standard_error(metric, sample)
    except Refusal:
        return None
    if task.is_numeric and metric.has_influence and len(rows) >= _MANY_ROWS:
        squares = metric.row_influence(sample) ** 2
        if squares.max() > squares.sum() / 3:
            on_extreme = _(
                "One extreme row causes much of this uncertainty; a logged target would be steadier."
            )
    public, private = (
        error * np.sqrt(len(rows) / len(part.rows)) for part in (solution.public, solution.private)
    )
    sentence = ngettext(
        "From {model} fitted to {count} training row, without any column that gives the target away, and "
        "scored on {test_rows}.",
        "From {model} fitted to {count:,} training rows, without any column that gives the target away, and "
        "scored on {test_rows}.",
        int(subsample.in_train.sum()),
        model=model,
        test_rows=ngettext("{count} test row", "{count:,} test rows", len(rows)),
    )
    on_gaps = _("The gap between two similar models is known more precisely than either score.")
    account = " ".join(filter(None, (sentence, on_blocks, on_extreme, on_gaps)))
    return StandardErrors(float(public), float(private), score, account)
