"""Reads a submission, checks every row alike, and lines the predictions up with the test ids."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from scoring.arrays import Floats, Ints
from scoring.faults import Excerpt, Fault, Refusal
from scoring.language import _
from scoring.limits import DEFAULT_LIMITS, Limits
from scoring.matching.bounds import breaches
from scoring.matching.excerpts import excerpt
from scoring.matching.form import Form
from scoring.matching.id_column import find_ids
from scoring.matching.id_faults import id_faults
from scoring.matching.ids import match_ids
from scoring.matching.prediction_columns import find_predictions
from scoring.matching.remarks import remarks
from scoring.matching.values import Values, read_values
from scoring.reading.formats import empty
from scoring.reading.grid import Grid
from scoring.reading.margins import repeated_header, repeated_header_rows
from scoring.reading.pipeline import read_grid
from scoring.reading.spelling import is_number
from scoring.reading.wording import EXAMPLES, on_lines
from scoring.task import Kind, Needs, Task

_MOST_FAULTS = 12


@dataclass(frozen=True, eq=False)
class Predictions:
    values: Floats  # in the order of the form's ids; see `Needs` for the shape
    notes: tuple[str, ...] = ()


def read_predictions(data: bytes, form: Form, needs: Needs, limits: Limits = DEFAULT_LIMITS) -> Predictions:
    """Raises Refusal with every fault that the file has."""
    grid = read_grid(data, limits, names=("id", form.task.id_column.casefold()))
    if not len(grid) and not any(map(is_number, grid.header)):
        raise empty(_("The file is empty apart from its first line."))
    try:
        grid, id_column, match = find_ids(grid, form)
    except Refusal as refusal:
        raise Refusal(*_beside_first_lines(grid, refusal)) from None
    faults: list[Fault | Excerpt] = []
    if not match.is_whole:
        if len(rows := repeated_header_rows(grid)):
            fault, everywhere = repeated_header(grid, rows), range(len(grid.columns))
            faults.append(excerpt(grid, fault, "", fault.message, rows, lambda row: everywhere))
            grid = grid.keeping(~np.isin(np.arange(len(grid)), rows))
            match = match_ids(grid.columns[id_column], form.known)
        faults += id_faults(grid, id_column, match, form)
    try:
        read = _read(grid, id_column, form.task, needs)
    except Refusal as refusal:
        raise Refusal(*faults, *_beside_first_lines(grid, refusal)) from None
    if faults := [*faults, *read.excerpts]:
        raise Refusal(*faults[:_MOST_FAULTS])

    values = np.empty_like(read.values)
    values[match.positions] = read.values
    notes = [*grid.notes, match.note, *read.notes, *remarks(values, form.task, needs)]
    return Predictions(values, tuple(dict.fromkeys(filter(None, notes))))


def _read(grid: Grid, id_column: int, task: Task, needs: Needs) -> Values:
    """The predictions in the file's order."""
    choice = find_predictions(grid, id_column, task, needs)
    if len(choice.columns) == 1:
        parts = [read_values(grid, choice.columns[0], task, needs)]
        values, examples = parts[0].values, partial(grid.examples, choice.columns[0])
    else:
        needs = Needs.PROBABILITY
        parts = [read_values(grid, column, task, needs, may_be_labels=False) for column in choice.columns]
        values = np.column_stack([part.values for part in parts])
        examples = partial(_row_examples, grid, values)
    faults = [fault for part in parts for fault in part.excerpts]
    faults += [breach.excerpt(grid, choice.columns, examples) for breach in breaches(values, task, needs)]
    notes = [*choice.notes, *max((part.notes for part in parts), key=len)]
    return Values(values[:, 1] if values.ndim == 2 and task.kind is Kind.BINARY else values, faults, notes)


def _row_examples(grid: Grid, values: Floats, rows: Ints) -> str:
    first = ", ".join(f"{value:g}" for value in values[rows[0], : 2 * EXAMPLES])
    first += ", …" * (values.shape[1] > 2 * EXAMPLES)
    return _("{lines} (the first has {values})", lines=on_lines(grid.lines[rows]), values=first)


def _beside_first_lines(grid: Grid, refusal: Refusal) -> list[Excerpt]:
    """For a fault in the columns, which no single line has."""
    rows = np.arange(min(len(grid), EXAMPLES))
    return [excerpt(grid, fault, "", fault.message, rows, lambda row: []) for fault in refusal.faults]
