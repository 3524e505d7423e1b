"""Fits one baseline to a training table, and predicts a test table."""

from dataclasses import dataclass

import numpy as np

from scoring.arrays import Floats
from scoring.baselines.catalogue import get_baseline
from scoring.baselines.decisions import Goal
from scoring.baselines.features import Design
from scoring.baselines.sampling import folds_of, shuffled
from scoring.faults import Fault, Refusal
from scoring.language import _, ngettext
from scoring.matching import encode_target
from scoring.metrics import Metric
from scoring.reading import Table
from scoring.shapes import shape_of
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
    budget_seconds: float = 60,
    seed: int = 0,
) -> Fitted:
    """Uses the columns that both tables have, apart from the id and the target.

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
    y, goal = _labels(train, task, metric), Goal(task, metric)
    if name == "constant":
        fitted = _fit_constant(y, goal, test.cells.num_rows, seed)
    else:
        design = Design.learn(train, feature_names(train, test, task))
        fitted = _fit_model(name, design, design.applied_to(test), y, goal, budget_seconds, seed)
    goal.shape.check(fitted.predictions)
    return fitted


def feature_names(train: Table, test: Table, task: Task) -> list[str]:
    shared = set(test.names) - {train.find(task.id_column), train.find(task.target_column)}
    return [name for name in train.names if name in shared]


def _labels(train: Table, task: Task, metric: Metric) -> Floats:
    y = encode_target(train, task.target_column, task)
    if (labelled := int((~np.isnan(y)).sum())) < MIN_ROWS:
        message = ngettext(
            "The training file has {count:,} labelled row; a baseline needs {fewest}.",
            "The training file has {count:,} labelled rows; a baseline needs {fewest}.",
            labelled,
            fewest=MIN_ROWS,
        )
        raise Refusal(Fault("too_few_rows", message))
    if shape_of(metric, task).floor >= 0 and (y < 0).any():
        message = _(
            "{metric} can't score the training file's negative targets. Choose another metric.",
            metric=metric.title,
        )
        raise Refusal(Fault("unsuitable_target", message))
    return y


def _fit_model(
    name: str, train: Design, test: Design, y: Floats, goal: Goal, budget: float, seed: int
) -> Fitted:
    from scoring.baselines.learning import quietly_on_one_core
    from scoring.baselines.tuning import Search

    with quietly_on_one_core():
        tuned = Search(name, train, y, goal, seed).run(budget, test.rows)
        predictions = tuned.trial.rule(tuned.fit.predict_all(test))
    return Fitted(
        predictions, tuned.training_score, tuned.trial.score, tuned.text, tuned.parameters, tuned.rows
    )


def _fit_constant(y: Floats, goal: Goal, test_rows: int, seed: int) -> Fitted:
    stratify = bool(goal.task.classes)
    y = y[shuffled(y, stratify, seed)]
    value, text = goal.constant(y)
    folds = folds_of(y, stratify)
    held_out = np.array([goal.constant(y[folds != fold])[0] for fold in np.unique(folds)])[folds]
    return Fitted(
        predictions=np.full((test_rows, *value.shape), value),
        training_score=goal.score(y, np.full((len(y), *value.shape), value)),
        cv_score=goal.cv_score(y, held_out, folds),
        tuning=f"{text}.",
        parameters=max(value.size - 1, 1),
        rows_used=len(y),
    )
