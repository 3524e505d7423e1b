"""A competition's data, ready to be checked and stored."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pyarrow as pa

from scoring.arrays import Floats
from scoring.metrics import Metric
from scoring.preparing.cells import as_numbers
from scoring.preparing.describing import describe
from scoring.preparing.handout import Handout
from scoring.preparing.source import SourceRows
from scoring.preparing.writing import sample_csv
from scoring.shapes import shape_of
from scoring.solution import Solution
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
