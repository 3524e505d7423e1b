"""A competition's data, ready to be checked and stored."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from scoring.arrays import Floats
from scoring.metrics import Metric
from scoring.preparing.cells import as_numbers
from scoring.preparing.describing import describe
from scoring.preparing.handout import Handout
from scoring.preparing.source import SourceRows
from scoring.preparing.writing import sample_csv
from scoring.shapes import shape_of
from scoring.solution import Solution, Usage
from scoring.structure import Structure


@dataclass(frozen=True, eq=False)
class Prepared:
    """The solution, the notes, the source and the disguise's key are for staff only."""

    solution: Solution
    train_file: Handout
    test_file: Handout
    train_y: Floats  # encoded like `solution.y`
    numeric: frozenset[str]
    notes: tuple[str, ...]
    source: SourceRows
    disguise_key: dict[str, str] = field(default_factory=dict)  # by the name that students see

    @cached_property
    def train(self) -> pa.Table:
        """Text, as students get it. This is a copy, which the methods below do without."""
        return self.train_file.table()

    @cached_property
    def test(self) -> pa.Table:
        return self.test_file.table()

    @property
    def structure(self) -> Structure:
        """As students know it from the training file."""
        id_column = self.solution.task.id_column
        return self.source.structure.shown(
            self.train_file.names, id_column, is_disguised=bool(self.disguise_key)
        )

    @property
    def train_ids(self) -> pa.Array | None:
        return self.train_file.ids

    def of_target(self, index: int) -> "Prepared":
        """The data as if this were the only target: without the others, and the rows that lack it."""
        source, solution = self.source, self.solution
        if not source.more_targets:
            return self
        target, known = source.targets[index], np.flatnonzero(~np.isnan(self.train_y[:, index]))
        others = set(source.targets) - {target}
        hidden = set(solution.task.target_columns) - {solution.task.target_columns[index]}
        # A label of a class that no training row has is given, yet can't be encoded. It must not be ignored.
        is_given = np.asarray(source.cells[target].take(source.test_rows).is_valid())
        usage = np.where(is_given, solution.usage, Usage.IGNORED).astype(np.int8)
        return replace(
            self,
            solution=replace(solution.of_target(index), usage=usage),
            train_file=self.train_file.without(hidden).take(known),
            test_file=self.test_file.without(hidden),
            train_y=self.train_y[known, index],
            source=replace(
                source,
                target=target,
                more_targets=(),
                train_rows=source.train_rows[known],
                train_columns=tuple(name for name in source.train_columns if name not in others),
                test_columns=tuple(name for name in source.test_columns if name not in others),
                unlabelled=0,
            ),
        )

    def columns(self) -> list[dict[str, Any]]:
        """A preview for students, from the training rows alone."""
        file, task = self.train_file, self.solution.task
        return [describe(name, file.column(name), name in self.numeric, task) for name in file.names]

    def train_csv(self) -> bytes:
        return b"".join(self.train_file.csv_parts())

    def test_csv(self) -> bytes:
        return b"".join(self.test_file.csv_parts())

    def sample_csv(self, metric: Metric) -> bytes:
        name = self.structure.exposure_column
        exposure = [as_numbers(file.column(name)) for file in (self.train_file, self.test_file) if name]
        return sample_csv(shape_of(metric, self.solution.task), self.solution.ids, self.train_y, exposure)
