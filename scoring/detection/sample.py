"""A bounded draw of a table's rows, so that detection costs much the same for any table."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scoring.arrays import Floats, Ints, thinned
from scoring.detection.columns import Column, read_column
from scoring.detection.likeness import count_pairs, rank_scores, residuals
from scoring.reading import Table

_MAX_ROWS = 30_000
_MIN_ROWS = 2000
_MAX_CELLS = 500_000


@dataclass(frozen=True, eq=False)
class Sample:
    table: Table
    names: Sequence[str]
    target: Floats  # of every row of the table
    labelled: Ints  # the rows that have a target
    rows: Ints  # those drawn, in the file's order

    @cached_property
    def columns(self) -> list[Column]:
        drawn = np.zeros(len(self.target), bool)
        drawn[self.rows] = True
        cells = self.table.cells.select(self.names).filter(drawn)  # `take` would first copy whole columns
        return [read_column(name, cells[name], name in self.table.numeric) for name in self.names]

    @cached_property
    def y(self) -> Floats:
        return rank_scores(np.unique(self.target[self.rows], return_inverse=True)[1])

    @cached_property
    def scores(self) -> Floats:
        """Standardised ranks: the target's, then each column's."""
        return np.array([self.y, *(column.scores for column in self.columns)]).T

    @cached_property
    def residuals(self) -> Floats:
        return residuals(self.y, self.scores[:, 1:])

    @property
    def pairs(self) -> int:
        return len(self.rows) * (len(self.rows) - 1) // 2

    def group_size(self, *codes: Ints) -> float:
        """How many rows of the whole table have a typical row's codes."""
        return 1 + count_pairs(*codes) / self.pairs * (len(self.labelled) - 1)

    def group_count(self, codes: Ints) -> float:
        """How many codes the whole table has, with rare ones counting for less."""
        return len(self.labelled) / self.group_size(codes)


def draw_sample(table: Table, names: Sequence[str], target: Floats) -> Sample:
    labelled = np.flatnonzero(~np.isnan(target))
    most = min(_MAX_ROWS, max(_MIN_ROWS, _MAX_CELLS // len(names), len(labelled) // 40))
    return Sample(table, names, target, labelled, thinned(labelled, most))
