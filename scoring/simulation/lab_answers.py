"""Reads a student's answer to the lab: an id, and a column of predictions for each training set."""

import numpy as np
import pyarrow as pa

from scoring.arrays import Floats, Ints
from scoring.baselines.features import finite_numbers
from scoring.faults import Fault, Refusal
from scoring.limits import DEFAULT_LIMITS, Limits
from scoring.matching import Form, read_predictions
from scoring.preparing.cells import as_text
from scoring.preparing.writing import table_csv
from scoring.reading import Table, read_table
from scoring.reading.wording import count, examples, listing, quote
from scoring.simulation.lab import ID_COLUMN, TRAINING_SETS, Lab
from scoring.task import Kind, Needs, Task

_MOST_FAULTS = 3


def read_lab_predictions(data: bytes, lab: Lab, limits: Limits = DEFAULT_LIMITS) -> Floats:
    """One row for each test row, in its order. The columns may have any names."""
    table = read_table(data, limits)
    id_column = table.find(ID_COLUMN)
    if id_column is None:
        message = (
            f"There is no column {quote(ID_COLUMN)}. Add the ids of test.csv, as in the sample submission."
        )
        raise Refusal(Fault("no_id_column", message))
    names = _prediction_columns(table, id_column, lab)
    values = np.column_stack([finite_numbers(table, name) for name in names])
    faults = _value_faults(table, names, values)
    try:
        rows = _test_order(table, id_column, lab)
    except Refusal as refusal:
        raise Refusal(*refusal.faults, *faults) from refusal
    if faults:
        raise Refusal(*faults)
    return values[rows]


def _prediction_columns(table: Table, id_column: str, lab: Lab) -> list[str]:
    names = [
        name for name in table.names if name not in (id_column, *lab.x) and not _numbers_rows(table, name)
    ]
    if len(names) != TRAINING_SETS:
        shown = f": {listing(names)}" if names else ""
        message = (
            f"The lab needs {TRAINING_SETS} columns of predictions beside the id, one from each training "
            f"set, but the file has {count(len(names), 'column')}{shown}."
        )
        raise Refusal(Fault("wrong_columns", message))
    return names


def _numbers_rows(table: Table, name: str) -> bool:
    """R and pandas write row numbers unless told not to."""
    values = finite_numbers(table, name)
    return len(values) > 1 and values[0] in (0, 1) and bool((np.diff(values) == 1).all())


def _value_faults(table: Table, names: list[str], values: Floats) -> list[Fault]:
    faults = []
    for column in np.flatnonzero(np.isnan(values).any(axis=0))[:_MOST_FAULTS]:
        name, rows = names[column], np.flatnonzero(np.isnan(values[:, column]))
        message = (
            f"{quote(name)} has no usable number in {count(len(rows), 'row')}: "
            f"{examples(rows, table.cells[name], table.line)}. Every cell needs a finite prediction."
        )
        faults.append(Fault("not_numbers", message))
    return faults


def _test_order(table: Table, id_column: str, lab: Lab) -> Ints:
    """The file's row for each test id, found by matching its row numbers as if they were a submission."""
    positions = as_text(np.arange(table.cells.num_rows) + 0.5)
    file = table_csv(pa.table({ID_COLUMN: table.cells[id_column], "prediction": positions}))
    form = Form(Task(Kind.REGRESSION, ID_COLUMN, "prediction"), as_text(lab.ids))
    return read_predictions(file, form, Needs.NUMBER).values.astype(np.int64)
