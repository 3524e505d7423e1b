"""Columns of text as arrays of numbers."""

from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scoring.arrays import Floats, Ints

Cells: TypeAlias = pa.Array | pa.ChunkedArray


def as_numbers(cells: Cells) -> Floats:
    """A numeric column's values, with NaN where a cell is missing."""
    values: Floats = pc.cast(cells, pa.float64()).to_numpy(zero_copy_only=False)
    return values


def as_text(values: np.ndarray) -> pa.Array:
    """The shortest text that reads back as the same number, and null for NaN."""
    return pc.cast(pa.array(values, mask=np.isnan(values)), pa.string())


def as_levels(cells: Cells) -> tuple[Ints, pa.Array]:
    """Each cell's index into the distinct cells, and those (null included) in order of appearance."""
    encoded = pc.dictionary_encode(cells, null_encoding="encode")
    if isinstance(encoded, pa.ChunkedArray):
        encoded = encoded.combine_chunks()
    return encoded.indices.to_numpy().astype(np.int64), encoded.dictionary


def all_distinct(cells: Cells) -> bool:
    return not cells.null_count and len(pc.unique(cells)) == len(cells)
