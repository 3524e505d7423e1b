"""The standard error to expect on each board."""

from dataclasses import replace

import numpy as np

from scoring.arrays import Floats
from scoring.checkup.reference import reference_predictions
from scoring.checkup.report import StandardErrors
from scoring.checkup.subsample import Subsample
from scoring.dependence import Dependence
from scoring.faults import Refusal
from scoring.language import _, ngettext
from scoring.metrics import Metric, Sample
from scoring.shapes import shape_of
from scoring.solution import Solution, Usage
from scoring.task import Task
from scoring.uncertainty import standard_error

_MANY_ROWS = 100


def standard_errors(subsample: Subsample, solution: Solution, metric: Metric) -> StandardErrors | None:
    """From a reference model's errors on the sampled test rows, scaled to the size of each board.

    Independent rows serve both boards. Otherwise each has its own, as its units and periods matter.
    """
    task, rows = solution.task, subsample.test_rows
    predictions, model = _reference(subsample, metric, task)
    tested = replace(solution.part(rows), rows=np.arange(len(rows)))
    sample = Sample(tested, predictions, task)
    if (score := metric.score(sample)) is None:
        return None
    dependence = Dependence.of(solution.private)

    def error_on(usage: Usage) -> float:
        own = np.flatnonzero(solution.usage[rows] == usage)
        part = tested.take(own) if any(dependence) and len(own) > 1 else tested
        share = len(part.rows) / max(int(np.count_nonzero(solution.usage == usage)), 1)
        return standard_error(metric, Sample(part, predictions, task), share)

    try:
        public = error_on(Usage.PUBLIC) if len(solution.public.rows) else None
        private = error_on(Usage.PRIVATE)
    except Refusal:
        return None
    on_extreme = ""
    if task.is_numeric and metric.has_influence and len(rows) >= _MANY_ROWS:
        squares = metric.row_influence(sample) ** 2
        if squares.max() > squares.sum() / 3:
            on_extreme = _(
                "One extreme row causes much of this uncertainty; a logged target would be steadier."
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
    account = " ".join(filter(None, (sentence, dependence.sentence, on_extreme, on_gaps)))
    return StandardErrors(public, private, score, account)


def _reference(subsample: Subsample, metric: Metric, task: Task) -> tuple[Floats, str]:
    if task.targets:
        pairs = enumerate(zip(metric.terms, task.targets, strict=True))
        columns = [_reference(subsample.of_target(index), *pair)[0] for index, pair in pairs]
        return np.column_stack(columns), _("a linear model of each target")
    # A first attempt is plain least squares, unless the instructor chose what to aim at.
    aim = metric.aimed_quantile if metric.parameters else None
    return reference_predictions(subsample, shape_of(metric, task), aim)
