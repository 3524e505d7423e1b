"""Labels on which a metric is undefined, whatever is predicted."""

from collections.abc import Callable

import numpy as np

from scoring.arrays import Floats
from scoring.faults import Fault
from scoring.solution import Part
from scoring.task import Task

# Takes the labels of the rows that carry weight, the task and the metric's name.
LabelCheck = Callable[[Floats, Task, str], Fault | None]


def unusable_rows(part: Part) -> list[Fault]:
    if not len(part.rows):
        return [Fault("no_rows", "There are no rows to score. Give this board at least one test row.")]
    faults = []
    if missing := np.count_nonzero(~np.isfinite(part.y)):
        message = f"The target is missing or infinite in {_rows(missing)}. Fill it in, or mark as Ignored."
        faults.append(Fault("missing_target", message))
    if part.weights is None:
        return faults
    if bad := np.count_nonzero(~np.isfinite(part.weights) | (part.weights < 0)):
        message = f"The weight is negative, missing or infinite in {_rows(bad)}. Use numbers from 0 up."
        faults.append(Fault("bad_weights", message))
    elif not part.weights.any():
        faults.append(Fault("zero_weights", "Every row has weight 0. Give some rows a positive weight."))
    return faults


def two_classes(y: Floats, task: Task, metric: str) -> Fault | None:
    if y.min() < y.max():
        return None
    return Fault(
        "one_class",
        f"Every row that counts has the class {task.classes[int(y[0])]}, and {metric} needs two classes. "
        "Use more test rows, or a stratified split.",
    )


def some_positive(y: Floats, task: Task, metric: str) -> Fault | None:
    return None if y.any() else two_classes(y, task, metric)


def varies(y: Floats, task: Task, metric: str) -> Fault | None:
    if y.min() < y.max():
        return None
    return Fault(
        "constant_target",
        f"{task.target_column} is the same in every row that counts, so {metric} is undefined. "
        "Use more test rows, or another metric.",
    )


def not_negative(y: Floats, task: Task, metric: str) -> Fault | None:
    if not (count := np.count_nonzero(y < 0)):
        return None
    return Fault(
        "negative_target",
        f"{task.target_column} is negative in {_rows(count)}, and {metric} needs values from 0 up. "
        "Choose another metric, such as rmse.",
    )


def _rows(count: int | np.integer) -> str:
    return "1 row" if count == 1 else f"{count:,} rows"
