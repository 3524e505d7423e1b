"""The instructor's rows before anything is renamed or disguised. For staff only."""

from dataclasses import dataclass

import pyarrow as pa

from scoring.arrays import Ints
from scoring.structure import Structure


@dataclass(frozen=True, eq=False)
class SourceRows:
    """`train_rows` and `test_rows` index `cells`, in the order in which the rows are handed out."""

    cells: pa.Table
    numeric: frozenset[str]
    target: str
    train_rows: Ints
    test_rows: Ints
    train_columns: tuple[str, ...]  # those handed out, with the target and without the id
    test_columns: tuple[str, ...]
    structure: Structure
    units: Ints | None = None  # a code for each row of `cells`, and -1 where it is not known
    periods: Ints | None = None  # the same, rising with time
    own_files: bool = False
    unlabelled: int = 0  # rows left out for want of a target
    more_targets: tuple[str, ...] = ()

    @property
    def targets(self) -> tuple[str, ...]:
        return (self.target, *self.more_targets)

    @property
    def features(self) -> list[str]:
        """The columns that students can predict from."""
        in_test = set(self.test_columns)
        return [name for name in self.train_columns if name in in_test and name not in self.targets]
