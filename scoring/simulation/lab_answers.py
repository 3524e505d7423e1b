"""Reads a student's answer to the lab: an id, and a column of predictions for each training set."""

from collections.abc import Iterator
from functools import partial
from itertools import islice

import numpy as np

from scoring.arrays import Floats
from scoring.faults import Fault, Refusal
from scoring.language import _, ngettext
from scoring.limits import DEFAULT_LIMITS, Limits
from scoring.matching import Form
from scoring.matching.id_column import column_title, find_ids, is_row_index
from scoring.matching.id_faults import id_faults
from scoring.matching.values import Values
from scoring.preparing.cells import as_text
from scoring.reading.grid import Grid
from scoring.reading.pipeline import read_grid
from scoring.reading.wording import listing
from scoring.shapes.number import Number
from scoring.simulation.lab import ID_COLUMN, TRAINING_SETS, Lab
from scoring.task import Kind, Task

_SHAPE = Number(Task(Kind.REGRESSION, ID_COLUMN, "prediction"))
_MAX_VALUE_FAULTS = 3


def read_lab_predictions(data: bytes, lab: Lab, limits: Limits = DEFAULT_LIMITS) -> Floats:
    """One row for each test row, in its order. The columns may have any names."""
    form = Form(_SHAPE.task, as_text(lab.ids))
    grid, id_column, match = find_ids(read_grid(data, limits, names=(ID_COLUMN,)), form)
    faults = [] if match.is_whole else list(id_faults(grid, id_column, match, form))
    columns = [
        index
        for index, name in enumerate(grid.header)
        if index != id_column and name not in lab.x and not is_row_index(grid, index)
    ]
    if len(columns) != TRAINING_SETS:
        raise Refusal(*faults, _wrong_columns([grid.header[index] for index in columns]))
    read = {index: _SHAPE.read_column(grid, index) for index in columns}
    if faults := [*faults, *islice(_value_faults(grid, read), _MAX_VALUE_FAULTS)]:
        raise Refusal(*faults)
    return np.column_stack([column.values for column in read.values()])[np.argsort(match.positions)]


def _wrong_columns(names: list[str]) -> Fault:
    shown = f": {listing(names)}" if names else ""
    message = _(
        "The lab needs {training_sets} columns of predictions beside the id, one from each training set, "
        "but the file has {columns}{names}.",
        training_sets=TRAINING_SETS,
        columns=ngettext("{count:,} column", "{count:,} columns", len(names)),
        names=shown,
    )
    return Fault("wrong_columns", message)


def _value_faults(grid: Grid, read: dict[int, Values]) -> Iterator[Fault]:
    for index, column in read.items():
        beyond = _SHAPE.breaches(column.values)
        for fault in (*column.faults, *(breach.fault(partial(grid.examples, index)) for breach in beyond)):
            yield Fault(
                fault.code,
                _("In {column}, {message}", column=column_title(grid, index), message=fault.message),
            )
