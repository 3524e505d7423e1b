"""A table after reading: clean text cells that still know their place in the file."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import pyarrow as pa
import pyarrow.compute as pc

from scoring.arrays import Floats, Ints
from scoring.reading.grid import PROBE, matches
from scoring.reading.spelling import MISSING


def _line_below_header(row: int) -> int:
    return row + 2


@dataclass(frozen=True, eq=False)
class Table:
    """Every column is text, a missing cell is null, and numbers have a decimal point and no grouping."""

    cells: pa.Table
    numeric: frozenset[str]
    notes: tuple[str, ...] = ()
    locate: Callable[[int], int] = field(default=_line_below_header, repr=False)
    labels: Mapping[str, str] = field(default_factory=dict)  # what a statistics package says a column holds
    value_labels: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # of columns left as codes
    is_legacy: bool = False  # see `ReadOptions.legacy_reading`

    @cached_property
    def names(self) -> list[str]:
        return list(self.cells.column_names)

    def numbers(self, name: str) -> Floats:
        """A numeric column's values, with NaN where a cell is missing."""
        values: Floats = pc.cast(self.cells[name], pa.float64()).to_numpy()
        return values

    def with_gaps_in(self, names: Iterable[str]) -> Self:
        """With those of these columns emptied that hold only words for a missing value, such as NA."""
        table = self
        for name in set(filter(None, map(self.find, names))) - self.numeric:
            cells = self.cells[name]
            if all(matches(part.drop_null(), MISSING).all() for part in (cells[:PROBE], cells)):
                empty = pa.nulls(len(cells), pa.string())
                emptied = table.cells.set_column(self.names.index(name), name, empty)
                table = replace(table, cells=emptied, numeric=table.numeric | {name})
        return table

    def line(self, row: int) -> int:
        """The line of the file, counted from 1, on which a row starts."""
        return self.locate(int(row))

    def take(self, rows: Ints) -> "Table":
        return replace(self, cells=self.cells.take(rows), locate=lambda row: self.line(rows[row]))

    def without(self, names: Iterable[str]) -> "Table":
        gone = set(names)
        return replace(self, cells=self.cells.drop_columns(list(gone)), numeric=self.numeric - gone)

    def with_first(self, name: str, cells: pa.Array | pa.ChunkedArray) -> "Table":
        return replace(self, cells=self.cells.add_column(0, name, cells))

    def has_values(self, name: str) -> bool:
        """Whether there is such a column, with a cell that is not empty."""
        return (found := self.find(name)) is not None and self.cells[found].null_count < len(self.cells)

    def find(self, name: str) -> str | None:
        """The column of this name, ignoring case and outer spaces."""
        if name in self.names:
            return name
        return self._by_folded_name.get(name.strip().casefold())

    @cached_property
    def _by_folded_name(self) -> dict[str, str]:
        return {name.casefold(): name for name in reversed(self.names)}
