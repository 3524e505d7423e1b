"""The hidden side of a competition: test labels, and which board each row counts for."""

import json
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from scoring.arrays import Floats, Ints
from scoring.task import Task

_OPTIONAL_COLUMNS = ("weights", "blocks", "truth")


class Usage(IntEnum):
    PUBLIC = 0
    PRIVATE = 1
    IGNORED = 2


@dataclass(frozen=True, eq=False)
class Part:
    """The rows of one board. `predictions[part.rows]` lines up with `part.y`."""

    rows: Ints
    y: Floats
    weights: Floats | None = None
    blocks: Ints | None = None
    truth: Floats | None = None


@dataclass(frozen=True, eq=False)
class Solution:
    """One entry per row of the test file, in its order."""

    task: Task
    ids: pa.Array  # text
    y: Floats  # the number, or the index into `task.classes`; may be NaN in an ignored row
    usage: NDArray[np.int8]
    weights: Floats | None = None
    blocks: Ints | None = None  # rows of one group or period, whose errors are not independent
    truth: Floats | None = None  # the true mean or probability, where it is known

    @cached_property
    def public(self) -> Part:
        return self._part(Usage.PUBLIC)

    @cached_property
    def private(self) -> Part:
        return self._part(Usage.PRIVATE)

    def _part(self, usage: Usage) -> Part:
        rows = np.flatnonzero(self.usage == usage)
        optional = {name: values[rows] for name, values in self._optional_columns().items()}
        return Part(rows, self.y[rows], **optional)

    def _optional_columns(self) -> dict[str, np.ndarray]:
        return {name: getattr(self, name) for name in _OPTIONAL_COLUMNS if getattr(self, name) is not None}

    def to_bytes(self) -> bytes:
        """An Arrow IPC file, with the task in its metadata."""
        table = pa.table(
            {"ids": self.ids, "y": self.y, "usage": self.usage, **self._optional_columns()},
            metadata={"task": json.dumps(self.task.to_json())},
        )
        sink = pa.BufferOutputStream()
        with pa.ipc.new_file(sink, table.schema) as writer:
            writer.write_table(table)
        return bytes(sink.getvalue())

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        table = pa.ipc.open_file(stored).read_all()
        return cls(
            task=Task.from_json(json.loads(table.schema.metadata[b"task"])),
            ids=table["ids"].combine_chunks(),
            **{name: table[name].to_numpy() for name in table.column_names if name != "ids"},
        )
