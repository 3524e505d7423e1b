"""A table's columns as a matrix of numbers, by rules learnt from one table and applied to any other."""

from collections.abc import Container, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scoring.arrays import Floats, Ints
from scoring.language import _
from scoring.matching.bounds import MAX_MAGNITUDE
from scoring.reading import Table

MAX_DUMMIES = 400
MAX_LEVELS = 100
MAX_UNITS = 1000
# In standard deviations. No real value lies further out, and single precision holds this safely.
_FURTHEST = 1e6


@dataclass(frozen=True)
class Number:
    """Standardised. A gap is filled with the median, and marked in a column of its own."""

    name: str
    median: float
    mean: float
    spread: float
    distinct: int
    has_gaps: bool

    @classmethod
    def learn(cls, table: Table, name: str) -> Self:
        values = finite_numbers(table, name)
        known = values[~np.isnan(values)]
        if not len(known):
            return cls(name, 0.0, 0.0, 1.0, 0, False)
        distinct = len(np.unique(known))
        spread = float(known.std()) if distinct > 1 else 0.0
        median, mean = float(np.median(known)), float(known.mean())
        return cls(name, median, mean, spread or 1.0, distinct, len(known) < len(values))

    @property
    def labels(self) -> list[str]:
        return [self.name] * (self.distinct > 1) + [
            _("{column} is missing", column=self.name)
        ] * self.has_gaps

    def read(self, table: Table) -> Floats:
        return finite_numbers(table, self.name)

    def expand(self, values: Floats) -> list[Floats]:
        gaps = np.isnan(values)
        standard = (np.where(gaps, self.median, values) - self.mean) / self.spread
        return [standard.clip(-_FURTHEST, _FURTHEST)] * (self.distinct > 1) + [gaps * 1.0] * self.has_gaps


@dataclass(frozen=True)
class Category:
    """Dummies against the commonest level. A gap is a level; rare and unseen levels share one dummy.

    Where none is rare, an unseen level gets each dummy's mean.
    """

    name: str
    levels: tuple[str, ...]
    has_rare: bool
    shares: tuple[float, ...]

    @classmethod
    def learn(cls, table: Table, name: str, most: int, fewest: int) -> Self:
        counted = pc.value_counts(table.cells[name].fill_null(""))
        counts = counted.field("counts").to_numpy()
        order = np.argsort(-counts, kind="stable")[:most]
        kept = order[counts[order] >= fewest]
        levels = counted.field("values").take(kept).to_pylist()
        return cls(name, tuple(levels), 0 < len(kept) < len(counts), tuple(counts[kept] / counts.sum()))

    @property
    def labels(self) -> list[str]:
        named = [
            _("{column} is {level}", column=self.name, level=level or _("missing"))
            for level in self.levels[1:]
        ]
        return named + [_("{column} is rare", column=self.name)] * self.has_rare

    def read(self, table: Table) -> Floats:
        cells = table.cells[self.name].fill_null("")
        codes = pc.index_in(cells, pa.array(self.levels, cells.type)).fill_null(len(self.levels))
        return np.asarray(codes.to_numpy(), dtype=np.float64)

    def expand(self, values: Floats) -> list[Floats]:
        if not self.has_rare and (is_unseen := values == len(self.levels)).any():
            return [np.where(is_unseen, share, values == code) for code, share in enumerate(self.shares)][1:]
        return [(values == code) * 1.0 for code in range(1, len(self.levels) + self.has_rare)]


Column = Number | Category


@dataclass(frozen=True, eq=False)
class Design:
    """Holds one number a cell, and makes dummies only for the rows asked for."""

    columns: tuple[Column, ...]
    values: tuple[Floats, ...]
    rows: int

    @classmethod
    def learn(cls, table: Table, names: Sequence[str], fewest: int = 2, units: Container[str] = ()) -> Self:
        """A level gets a dummy of its own if it has at least `fewest` rows. `units` may have many."""
        categories = sum(name not in table.numeric for name in names)
        most = int(np.clip(MAX_DUMMIES // max(categories, 1), 5, MAX_LEVELS))
        columns = [
            Number.learn(table, name)
            if name in table.numeric
            else Category.learn(table, name, MAX_UNITS if name in units else most, fewest)
            for name in names
        ]
        return cls((), (), 0)._filled(table, tuple(column for column in columns if column.labels))

    def applied_to(self, table: Table) -> Self:
        return self._filled(table, self.columns)

    def _filled(self, table: Table, columns: tuple[Column, ...]) -> Self:
        return type(self)(columns, tuple(column.read(table) for column in columns), table.cells.num_rows)

    @property
    def labels(self) -> list[str]:
        return [label for column in self.columns for label in column.labels]

    @property
    def continuous(self) -> list[int]:
        """The matrix's columns that have enough different values to draw a curve through."""
        starts = np.cumsum([0, *(len(column.labels) for column in self.columns)])
        return [
            int(start)
            for start, column in zip(starts, self.columns, strict=False)
            if isinstance(column, Number) and column.distinct > 3
        ]

    def matrix(self, rows: Ints) -> Floats:
        pairs = zip(self.columns, self.values, strict=True)
        expanded = [part for column, values in pairs for part in column.expand(values[rows])]
        return np.array(expanded).reshape(len(expanded), len(rows)).T.copy()


def finite_numbers(table: Table, name: str) -> Floats:
    """A column's numbers, with NaN for gaps, infinities and any text among them."""
    if name in table.numeric:
        values = table.numbers(name)
    else:
        cells = table.cells[name]
        is_number = pc.match_substring_regex(cells, r"^-?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$")
        values = pc.cast(pc.if_else(is_number, cells, None), pa.float64()).to_numpy()
    return np.where(np.abs(values) <= MAX_MAGNITUDE, values, np.nan)
