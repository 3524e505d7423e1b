"""Finds a submission's id column, and whether its first row is a header at all."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from scoring.faults import Fault, Refusal
from scoring.language import _
from scoring.matching.id_faults import SEARCHED_COLUMNS, counts_rows, holds_ids, likely_cause
from scoring.matching.ids import ABSENT, IdMatch, SubmissionSpec, match_ids
from scoring.matching.labels import Classes, name_key
from scoring.reading.grid import Grid
from scoring.reading.spelling import INDEX_NAME, is_missing, is_number
from scoring.reading.wording import listing, quote

_MAX_TITLES = 20


def find_ids(grid: Grid, form: SubmissionSpec) -> tuple[Grid, int, IdMatch]:
    """The grid, with its first line as a row if that is no header; the id column; and how it matches."""
    read, column, match = _find_ids(grid, form)
    if match.is_whole or not (rows := _heading_rows(read, match, form)):
        return read, column, match
    return _find_ids(replace(read, notes=grid.notes).below_row(rows - 1), form)


def _heading_rows(grid: Grid, match: IdMatch, form: SubmissionSpec) -> int:
    """A title as wide as the table passes for the header. The ids show where the data really starts."""
    rows = len(grid) - match.wanted
    if columns_named(grid, form.task.id_column):
        return 0
    if not 0 < rows <= _MAX_TITLES or match.found < match.wanted or (match.positions[:rows] != ABSENT).any():
        return 0
    classes = Classes(form.task.classes)
    cells = [cell for column in grid.columns for cell in column[:rows].to_pylist() if cell]
    is_data = any(is_number(cell) or is_missing(cell) or classes.find(cell) is not None for cell in cells)
    last = [column[rows - 1].as_py() or "" for column in grid.columns]
    return rows if not is_data or form.task.id_column.casefold() in map(str.casefold, last) else 0


def _find_ids(grid: Grid, form: SubmissionSpec) -> tuple[Grid, int, IdMatch]:
    if named := columns_named(grid, form.task.id_column):
        return _unswapped(grid, *_best(grid, named, form), form)
    candidates = [
        index for index, cells in enumerate(grid.columns[:SEARCHED_COLUMNS]) if holds_ids(cells, form)
    ]
    if not len(grid):
        candidates = list(range(min(len(grid.columns), SEARCHED_COLUMNS)))
    if _starts_with_data(grid, candidates, form):
        grid = grid.with_header_as_row().noting(
            _("The file has no header, so its columns were told by their content.")
        )
        return grid, *_best(grid, candidates, form)
    # Row numbers may happen to equal the ids without being them.
    candidates = [index for index in candidates if not is_row_index(grid, index)]
    if not candidates or not len(grid):
        raise Refusal(_no_ids(grid, form))
    column, match = _best(grid, candidates, form)
    return (
        grid.noting(_("The ids were taken from {columns}.", columns=column_title(grid, column))),
        column,
        match,
    )


def columns_named(grid: Grid, name: str) -> list[int]:
    """Exactly, or else ignoring case and the punctuation that R and Stata change in names."""
    for key in (str.strip, str.casefold, name_key):
        if key(name) and (found := [i for i, header in enumerate(grid.header) if key(header) == key(name)]):
            return found
    return []


def column_title(grid: Grid, index: int) -> str:
    return quote(grid.header[index]) if grid.header[index] else _("column {number}", number=index + 1)


def is_row_index(grid: Grid, index: int) -> bool:
    name = grid.header[index]
    is_index_name = INDEX_NAME.fullmatch(name) or name.casefold() in ("index", "level_0", "x", "row", "_n")
    return bool(is_index_name) and counts_rows(grid.columns[index])


def _unswapped(grid: Grid, column: int, match: IdMatch, form: SubmissionSpec) -> tuple[Grid, int, IdMatch]:
    """Exchanges the names of a file's two columns, if the other one has exactly the test ids."""
    others = [i for i, name in enumerate(grid.header) if i != column and not INDEX_NAME.fullmatch(name)]
    if len(others) != 1 or match.found * 2 > match.wanted or is_row_index(grid, others[0]):
        return grid, column, match
    [other] = others
    swapped = match_ids(grid.columns[other], form.known)
    # Row numbers and training ids are wrong ids, and must not pass for predictions.
    if not swapped.is_whole or likely_cause(grid.columns[column], np.arange(len(grid)), form):
        return grid, column, match
    note = _(
        "The columns are swapped: the ids were taken from {ids}, and the predictions from {predictions}.",
        ids=column_title(grid, other),
        predictions=column_title(grid, column),
    )
    header = grid.header.copy()
    header[column], header[other] = header[other], header[column]
    return replace(grid, header=header).noting(note), other, swapped


def _starts_with_data(grid: Grid, candidates: list[int], form: SubmissionSpec) -> bool:
    # pandas names the columns of a bare array 0, 1, …, and 0 may be a test id too.
    names = [name for name in grid.header if name]
    if names == [str(index) for index in range(len(names))] and len(grid) == len(form.ids):
        return False
    for index in candidates:
        name = grid.header[index]
        if name and match_ids(pa.chunked_array([[name]]), form.known).positions[0] != ABSENT:
            return True
    # A first row with a wrong id must not pass for a header.
    return (
        bool(candidates)
        and all(is_number(grid.header[index]) for index in candidates)
        and names[:2] != ["0", "1"]
    )


def _best(grid: Grid, candidates: list[int], form: SubmissionSpec) -> tuple[int, IdMatch]:
    found = {index: match_ids(grid.columns[index], form.known) for index in candidates[:SEARCHED_COLUMNS]}
    best = max(found, key=lambda index: found[index].found)
    rivals = [
        i
        for i, match in found.items()
        if match.is_whole and not np.array_equal(match.positions, found[best].positions)
    ]
    if found[best].is_whole and rivals:
        first, second = (column_title(grid, index) for index in (best, rivals[0]))
        message = _(
            "Both {first} and {second} could hold the ids. Name one column {id_column}, and only one.",
            first=first,
            second=second,
            id_column=quote(form.task.id_column),
        )
        raise Refusal(Fault("ambiguous_ids", message))
    return best, found[best]


def _no_ids(grid: Grid, form: SubmissionSpec) -> Fault:
    is_header = not all(is_number(name) or is_missing(name) for name in grid.header)
    first = (grid if is_header or not grid.header[0] else grid.with_header_as_row()).columns[0]
    cause = likely_cause(first, np.arange(len(first)), form) if len(first) and len(grid.columns) > 1 else None
    message = _(
        "The file has no id column: none is named {id_column} or holds the test ids, and rows are never "
        "matched by their order. Its first line has {header}.",
        id_column=quote(form.task.id_column),
        header=listing(grid.header),
    )
    if cause:
        remedy = _("Look at its first column. {cause}", cause=cause)
    else:
        wanted = quote(form.task.id_column)
        remedy = _(
            "Write a row for each test id, with the column {name} beside your predictions.", name=wanted
        )
    return Fault("no_id_column", f"{message} {remedy}")
