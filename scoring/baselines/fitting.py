"""Fits one baseline to a training table, and predicts a test table."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from scoring.arrays import Floats
from scoring.baselines.catalogue import get_baseline
from scoring.baselines.decisions import Goal
from scoring.baselines.features import Design, finite_numbers
from scoring.baselines.forecasting import forecast
from scoring.baselines.regressors import Regressors
from scoring.baselines.sampling import Outcomes, shuffled
from scoring.combined import total_score
from scoring.faults import Fault, Refusal
from scoring.inputs import training_inputs
from scoring.language import _, ngettext
from scoring.matching import encode_target
from scoring.metrics import Metric
from scoring.reading import Table
from scoring.solution import Part
from scoring.structure import Structure
from scoring.task import Task

MIN_ROWS = 5


@dataclass(frozen=True, eq=False)
class Fitted:
    """`predictions` follow the test table's rows. A score is None where the metric is undefined."""

    predictions: Floats
    training_score: float | None
    cv_score: float | None
    tuning: str
    parameters: int | None
    rows_used: int


def fit_baseline(
    name: str,
    train: Table,
    test: Table,
    task: Task,
    metric: Metric,
    *,
    structure: Structure | None = None,
    budget_seconds: float = 60,
    seed: int = 0,
) -> Fitted:
    """Uses the columns that both tables have, apart from the id and the target.

    `structure` gives the weights, the exposure and the kind of folds, under these tables' column names.
    `budget_seconds` is an amount of work (see `costs`), so the same arguments always give the same result.
    """
    baseline = get_baseline(name)
    if not baseline.suits(task, metric):
        message = _(
            "{baseline} doesn't suit a {kind} task under {metric}. Choose another.",
            baseline=baseline.title,
            kind=task.kind.words,
            metric=metric.title,
        )
        raise Refusal(Fault("unsuitable_baseline", message))
    if task.targets:
        fit = partial(fit_baseline, name, structure=structure, seed=seed)
        return _fit_each(
            partial(fit, budget_seconds=budget_seconds / len(task.targets)), train, test, task, metric
        )
    goal = Goal(task, metric, structure or Structure(), tuple(train.names))
    regressors = Regressors.of(train, test, goal)
    outcomes, exposure = _outcomes(train, goal, regressors), None
    if outcomes.exposure is not None:
        # A test row that isn't scored may have none.
        exposure = finite_numbers(test, goal.structure.exposure_column)
        exposure = np.where(exposure > 0, exposure, np.nanmedian(outcomes.exposure))
    if baseline.is_by_series(goal):
        made = forecast(name, regressors, outcomes, exposure, goal)
        goal.shape.check(made.predictions)
        return Fitted(*made, parameters=None, rows_used=int(np.count_nonzero(~np.isnan(outcomes.y))))
    if outcomes.importance is not None:
        outcomes = replace(outcomes, y=np.where(outcomes.importance > 0, outcomes.y, np.nan))
        _require_rows(outcomes.y)
    if name == "constant":
        fitted = _fit_constant(outcomes, goal, test.cells.num_rows, exposure, seed)
    else:
        designs = regressors.designs(train, test)
        fitted = _fit_model(name, designs, outcomes, exposure, goal, budget_seconds, seed)
    goal.shape.check(fitted.predictions)
    return replace(fitted, tuning=" ".join([fitted.tuning, *_notes(outcomes, regressors, name)]))


def _fit_each(fit: Callable[..., Fitted], train: Table, test: Table, task: Task, metric: Metric) -> Fitted:
    """A model for each of several targets, from the rows that have it."""
    fits = []
    for target, term in zip(task.targets, metric.terms, strict=True):
        others = [name for name in task.target_columns if name != target.target_column]
        own = replace(train, cells=train.cells.drop_columns(others))
        try:
            fits.append(fit(own, test, target, term))
        except Refusal as refusal:
            raise Refusal(*(Fault(f.code, target.about(f.message)) for f in refusal.faults)) from refusal
    counts, tunings = [each.parameters for each in fits], [each.tuning for each in fits]
    said = tunings[:1] if len(set(tunings)) == 1 else map(Task.about, task.targets, tunings)
    return Fitted(
        predictions=np.column_stack([each.predictions for each in fits]),
        training_score=total_score(metric, [each.training_score for each in fits]),
        cv_score=total_score(metric, [each.cv_score for each in fits]),
        tuning=" ".join([_("Each target has a model of its own."), *said]),
        parameters=None if None in counts else sum(filter(None, counts)),
        rows_used=max(each.rows_used for each in fits),
    )


def _outcomes(train: Table, goal: Goal, regressors: Regressors) -> Outcomes:
    """A row counts as unlabelled if its weight or its exposure is not positive."""
    structure, y = goal.structure, encode_target(train, goal.task.target_column, goal.task)
    inputs = training_inputs(train, y, goal.metric, structure)
    weights = finite_numbers(train, structure.weight_column) if structure.weight_column else None
    exposure = finite_numbers(train, structure.exposure_column) if goal.has_offset else None
    for values in (weights, exposure):
        y = y if values is None else np.where(values > 0, y, np.nan)
    _require_rows(y)
    if goal.shape.floor >= 0 and (y < 0).any():
        message = _(
            "{metric} can't score the training file's negative targets. Choose another metric.",
            metric=goal.metric.title,
        )
        raise Refusal(Fault("unsuitable_target", message))
    units = regressors.units if structure.by_unit else None
    periods = regressors.periods if structure.by_time else None
    importance = _importance(goal.metric, Part(np.arange(len(y)), y, inputs=inputs), exposure)
    return Outcomes(y, weights, exposure, units, periods, importance, inputs).take(slice(len(y)))


def _importance(metric: Metric, part: Part, exposure: Floats | None) -> Floats | None:
    """The further weights under which a model's own loss is the metric's."""
    factors = []
    with np.errstate(all="ignore"):
        if metric.row_importance and part.inputs.keys() >= set(metric.inputs):
            factors.append(metric.row_importance(part))
        if exposure is not None and metric.variance_power != 1:
            factors.append(exposure ** (1 - metric.variance_power))
        product = np.nan_to_num(np.prod(factors, axis=0), posinf=0).clip(0)
    return product if factors else None


def _require_rows(y: Floats) -> None:
    if (labelled := int((~np.isnan(y)).sum())) < MIN_ROWS:
        message = ngettext(
            "The training file has {count:,} labelled row; a baseline needs {fewest}.",
            "The training file has {count:,} labelled rows; a baseline needs {fewest}.",
            labelled,
            fewest=MIN_ROWS,
        )
        raise Refusal(Fault("too_few_rows", message))


def _notes(outcomes: Outcomes, regressors: Regressors, name: str) -> list[str]:
    """What the structure changed, in sentences."""
    structure = regressors.structure
    kinds = set() if name == "constant" else {term.kind for term in regressors.terms.values()}
    notes = {
        _("Rows are weighted by {column}.", column=structure.weight_column): outcomes.weights is not None,
        _("It predicts a rate, times {column}.", column=structure.exposure_column): outcomes.exposure
        is not None,
        _("The log of {column} is a variable.", column=structure.exposure_column): "log" in kinds,
        _("Time enters as a trend."): kinds & {"days", "period"},
        _("Seasons have dummies."): kinds & {"month", "weekday", "hour", "season", "part"},
        _("Units have dummies."): "unit" in kinds,
        _("The folds keep units whole."): outcomes.units is not None,
        _("The folds roll forward in time."): outcomes.periods is not None,
    }
    return [note for note, applies in notes.items() if applies]


def _fit_model(
    name: str,
    designs: tuple[Design, Design],
    outcomes: Outcomes,
    exposure: Floats | None,
    goal: Goal,
    budget: float,
    seed: int,
) -> Fitted:
    from scoring.baselines.learning import quietly_on_one_core
    from scoring.baselines.tuning import Search

    train, test = designs
    with quietly_on_one_core():
        tuned = Search(name, train, outcomes, goal, seed).run(budget, test.rows)
        predictions = tuned.trial.predictor(tuned.fit.predict_all(test), exposure)
    return Fitted(
        predictions, tuned.training_score, tuned.trial.score, tuned.text, tuned.parameters, tuned.rows
    )


def _fit_constant(rows: Outcomes, goal: Goal, test_rows: int, exposure: Floats | None, seed: int) -> Fitted:
    def predict(known: Outcomes, others: Outcomes) -> Floats:
        return goal.constant(known, len(others), others.exposure)

    stratify = bool(goal.task.classes)
    rows = rows.take(shuffled(rows.y, stratify, seed))
    splits = rows.splits(stratify)
    held_out = np.concatenate([predict(rows.take(fit), rows.take(out)) for fit, out in splits])
    folds = [out for _fit, out in splits]
    return Fitted(
        predictions=goal.constant(rows, test_rows, exposure),
        training_score=goal.score(rows, predict(rows, rows)),
        cv_score=goal.cv_score(rows.take(np.concatenate(folds)), held_out, folds),
        tuning=f"{goal.constant_words}.",
        parameters=max(held_out[0].size - bool(goal.task.classes), 1),
        rows_used=len(rows),
    )
