"""The offending lines of a file. However large the file or its cells, an excerpt stays small."""

from collections.abc import Callable, Sequence

import pyarrow.compute as pc

from scoring.arrays import Ints
from scoring.faults import EXCERPT_LINES, Cell, Excerpt, Fault, Line
from scoring.reading.grid import Cells, Grid

MAX_COLUMNS = 6
MAX_CELL_LENGTH = 40

# For a row, the columns that are at fault in it.
Culprits = Callable[[int], Sequence[int]]


def excerpt(grid: Grid, fault: Fault, cause: str, remedy: str, rows: Ints, culprits: Culprits) -> Excerpt:
    marked = {int(row): culprits(int(row)) for row in rows[:EXCERPT_LINES]}
    # The first column is usually the id, by which a student finds the row.
    wanted = [0, *(column for columns in marked.values() for column in columns), *range(len(grid.columns))]
    shown = sorted(list(dict.fromkeys(wanted))[:MAX_COLUMNS])
    lines = [
        Line(grid.line(row), [Cell(_text(grid.columns[column], row), column in columns) for column in shown])
        for row, columns in marked.items()
    ]
    header = [_shortened(grid.header[column]) for column in shown]
    return Excerpt(fault, cause, remedy, header, lines, len(rows) - len(lines))


def _text(cells: Cells, row: int) -> str:
    return _shortened(pc.utf8_slice_codeunits(cells[row : row + 1], 0, MAX_CELL_LENGTH + 1)[0].as_py() or "")


def _shortened(text: str) -> str:
    shown = "".join(char if char.isprintable() else " " for char in text[:MAX_CELL_LENGTH])
    return shown + "…" * (len(text) > MAX_CELL_LENGTH)
