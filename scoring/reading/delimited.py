"""Splits delimited text into a grid, and remembers the line that each row came from."""

import csv
import io
import os
import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from scoring.arrays import Ints
from scoring.faults import EXCERPT_LINES, Cell, Excerpt, Fault, Line, Refusal
from scoring.language import _, ngettext
from scoring.limits import Limits
from scoring.reading.footers import without_footer
from scoring.reading.grid import Cells, Grid, in_pieces, tidy
from scoring.reading.layout import TextLayout, find_layout, used_width
from scoring.reading.sizes import MAX_LINE_LENGTH, check_shape, row_too_long
from scoring.reading.text import close_up, count_byte
from scoring.reading.wording import EXAMPLES, on_lines, quote

# Rows of another width are mended one by one, so there is a bound on how many and how much.
_MAX_MENDED = 200_000
_MAX_MENDED_CELLS = 20_000_000
_SPARE_LINES = 1000
_LARGE_BODY = 8_000_000
_R_BARE_WORDS = re.compile(rb'"[^"]*"|NA|NaN|Inf|TRUE|FALSE|e[+-]\d')

# Arrow would follow OMP_NUM_THREADS, which the server sets to 1 for the sake of BLAS.
pa.set_cpu_count(min(os.cpu_count() or 1, 4))


@dataclass
class _Misfits:
    """Rows with more or fewer cells than the table has columns, by their place below the header."""

    layout: TextLayout
    mended: dict[int, list[str]] = field(default_factory=dict)
    short: list[int] = field(default_factory=list)
    long: dict[int, str] = field(default_factory=dict)
    overflowed: bool = False

    def take(self, row: arrow_csv.InvalidRow) -> str:
        width, place = len(self.layout.header), row.number - 1
        cells = next(csv.reader(io.StringIO(row.text, newline=""), delimiter=self.layout.separator), [])
        used = used_width([cell.strip() for cell in cells])
        if used > width:
            self.long[place] = row.text[:100]
        elif used and len(cells) < used_width(self.layout.header):
            self.short.append(place)
        self.mended[place] = (cells + [""] * width)[:width]
        self.overflowed = len(self.mended) > min(_MAX_MENDED, _MAX_MENDED_CELLS // width)
        return "error" if self.overflowed else "skip"

    def put_back(self, columns: list[Cells]) -> None:
        places = np.fromiter(self.mended, np.int64)
        regular = np.arange(len(columns[0]))
        order = np.insert(regular, places - np.arange(len(places)), len(regular) + np.arange(len(places)))
        for index, cells in enumerate(zip(*self.mended.values(), strict=True)):
            columns[index] = pa.chunked_array([*columns[index].chunks, pa.array(cells)]).take(order)


def read_delimited(
    text: bytes,
    limits: Limits,
    names: Collection[str],
    *,
    bare_na_is_missing: bool = False,
    is_sheet: bool = False,
    is_header_first: bool = False,
    is_legacy: bool = False,
) -> Grid:
    """Parses text into a grid. `is_sheet` marks a workbook's export, whose "lines" are the sheet's rows."""
    layout = find_layout(text, names, "," if is_sheet else None, is_header_first=is_header_first)
    width = len(layout.header)
    check_shape(0, width, limits)
    text = text if is_sheet else close_up(text, layout.separator)
    start = _offset_after(text, layout.last_line)
    text, footer = without_footer(text, layout, start, spares_numbers=is_legacy)
    line_count = count_byte(text, b"\n") - layout.last_line + (not text.endswith(b"\n"))
    has_returns = b"\r" in text
    # Empty lines and line breaks in cells are not rows, so until the rows are counted there is some room.
    most_lines = max(line_count, count_byte(text, b"\r") if has_returns else 0)
    check_shape((most_lines - _SPARE_LINES) // 2, width, limits)

    misfits = _Misfits(layout)
    na_is_missing = bare_na_is_missing and _quotes_all_text(text)
    nulls = ["", "NA"] if na_is_missing else [""]
    columns = _parse(pa.py_buffer(text)[start:], misfits, nulls, has_quotes=text.find(b'"', start) >= 0)
    if misfits.mended:
        misfits.put_back(columns)
    lines = np.arange(layout.last_line + 1, layout.last_line + 1 + len(columns[0]))
    has_breaks = len(lines) < line_count
    if has_breaks and not is_sheet:
        lines = _starting_lines(text, start, layout, len(lines))
    faults = (_long_rows(misfits, lines),) if misfits.long else ()

    is_tidy = not (misfits.mended or has_breaks or na_is_missing) and _has_nothing_to_tidy(
        text, start, layout
    )
    for index in range(0 if is_tidy else width):
        if has_breaks and has_returns:
            columns[index] = in_pieces(
                lambda cells: pc.replace_substring(cells, "\r\n", "\n"), columns[index]
            )
        columns[index] = tidy(columns[index])
    header = layout.header if is_tidy and text[:start].isascii() else _tidy_names(layout.header)
    separator = None if is_sheet else layout.separator
    return Grid(header, columns, lines, layout.first_line, separator, _notes(misfits, lines, footer), faults)


def _parse(body: pa.Buffer, misfits: _Misfits, nulls: list[str], *, has_quotes: bool) -> list[Cells]:
    names = [str(index) for index in range(len(misfits.layout.header))]
    if not body.size:
        return [pa.chunked_array([], pa.string())] * len(names)

    def read(*, on_all_cores: bool) -> list[Cells]:
        table = arrow_csv.read_csv(
            pa.BufferReader(body),
            arrow_csv.ReadOptions(
                column_names=names,
                use_threads=on_all_cores,
                block_size=max(MAX_LINE_LENGTH, len(names) << 12),
            ),
            arrow_csv.ParseOptions(
                delimiter=misfits.layout.separator,
                newlines_in_values=has_quotes,  # looking for them is slow
                ignore_empty_lines=False,
                invalid_row_handler=None if on_all_cores else misfits.take,
            ),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                check_utf8=False,
                null_values=nulls,
                strings_can_be_null=True,
                quoted_strings_can_be_null="NA" not in nulls,
            ),
        )
        return list(table.columns)

    if body.size > _LARGE_BODY:
        # Row numbers reach the handler only from a reader that has one thread, so misfits start it again.
        with suppress(pa.ArrowInvalid):
            return read(on_all_cores=True)
    try:
        return read(on_all_cores=False)
    except pa.ArrowInvalid as error:
        if misfits.overflowed:
            lines = [misfits.layout.last_line + 1 + place for place in misfits.mended]
            message = ngettext(
                "Very many rows don't have {count} cell like the rest, starting with {lines}. Write the "
                "whole table again, with one separator throughout.",
                "Very many rows don't have {count:,} cells like the rest, starting with {lines}. Write the "
                "whole table again, with one separator throughout.",
                len(names),
                lines=on_lines(lines[:EXAMPLES]),
            )
            raise Refusal(Fault("ragged_rows", message)) from error
        raise row_too_long() from error


def _offset_after(text: bytes, lines: int) -> int:
    offset = 0
    for _line in range(lines):
        offset = text.find(b"\n", offset) + 1 or len(text)
    return offset


def _quotes_all_text(text: bytes) -> bool:
    """Whether all text is quoted, as by R. There a bare NA is missing, and Namibia would be "NA"."""
    if not text.startswith(b'"'):
        return False
    head = text[: 1 << 16]
    head = head if head.count(b'"') % 2 == 0 else head[: head.rfind(b'"')]
    return not re.search(rb"[A-Za-z\x80-\xff]", _R_BARE_WORDS.sub(b"", head)[:-5])


def _has_nothing_to_tidy(text: bytes, start: int, layout: TextLayout) -> bool:
    spaces = {" ", "\t"} - (set() if b'"' in text else {layout.separator})
    return text.isascii() and all(text.find(space.encode(), start) < 0 for space in spaces)


def _tidy_names(names: list[str]) -> list[str]:
    return [" ".join((name or "").split()) for name in tidy(pa.chunked_array([names])).to_pylist()]


def _starting_lines(text: bytes, start: int, layout: TextLayout, rows: int) -> Ints:
    """Each row's first line, where cells span lines. Quoting must be exact, or a stray quote hides rows."""
    stream = io.BytesIO(text)
    stream.seek(start)
    reader = csv.reader(
        io.TextIOWrapper(stream, "utf-8", newline=""), delimiter=layout.separator, strict=True
    )
    ends = [0]
    try:
        ends.extend(reader.line_num for _row in reader)
    except csv.Error as error:
        message = _(
            "A quotation mark on line {line} is not closed, so the lines after it run together. Remove "
            'it, or put the cell in quotes and double those inside ("").',
            line=layout.last_line + ends[-1] + 1,
        )
        raise Refusal(Fault("open_quote", message)) from error
    return np.array(ends[:rows], np.int64) + layout.last_line + 1


def _long_rows(misfits: _Misfits, lines: Ints) -> Excerpt:
    places = list(misfits.long)
    cause = ngettext(
        "{count} row has more cells than the table's {columns}",
        "{count:,} rows have more cells than the table's {columns}",
        len(places),
        columns=ngettext("{count} column", "{count:,} columns", len(misfits.layout.header)),
    )
    remedy = _(
        "Write numbers with a decimal point and no thousands separator, and put text that holds the "
        "separator in quotes."
    )
    message = _(
        "{cause}, on {lines}, such as {example}.",
        cause=cause,
        lines=on_lines(lines[places]),
        example=quote(misfits.long[places[0]]),
    )
    shown = [Line(int(lines[place]), [Cell(misfits.long[place], True)]) for place in places[:EXCERPT_LINES]]
    fault = Fault("ragged_rows", f"{message} {remedy}")
    return Excerpt(fault, f"{cause}.", remedy, [""], shown, len(places) - len(shown))


def _notes(misfits: _Misfits, lines: Ints, footer: list[int]) -> tuple[str, ...]:
    notes = []
    if titles := misfits.layout.titles:
        notes.append(_("The text above the table, on {lines}, was skipped.", lines=on_lines(titles)))
    if footer:
        notes.append(_("The text below the table, on {lines}, was skipped.", lines=on_lines(footer)))
    if misfits.short:
        notes.append(
            _(
                "The last cells are absent on {lines}, and were taken as empty.",
                lines=on_lines(lines[misfits.short]),
            )
        )
    return tuple(notes)
