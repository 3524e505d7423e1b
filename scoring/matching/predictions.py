"""Reads a submission and lines it up with the test ids."""

from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from scoring.arrays import Floats
from scoring.faults import Fault, Refusal
from scoring.limits import DEFAULT_LIMITS, Limits
from scoring.matching.bounds import check_values, has_class_columns
from scoring.matching.form import Form
from scoring.matching.labels import Classes
from scoring.reading import read_table
from scoring.task import Needs


@dataclass(frozen=True, eq=False)
class Predictions:
    values: Floats
    notes: tuple[str, ...] = ()


def read_predictions(data: bytes, form: Form, needs: Needs, limits: Limits = DEFAULT_LIMITS) -> Predictions:
    table, task = read_table(data, limits), form.task
    id_column = table.find(task.id_column) or table.names[0]
    names = [name for name in table.names if name != id_column]
    rows = pc.index_in(form.ids, table.cells[id_column].combine_chunks())
    if rows.null_count:
        raise Refusal(Fault("missing_ids", f"{rows.null_count} ids are missing."))
    if table.cells.num_rows > len(form.ids):
        raise Refusal(Fault("unknown_ids", "Some ids are unknown or repeated."))
    if not names or (needs is not Needs.LABEL and not set(names) <= table.numeric):
        raise Refusal(Fault("not_numbers", "The predictions must be numbers."))
    if needs is Needs.LABEL:
        values = Classes(task.classes).encode(table.cells[names[0]])
    elif has_class_columns(task, needs):
        values = np.column_stack([table.numbers(name) for name in task.classes])
    else:
        values = table.numbers(names[0])
    check_values(values, task, needs)
    return Predictions(values[rows.to_numpy()])
