"""Writes CSV: UTF-8, commas, decimal points, empty missing cells, and quotes only where needed."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scoring.arrays import Floats
from scoring.matching.labels import label_cells
from scoring.matching.targets import usual_positive
from scoring.metrics.inputs import INPUT_PREFIX
from scoring.preparing.cells import as_text
from scoring.reading.grid import text_of
from scoring.shapes import Shape
from scoring.solution import Solution, Usage

_CELLS_AT_ONCE = 2_000_000
_SPECIAL = '",\r\n'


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
    """Kaggle's form: the id, the target and Usage, then whichever other columns the solution has."""
    task = solution.task
    extras = {"Usage": pa.array([usage.name.title() for usage in Usage]).take(solution.usage)}
    for name, values in (("Weight", solution.weights), ("Truth", solution.truth)):
        if values is not None:
            extras[name] = as_text(values)
    for name, codes in (("UnitNumber", solution.units), ("PeriodNumber", solution.periods)):
        if codes is not None and codes.any():
            extras[name] = pa.array(np.unique(codes, return_inverse=True)[1] + 1)
    extras |= {INPUT_PREFIX + name: as_text(each) for name, each in solution.inputs.items() if each.ndim == 1}
    # Without it, `podium score` would take the other class for the positive one.
    for each in task.each:
        if each.positive and each.positive != usual_positive(each.classes):
            extras["Positive"] = pa.repeat(each.positive, len(solution.y))
    if task.targets:  # they are found by name, so an extra gives way to one that has its name
        names = [name.upper() if name in task.target_columns else name for name in extras]
        labels = [label_texts(solution.of_target(index)) for index in range(len(task.targets))]
        columns = [solution.ids, *labels, *extras.values()]
        return table_csv(pa.table(columns, [task.id_column, *task.target_columns, *names]))
    target = (
        "target"
        if task.target_column.casefold() in map(str.casefold, (*extras, "id"))
        else task.target_column
    )
    columns = [solution.ids, label_texts(solution), *extras.values()]
    return table_csv(pa.table(columns, [task.id_column, target, *extras]))


def label_texts(solution: Solution) -> pa.Array:
    """The labels as the training file spells them, even if the solution had TRUE for 1."""
    return label_cells(solution.y, solution.task.classes) if solution.task.classes else as_text(solution.y)


def predictions_csv(shape: Shape, ids: pa.Array, values: Floats) -> bytes:
    """A submission that reads back as exactly these predictions."""
    return table_csv(pa.table([ids, *shape.cells(values)], [shape.task.id_column, *shape.columns]))


def sample_csv(shape: Shape, ids: pa.Array, train_y: Floats, exposure: Sequence[Floats] = ()) -> bytes:
    """The same prediction for every row: the training mean, the classes' shares or the commonest class.

    Given the `exposure` of the training rows and of the test rows, a number is the mean rate times it.
    """
    labels = zip(shape.each, train_y.reshape(len(train_y), -1).T, strict=True)
    values = [_sample_values(own, y, exposure, len(ids)) for own, y in labels]
    return predictions_csv(shape, ids, np.column_stack(values) if shape.task.targets else values[0])


def _sample_values(shape: Shape, train_y: Floats, exposure: Sequence[Floats], rows: int) -> Floats:
    is_known = ~np.isnan(train_y)
    values = shape.constant(y := train_y[is_known])
    if exposure and shape.task.is_numeric:
        usual = np.median(exposure[0][exposure[0] > 0])  # for the rows of own files that have none
        train, test = (np.where(each > 0, each, usual) for each in exposure)
        rate = y.sum() / train[is_known].sum()
        values = shape.from_estimates(rate * test, y, rate * train[is_known])
    rounded = np.vectorize(lambda value: float(f"{value:.6g}"))(values)
    return np.asarray(rounded.repeat(rows // len(rounded), axis=0))
