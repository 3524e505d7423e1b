"""A competition's data, ready to be checked and stored."""

from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from scoring.arrays import Floats
from scoring.preparing.describing import describe
from scoring.preparing.source import Source
from scoring.preparing.writing import sample_csv, table_csv
from scoring.solution import Solution
from scoring.task import Needs


@dataclass(frozen=True, eq=False)
class Prepared:
    """`train` and `test` are text, as students get them. The solution, notes, source and key are for staff."""

    solution: Solution
    train: pa.Table
    test: pa.Table
    train_ids: pa.Array | None
    train_y: Floats  # encoded like `solution.y`
    numeric: frozenset[str]
    notes: tuple[str, ...]
    source: Source
    disguise_key: dict[str, str] = field(default_factory=dict)  # by the name that students see

    def columns(self) -> list[dict[str, Any]]:
        """A preview for students, from the training rows alone."""
        task = self.solution.task
        return [
            describe(name, self.train[name], name in self.numeric, task) for name in self.train.column_names
        ]

    def train_csv(self) -> bytes:
        return table_csv(self.train)

    def test_csv(self) -> bytes:
        return table_csv(self.test)

    def sample_csv(self, needs: Needs) -> bytes:
        return sample_csv(self.solution.task, self.solution.ids, self.train_y, needs)
