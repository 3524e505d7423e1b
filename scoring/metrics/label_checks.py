"""Labels on which a metric is undefined, whatever is predicted."""

from collections.abc import Callable

import numpy as np

from scoring.arrays import Floats
from scoring.faults import Fault
from scoring.language import _, ngettext
from scoring.solution import Part
from scoring.task import Task

# Takes the labels of the rows that carry weight, the task and the metric's name.
LabelCheck = Callable[[Floats, Task, str], Fault | None]
# Dividing by less could overflow, so it counts as 0.
_SMALLEST = 1e-50


def unusable_rows(part: Part) -> list[Fault]:
    if not len(part.rows):
        return [Fault("no_rows", _("There are no rows to score. Give this board at least one test row."))]
    faults = []
    if missing := np.count_nonzero(~np.isfinite(part.y).reshape(len(part.rows), -1).any(axis=1)):
        message = _(
            "The target is missing or infinite in {rows}. Fill it in, or mark as Ignored.",
            rows=_rows(missing),
        )
        faults.append(Fault("missing_target", message))
    if part.weights is None:
        return faults
    if bad := np.count_nonzero(~np.isfinite(part.weights) | (part.weights < 0)):
        message = _(
            "The weight is negative, missing or infinite in {rows}. Use numbers from 0 up.", rows=_rows(bad)
        )
        faults.append(Fault("bad_weights", message))
    elif not part.weights.any():
        faults.append(Fault("zero_weights", _("Every row has weight 0. Give some rows a positive weight.")))
    return faults


def two_classes(y: Floats, task: Task, metric: str) -> Fault | None:
    if y.min() < y.max():
        return None
    return Fault(
        "one_class",
        _(
            "Every row that counts has the class {label}, and {metric} needs two classes. Use more test "
            "rows, or a stratified split.",
            label=task.classes[int(y[0])],
            metric=metric,
        ),
    )


def some_positive(y: Floats, task: Task, metric: str) -> Fault | None:
    return None if y.any() else two_classes(y, task, metric)


def varies(y: Floats, task: Task, metric: str) -> Fault | None:
    if y.min() < y.max():
        return None
    return Fault(
        "constant_target",
        _(
            "{target} is the same in every row that counts, so {metric} is undefined. Use more test rows, "
            "or another metric.",
            target=task.target_column,
            metric=metric,
        ),
    )


def not_negative(y: Floats, task: Task, metric: str) -> Fault | None:
    if not (count := np.count_nonzero(y < 0)):
        return None
    return Fault(
        "negative_target",
        _(
            "{target} is negative in {rows}, and {metric} needs values from 0 up. Choose another metric, "
            "such as rmse.",
            target=task.target_column,
            rows=_rows(count),
            metric=metric,
        ),
    )


def not_zero(y: Floats, task: Task, metric: str) -> Fault | None:
    if not (count := np.count_nonzero(np.abs(y) < _SMALLEST)):
        return None
    message = _(
        "{target} is 0 in {rows}, and {metric} divides by it. Choose another metric, such as smape or mae.",
        target=task.target_column,
        rows=_rows(count),
        metric=metric,
    )
    return Fault("zero_target", message)


def positive(y: Floats, task: Task, metric: str) -> Fault | None:
    if not (count := np.count_nonzero(y < _SMALLEST)):
        return None
    message = _(
        "{target} is 0 or less in {rows}, and {metric} needs values above 0. For zeros, choose "
        "tweedie_deviance with a power below 2.",
        target=task.target_column,
        rows=_rows(count),
        metric=metric,
    )
    return Fault("non_positive_target", message)


def _rows(count: int | np.integer) -> str:
    return ngettext("{count:,} row", "{count:,} rows", int(count))
