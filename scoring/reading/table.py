"""A table after reading: clean text cells that still know their place in the file."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import pyarrow as pa
import pyarrow.compute as pc

from scoring.arrays import Floats, Ints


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

    @cached_property
    def names(self) -> list[str]:
        return list(self.cells.column_names)

    def numbers(self, name: str) -> Floats:
        """A numeric column's values, with NaN where a cell is missing."""
        values: Floats = pc.cast(self.cells[name], pa.float64()).to_numpy()
        return values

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
