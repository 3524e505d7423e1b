"""Reads a solution in Kaggle's form: the id, the target, then optionally Usage, Weight and other extras."""

from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from scoring.arrays import Bools, Floats
from scoring.faults import Fault, Refusal
from scoring.language import _, ngettext
from scoring.limits import DEFAULT_LIMITS, Limits
from scoring.matching.bounds import MAX_MAGNITUDE
from scoring.matching.labels import Classes
from scoring.matching.targets import encode_target, infer_tasks
from scoring.metrics import Metric
from scoring.metrics.inputs import INPUT_PREFIX
from scoring.reading import Table, read_table
from scoring.reading.grid import Cells
from scoring.reading.wording import examples, listing, quote
from scoring.solution import Solution, Usage
from scoring.task import Task

_EXTRAS = ("usage", "weight", "truth", "positive", "unitnumber", "periodnumber")
_MAX_CODE = 1e15


def read_solution(
    data: bytes,
    metric: Metric,
    *,
    positive: str | None = None,
    task: Task | None = None,
    limits: Limits = DEFAULT_LIMITS,
) -> Solution:
    return solution_from_table(read_table(data, limits), metric, positive=positive, task=task)


def solution_from_table(
    table: Table,
    metric: Metric,
    *,
    positive: str | None = None,
    task: Task | None = None,
    targets: Sequence[str] = (),
) -> Solution:
    """With a task, labels are read against it. Without, the task is inferred from this table."""
    id_name, targets = (task.id_column, task.target_columns) if task else ("id", targets)
    id_column, targets = solution_targets(table, id_name, targets)
    table, target = table.with_gaps_in(set(table.names) - {id_column}), targets[0]
    # A target may itself be called "weight", so the extras are looked for among the other columns.
    extras = {name.casefold(): name for name in table.names if name not in (id_column, *targets)}
    faults = list(unsound_ids(table.cells[id_column], _("solution"), table.line))

    usage = np.full(table.cells.num_rows, float(Usage.PUBLIC))
    if name := extras.get("usage"):
        usage = Classes([member.name for member in Usage]).encode(table.cells[name])
        rule = _("The solution's column {name} must be Public, Private or Ignored.", name=quote(name))
        faults += _faults(table, name, ~(usage >= 0), "bad_usage", rule)
    scored = usage != Usage.IGNORED
    gaps = np.all([table.cells[name].is_null().to_numpy() for name in targets], axis=0) & scored
    rule = _(
        "The solution's column {name} needs a value unless the row's Usage is Ignored.", name=quote(target)
    )
    if len(targets) > 1:
        rule = _("A row of the solution needs a value for some target, unless its Usage is Ignored.")
    faults += _faults(table, target, gaps, "missing_values", rule)

    if (name := extras.get("positive")) and not positive:
        positive = table.cells[name][0].as_py()
    weights = truth = None
    codes = {}
    try:
        # A task holds nothing from the test labels, so an inferred one has no range.
        if task is None:
            inferred = infer_tasks(table, targets, id_column, metric, positive)
            task = Task.joined([replace(each, train_range=None) for each in inferred.each])
        y = encode_target(table, target, task)
        if name := extras.get("weight"):
            weights = _bounded(table, name, scored, 0, MAX_MAGNITUDE)
        if (name := extras.get("truth")) and not task.targets:
            low, high = (-MAX_MAGNITUDE, MAX_MAGNITUDE) if task.is_numeric else (0, 1)
            truth = _bounded(table, name, scored, low, high)
        for field, column in (("units", "unitnumber"), ("periods", "periodnumber")):
            if name := extras.get(column):
                numbers = _bounded(table, name, scored, -_MAX_CODE, _MAX_CODE)
                codes[field] = np.unique(numbers, return_inverse=True)[1]
    except Refusal as refusal:
        raise Refusal(*faults, *refusal.faults) from None
    if faults:
        raise Refusal(*faults)
    ids = table.cells[id_column].combine_chunks()
    inputs = {
        name.removeprefix(INPUT_PREFIX): table.numbers(name)
        for name in table.names
        if name.startswith(INPUT_PREFIX) and name in table.numeric
    }
    return Solution(task, ids, y, usage.astype(np.int8), weights=weights, truth=truth, inputs=inputs, **codes)


def is_extra(name: str) -> bool:
    return name.casefold() in _EXTRAS or name.startswith(INPUT_PREFIX)


def solution_targets(
    table: Table, id_name: str = "id", names: Sequence[str] = ()
) -> tuple[str, tuple[str, ...]]:
    """The id column and the targets. Several go by name alone, as their order could be mistaken."""
    if len(names) < 2:
        id_column, target = solution_columns(table, id_name, *names)
        return id_column, (target,)
    found = tuple(filter(None, map(table.find, names)))
    others = [name for name in table.names if name not in found and not is_extra(name)]
    if len(found) < len(names) or not others:
        message = _(
            "The solution needs an id column and one for each target: {targets}. It has {names}.",
            targets=listing(names, 30),
            names=listing(table.names, 30),
        )
        raise Refusal(Fault("solution_columns", message))
    return table.find(id_name) or others[0], found


def label_columns(table: Table, others: Container[str] = ()) -> list[str]:
    """The columns after the id that may be targets: all but the extras, unless `others` has their names."""
    names = [name for name in table.names if not is_extra(name) or name in others]
    return [name for name in names if name != (table.find("id") or names[0])]


def solution_columns(table: Table, id_name: str = "id", target_name: str = "") -> tuple[str, str]:
    """The id column and the target, by their expected names or else by their order."""
    id_column, target = table.find(id_name), table.find(target_name)
    if id_column and target and id_column != target:
        return id_column, target
    names = [name for name in table.names if not is_extra(name)]
    if len(names) < 2:
        names = [name for name in table.names if name.casefold() != "usage" or name in table.numeric][:2]
    if len(names) != 2:
        message = _(
            "The solution needs the id column, then the target, then optionally Usage, Weight and Truth. "
            "It has {names}.",
            names=listing(table.names),
        )
        raise Refusal(Fault("solution_columns", message))
    return (names[1], names[0]) if names[1] == id_column else (names[0], names[1])


def unsound_ids(ids: Cells, file: str, line: Callable[[int], int]) -> Iterator[Fault]:
    distinct = pc.unique(ids)
    if len(distinct) == len(ids) and not ids.null_count:
        return
    empty = np.asarray(ids.is_null())
    repeated = ~empty
    repeated[np.unique(np.asarray(pc.index_in(ids, distinct)), return_index=True)[1]] = False
    remedy = _("Each row needs an id of its own.")
    if len(rows := np.flatnonzero(empty)):
        cause = ngettext(
            "In the {file}, {count} row has no id",
            "In the {file}, {count:,} rows have no id",
            len(rows),
            file=file,
        )
        yield Fault("missing_ids", f"{cause}: {examples(rows, ids, line)}. {remedy}")
    if len(rows := np.flatnonzero(repeated)):
        cause = ngettext(
            "In the {file}, {count} row has a repeated id",
            "In the {file}, {count:,} rows have a repeated id",
            len(rows),
            file=file,
        )
        yield Fault("repeated_ids", f"{cause}: {examples(rows, ids, line)}. {remedy}")


def _bounded(table: Table, name: str, scored: Bools, low: float, high: float) -> Floats:
    values = table.numbers(name) if name in table.numeric else np.full(len(scored), np.nan)
    broken = scored & ~((values >= low) & (values <= high))
    rule = _(
        "The solution's column {name} needs a number from {low:g} to {high:g}.",
        name=quote(name),
        low=low,
        high=high,
    )
    if faults := _faults(table, name, broken, "bad_values", rule):
        raise Refusal(*faults)
    return values


def _faults(table: Table, name: str, broken: Bools, code: str, rule: str) -> list[Fault]:
    if not len(rows := np.flatnonzero(broken)):
        return []
    shown = examples(rows, table.cells[name], table.line)
    remedy = ngettext(
        "Correct {count} row: {rows}.", "Correct {count:,} rows: {rows}.", len(rows), rows=shown
    )
    return [Fault(code, f"{rule} {remedy}")]
