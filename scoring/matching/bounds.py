"""Values that break a bound, short excerpts of their lines, and the bounds that hold for every shape."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np
import pyarrow.compute as pc

from scoring.arrays import Bools, Floats, Ints
from scoring.faults import EXCERPT_LINES, Cell, Excerpt, Fault, Line
from scoring.language import _, ngettext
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


# A standard error of squared errors takes fourth powers, which must stay finite when weighted and summed.
MAX_MAGNITUDE = 1e50


@dataclass(frozen=True)
class Breach:
    """Values that break one bound."""

    code: str
    broken: Bools  # for each value, or for each row if its values are at fault together
    cause: Callable[[int], str]  # for a number of rows
    remedy: str

    @cached_property
    def rows(self) -> Ints:
        return np.flatnonzero(self.broken.any(axis=1) if self.broken.ndim == 2 else self.broken)

    def fault(self, examples: Callable[[Ints], str]) -> Fault:
        return Fault(self.code, f"{self.cause(len(self.rows))}: {examples(self.rows)}. {self.remedy}")

    def excerpt(self, grid: Grid, columns: list[int], examples: Callable[[Ints], str]) -> Excerpt:
        def culprits(row: int) -> list[int]:
            return list(compress(columns, np.broadcast_to(self.broken[row], len(columns))))

        cause = f"{self.cause(len(self.rows))}."
        return excerpt(grid, self.fault(examples), cause, self.remedy, self.rows, culprits)


def if_any(code: str, broken: Bools, cause: Callable[[int], str], remedy: str) -> Iterator[Breach]:
    if broken.any():
        yield Breach(code, broken, cause, remedy)


def gaps(missing: Bools, remedy: str) -> Iterator[Breach]:
    return if_any(
        "missing_values",
        missing,
        lambda n: ngettext("{count} row has no prediction", "{count:,} rows have no prediction", n),
        remedy,
    )


def overflows(values: Floats) -> Iterator[Breach]:
    infinite = np.isinf(values)
    remedy = _("Look for a division by zero, log(0) or exp() of a large number.")
    yield from if_any(
        "infinite_values",
        infinite,
        lambda n: ngettext(
            "{count} row has an infinite prediction", "{count:,} rows have an infinite prediction", n
        ),
        remedy,
    )
    yield from if_any(
        "huge_values",
        (np.abs(values) > MAX_MAGNITUDE) & ~infinite,
        lambda n: ngettext(
            "{count} row has a prediction so large (beyond ±{most:g}) that the score could overflow",
            "{count:,} rows have a prediction so large (beyond ±{most:g}) that the score could overflow",
            n,
            most=MAX_MAGNITUDE,
        ),
        remedy,
    )
