"""Finds test rows by a key of several columns, such as series and date, in a file that has no ids."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scoring.arrays import Ints
from scoring.language import _
from scoring.matching.id_column import columns_named
from scoring.matching.ids import ABSENT, IdMatch, KnownIds, match_spellings
from scoring.reading import Table
from scoring.reading.grid import PROBE, Cells, Grid, matches
from scoring.reading.wording import listing
from scoring.structure import Structure

_MAX_OTHER_COLUMNS = 8
# Codes are looked up in a plain array, unless that would be this many times longer than their list.
_SPARSEST = 8
_NOWHERE = -(2**60)


class _Column:
    """A column of the test rows, as codes into its distinct cells."""

    def __init__(self, cells: Cells) -> None:
        self.codes, distinct = _encoded(cells)
        self.known, self.size = KnownIds(distinct), len(distinct)

    def find(self, cells: Cells, weight: int) -> Ints:
        """Each cell's code times the weight. It is far below 0 for a cell that no test row has."""
        codes, distinct = _encoded(cells)
        places = match_spellings(pa.chunked_array([distinct]), self.known)
        return np.where(places == ABSENT, _NOWHERE, places * weight).take(codes)


class _Step:
    """Numbers the combinations of the columns so far with one more. The numbers stay below the rows'."""

    def __init__(self, before: Ints, column: _Column) -> None:
        self.column, self._weight = column, int(before.max()) + 1
        pairs = column.codes * self._weight + before
        self._pairs, self.codes = np.unique(pairs, return_inverse=True)
        self.size, self._table = len(self._pairs), None
        self._numbers = np.arange(self.size)
        if self.size == len(before):  # each is one row's, so the row is its number
            self._numbers, self.codes = np.argsort(self.codes), self._numbers
        if (span := int(self._pairs[-1]) + 1) <= _SPARSEST * len(before):
            self._table = np.full(span + 1, ABSENT, np.int32)  # the last place is for all others
            self._table[self._pairs] = self._numbers

    def find(self, before: Ints | None, cells: Cells) -> Ints:
        pairs = self.column.find(cells, self._weight)
        if before is None and self.size < len(self.codes):
            return pairs  # a first column's codes are its numbers
        if before is not None:
            pairs += before if before.min() >= 0 else np.where(before < 0, _NOWHERE, before)
        if self._table is not None:
            if pairs.min() < 0:
                pairs[pairs < 0] = len(self._table)
            return self._table.take(pairs, mode="clip").astype(np.int64)
        places = np.searchsorted(self._pairs, pairs).clip(max=self.size - 1)
        return np.where(self._pairs[places] == pairs, self._numbers[places], ABSENT)


@dataclass(frozen=True, eq=False)
class Key:
    """Columns that together tell the test rows apart."""

    cells: pa.Table
    steps: Sequence[_Step]

    @property
    def names(self) -> list[str]:
        return list(self.cells.column_names)

    @cached_property
    def labels(self) -> pa.Array:
        """Each test row's key, for messages."""
        return key_labels(self.cells.columns).combine_chunks()

    def find(self, given: Sequence[Cells]) -> Ints:
        """For each row of these columns, the test row with that key in any usual spelling, or ABSENT."""
        codes = self.steps[0].find(None, given[0])
        for step, cells in zip(self.steps[1:], given[1:], strict=True):
            codes = step.find(codes, cells)
        return codes


class RowKeys:
    """The test rows' columns that a key may be made of. Threads may share one, as they do `KnownIds`."""

    def __init__(self, test: Table, stated: Iterable[str] = (), skip: Iterable[str] = ()) -> None:
        """The `stated` unit and time are part of the key wherever a file has them, even if not needed."""
        self.stated = list(dict.fromkeys(filter(None, map(test.find, filter(None, stated)))))
        taken = {*self.stated, *skip}
        others = [name for name in test.names if name not in taken and _could_be_key(test, name)]
        self.cells = test.cells.select([*self.stated, *others[:_MAX_OTHER_COLUMNS]])
        self.names: list[str] = list(self.cells.column_names)
        self._columns: dict[str, _Column] = {}
        self._last: tuple[list[str], Key | None] = ([], None)

    @classmethod
    def of(cls, test: Table, structure: Structure, skip: Iterable[str] = ()) -> "RowKeys":
        return cls(test, (*structure.unit_columns, *structure.time_columns), skip)

    def column(self, name: str) -> _Column:
        if name not in self._columns:
            self._columns[name] = _Column(self.cells[name])
        return self._columns[name]

    def key_among(self, names: list[str]) -> Key | None:
        """The stated columns among these, and as many of the others as it takes, from the left."""
        if (last := self._last)[0] == names:
            return last[1]
        count, steps = len(self.cells), dict[str, _Step]()
        codes, size = np.zeros(count, np.int64), 0
        for name in names if count else ():
            # A constant column is kept, so that a file for another date is not taken for this one.
            if size < count or name in self.stated or self.column(name).size == 1:
                steps[name] = step = _Step(codes, self.column(name))
                codes, size = step.codes, step.size
        key = Key(self.cells.select(list(steps)), list(steps.values())) if steps and size == count else None
        self._last = (names, key)
        return key

    def places_in(self, grid: Grid) -> dict[str, int]:
        """The columns that the file shares with the test rows."""
        found = {name: columns_named(grid, name) for name in self.names}
        return {name: places[0] for name, places in found.items() if len(places) == 1}

    def match(self, grid: Grid) -> "KeyedRows | None":
        """None unless the file has columns that tell the test rows apart."""
        places = self.places_in(grid)
        if not len(grid) or len(places) == len(grid.columns) or not (key := self.key_among(list(places))):
            return None
        used = [places[name] for name in key.names]
        given = [grid.columns[place] for place in used]
        others = [place for place in range(len(grid.columns)) if place not in used]
        rest = replace(
            grid, header=[grid.header[i] for i in others], columns=[grid.columns[i] for i in others]
        ).noting(_("The rows were matched by {columns}.", columns=listing(key.names)))
        return KeyedRows(key, given, rest, IdMatch(key.find(given), len(self.cells)))


# Takes a file's header. It is called only for one with no id column, as it may have to read the test file.
KeysLoader = Callable[[Sequence[str]], RowKeys | None]


@dataclass(frozen=True, eq=False)
class KeyedRows:
    """A file's rows, matched by their key."""

    key: Key
    given: list[Cells]  # the key's columns, as the file spells them
    rest: Grid  # its other columns
    match: IdMatch

    def labels(self) -> Cells:
        """Each row's key: as the test file spells it, or else as it was given."""
        positions = self.match.positions
        known = self.key.labels.take(pa.array(positions.clip(0), mask=positions == ABSENT))
        return pc.coalesce(known, key_labels(self.given))

    def grid(self, first: Cells) -> Grid:
        """The file with one column in place of the key's."""
        header = [", ".join(self.key.names), *self.rest.header]
        return replace(self.rest, header=header, columns=[first, *self.rest.columns])


def key_labels(columns: Sequence[Cells]) -> Cells:
    return pc.binary_join_element_wise(*columns, ", ", null_handling="replace")


def _could_be_key(table: Table, name: str) -> bool:
    """Not a measurement, which a program may round, nor a column with gaps."""
    cells = table.cells[name]
    return not cells.null_count and not (
        name in table.numeric and matches(cells[: 10 * PROBE], r".*\.\d{2}\d*[1-9]\d*").any()
    )


def _encoded(cells: Cells) -> tuple[Ints, pa.Array]:
    """Each cell's place among the distinct cells, and those."""
    chunks = pc.dictionary_encode(cells.fill_null("") if cells.null_count else cells).chunks
    # The chunks share one dictionary. NumPy looks up by 64-bit codes about twice as fast.
    return np.concatenate([chunk.indices.to_numpy() for chunk in chunks], dtype=np.int64), chunks[
        -1
    ].dictionary
