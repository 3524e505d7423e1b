"""Reads the cells of a prediction column as numbers or labels, and says what is wrong with the rest."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scoring.arrays import Floats, Ints
from scoring.faults import Fault
from scoring.matching.bounds import Breach
from scoring.matching.labels import UNKNOWN, Classes, label_key
from scoring.matching.wrappers import unwrap
from scoring.reading.grid import Cells, Grid, matches
from scoring.reading.numbers import PROBE, number_share, read_numbers
from scoring.reading.spelling import MISSING
from scoring.reading.wording import listing, quote
from scoring.task import Kind, Needs, Task

_ARRAY = r"(?s:[\w.]*[\[({].*[^\s\[(][\s,;]+[^\s\])].*|(?:[-+.0-9eE]+[\s,;]+){3}.*)"
_FRACTION = r"0?[.,][0-9]*[1-9][0-9]*|[0-9][.,]?[0-9]*[eE]-[0-9]+"


@dataclass(frozen=True, eq=False)
class Values:
    """One column in the file's order, with NaN in the rows that the faults name."""

    values: Floats
    faults: list[Fault] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def read_values(grid: Grid, column: int, task: Task, needs: Needs, *, may_be_labels: bool = True) -> Values:
    if needs is Needs.LABEL:
        return _labels(grid, column, task)
    numbers = _numbers(grid, column, needs)
    classes = ("0", "1") if task.train_range == (0, 1) else task.classes if task.kind is Kind.BINARY else ()
    if (
        may_be_labels
        and classes
        and (numbers.faults or {label_key(label) for label in classes} != {"0", "1"})
    ):
        return _hard_labels(grid.columns[column], classes, are_numbers=not numbers.faults) or numbers
    return numbers


def as_bare_numbers(cells: Cells) -> Cells:
    """Without currency signs, and with the exponents of Julia (1f-5) and Fortran (1D-05) as usual."""
    cells = pc.replace_substring_regex(cells, r"^([+-]?)[$€£] ?|[ \x{a0}]?[$€£]$", r"\1")
    return pc.replace_substring_regex(cells, r"^([+-]?[0-9]+\.[0-9]+)[fD]([+-]?[0-9]+)$", r"\1e\2")


def _numbers(grid: Grid, column: int, needs: Needs) -> Values:
    cells, notes = grid.columns[column], []
    numbers = read_numbers(cells, grid)
    values = numbers.values
    if len(numbers.unread):
        example = quote(cells[int(numbers.unread[0])])
        notes.append(f"Numbers were taken out of cells such as {example}.")
        cells = as_bare_numbers(unwrap(cells))
        percent = matches(cells, ".*%") & (needs in (Needs.PROBABILITY, Needs.SCORE))
        if percent.any():
            cells = pc.replace_substring_regex(cells, r"[ \x{a0}\x{202f}]?%$", "")
            notes = [f"Percentages such as {example} were divided by 100."]
        numbers = read_numbers(cells, grid)
        values = np.where(percent, numbers.values / 100, numbers.values)
    if numbers.repair:
        notes.append(f"The numbers were read with {numbers.repair}.")
    gaps = np.isnan(values)
    gaps[numbers.unread] = False
    found = [*_gaps(np.flatnonzero(gaps)), *_not_numbers(cells, numbers.unread)]
    return Values(values, _faults(grid, column, found), notes)


def _hard_labels(cells: Cells, classes: tuple[str, ...], *, are_numbers: bool) -> Values | None:
    """Class labels where a probability was asked for, as 0 and 1."""
    finder = Classes(classes)
    if not (finder.encode(unwrap(cells[:PROBE])) >= 0).all():
        return None
    encoded = finder.encode(unwrap(cells))
    # With the classes 1 and 2, a column of ones is a probability.
    if not (encoded >= 0).all() or (
        are_numbers and encoded.min() == encoded.max() and label_key(str(cells[0])) in ("0", "1")
    ):
        return None
    return Values(
        encoded, notes=[f"The labels were read as 1 for {quote(classes[1])} and 0 for {quote(classes[0])}."]
    )


def _labels(grid: Grid, column: int, task: Task) -> Values:
    cells, classes = grid.columns[column], Classes(task.classes)
    encoded = classes.encode(cells)
    if (encoded == UNKNOWN).any():
        cells = unwrap(cells)
        encoded = np.where(encoded == UNKNOWN, classes.encode(cells), encoded)
    if (encoded >= 0).all():
        typed = grid.columns[column]
        row = pc.index(pc.is_in(typed, pa.array(task.classes)), False).as_py()
        label = quote(task.classes[int(encoded[row])])
        note = f"Labels were matched in another spelling: {quote(typed[row])} as {label}."
        return Values(encoded, notes=[note] if row >= 0 else [])
    gaps = np.isnan(encoded) | ((encoded == UNKNOWN) & matches(cells, MISSING))
    unknown = np.flatnonzero((encoded == UNKNOWN) & ~gaps)
    found = [*_gaps(np.flatnonzero(gaps)), *_not_labels(cells, unknown, task)]
    return Values(np.where(encoded >= 0, encoded, np.nan), _faults(grid, column, found))


def _faults(grid: Grid, column: int, found: list[Breach]) -> list[Fault]:
    return [breach.fault(lambda rows: grid.examples(column, rows)) for breach in found if len(breach.rows)]


def _gaps(rows: Ints) -> Iterator[Breach]:
    remedy = (
        "Every row needs one. Models give none where a predictor is missing, so fill in such values first."
    )
    yield Breach("missing_values", rows, "no prediction", remedy)


def _arrays(rows: Ints) -> Breach:
    remedy = "Write one row for each id, with a single value in it."
    return Breach("array_in_cell", rows, "a whole array or list in one cell", remedy)


def _not_numbers(cells: Cells, rows: Ints) -> Iterator[Breach]:
    if not len(rows):
        return
    is_array = matches(cells.take(rows), _ARRAY)
    yield _arrays(rows[is_array])
    if number_share(cells.take(rows[:PROBE])) == 1:
        remedy = "Use a decimal point throughout, and no thousands separator."
        yield Breach("ambiguous_numbers", rows[~is_array], "another decimal mark than the rest", remedy)
    else:
        remedy = "Write plain numbers such as 1234.5, with no words or units."
        yield Breach("not_numbers", rows[~is_array], "a prediction that is not a number", remedy)


def _not_labels(cells: Cells, rows: Ints, task: Task) -> Iterator[Breach]:
    if not len(rows):
        return
    probe = cells.take(rows[:PROBE])
    allowed = f"The labels are {listing(task.classes, 20)}."
    if matches(probe, _ARRAY).all():
        yield _arrays(rows)
    elif matches(probe, _FRACTION).mean() > 0.5:
        remedy = f"This metric needs class labels, so choose a class for each row, by a threshold. {allowed}"
        yield Breach("not_labels", rows, "a probability in place of a label", remedy)
    else:
        yield Breach("unknown_labels", rows, "an unknown label", allowed + _hint_at_codes(cells, task))


def _hint_at_codes(cells: Cells, task: Task) -> str:
    seen = {label_key(label) for label in pc.unique(cells).drop_null()[: len(task.classes) + 1].to_pylist()}
    if seen <= {str(code + 1) for code in range(len(task.classes))}:
        return " These look like R's factor codes, which count from 1: write as.character(prediction)."
    if seen <= {str(code) for code in range(len(task.classes))}:
        return " These look like the classes' positions: write the labels themselves (inverse_transform)."
    return ""
