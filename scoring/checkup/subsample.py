"""A bounded draw of training and test rows, so that the statistical checks cost the same for any table."""

from collections.abc import Container
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow.compute as pc

from scoring.arrays import Bools, Floats, Ints, thinned
from scoring.dependence import clusterings
from scoring.preparing import Prepared
from scoring.preparing.cells import Cells, as_levels, as_numbers
from scoring.solution import Usage
from scoring.structure import Structure
from scoring.task import Task

FEW_LEVELS = 50
_MAX_ROWS = 20_000  # of train, and again of test
_MIN_ROWS = 1000
_MAX_CELLS = 1_000_000
_MIN_GROUPS = 50


@dataclass(frozen=True, eq=False)
class SampledColumn:
    name: str
    cells: Cells
    numeric: bool

    @cached_property
    def missing(self) -> Bools:
        return np.asarray(self.cells.is_null())

    @cached_property
    def numbers(self) -> Floats:
        """NaN where there is none. Text gives the one number in it, as in "$1,200" or "P0012"."""
        if self.numeric:
            values = as_numbers(self.cells)
        else:
            bare = pc.replace_substring(self.cells, ",", "")
            found = pc.extract_regex(bare, r"^\D*?(?P<number>-?\d+(?:\.\d+)?)\D*$")
            values = as_numbers(pc.struct_field(found, "number"))
        return np.where(np.isfinite(values), values, np.nan)

    @cached_property
    def levels(self) -> Ints:
        """Equal cells share a level, counted from 0."""
        return np.unique(self.numbers, return_inverse=True)[1] if self.numeric else as_levels(self.cells)[0]

    @property
    def has_few_levels(self) -> bool:
        return bool(self.levels.max() < FEW_LEVELS)


@dataclass(frozen=True, eq=False)
class Subsample:
    """Training rows, then scored test rows. `test_rows` gives the latter's places in the solution."""

    task: Task
    columns: list[SampledColumn]
    y: Floats
    in_train: Bools
    test_rows: Ints
    structure: Structure = field(default_factory=Structure)

    def of_target(self, index: int) -> Self:
        """Without the training rows that lack this one of several targets."""
        rows = np.flatnonzero(~(self.in_train & np.isnan(self.y[:, index])))
        columns = [replace(column, cells=column.cells.take(rows)) for column in self.columns]
        task, y = self.task.targets[index], self.y[rows, index]
        return replace(self, task=task, columns=columns, y=y, in_train=self.in_train[rows])

    def without(self, names: Container[str | None]) -> Self:
        return replace(self, columns=[column for column in self.columns if column.name not in names])


def take_subsample(prepared: Prepared) -> Subsample:
    source, solution = prepared.source, prepared.solution
    most = min(_MAX_ROWS, max(_MIN_ROWS, _MAX_CELLS // (len(source.features) + 1)))
    train = thinned(np.arange(len(prepared.train_y)), most)
    test = np.flatnonzero((solution.usage != Usage.IGNORED) & solution.is_known)
    if len(test) > most and (clustering := clusterings(solution.part(test))[0]).codes is not None:
        # Whole groups where possible, since the standard errors depend on what their rows share.
        kept = thinned(np.arange(clustering.count), max(_MIN_GROUPS, clustering.count * most // len(test)))
        test = test[np.isin(clustering.codes, kept)]
    test = thinned(test, most)
    rows = np.concatenate([source.train_rows[train], source.test_rows[test]])
    return Subsample(
        task=solution.task,
        columns=[
            SampledColumn(name, source.cells[name].take(rows), name in source.numeric)
            for name in source.features
        ],
        y=np.concatenate([prepared.train_y[train], solution.y[test]]),
        in_train=np.arange(len(rows)) < len(train),
        test_rows=test,
        structure=source.structure,
    )
