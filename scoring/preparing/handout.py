"""One file for students, held as rows of the source so that a large table is never copied whole."""

from collections.abc import Container, Iterator
from dataclasses import dataclass, replace
from typing import Self

import pyarrow as pa
import pyarrow.compute as pc

from scoring.arrays import Ints
from scoring.preparing.cells import Cells
from scoring.preparing.writing import csv_parts

# Taking any rows from a column costs a pass over all of it, so the number of batches is bounded.
_MAX_BATCHES = 12
_BYTES_AT_ONCE = 8_000_000


@dataclass(frozen=True, eq=False)
class Handout:
    id_column: str
    ids: pa.Array | None  # one for each of `rows`
    cells: dict[str, Cells]  # whole columns, by the name that students see
    rows: Ints

    @property
    def names(self) -> list[str]:
        return list(self.cells) if self.ids is None else [self.id_column, *self.cells]

    def without(self, names: Container[str]) -> Self:
        return replace(self, cells={name: cells for name, cells in self.cells.items() if name not in names})

    def take(self, chosen: Ints) -> Self:
        return replace(self, ids=None if self.ids is None else self.ids.take(chosen), rows=self.rows[chosen])

    def column(self, name: str, part: slice = slice(None)) -> Cells:
        if self.ids is not None and name == self.id_column:
            return self.ids[part]
        return pc.cast(self.cells[name].take(self.rows[part]), pa.string())

    def table(self, part: slice = slice(None)) -> pa.Table:
        return pa.table({name: self.column(name, part) for name in self.names})

    def csv_parts(self) -> Iterator[memoryview]:
        weight = sum(cells.nbytes * len(self.rows) // len(cells) for cells in self.cells.values())
        size = len(self.rows) // min(weight // _BYTES_AT_ONCE + 1, _MAX_BATCHES) + 1
        parts = (slice(start, start + size) for start in range(0, len(self.rows), size))
        return csv_parts(self.names, map(self.table, parts))
