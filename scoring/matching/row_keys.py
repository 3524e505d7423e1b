"""Lets a submission name its rows by their unit and time, in place of their ids."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scoring.language import _
from scoring.matching.id_column import columns_named
from scoring.matching.ids import ABSENT, KnownIds, SubmissionSpec, as_cells, match_ids
from scoring.reading import Table
from scoring.reading.grid import Cells, Grid
from scoring.reading.wording import listing
from scoring.structure import Structure

# Gives `row_keys`. It is called only for a file with no id column, since it may have to read the test file.
KeysLoader = Callable[[], pa.Table | None]


def row_keys(test: Table, structure: Structure) -> pa.Table | None:
    """The test file's unit and time columns, if together they tell its rows apart."""
    names = [*structure.unit_columns, *structure.time_columns]
    if not structure.time_columns or not set(names) <= set(test.names):
        return None
    keys = test.cells.select(list(dict.fromkeys(names)))
    is_whole = not any(cells.null_count for cells in keys.columns)
    return keys if is_whole and keys.group_by(keys.column_names).aggregate([]).num_rows == len(keys) else None


def with_ids(grid: Grid, form: SubmissionSpec, load_keys: KeysLoader) -> Grid:
    """The grid with an id column in place of its unit and time, if it has those and no ids."""
    if not len(grid) or columns_named(grid, form.task.id_column) or (keys := load_keys()) is None:
        return grid
    named = [columns_named(grid, name) for name in keys.column_names]
    if any(len(found) != 1 for found in named):
        return grid
    places = [found[0] for found in named]
    given = [grid.columns[place] for place in places]
    rows = rows_named(given, keys)
    # A row that the test file lacks is then refused as an unknown id, which the brackets make sure of.
    unknown = _joined(["(", _joined(given, ", "), ")"], "")
    ids = pc.coalesce(as_cells(form.ids).take(rows), unknown)
    others = [place for place in range(len(grid.columns)) if place not in places]
    return replace(
        grid,
        header=[form.task.id_column, *(grid.header[place] for place in others)],
        columns=[ids, *(grid.columns[place] for place in others)],
    ).noting(_("The rows were matched by {columns}.", columns=listing(keys.column_names)))


def rows_named(given: list[Cells], keys: pa.Table) -> Cells:
    """For each row of these columns, the test row with those keys, or null."""
    respelled = _joined([_as_spelled(*pair) for pair in zip(given, keys.columns, strict=True)], "\0")
    return pc.index_in(respelled, _joined(keys.columns, "\0"))


def _as_spelled(cells: Cells, known: Cells) -> Cells:
    """The cells as the test file spells them, read in the same ways as ids, and null where it has none."""
    given, spellings = pc.unique(cells.fill_null("")), pc.unique(known)
    places = match_ids(as_cells(given), KnownIds(spellings)).positions
    respelled = spellings.take(pa.array(np.maximum(places, 0), mask=places == ABSENT))
    return respelled.take(pc.index_in(cells.fill_null(""), given))


def _joined(columns: list[Cells], separator: str) -> Cells:
    return pc.binary_join_element_wise(*columns, separator, null_handling="replace")
