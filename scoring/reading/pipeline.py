"""The steps from an uploaded file to a grid of cells."""

import re
import sys
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from scoring.faults import Fault, Refusal
from scoring.language import _
from scoring.limits import MEGABYTE, Limits
from scoring.reading import sheet_export
from scoring.reading.archives import Content, unpack
from scoring.reading.child import run_parser
from scoring.reading.delimited import read_delimited
from scoring.reading.formats import Format, check_is_table, empty
from scoring.reading.grid import Grid, flags
from scoring.reading.options import Reading
from scoring.reading.sizes import check_shape, check_upload
from scoring.reading.stated import decoded, stated_lines
from scoring.reading.text import count_byte, even_lines, to_utf8
from scoring.reading.typed import read_typed
from scoring.reading.wording import listing, quote


def workbook_text(data: bytes, limits: Limits, rows: int | None, reading: Reading) -> tuple[bytes, list[str]]:
    """The table's sheet, or its first `rows`, and a note if other sheets were passed over."""
    arguments = limits.unpacked_bytes, rows or sys.maxsize, reading.options.sheet
    tables, sheets, text = run_parser(sheet_export.__file__, data, Format.WORKBOOK, *arguments)
    reading.choose_sheet(sheets)
    if not tables:
        raise empty(_("The workbook is empty."))
    if len(tables) > 1:
        message = _(
            "The workbook has tables on several sheets: {tables}. Keep only the one that you mean.",
            tables=listing(tables),
        )
        raise Refusal(Fault("several_tables", message))
    note = _("Of the workbook's sheets, {name} was read.", name=quote(tables[0]))
    return text, [note] if len(sheets) > 1 else []


_PEEK_BYTES = 4 * MEGABYTE
_ROOM_FOR_TITLES = 100
_ROW_IN_A_CELL = re.compile(r"(?=.*[,;\t]).*[A-Za-z]")


def read_grid(
    data: bytes,
    limits: Limits,
    *,
    names: Collection[str] = ("id",),
    rows: int | None = None,
    bare_na_is_missing: bool = False,
    reading: Reading | None = None,
    keep_faults: bool = False,
) -> Grid:
    """Reads all rows, or at most the first `rows`. `names`, in lower case, help to tell the header.

    With `keep_faults`, rows that are too long don't refuse the file yet, so that the caller can look for its
    other faults too. It must then work inside `refusing(grid.faults)`.
    """
    check_upload(len(data), limits)
    # Only someone who can choose the encoding is asked for it.
    may_ask = reading is not None and not reading.options.legacy_reading
    has_choices, reading = reading is not None, reading or Reading()
    content = unpack(data, limits, reading)
    notes: list[str] = []
    if content.format in (Format.WORKBOOK, Format.TEXT):
        is_sheet = content.format is Format.WORKBOOK
        if is_sheet:
            most = rows and rows + _ROOM_FOR_TITLES + (reading.options.header_row or 0)
            text, notes = workbook_text(content.data, limits, most, reading)
            is_whole = not most or text.count(b"\n") < most
        else:
            text, notes, is_whole = _text(content, limits, reading, whole=rows is None, may_ask=may_ask)
        skipped: list[str] = []
        if has_choices:  # finding the first lines to show would add a fifth to a submission's reading
            text, skipped = stated_lines(text, reading, is_sheet=is_sheet, is_whole=is_whole)
        is_stated = ("header_row", reading.options.header_row) in reading.used
        grid = read_delimited(
            text,
            limits,
            names,
            bare_na_is_missing=bare_na_is_missing and not is_sheet,
            is_sheet=is_sheet,
            is_header_first=is_stated,
            is_legacy=reading.options.legacy_reading,
        )
        grid = replace(grid, is_header_stated=is_stated).noting(*skipped)
        if ("header_row", 0) in reading.used:
            numbered = [f"column_{place}" for place in range(1, len(grid.header) + 1)]
            grid = replace(grid.with_header_as_row(), header=numbered)
    else:
        grid = read_typed(content.data, content.format, limits, rows, reading)
    grid = _without_empty_columns(_without_empty_rows(grid))
    if len(grid.header) == 1 and _ROW_IN_A_CELL.match(grid.header[0]):
        grid = _split_again(grid, limits, names)
    if grid.faults and not keep_faults:
        raise Refusal(*grid.faults)
    check_shape(len(grid), len(grid.header), limits)
    reading.columns = list(filter(None, grid.header))
    grid = replace(grid, notes=(*content.notes, *notes, *grid.notes))
    return grid if rows is None else grid.first(rows)


def _text(
    content: Content, limits: Limits, reading: Reading, *, whole: bool, may_ask: bool
) -> tuple[bytes, list[str], bool]:
    """The text or its start, any notes, and whether that is all of it."""
    if reading.options.encoding:
        text, notes = decoded(content.data, reading), list[str]()
    else:
        text, notes = to_utf8(content.data, may_ask=may_ask)
    is_cut = not whole and len(text) > _PEEK_BYTES
    # With no quotes, lines are rows, so too many show without parsing them.
    if is_cut and b'"' not in text and (lines := count_byte(text, b"\n")) > limits.rows:
        blank = text.count(b"\n\n") + text.count(b"\n\r")
        check_shape(lines - 2 * blank - _ROOM_FOR_TITLES, 0, limits)
    text = even_lines(text[:_PEEK_BYTES] if is_cut else text)
    if reading.options.header_row is None:
        check_is_table(text)
    return _whole_rows(text) if is_cut else text, notes, not is_cut


def _split_again(grid: Grid, limits: Limits, names: Collection[str]) -> Grid:
    """Splits the one column in which a spreadsheet that expected another separator put each whole line."""
    rows = [grid.header[0], *grid.columns[0].to_pylist()]
    text = "\n".join(row.replace("\n", " ").replace("\r", " ") for row in rows)
    split = _without_empty_columns(_without_empty_rows(read_delimited(text.encode(), limits, names)))
    lines = np.append(grid.header_line, grid.lines)
    return replace(
        split,
        lines=lines[split.lines - 1],
        header_line=int(lines[split.header_line - 1]),
        notes=(*grid.notes, *split.notes),
        faults=(*grid.faults, *split.faults),
    )


def _whole_rows(text: bytes) -> bytes:
    """Cuts a text at its last line end that is outside quotes."""
    codes = np.frombuffer(text, np.uint8)
    ends = np.flatnonzero(codes == ord("\n"))
    outside = ends[np.searchsorted(np.flatnonzero(codes == ord('"')), ends) % 2 == 0]
    return text[: outside[-1] + 1 if len(outside) > 1 else text.rfind(b"\n") + 1 or None]


def _without_empty_rows(grid: Grid) -> Grid:
    if not all(cells.null_count for cells in grid.columns):
        return grid
    filled = np.zeros(len(grid), bool)
    for cells in grid.columns:
        filled |= flags(cells.is_valid())
    rows = int(filled.sum())
    return grid.first(rows) if filled[:rows].all() else grid.keeping(filled)


def _without_empty_columns(grid: Grid) -> Grid:
    """Drops the empty columns that have no name either, as trailing separators leave."""
    kept = [
        index
        for index, cells in enumerate(grid.columns)
        if grid.header[index] or cells.null_count < len(grid)
    ]
    return replace(grid, header=[grid.header[i] for i in kept], columns=[grid.columns[i] for i in kept])
