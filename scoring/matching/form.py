"""What a submission has to fill in: the task and the test ids, with an index to find them by."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scoring.arrays import Ints
from scoring.reading.grid import NO_TEXT, Cells, flags
from scoring.task import Task

ABSENT = -1
Key = Callable[[Cells], Cells]

# Integer ids are looked up in a plain array, unless that would be this many times longer than their list.
_SPARSEST = 32
_PROBE = 100


class Index:
    """Finds where keys stand in a list. A key that the list has twice stands nowhere."""

    def __init__(self, keys: Cells) -> None:
        self._keys = keys = _without_repeats(keys).combine_chunks()
        self.is_complete = keys.null_count == 0
        self._table: np.ndarray | None = None
        self._integers = _integers(keys)
        if self._integers is not None and not self._integers.cast(pa.string()).equals(keys):
            self._integers = None  # 007 is not 7
        if self._integers is not None and self.is_complete and len(keys):
            values = self._integers.to_numpy()
            self._low, self._high = int(values.min()), int(values.max())
            if self._high - self._low < _SPARSEST * max(len(values), 1 << 15):
                self._table = np.full(self._high - self._low + 1, ABSENT, np.int32)
                self._table[values - self._low] = np.arange(len(values))

    def find(self, cells: Cells) -> Ints:
        if (
            len(cells) == len(self._keys)
            and self.is_complete
            and cells.equals(pa.chunked_array([self._keys]))
        ):
            return np.arange(len(cells))
        if self._integers is None:
            return _positions(cells, self._keys)
        integers = _integers(cells)
        if integers is None:  # as when R writes one id in a million as 1e+06
            is_digits = pc.ascii_is_decimal(pc.ascii_ltrim(cells, "-"))
            integers = _integers(pc.if_else(is_digits, cells, NO_TEXT))
        if integers is None:
            return _positions(cells, self._keys)
        if self._table is None:
            return _positions(integers, self._integers)
        values = (integers.fill_null(0) if integers.null_count else integers).to_numpy()
        inside = np.clip(values, self._low, self._high)
        found: Ints = self._table[inside - self._low].astype(np.int64)
        found[inside != values] = ABSENT
        if integers.null_count:
            found[flags(integers.is_null())] = ABSENT
        return found


@dataclass(frozen=True, eq=False)
class Form:
    """Holds no label. Threads may share one: at worst, two of them build the same index."""

    task: Task
    ids: pa.Array
    train_ids: pa.Array | None = None
    _indexes: dict[Key | None, Index] = field(default_factory=dict, init=False, repr=False)

    def index(self, key: Key | None = None) -> Index:
        """Of the ids as they are written, or as `key` respells them."""
        if key not in self._indexes:
            ids = as_cells(self.ids)
            self._indexes[key] = Index(key(ids) if key else ids)
        return self._indexes[key]


def as_cells(ids: pa.Array | Cells) -> Cells:
    return (ids if isinstance(ids, pa.ChunkedArray) else pa.chunked_array([ids])).cast(pa.string())


def _without_repeats(keys: Cells) -> Cells:
    counts = pc.value_counts(keys)
    repeated = counts.field("values").filter(pc.greater(counts.field("counts"), 1))
    return pc.if_else(pc.is_in(keys, repeated), NO_TEXT, keys) if len(repeated) else keys


def _integers(cells: pa.Array | Cells) -> pa.Array | Cells | None:
    try:
        cells[:_PROBE].cast(pa.int64())  # A cast that fails is slow, so the first cells are tried alone.
        return cells.cast(pa.int64())
    except pa.ArrowInvalid:
        return None


def _positions(cells: Cells, keys: pa.Array) -> Ints:
    found: Ints = pc.index_in(cells, keys, skip_nulls=True).fill_null(ABSENT).to_numpy().astype(np.int64)
    return found
