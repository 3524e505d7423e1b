"""What kind of task a target column sets, and its labels as numbers."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow.compute as pc

from scoring.arrays import Floats
from scoring.faults import Fault, Refusal
from scoring.matching.bounds import LARGEST
from scoring.matching.labels import MOST_CLASSES, UNKNOWN, Classes, label_key, truth_of
from scoring.metrics import Metric
from scoring.reading import Table
from scoring.reading.grid import flags, matches
from scoring.reading.spelling import CODE, MISSING, NUMBER
from scoring.reading.wording import count, examples, listing, quote
from scoring.task import Kind, Task

# Ratings in half steps are classes; a longer list of fractions is a measurement.
_MOST_FRACTIONAL_CLASSES = 20


def infer_task(table: Table, target: str, id_column: str, metric: Metric, positive: str | None) -> Task:
    """The task that a target column sets under a metric."""
    target = column_named(table, target)
    if table.cells[target].null_count == table.cells.num_rows:
        raise Refusal(Fault("empty_target", f"The target {quote(target)} has no values."))
    if Kind.REGRESSION in metric.needs and (target in table.numeric or len(metric.needs) == 1):
        values = _numbers(table, target, f"{metric.title} needs a target of numbers")
        span = (float(np.nanmin(values)), float(np.nanmax(values)))
        return Task(Kind.REGRESSION, id_column, target, train_range=span)
    classes = _classes(table, target, metric)
    if len(classes) == 2 and Kind.BINARY in metric.needs:
        return Task(Kind.BINARY, id_column, target, _positive_last(classes, positive))
    if len(classes) > 1 and Kind.MULTICLASS in metric.needs:
        return Task(Kind.MULTICLASS, id_column, target, tuple(classes))
    wanted = "at least two classes" if Kind.MULTICLASS in metric.needs else "exactly two classes"
    raise _unsuitable(
        f"{metric.title} needs {wanted}, but the target {quote(target)} has "
        f"{count(len(classes), 'class', 'classes')}: {listing(classes)}."
    )


def encode_target(table: Table, target: str, task: Task) -> Floats:
    """The number, or the index into `task.classes`, for each row; NaN where the target is missing."""
    target = column_named(table, target)
    if task.kind is Kind.REGRESSION:
        return _numbers(table, target, "The target must be a number")
    encoded = Classes(task.classes).encode(table.cells[target])
    if len(unknown := np.flatnonzero(encoded == UNKNOWN)):
        message = (
            f"In {count(len(unknown), 'row')}, {quote(target)} has a class that the training data lacks: "
            f"{examples(unknown, table.cells[target], table.line)}. The classes are {listing(task.classes)}."
        )
        raise Refusal(Fault("unknown_labels", message))
    return encoded


def column_named(table: Table, name: str) -> str:
    if (found := table.find(name)) is None:
        message = f"There is no column {quote(name)}. The columns are {listing(table.names, 20)}."
        raise Refusal(Fault("no_such_column", message))
    return found


def _numbers(table: Table, target: str, need: str) -> Floats:
    cells = table.cells[target]
    if target not in table.numeric:
        rows = np.flatnonzero(flags(cells.is_valid()) & ~matches(cells, f"{NUMBER['.']}|{MISSING}"))
        what, rows = ("text", rows) if len(rows) else ("codes", np.flatnonzero(matches(cells, CODE)))
        raise _unsuitable(f"{need}, but {quote(target)} holds {what}: {examples(rows, cells, table.line)}.")
    values = table.numbers(target)
    if len(huge := np.flatnonzero(np.abs(values) > LARGEST)):
        message = (
            f"{quote(target)} is infinite or too large to score in {count(len(huge), 'row')}: "
            f"{examples(huge, cells, table.line)}. Correct or remove those rows."
        )
        raise Refusal(Fault("huge_values", message))
    return values


def _classes(table: Table, target: str, metric: Metric) -> list[str]:
    spellings = pc.unique(table.cells[target]).drop_null()
    if len(spellings) > MOST_CLASSES:
        raise _unsuitable(
            f"{metric.title} needs a target of classes, but {quote(target)} has {len(spellings):,} "
            "different values."
        )
    labels: list[str] = spellings.to_pylist()
    if target in table.numeric:
        classes = sorted({label_key(label) for label in labels}, key=float)
        if len(classes) > _MOST_FRACTIONAL_CLASSES and any("." in label for label in classes):
            raise _unsuitable(
                f"{metric.title} needs a target of classes, but {quote(target)} holds measurements "
                f"such as {listing(classes, 3)}."
            )
        return classes
    if all(truth_of(label) is not None for label in labels):  # TRUE and True are one class
        labels = list({label_key(label): label for label in sorted(labels)}.values())
    return sorted(labels, key=lambda label: (label.casefold(), label))


def usual_positive(classes: Sequence[str]) -> str:
    """The one that means yes, or else the later in numerical or alphabetical order."""
    if {truth_of(label) for label in classes} == {True, False}:
        return next(label for label in classes if truth_of(label))
    if all(re.fullmatch(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?", label) for label in classes):
        return max(classes, key=float)
    return max(classes, key=lambda label: (label.casefold(), label))


def _positive_last(classes: list[str], positive: str | None) -> tuple[str, str]:
    index = Classes(classes).find(positive or usual_positive(classes))
    if index is None:
        message = f"The positive class {quote(positive)} is not one of the classes, {listing(classes)}."
        raise Refusal(Fault("unknown_positive", message))
    return classes[1 - index], classes[index]


def _unsuitable(cause: str) -> Refusal:
    return Refusal(
        Fault("unsuitable_target", f"{cause} Correct the column, or choose another target or metric.")
    )
