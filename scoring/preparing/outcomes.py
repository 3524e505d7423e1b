"""Adds outcomes to a solution as they become known."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scoring.arrays import Bools, Ints
from scoring.faults import Fault, Refusal
from scoring.language import _, ngettext
from scoring.matching.ids import ABSENT, KnownIds, match_ids
from scoring.matching.row_keys import KeysLoader, RowKeys
from scoring.matching.solutions import solution_from_table, solution_targets, unsound_ids
from scoring.metrics import Metric
from scoring.preparing.keyed import KeyedTable, match_table
from scoring.preparing.recipe import Recipe
from scoring.preparing.wide import SERIES_COLUMN, stacked
from scoring.reading import Table
from scoring.reading.wording import examples, listing, quote
from scoring.solution import Solution, Usage

# More outcomes can mend these, whereas a label that the metric can't take stays one.
_FOR_WANT_OF_ROWS = ("no_rows", "zero_weights", "one_class", "constant_target")


class WithOutcomes(NamedTuple):
    solution: Solution
    notes: list[str]


def with_outcomes(
    table: Table, current: Solution, metric: Metric, load_keys: KeysLoader, *, revise: bool
) -> WithOutcomes:
    """The solution with a file's outcomes. Rows that the file lacks stay as they are.

    Only with `revise` may it differ from what is known, and an empty cell then withdraws an outcome.
    """
    table, rows, notes = _matched(table, current, load_keys)
    given, has_column = _read(table, current, rows, metric)
    old, new = (y.reshape(len(rows), -1) for y in (current.y[rows], given.y))
    y = np.where(has_column if revise else ~np.isnan(new), new, old)
    has_outcome, had_outcome = (~np.isnan(each).all(axis=1) for each in (y, old))
    usage = np.where(has_outcome, given.usage, Usage.IGNORED)
    weights = current.weights
    if given.weights is not None:
        weights = np.ones(len(current.y)) if weights is None else weights.copy()
        weights[rows] = np.where(np.isnan(given.weights), weights[rows], given.weights)
    if not revise:
        differs = (~np.isnan(old) & (y != old)).any(axis=1) | (usage != current.usage[rows])
        if weights is not None:
            differs |= weights[rows] != (1 if current.weights is None else current.weights[rows])
        _refuse_contradictions(table, np.flatnonzero(differs & had_outcome))
    solution = replace(current, y=current.y.copy(), usage=current.usage.copy(), weights=weights)
    solution.y[rows], solution.usage[rows] = y.reshape(given.y.shape), usage
    return WithOutcomes(solution, notes)


def outcomes_problem(solution: Solution, metric: Metric) -> str:
    """Why the private outcomes so far give no scores, if more could mend that. Refuses any other fault."""
    public, task = solution.public, solution.task
    private = metric.check_labels(solution.private, task)
    faults = [fault for fault in private if fault.code not in _FOR_WANT_OF_ROWS]
    if faults := faults or (metric.check_labels(public, task) if len(public.rows) else []):
        remedy = _("To leave a row out for everyone, leave its outcome empty.")
        raise Refusal(*(Fault(fault.code, f"{fault.message} {remedy}") for fault in faults))
    if not private:
        return ""
    if not len(solution.private.rows):
        return _("No private row has an outcome yet.")
    return _(
        "{metric} is undefined on the private outcomes so far, as they are too few or too alike.",
        metric=metric.title,
    )


def _matched(table: Table, current: Solution, load_keys: KeysLoader) -> tuple[Table, Ints, list[str]]:
    """The file with the ids first, and each of its rows' place in the solution."""
    task, notes = current.task, []
    keys = None if table.find(task.id_column) else load_keys(table.names)
    if keys and (keyed := _by_key(table, keys, task.target_columns)):
        used, notes = np.flatnonzero(keyed.positions != ABSENT), keyed.notes
        if not len(used):
            message = _(
                "No row of the file has the {columns} of a test row, such as {key}.",
                columns=listing(keyed.rows.key.names),
                key=quote(keyed.rows.key.labels[0]),
            )
            raise Refusal(Fault("unknown_ids", message))
        if faults := list(keyed.repeats()):
            raise Refusal(*faults)
        # So the whole history, brought up to date, will do.
        if others := len(keyed.positions) - len(used):
            notes.append(
                ngettext(
                    "{count} row of the file is no test row, and was passed over.",
                    "{count:,} rows of the file are no test rows, and were passed over.",
                    others,
                )
            )
        table = keyed.table.take(used).with_first(task.id_column, current.ids.take(keyed.positions[used]))
    id_column = table.find(task.id_column) or solution_targets(table, task.id_column, task.target_columns)[0]
    found = table.cells[id_column]
    rows = match_ids(found, KnownIds(current.ids)).positions if len(found) and not found.null_count else None
    if faults := list(_id_faults(table, id_column, rows)):
        raise Refusal(*faults)
    assert rows is not None
    cells = table.cells.drop_columns(id_column).add_column(0, task.id_column, found)
    return replace(table, cells=cells), rows, notes


def _by_key(table: Table, keys: RowKeys, targets: Sequence[str]) -> KeyedTable | None:
    keyed = match_table(table, keys, targets)
    if not keyed and SERIES_COLUMN in keys.stated and not table.find(SERIES_COLUMN):
        with suppress(Refusal):  # a history with no time column, whose rows are the periods
            return match_table(stacked(table, Recipe(0, horizon=1))[0], keys, targets)
    return keyed


def _id_faults(table: Table, id_column: str, rows: Ints | None) -> Iterator[Fault]:
    found = table.cells[id_column]
    if not len(found):
        yield Fault("no_rows", _("The file has no rows."))
    elif faults := list(unsound_ids(found, _("outcomes"), table.line)):
        yield from faults
    elif rows is not None:
        is_surplus = np.ones(len(rows), bool)
        is_surplus[np.unique(rows, return_index=True)[1]] = False
        if len(unknown := np.flatnonzero(is_surplus | (rows == ABSENT))):
            message = ngettext(
                "The outcomes have {count} id that the test file lacks: {examples}.",
                "The outcomes have {count:,} ids that the test file lacks: {examples}.",
                len(unknown),
                examples=examples(unknown, found, table.line),
            )
            yield Fault("unknown_ids", message)


def _read(table: Table, current: Solution, rows: Ints, metric: Metric) -> tuple[Solution, Bools]:
    """The file as a solution of its own rows, and which targets it has a column for."""
    task = current.task
    found = [table.find(name) for name in task.target_columns]
    if not any(found):
        found = list(solution_targets(table, task.id_column, task.target_columns)[1])
    table, empty = table.with_gaps_in(filter(None, found)), pa.nulls(len(rows), pa.string())
    labels = {
        name: table.cells[column] if column else empty
        for name, column in zip(task.target_columns, found, strict=True)
    }
    numeric = {
        name
        for name, column in zip(task.target_columns, found, strict=True)
        if column in table.numeric or labels[name].null_count == len(rows)
    }
    is_empty = np.all([np.asarray(cells.is_null()) for cells in labels.values()], axis=0)
    usage = pa.array([each.name for each in Usage]).take(
        np.where(current.is_known[rows], current.usage[rows], Usage.PRIVATE)
    )
    extras = {"Usage": usage}
    for name in ("Usage", "Weight"):
        if (column := table.find(name)) and column not in found:
            extras[name] = table.cells[column]
            numeric |= {name} if column in table.numeric else set()

    extras["Usage"] = pc.if_else(is_empty, "Ignored", extras["Usage"])
    cells = pa.table(
        [table.cells.column(0), *labels.values(), *extras.values()], [task.id_column, *labels, *extras]
    )
    given = solution_from_table(replace(table, cells=cells, numeric=frozenset(numeric)), metric, task=task)
    # An empty row says nothing of its usage, and may have other outcomes already.
    given.usage[is_empty] = current.usage[rows][is_empty]
    return given, np.array([column is not None for column in found])


def _refuse_contradictions(table: Table, rows: Ints) -> None:
    if len(rows):
        message = ngettext(
            "{count} row differs from what was supplied before: {rows}. Leave it out, or revise it by a "
            "correction, which shows first who would move.",
            "{count:,} rows differ from what was supplied before: {rows}. Leave them out, or revise them by "
            "a correction, which shows first who would move.",
            len(rows),
            rows=examples(rows, table.cells.column(0), table.line),
        )
        raise Refusal(Fault("outcomes_differ", message))
