"""The hidden side of a competition: test labels, and which board each row counts for."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from scoring.arrays import Floats, Ints
from scoring.task import Task

_OPTIONAL_COLUMNS = ("weights", "units", "periods", "truth")
_INPUT = "input:"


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
    units: Ints | None = None
    periods: Ints | None = None
    truth: Floats | None = None
    inputs: Mapping[str, Floats] = field(default_factory=dict)

    def take(self, chosen: Ints) -> Self:
        """The part with these of its rows, counted from 0."""
        arrays = {name: values[chosen] for name, values in vars(self).items() if hasattr(values, "shape")}
        return replace(self, **arrays, inputs=_at(self.inputs, chosen))


@dataclass(frozen=True, eq=False)
class Solution:
    """One entry per row of the test file, in its order."""

    task: Task
    ids: pa.Array  # text
    y: Floats  # the number, or the index into `task.classes`; may be NaN in an ignored row
    usage: NDArray[np.int8]
    weights: Floats | None = None
    units: Ints | None = None  # equal for the rows of one unit, such as a person or a school
    periods: Ints | None = None  # rising with time
    truth: Floats | None = None  # the true mean or probability, where it is known
    inputs: Mapping[str, Floats] = field(default_factory=dict)  # what its metrics need: see `Metric.inputs`

    @cached_property
    def public(self) -> Part:
        return self.part(np.flatnonzero(self.usage == Usage.PUBLIC))

    @cached_property
    def private(self) -> Part:
        return self.part(np.flatnonzero(self.usage == Usage.PRIVATE))

    def part(self, rows: Ints) -> Part:
        optional = {name: values[rows] for name, values in self._optional_columns().items()}
        return Part(rows, self.y[rows], **optional, inputs=_at(self.inputs, rows))

    def reordered(self, order: Ints, ids: pa.Array) -> Self:
        """The solution with its rows in this order, under these ids."""
        optional = {name: values[order] for name, values in self._optional_columns().items()}
        inputs = _at(self.inputs, order)
        return type(self)(self.task, ids, self.y[order], self.usage[order], **optional, inputs=inputs)

    def _optional_columns(self) -> dict[str, np.ndarray]:
        return {name: getattr(self, name) for name in _OPTIONAL_COLUMNS if getattr(self, name) is not None}

    def to_bytes(self) -> bytes:
        """An Arrow IPC file, with the task in its metadata."""
        inputs = {_INPUT + name: values for name, values in self.inputs.items()}
        table = pa.table(
            {"ids": self.ids, "y": self.y, "usage": self.usage, **self._optional_columns(), **inputs},
            metadata={"task": json.dumps(self.task.to_json())},
        )
        sink = pa.BufferOutputStream()
        with pa.ipc.new_file(sink, table.schema) as writer:
            writer.write_table(table)
        return bytes(sink.getvalue())

    @classmethod
    def from_bytes(cls, stored: bytes, is_split_by_time: Callable[[], bool] = bool) -> Self:
        """Release 0.1.0 stored units or periods as `blocks`. Only for those is `is_split_by_time` asked."""
        table = pa.ipc.open_file(stored).read_all()
        task = Task.from_json(json.loads(table.schema.metadata[b"task"]))
        if "blocks" in table.column_names:
            table = table.rename_columns({"blocks": "periods" if is_split_by_time() else "units"})
            if "units" not in table.column_names:  # any two rows may be of one unit
                table = table.append_column("units", pa.array(np.zeros(len(table), np.int64)))
        columns = {name: table[name].to_numpy() for name in table.column_names if name != "ids"}
        inputs = {
            name.removeprefix(_INPUT): columns.pop(name) for name in [*columns] if name.startswith(_INPUT)
        }
        return cls(task=task, ids=table["ids"].combine_chunks(), inputs=inputs, **columns)


def _at(inputs: Mapping[str, Floats], rows: Ints) -> dict[str, Floats]:
    return {name: values[rows] for name, values in inputs.items()}
