"""The steps from an uploaded file to a grid of cells."""

import json
import re
import subprocess
import sys
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from scoring.faults import Fault, Refusal
from scoring.language import _
from scoring.limits import MEGABYTE, Limits
from scoring.reading import sheet_export
from scoring.reading.archives import Content, unpack
from scoring.reading.delimited import read_delimited
from scoring.reading.formats import Format, check_is_table, damaged, empty
from scoring.reading.grid import Grid, flags
from scoring.reading.sizes import check_shape, check_upload, too_large
from scoring.reading.text import count_byte, even_lines, to_utf8
from scoring.reading.typed import read_typed
from scoring.reading.wording import listing, quote

_SECONDS = 120
_OUT_OF_ROOM = re.compile(rb"memory allocation|Cell limit exceeded")


def workbook_text(data: bytes, limits: Limits, rows: int | None) -> tuple[bytes, list[str]]:
    """The table's sheet, or its first `rows`, and a note if other sheets were passed over."""
    arguments = [str(limits.unpacked_bytes), str(rows or sys.maxsize)]
    remedy = _("Delete stray cells far from the table, or save the sheet as CSV.")
    try:
        export = subprocess.run(
            [sys.executable, "-P", sheet_export.__file__, *arguments],
            input=data,
            capture_output=True,
            timeout=_SECONDS,
        )
    except subprocess.TimeoutExpired as error:
        raise too_large(
            _("The workbook takes more than {seconds} seconds to open.", seconds=_SECONDS), remedy
        ) from error
    if export.returncode == sheet_export.TOO_LARGE_STATUS or _OUT_OF_ROOM.search(export.stderr):
        raise too_large(_("The workbook's range of cells is too large to open within the limit."), remedy)
    if export.returncode:
        raise damaged(Format.WORKBOOK)
    summary, text = export.stdout.split(b"\n", 1)
    tables, others = json.loads(summary)
    if not tables:
        raise empty(_("The workbook is empty."))
    if len(tables) > 1:
        message = _(
            "The workbook has tables on several sheets: {tables}. Keep only the one that you mean.",
            tables=listing(tables),
        )
        raise Refusal(Fault("several_tables", message))
    note = _("Of the workbook's sheets, {name} was read.", name=quote(tables[0]))
    return text, [note] if others else []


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
) -> Grid:
    """Reads all rows, or at most the first `rows`. `names`, in lower case, help to tell the header."""
    check_upload(len(data), limits)
    content = unpack(data, limits)
    notes: list[str] = []
    if content.format in (Format.PARQUET, Format.STATA):
        grid = read_typed(content.data, content.format, limits, rows)
    elif content.format is Format.WORKBOOK:
        text, notes = workbook_text(content.data, limits, rows and rows + _ROOM_FOR_TITLES)
        grid = read_delimited(text, limits, names, is_sheet=True)
    else:
        text, notes = _text(content, limits, whole=rows is None)
        grid = read_delimited(text, limits, names, bare_na_is_missing=bare_na_is_missing)
    grid = _without_empty_columns(_without_empty_rows(grid))
    if len(grid.header) == 1 and _ROW_IN_A_CELL.match(grid.header[0]):
        grid = _split_again(grid, limits, names)
    check_shape(len(grid), len(grid.header), limits)
    grid = replace(grid, notes=(*content.notes, *notes, *grid.notes))
    return grid if rows is None else grid.first(rows)


def _text(content: Content, limits: Limits, *, whole: bool) -> tuple[bytes, list[str]]:
    text, notes = to_utf8(content.data)
    is_cut = not whole and len(text) > _PEEK_BYTES
    # With no quotes, lines are rows, so too many show without parsing them.
    if is_cut and b'"' not in text and (lines := count_byte(text, b"\n")) > limits.rows:
        blank = text.count(b"\n\n") + text.count(b"\n\r")
        check_shape(lines - 2 * blank - _ROOM_FOR_TITLES, 0, limits)
    text = even_lines(text[:_PEEK_BYTES] if is_cut else text)
    check_is_table(text)
    return _whole_rows(text) if is_cut else text, notes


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
