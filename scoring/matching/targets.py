"""What kind of task a target column sets, and its labels as numbers."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from scoring.arrays import Floats
from scoring.faults import Fault, Refusal
from scoring.language import _, ngettext
from scoring.matching.bounds import MAX_MAGNITUDE
from scoring.matching.labels import MAX_CLASSES, UNKNOWN, Classes, label_key, truth_of
from scoring.metrics import Metric
from scoring.reading import Table
from scoring.reading.grid import flags, matches
from scoring.reading.spelling import CODE, MISSING, NUMBER
from scoring.reading.wording import examples, listing, quote
from scoring.task import Kind, Needs, Task

# Ratings in half steps are classes; a longer list of fractions is a measurement.
_MAX_FRACTIONAL_CLASSES = 20


def infer_tasks(
    table: Table, targets: Sequence[str], id_column: str, metric: Metric, positive: str | None
) -> Task:
    """The task of one target or several. `positive` is then for those of two classes that have it."""
    if len(targets) == 1:
        return infer_task(table, targets[0], id_column, metric, positive)
    tasks, faults = [], list[Fault]()
    for target, term in zip(targets, metric.terms, strict=True):
        try:
            tasks.append(infer_task(table, target, id_column, term, None))
        except Refusal as refusal:
            faults += refusal.faults
    if faults:
        raise Refusal(*faults)
    return with_positive(Task.joined(tasks), positive) if positive else Task.joined(tasks)


def with_positive(task: Task, positive: str) -> Task:
    """The task with this positive class in each target of two classes that has it."""
    return Task.joined(
        [
            replace(each, classes=each.classes[::-1])
            if each.is_binary and Classes(each.classes).find(positive) == 0
            else each
            for each in task.each
        ]
    )


def infer_task(table: Table, target: str, id_column: str, metric: Metric, positive: str | None) -> Task:
    """The task that a target column sets under a metric."""
    target = column_named(table, target)
    if table.cells[target].null_count == table.cells.num_rows:
        raise Refusal(Fault("empty_target", _("The target {target} has no values.", target=quote(target))))
    if Kind.REGRESSION in metric.needs and (target in table.numeric or len(metric.needs) == 1):
        values = _numbers(table, target, _("{metric} needs a target of numbers", metric=metric.title))
        span = (float(np.nanmin(values)), float(np.nanmax(values)))
        # A metric that only orders the rows takes two numbers for two classes, which get a logit.
        is_ordering = metric.needs.get(Kind.BINARY) is Needs.SCORE
        if not (is_ordering and len(np.unique(values[~np.isnan(values)])) == 2):
            return Task(Kind.REGRESSION, id_column, target, train_range=span)
    classes = _classes(table, target, metric)
    if len(classes) == 2 and Kind.BINARY in metric.needs:
        return Task(Kind.BINARY, id_column, target, _positive_last(classes, positive))
    if len(classes) > 1 and Kind.MULTICLASS in metric.needs:
        return Task(Kind.MULTICLASS, id_column, target, tuple(classes))
    need = (
        _("{metric} needs at least two classes", metric=metric.title)
        if Kind.MULTICLASS in metric.needs
        else _("{metric} needs exactly two classes", metric=metric.title)
    )
    raise _unsuitable(
        ngettext(
            "{need}, but the target {target} has {count} class: {classes}.",
            "{need}, but the target {target} has {count:,} classes: {classes}.",
            len(classes),
            need=need,
            target=quote(target),
            classes=listing(classes),
        )
    )


def encode_target(table: Table, target: str, task: Task) -> Floats:
    """The number, or the index into `task.classes`, for each row; NaN where the target is missing.

    Several targets go by the task's names for them, and give a column each.
    """
    if task.targets:
        return np.column_stack([encode_target(table, each.target_column, each) for each in task.targets])
    target = column_named(table, target)
    if task.is_numeric:
        return _numbers(table, target, _("The target must be a number"))
    encoded = Classes(task.classes).encode(table.cells[target])
    if len(unknown := np.flatnonzero(encoded == UNKNOWN)):
        message = ngettext(
            "In {count} row, {target} has a class that the training data lacks: {rows}. The classes are "
            "{classes}.",
            "In {count:,} rows, {target} has a class that the training data lacks: {rows}. "
            "The classes are {classes}.",
            len(unknown),
            target=quote(target),
            rows=examples(unknown, table.cells[target], table.line),
            classes=listing(task.classes),
        )
        raise Refusal(Fault("unknown_labels", message))
    return encoded


def column_named(table: Table, name: str) -> str:
    if (found := table.find(name)) is None:
        message = _(
            "There is no column {name}. The columns are {names}.",
            name=quote(name),
            names=listing(table.names, 20),
        )
        raise Refusal(Fault("no_such_column", message))
    return found


def _numbers(table: Table, target: str, need: str) -> Floats:
    cells = table.cells[target]
    if target not in table.numeric:
        rows = np.flatnonzero(flags(cells.is_valid()) & ~matches(cells, f"{NUMBER['.']}|{MISSING}"))
        if len(rows):
            raise _unsuitable(
                _(
                    "{need}, but {target} holds text: {rows}.",
                    need=need,
                    target=quote(target),
                    rows=examples(rows, cells, table.line),
                )
            )
        codes = examples(np.flatnonzero(matches(cells, CODE)), cells, table.line)
        raise _unsuitable(
            _("{need}, but {target} holds codes: {rows}.", need=need, target=quote(target), rows=codes)
        )
    values = table.numbers(target)
    if len(huge := np.flatnonzero(np.abs(values) > MAX_MAGNITUDE)):
        message = ngettext(
            "{target} is infinite or too large to score in {count} row: {rows}. Correct or remove those "
            "rows.",
            "{target} is infinite or too large to score in {count:,} rows: {rows}. "
            "Correct or remove those rows.",
            len(huge),
            target=quote(target),
            rows=examples(huge, cells, table.line),
        )
        raise Refusal(Fault("huge_values", message))
    return values


def _classes(table: Table, target: str, metric: Metric) -> list[str]:
    spellings = pc.unique(table.cells[target]).drop_null()
    if len(spellings) > MAX_CLASSES:
        raise _unsuitable(
            _(
                "{metric} needs a target of classes, but {target} has {spellings_count:,} different values.",
                metric=metric.title,
                target=quote(target),
                spellings_count=len(spellings),
            )
        )
    labels: list[str] = spellings.to_pylist()
    if target in table.numeric:
        classes = sorted({label_key(label) for label in labels}, key=float)
        if len(classes) > _MAX_FRACTIONAL_CLASSES and any("." in label for label in classes):
            raise _unsuitable(
                _(
                    "{metric} needs a target of classes, but {target} holds measurements such as {classes}.",
                    metric=metric.title,
                    target=quote(target),
                    classes=listing(classes, 3),
                )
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
        message = _(
            "The positive class {positive} is not one of the classes, {classes}.",
            positive=quote(positive),
            classes=listing(classes),
        )
        raise Refusal(Fault("unknown_positive", message))
    return classes[1 - index], classes[index]


def _unsuitable(cause: str) -> Refusal:
    return Refusal(
        Fault(
            "unsuitable_target",
            _("{cause} Correct the column, or choose another target or metric.", cause=cause),
        )
    )
