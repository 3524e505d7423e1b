"""The standard error to expect on each board."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from scoring.arrays import Floats
from scoring.baselines.forecasters import seasonal_naive
from scoring.baselines.forecasting import Timeline, normal_quantiles
from scoring.checkup.reference import reference_predictions
from scoring.checkup.report import StandardErrors
from scoring.checkup.subsample import Subsample
from scoring.clock import ticks
from scoring.dependence import Dependence
from scoring.faults import Refusal
from scoring.language import _, ngettext
from scoring.metrics import Metric, Sample
from scoring.preparing import Prepared
from scoring.reading import Table
from scoring.shapes import shape_of
from scoring.solution import Usage
from scoring.task import Task
from scoring.uncertainty import standard_error

_MANY_ROWS = 100


def standard_errors(subsample: Subsample, prepared: Prepared, metric: Metric) -> StandardErrors | None:
    """From a reference model's errors on the sampled test rows, scaled to the size of each board.

    Independent rows serve both boards. Otherwise each has its own, as its units and periods matter.
    """
    solution, structure = prepared.solution, prepared.structure
    task, rows, fitted_rows = solution.task, subsample.test_rows, int(subsample.in_train.sum())
    predictions, model = _reference(subsample, metric, task)
    if structure.horizon and structure.time_columns and task.is_numeric:
        with suppress(Refusal):  # own files may lack a few times
            predictions, model = _seasonal_naive(prepared, metric)[rows], _("a seasonal naive forecast")
            fitted_rows = len(prepared.train_y)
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
        fitted_rows,
        model=model,
        test_rows=ngettext("{count} test row", "{count:,} test rows", len(rows)),
    )
    on_gaps = _("The gap between two similar models is known more precisely than either score.")
    account = " ".join(filter(None, (sentence, dependence.sentence, on_extreme, on_gaps)))
    return StandardErrors(public, private, score, account)


def _seasonal_naive(prepared: Prepared, metric: Metric) -> Floats:
    """Of all test rows. One regression across series of every size would be far worse than any attempt."""
    source, shape = prepared.source, shape_of(metric, prepared.solution.task)
    rows = np.concatenate([source.train_rows, source.test_rows])
    series = np.zeros_like(rows) if source.units is None else source.units[rows]
    counted = ticks(Table(source.cells, source.numeric), source.structure.time_columns, rows, series)
    y = np.append(prepared.train_y, np.full(len(source.test_rows), np.nan))
    made = Timeline(series, counted, source.structure.season_length).forecast(seasonal_naive, y)
    mean, sd = (each[len(source.train_rows) :] for each in made)
    if shape.levels:
        return shape.from_quantiles(normal_quantiles(mean, sd, shape.levels))
    return shape.from_estimates(mean, prepared.train_y, prepared.train_y)


def _reference(subsample: Subsample, metric: Metric, task: Task) -> tuple[Floats, str]:
    if task.targets:
        pairs = enumerate(zip(metric.terms, task.targets, strict=True))
        columns = [_reference(subsample.of_target(index), *pair)[0] for index, pair in pairs]
        return np.column_stack(columns), _("a linear model of each target")
    # A first attempt is plain least squares, unless the instructor chose what to aim at.
    aim = metric.aimed_quantile if metric.parameters else None
    return reference_predictions(subsample, shape_of(metric, task), aim)
