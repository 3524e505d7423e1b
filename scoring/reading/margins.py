"""Rows that belong to a table's frame and not to its data: the header, units, codes and totals."""

import re
from dataclasses import replace
from itertools import accumulate
from statistics import median

import numpy as np
import pyarrow.compute as pc

from scoring.arrays import Ints
from scoring.faults import Fault, Refusal
from scoring.language import _
from scoring.reading.grid import Grid, flags
from scoring.reading.layout import used_width
from scoring.reading.numbers import is_amount, number_share, read_amounts, read_numbers
from scoring.reading.spelling import is_missing, is_number
from scoring.reading.wording import listing, on_lines

_TOTAL = re.compile(r"(grand )?(totals?|totale|totaal|sum|summe|somme|suma|gesamt|insgesamt)\W*", re.I)
_MAX_HEAD_ROWS = 5
_JUDGED_ROWS = 20
_LIKE_A_TIME = re.compile(r"\D{0,12}\d{4}.*|\d+[-/.:]\d.*|\w{3,4}\.?[- ]\d\d|\d\d?-\w{3}.*|Q\d.*")
_CODE_LABEL = re.compile(r".*:|t?[-_ ]?codes?|transform\w*", re.I)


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


def without_margins(grid: Grid, *, only_units: bool = False) -> Grid:
    """Drops the rows between the header and the data, and totals below it, each with a note."""
    for taken in range(0 if grid.is_header_stated else 1 if only_units else _MAX_HEAD_ROWS):
        if len(grid) <= 3 or not (below := _without_first_row(grid, taken > 0, only_units)):
            break
        grid = below
    if len(grid) >= 3 and _ends_in_totals(grid):
        note = _("Line {line}, a row of totals, was skipped.", line=grid.line(-1))
        grid = grid.first(len(grid) - 1).noting(note)
    return grid


def _row(grid: Grid, row: int) -> list[str]:
    return [cells[row].as_py() or "" for cells in grid.columns]


def _without_first_row(grid: Grid, is_stacked: bool, only_units: bool) -> Grid | None:
    """If the first row speaks of the columns and is no observation: more of their names, units or codes."""
    row, line = _row(grid, 0), grid.line(0)
    start = min(_MAX_HEAD_ROWS, len(grid) // 4)
    if all(grid.header[1:]) and row[0] and any(map(is_number, row)) and not _has_odd_label(grid, row, start):
        return None
    body = [
        [cell or "" for cell in cells[start : start + _JUDGED_ROWS].to_pylist()] for cells in grid.columns
    ]
    figures = [index for index, cells in enumerate(body) if _hold_figures(cells)]
    # An observation has a label or a time where the other rows do.
    lacks_label = not row[0] and all(body[0])
    header, notes = grid.header, [_("Line {line} was read as part of the header.", line=line)]
    are_units = _are_units(row, figures, body)
    if not only_units and (named := _index_names(grid, row, figures, is_stacked=is_stacked)):
        header = named
    elif not only_units and (joined := _joined_names(header, row)) and (lacks_label or are_units):
        header = joined
    elif are_units:
        notes = [_("Line {line} has no numbers where the columns do, and was skipped.", line=line)]
    elif not only_units and _are_codes(row, figures, body):
        notes = [
            _("Line {line} holds a code for each column and no observation, and was skipped.", line=line)
        ]
    else:
        return None
    return replace(grid.keeping(np.arange(len(grid)) > 0), header=header).noting(*notes)


def _has_odd_label(grid: Grid, row: list[str], other: int) -> bool:
    """Whether a word of it names a kind of code, or stands where that other row has a figure."""
    return any(
        _CODE_LABEL.fullmatch(cell) or _hold_figures([grid.columns[index][other].as_py() or ""])
        for index, cell in enumerate(row)
        if _is_word(cell)
    )


def _hold_figures(cells: list[str]) -> bool:
    """Whether nearly all are numbers or times."""
    given = [cell for cell in cells if not is_missing(cell)]
    return sum(bool(is_amount(cell) or _LIKE_A_TIME.fullmatch(cell)) for cell in given) > 0.9 * len(given)


def _is_word(cell: str) -> bool:
    return not is_missing(cell) and (not re.search(r"\d", cell) or bool(re.match(r"[\[(]\D", cell)))


def _index_names(grid: Grid, row: list[str], figures: list[int], *, is_stacked: bool) -> list[str] | None:
    """The header, if the row names just the first columns, as pandas does below several levels of names."""
    count = used_width(row)
    if not 0 < count < len(row) or any(grid.header[1:count]):
        return None
    is_misnamed = (is_stacked or grid.header_line > 1) and 0 in figures
    are_names = all(re.fullmatch(r"[^\W\d][\w ]*", cell) for cell in row[:count])
    are_names = are_names and not _LIKE_A_TIME.fullmatch(row[0])
    is_unnamed = not grid.header[0] and (is_stacked or grid.header_line > 1 or 0 in figures)
    return [*row[:count], *grid.header[count:]] if are_names and (is_misnamed or is_unnamed) else None


def _or_before(before: str, name: str) -> str:
    return name or before


def _joined_names(header: list[str], row: list[str]) -> list[str] | None:
    """Names from both, if the header's repeat or span several columns, and together they are distinct."""
    if all(header[1:]) and len(set(header)) == len(header):
        return None
    spread = list(accumulate(header, _or_before))
    is_shared = [not name or spread.count(name) > 1 for name in spread]
    names = [
        "_".join(filter(None, [name, cell])) if shared else name
        for name, cell, shared in zip(spread, row, is_shared, strict=True)
    ]
    is_whole = all(cell for cell, own in zip(row[1:], header[1:], strict=True) if not own)
    return names if is_whole and len(set(names)) == len(names) else None


def _are_units(row: list[str], figures: list[int], body: list[list[str]]) -> bool:
    given = {index: row[index] for index in figures if not is_missing(row[index])}
    if any(map(is_number, row)) or any(map(is_amount, given.values())):
        return False
    if set(row) <= {"", "-", "–"}:
        return True
    words = [index for index, cell in given.items() if _is_word(cell)]
    lacks_time = any(not any(map(is_amount, body[index])) for index in words) and len(given) > 1
    # One word may be a stray value, unless the row is otherwise bare or lacks its first cell.
    return len(words) > 1 or lacks_time or (len(words) == 1 and (not row[0] or sum(map(bool, row)) == 1))


def _are_codes(row: list[str], figures: list[int], body: list[list[str]]) -> bool:
    """Whether it has one label, such as “Transform:”, and numbers that are unlike their columns'."""
    codes = [index for index, cell in enumerate(row) if is_number(cell)]
    labels = [index for index, cell in enumerate(row) if index not in codes and not is_missing(cell)]
    if not codes or len(labels) > 1:
        return False
    place = labels[0] if labels else 0
    unlike = sum(_is_unlike(row[index], body[index]) for index in codes)
    if _CODE_LABEL.fullmatch(row[place]) and not any(map(_CODE_LABEL.fullmatch, body[place])):
        return 2 * unlike >= len(codes) or (unlike > 0 and row[place].endswith(":")) or place in figures
    if place not in figures or (row[place] and not _is_word(row[place])):
        return False
    # A missing time says more than a word among other numbers does.
    is_time = all(_LIKE_A_TIME.fullmatch(cell) for cell in body[place])
    return 2 * unlike >= len(codes) if is_time else unlike == len(codes) > 1 and bool(row[place])


def _is_unlike(cell: str, column: list[str]) -> bool:
    """Whether a whole number stands among decimals, or far outside the column's range."""
    given = [each for each in column if is_number(each)]
    if not re.fullmatch(r"-?\d{1,15}", cell) or not given:
        return False
    whole = [int(each) for each in given if re.fullmatch(r"-?\d{1,15}", each)]
    if 2 * len(whole) < len(given):
        # Codes are small. An index of 100 beside 100.4 and 101.2 is only round.
        sizes = [len(re.split("[.,]", each)[0]) for each in given]
        return not whole and not (len(cell) > 1 and len(cell) in sizes)
    return abs(int(cell) - median(whole)) > 3 * (max(whole) - min(whole) + 1)


def _ends_in_totals(grid: Grid) -> bool:
    row = _row(grid, -1)
    label = next(cell for cell in row if cell)
    return bool(_TOTAL.fullmatch(label)) and any(
        _ends_in_sum(grid, index) for index, cell in enumerate(row) if is_amount(cell)
    )


def _ends_in_sum(grid: Grid, column: int) -> bool:
    cells = grid.columns[column]
    values = (read_amounts(cells, grid) or read_numbers(cells, grid, one_locale=True)).values
    with np.errstate(all="ignore"):
        return bool(values[-1] and np.isclose(np.nansum(values[:-1]), values[-1], rtol=1e-3))
