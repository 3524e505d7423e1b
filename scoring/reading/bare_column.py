"""Reads a solution, which unlike other tables may be one column of labels with no header."""

from collections.abc import Callable
from dataclasses import replace

import pyarrow.compute as pc

from scoring.faults import Refusal
from scoring.limits import DEFAULT_LIMITS, Limits
from scoring.reading.cleaning import clean_grid, read_table
from scoring.reading.options import Reading
from scoring.reading.pipeline import read_grid
from scoring.reading.spelling import is_number
from scoring.reading.table import Table

NO_HEADER = "(no header)"


def read_labels(
    data: bytes,
    limits: Limits = DEFAULT_LIMITS,
    reading: Reading | None = None,
    read: Callable[[bytes, Limits, Reading], Table] = read_table,
) -> Table:
    """A lone column is named `NO_HEADER` if its first line is a number, or a label that comes again."""
    reading = reading or Reading()
    try:
        if len((table := read(data, limits, reading)).names) > 1:
            return table
    except Refusal as refusal:
        if refusal.faults[0].code not in ("no_header", "repeated_header"):
            raise
    grid = read_grid(data, limits, bare_na_is_missing=True, reading=reading)
    first = grid.header[0]
    if grid.is_header_stated:
        return clean_grid(grid, reading)
    if grid.header == ["", "0"]:  # a Series of pandas', with its index
        grid = replace(grid, header=["", NO_HEADER])
    elif len(grid.header) == 1:
        # A column named inf is inflation.
        if (is_number(first) and not first.isalpha()) or pc.any(pc.equal(grid.columns[0], first)).as_py():
            grid = replace(grid.with_header_as_row(), header=[NO_HEADER])
        grid = replace(grid, is_header_stated=True)
    return clean_grid(grid, reading)
