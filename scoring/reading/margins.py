"""Rows that belong to a table's frame and not to its data: the header, units, totals and footnotes."""

import re

import numpy as np
import pyarrow.compute as pc

from scoring.arrays import Ints
from scoring.faults import Fault, Refusal
from scoring.language import _
from scoring.reading.grid import Grid, flags
from scoring.reading.numbers import number_share, read_numbers
from scoring.reading.spelling import is_missing, is_number
from scoring.reading.wording import listing, on_lines, quote

_TOTAL = re.compile(r"(grand )?(totals?|totale|totaal|sum|summe|somme|suma|gesamt|insgesamt)\W*", re.I)
_FOOTNOTE = re.compile(r"(sources?|notes?|quelle|fuente|fonte)\s*:|[#*]+ ", re.I)
_MAX_FOOTNOTES = 10


def check_header(grid: Grid) -> None:
    """Refuses a table whose first row is data, or whose header comes again further down."""
    names = [name for name in grid.header if name]
    numbers = [name for name in names if is_number(name)]
    # Years, and the 0, 1, 2 that pandas gives, are fair names for columns.
    is_numbered = numbers == [str(index) for index in range(len(numbers))] and len(numbers) > 1
    are_years = all(re.fullmatch(r"(19|20)\d\d", name) for name in numbers)
    over_numbers = (
        name for name, cells in zip(grid.header, grid.columns, strict=True) if number_share(cells) > 0.5
    )
    if not (is_numbered or are_years) and all(is_number(name) or is_missing(name) for name in over_numbers):
        message = _(
            "The table has no header: line {line} holds {names}, which looks like data. Add a first "
            "row that names the columns.",
            line=grid.header_line,
            names=listing(names, 4),
        )
        raise Refusal(Fault("no_header", message))
    if len(rows := repeated_header_rows(grid)):
        raise Refusal(repeated_header(grid, rows))


def repeated_header_rows(grid: Grid) -> Ints:
    named = [(name, cells) for name, cells in zip(grid.header, grid.columns, strict=True) if name]
    same = np.full(len(grid), len(named) > 1)
    for name, cells in named:
        if same.any():
            same &= flags(pc.equal(cells, name))
    return np.flatnonzero(same)


def repeated_header(grid: Grid, rows: Ints) -> Fault:
    message = _(
        "The header is repeated on {lines}, as happens when a file is appended to. Write the file afresh, "
        "with the header once.",
        lines=on_lines(grid.lines[rows]),
    )
    return Fault("repeated_header", message)


def without_margins(grid: Grid) -> Grid:
    """Drops a row of units below the header, and footnotes and a total below the data, each with a note."""
    if len(grid) > 3 and _starts_with_units(grid):
        note = _(
            "Line {line} has no numbers where the columns do, and was skipped as a row of units.",
            line=grid.line(0),
        )
        grid = grid.keeping(np.arange(len(grid)) > 0).noting(note)
    for _footnote in range(_MAX_FOOTNOTES):
        if len(grid) < 3 or not (note_below := _note_on_last_row(grid)):
            break
        grid = grid.first(len(grid) - 1).noting(note_below)
    return grid


def _row(grid: Grid, row: int) -> list[str]:
    return [cells[row].as_py() or "" for cells in grid.columns]


def _starts_with_units(grid: Grid) -> bool:
    row = _row(grid, 0)
    if any(map(is_number, row)):
        return False
    if set(row) <= {"", "-", "–"}:
        return True
    is_numeric = [number_share(cells[1:]) > 0.9 for cells in grid.columns]
    words = [cell for cell, numeric in zip(row, is_numeric, strict=True) if numeric and not is_missing(cell)]
    if any(re.search(r"\d", word) and not re.match(r"[\[(]", word) for word in words):
        return False
    # One word may be a stray value, unless the row is otherwise bare or lacks its first cell.
    return len(words) > 1 or (len(words) == 1 and (not row[0] or sum(map(bool, row)) == 1))


def _note_on_last_row(grid: Grid) -> str | None:
    """A note if the last row is a footnote or a total, and None if it is data."""
    row = _row(grid, -1)
    label, *rest = [cell for cell in row if cell]
    if len(row) > 1 and not rest and _FOOTNOTE.match(label):
        return _("Line {line}, the footnote {text}, was skipped.", line=grid.line(-1), text=quote(label))
    if _TOTAL.fullmatch(label) and any(
        _ends_in_sum(grid, i) for i, cell in enumerate(row) if is_number(cell)
    ):
        return _("Line {line}, a row of totals, was skipped.", line=grid.line(-1))
    return None


def _ends_in_sum(grid: Grid, column: int) -> bool:
    values = read_numbers(grid.columns[column], grid, one_locale=True).values
    with np.errstate(all="ignore"):
        return bool(values[-1] and np.isclose(np.nansum(values[:-1]), values[-1], rtol=1e-3))
