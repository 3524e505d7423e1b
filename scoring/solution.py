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

from scoring.arrays import Bools, Floats, Ints
from scoring.task import Task

_OPTIONAL_COLUMNS = ("weights", "units", "periods", "truth", "steps")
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
    steps: Ints | None = None

    def take(self, chosen: Ints) -> Self:
        """The part with these of its rows, counted from 0."""
        arrays = {name: values[chosen] for name, values in vars(self).items() if hasattr(values, "shape")}
        return replace(self, **arrays, inputs=_at(self.inputs, chosen))

    def of_target(self, index: int) -> Self:
        """The rows where one of several targets is known, with its labels."""
        part = replace(self, y=self.y[:, index], inputs=_of_target(self.inputs, index))
        is_unknown = np.isnan(part.y)
        return part.take(np.flatnonzero(~is_unknown)) if is_unknown.any() else part


@dataclass(frozen=True, eq=False)
class Solution:
    """One entry per row of the test file, in its order.

    With several targets, `y` and the inputs that depend on it have a column for each. A row then counts for
    the targets whose label it has.
    """

    task: Task
    ids: pa.Array  # text
    y: Floats  # the number, or the index into `task.classes`; may be NaN in an ignored row
    usage: NDArray[np.int8]
    weights: Floats | None = None
    units: Ints | None = None  # equal for the rows of one unit, such as a person or a school
    periods: Ints | None = None  # rising with time
    truth: Floats | None = None  # the true mean or probability, where it is known
    inputs: Mapping[str, Floats] = field(default_factory=dict)  # what its metrics need: see `Metric.inputs`
    steps: Ints | None = None  # under a horizon: how far each row lies past its series' training rows

    @cached_property
    def public(self) -> Part:
        return self.part(np.flatnonzero(self.usage == Usage.PUBLIC))

    @cached_property
    def private(self) -> Part:
        return self.part(np.flatnonzero(self.usage == Usage.PRIVATE))

    @property
    def is_known(self) -> Bools:
        return has_label(self.y)

    def of_target(self, index: int) -> Self:
        """The solution for one target, in which the rows without its label are ignored."""
        if not self.task.targets:
            return self
        y = self.y[:, index]
        usage = np.where(np.isnan(y), Usage.IGNORED, self.usage).astype(np.int8)
        inputs = _of_target(self.inputs, index)
        return replace(self, task=self.task.targets[index], y=y, usage=usage, inputs=inputs)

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
        arrays: dict[str, np.ndarray] = {
            "y": self.y,
            "usage": self.usage,
            **self._optional_columns(),
            **inputs,
        }
        table = pa.table(
            {"ids": self.ids} | {name: _as_column(values) for name, values in arrays.items()},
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
        columns = {name: _as_array(table[name]) for name in table.column_names if name != "ids"}
        inputs = {
            name.removeprefix(_INPUT): columns.pop(name) for name in [*columns] if name.startswith(_INPUT)
        }
        return cls(task=task, ids=table["ids"].combine_chunks(), inputs=inputs, **columns)


def has_label(y: Floats) -> Bools:
    """Which rows have a label, for any of the targets."""
    return np.asarray(~np.isnan(y) if y.ndim == 1 else ~np.isnan(y).all(axis=1))


def _as_column(values: np.ndarray) -> pa.Array:
    if values.ndim == 1:
        return pa.array(values)
    return pa.FixedSizeListArray.from_arrays(values.ravel(), values.shape[1])


def _as_array(column: pa.ChunkedArray) -> np.ndarray:
    if not pa.types.is_fixed_size_list(column.type):
        return np.from_dlpack(column.combine_chunks())  # `to_numpy` would spend 0.3 s on importing pandas
    return np.asarray(column.combine_chunks().flatten()).reshape(len(column), -1)


def _of_target(inputs: Mapping[str, Floats], index: int) -> dict[str, Floats]:
    return {name: values if values.ndim == 1 else values[:, index] for name, values in inputs.items()}


def _at(inputs: Mapping[str, Floats], rows: Ints) -> dict[str, Floats]:
    return {name: values[rows] for name, values in inputs.items()}
