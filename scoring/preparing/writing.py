"""Writes CSV: UTF-8, commas, decimal points, empty missing cells, and quotes only where needed."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scoring.arrays import Floats
from scoring.matching.bounds import has_class_columns
from scoring.matching.targets import usual_positive
from scoring.preparing.cells import as_text
from scoring.reading.grid import text_of
from scoring.solution import Solution, Usage
from scoring.task import Kind, Needs, Task

_CELLS_AT_ONCE = 2_000_000
_SPECIAL = '",\r\n'
_SMALLEST_SAMPLE = 1e-6


def table_csv(table: pa.Table) -> bytes:
    return b"".join(csv_parts(table.column_names, [table]))


def csv_parts(names: list[str], tables: Iterable[pa.Table]) -> Iterator[memoryview]:
    """Arrow's own writer quotes all text or none, and these numbers are text."""
    yield memoryview(",".join(_quoted(pa.array(names)).to_pylist()).encode() + b"\n")
    size = max(1, _CELLS_AT_ONCE // len(names))
    for batch in (batch for table in tables for batch in table.to_batches(size)):
        *first, last = (_quoted(column.cast(pa.string())) for column in batch.columns)
        last = pc.binary_join_element_wise(last, "\n", "", null_handling="replace")
        yield text_of(pc.binary_join_element_wise(*first, last, ",", null_handling="replace"))


def _quoted(cells: pa.Array) -> pa.Array:
    text = bytes(text_of(cells))
    if not any(special in text for special in _SPECIAL.encode()):
        return cells
    wrapped = pc.binary_join_element_wise('"', pc.replace_substring(cells, '"', '""'), '"', "")
    return pc.if_else(pc.match_substring_regex(cells, f"[{_SPECIAL}]"), wrapped, cells)


def solution_csv(solution: Solution) -> bytes:
    """Kaggle's form: the id, the target and Usage, then Weight and Truth where the solution has them."""
    task = solution.task
    extras = {"Usage": pa.array([usage.name.title() for usage in Usage]).take(solution.usage)}
    for name, values in (("Weight", solution.weights), ("Truth", solution.truth)):
        if values is not None:
            extras[name] = as_text(values)
    # Without it, `podium score` would take the other class for the positive one.
    if task.positive and task.positive != usual_positive(task.classes):
        extras["Positive"] = pa.repeat(task.positive, len(solution.y))
    target = "target" if task.target_column.title() in (*extras, "Id") else task.target_column
    columns = [solution.ids, label_texts(solution), *extras.values()]
    return table_csv(pa.table(columns, [task.id_column, target, *extras]))


def label_texts(solution: Solution) -> pa.Array:
    """The labels as the training file spells them, even if the solution had TRUE for 1."""
    return _labels(solution.task, solution.y) if solution.task.classes else as_text(solution.y)


def predictions_csv(task: Task, ids: pa.Array, values: Floats, needs: Needs) -> bytes:
    """A submission that reads back as exactly these predictions."""
    if has_class_columns(task, needs):
        names, columns = list(task.classes), [as_text(column) for column in values.T]
    else:
        names = [task.target_column]
        columns = [_labels(task, values) if needs is Needs.LABEL else as_text(values)]
    return table_csv(pa.table([ids, *columns], [task.id_column, *names]))


def sample_csv(task: Task, ids: pa.Array, train_y: Floats, needs: Needs) -> bytes:
    """The same prediction for every row: the training mean, the classes' shares or the commonest class."""
    constant = _constant(task, train_y[~np.isnan(train_y)], needs)
    rounded = np.array([float(f"{value:.6g}") for value in constant])
    values = np.tile(rounded, (len(ids), 1))
    return predictions_csv(task, ids, values if has_class_columns(task, needs) else values[:, 0], needs)


def _constant(task: Task, y: Floats, needs: Needs) -> list[float]:
    if task.kind is Kind.REGRESSION:
        lowest = {Needs.NON_NEGATIVE: 0.0, Needs.POSITIVE: _SMALLEST_SAMPLE}.get(needs, -np.inf)
        return [max(float(y.mean()), lowest)]
    shares = np.bincount(y.astype(np.int64), minlength=len(task.classes)) / len(y)
    if needs is Needs.LABEL:
        return [float(shares.argmax())]
    return list(shares) if has_class_columns(task, needs) else [float(shares[1])]


def _labels(task: Task, indices: Floats) -> pa.Array:
    return pa.array(task.classes).take(
        pa.array(np.nan_to_num(indices).astype(np.int64), mask=np.isnan(indices))
    )
