"""Hashes of cells and rows. Fingerprints store them, so they must never change."""

import zlib

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from scoring.preparing.cells import Cells, as_levels, as_numbers
from scoring.reading.grid import LARGE_COLUMN

Hashes = NDArray[np.uint64]

# A number that was saved again with 15 digits differs in its last bits, so these are rounded away.
_DROPPED_BITS = 16


def cell_hashes(cells: Cells, numeric: bool) -> Hashes:
    """32 bits for each cell, the same for `1` and `1.0`, and 0 for a missing one."""
    if numeric:
        values = as_numbers(cells) + 0.0
        bits = (values.view(np.uint64) + (1 << (_DROPPED_BITS - 1))) >> _DROPPED_BITS
        return np.where(np.isnan(values), np.uint64(0), _mixed(bits + 1) >> 32)
    if isinstance(cells, pa.ChunkedArray) and cells.get_total_buffer_size() > LARGE_COLUMN:
        return np.concatenate([cell_hashes(chunk, numeric) for chunk in cells.chunks])
    levels, spellings = as_levels(cells)
    texts = pc.cast(spellings.fill_null(""), pa.binary()).to_numpy(zero_copy_only=False)
    return np.fromiter(map(zlib.crc32, texts), np.uint64, len(texts))[levels]


def term(cells: np.ndarray, place: int) -> Hashes:
    """A row's hash is the sum of its columns' terms, so that one column can be taken out again."""
    return _mixed(cells.astype(np.uint64) + np.uint64((place + 1) << 32))


def among(hashes: Hashes, others: Hashes) -> NDArray[np.bool_]:
    if len(others) > 2 * len(hashes):  # Arrow builds its look-up table from the second argument
        others = others[among(others, hashes)]
    return np.asarray(pc.is_in(hashes, pa.array(others)))


def _mixed(bits: Hashes) -> Hashes:
    """The finaliser of SplitMix64."""
    bits = (bits ^ (bits >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> 27)) * np.uint64(0x94D049BB133111EB)
    return np.asarray(bits ^ (bits >> 31), np.uint64)
