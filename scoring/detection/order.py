"""Makes columns of the file's order, for a table in which nothing else shows the time or the unit."""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from scoring.arrays import Floats
from scoring.preparing.cells import as_text
from scoring.reading import Table

ROW_NUMBER = "row_number"
_BLOCK = re.compile(r"block_of_([1-9][0-9]{0,3})")
_MIN_BLOCKS = 20
_MAX_BLOCK_SIZE = 60
_JUMP = 2  # how much more rows differ across a block's edge than within it
_Z = 6


def with_order_columns(table: Table, names: Iterable[str]) -> Table:
    """The table with those of these columns that it lacks: `row_number`, and such as `block_of_7`."""
    for name in names:
        block = _BLOCK.fullmatch(name)
        if (block or name == ROW_NUMBER) and not table.find(name):
            numbers = np.arange(table.cells.num_rows) // (int(block[1]) if block else 1) + 1
            cells = table.cells.append_column(name, as_text(numbers).cast(table.cells.field(0).type))
            table = replace(table, cells=cells, numeric=table.numeric | {name})
    return table


def block_name(size: int) -> str:
    return f"block_of_{size}"


def block_size(scores: Floats, row_count: int) -> int | None:
    """The size of a balanced panel's blocks, at whose edges most columns jump. From its first rows."""
    steps = np.abs(np.diff(scores, axis=0))
    steps = (steps / np.maximum(steps.mean(axis=0), 1e-9)).T
    for size in range(2, min(_MAX_BLOCK_SIZE, len(scores) // _MIN_BLOCKS) + 1):
        if row_count % size:
            continue
        is_edge = np.arange(1, len(scores)) % size == 0
        across, within = steps[:, is_edge], steps[:, ~is_edge]
        error = np.sqrt(across.var(axis=1) / is_edge.sum() + within.var(axis=1) / (~is_edge).sum())
        gap = across.mean(axis=1) - within.mean(axis=1)
        jumps = (gap > (_JUMP - 1) * within.mean(axis=1)) & (gap > _Z * error)
        if jumps.sum() >= max(2, len(jumps) / 2):
            return size
    return None
