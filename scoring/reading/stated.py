"""Carries out an instructor's reading options: the encoding, the lines to read, missing values and dates."""

import re
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scoring.arrays import Ints
from scoring.faults import Fault, Refusal
from scoring.language import _
from scoring.reading.dates import iso_readings
from scoring.reading.grid import Cells, Grid, blank_out
from scoring.reading.options import Reading, listed_encoding
from scoring.reading.spelling import ID_NAME, MISSING
from scoring.reading.wording import on_lines, quote

_SHOWN_LINES = 12
_SHOWN_LENGTH = 200
_HEAD = 1 << 16


def decoded(data: bytes, reading: Reading) -> bytes:
    """The text as UTF-8, from the stated encoding. Text that plainly is UTF-8 stays so."""
    name = reading.options.encoding
    try:
        # Of several files, the others may have been saved as UTF-8 since.
        if (
            reading.like is not None
            and b"\0" not in data[:4]
            and data.decode(errors="ignore").encode() == data
        ):
            return data
        text = data.decode(listed_encoding(name) or "utf-8")
    except UnicodeDecodeError as error:
        message = _(
            "Line {line} is not in the encoding {name}. Choose another, or leave it automatic.",
            line=data.count(b"\n", 0, error.start) + 1,
            name=quote(name),
        )
        raise Refusal(Fault("encoding", message)) from error
    reading.used.add(("encoding", name))
    return text.encode()


def stated_lines(text: bytes, reading: Reading, *, is_sheet: bool, is_whole: bool) -> tuple[bytes, list[str]]:
    """Empties the lines above the stated header and those to skip, so that the rest keep their numbers."""
    head = text[:_HEAD]
    starts = _line_starts(head, is_sheet)[: _SHOWN_LINES + 1]
    reading.first_lines = [
        head[start:end].decode(errors="replace").rstrip()[:_SHOWN_LENGTH] for start, end in pairwise(starts)
    ]
    header_row, skip_rows = reading.options.header_row, reading.options.skip_rows
    if header_row is None and not skip_rows:
        return text, []
    starts = _line_starts(text.rstrip(b"\r\n\t ,;"), is_sheet)
    starts[-1], count = len(text), len(starts) - 1

    def words(line: int) -> set[str]:
        typed = text[starts[line - 1] : starts[line]] if 0 < line <= count else b""
        return set(re.findall(r'[^\s,;|"]+', typed.decode(errors="replace").casefold()))

    above = 0
    if (header_row == 0 and reading.like is None) or (
        header_row and (names := words(header_row)) and (reading.like is None or names & reading.like)
    ):
        reading.used.add(("header_row", header_row))
        reading.frame |= words(header_row)
        above = max(header_row - 1, 0)
    skipped = set()
    for row in skip_rows:
        line = row if row >= 0 else count + 1 + row
        is_there = above < line <= count and line != header_row and (row > 0 or is_whole)
        if is_there and (reading.like is None or words(line) <= reading.like):
            reading.used.add(("skip_rows", row))
            reading.frame |= words(line)
            skipped.add(line)
    parts, start = [b"\n" * above], starts[above]
    for line in sorted(skipped):
        parts += [text[start : starts[line - 1]], b"\n"]
        start = starts[line]
    notes = (
        [_("As chosen, the text on {lines} was skipped.", lines=on_lines(sorted(skipped)))] if skipped else []
    )
    return b"".join([*parts, text[start:]]), notes


def _line_starts(text: bytes, is_sheet: bool) -> Ints:
    """Where each line starts, and the last one ends. A sheet's row may have line breaks in its cells."""
    codes = np.frombuffer(text, np.uint8)
    ends = np.flatnonzero(codes[:-1] == ord("\n"))
    if is_sheet:
        ends = ends[np.searchsorted(np.flatnonzero(codes == ord('"')), ends) % 2 == 0]
    return np.concatenate([[0], ends + 1, [len(text)]])


def without_missing_codes(cells: Cells, name: str, reading: Reading) -> Cells:
    """Empties the cells that hold a stated code. -999 also stands for -999.0 and -999,00."""
    for item in reading.options.missing_values:
        column, _sign, code = (part.strip() for part in item.rpartition("="))
        if not column and ID_NAME.search(name):  # the row with the id 99 has not lost it
            continue
        found = pc.equal(cells, item.strip())
        if column.casefold() in ("", name.casefold()) and code:
            found = pc.or_(found, pc.match_substring_regex(cells, _pattern(code)))
        if pc.any(found).as_py():
            reading.used.add(("missing_values", item))
            cells = blank_out(cells, found)
    return pa.chunked_array(cells.chunks, pa.string())


def _pattern(code: str) -> str:
    if not (number := re.fullmatch(r"([-−]?)(\d+)(?:[.,](\d*?)0*)?", code)):
        return "^" + "".join(f"\\x{{{ord(char):x}}}" for char in code) + "$"
    sign, whole, decimals = number.groups()
    # Not 999,000 or 999.000, which may be thousands, unless the code is negative.
    zeros = "0*" if sign else "(0{0,2}|0{4,})"
    return f"^{'[-−]' if sign else ''}{whole}" + (f"[.,]{decimals}0*$" if decimals else f"([.,]{zeros})?$")


def as_dates(grid: Grid, index: int, name: str, reading: Reading) -> Cells:
    """A column of dates, written as year-month-day. Refuses unless they can be read in just one way."""
    cells, order = grid.columns[index], reading.options.date_order
    cells = blank_out(cells, pc.match_substring_regex(cells, f"^(?:{MISSING})$"))
    reading.used.add(("date_order", order))
    if not len(spellings := pc.unique(cells).drop_null()):
        return cells
    readings = list(iso_readings(spellings, order))
    if readings and all(map(readings[0].equals, readings)):
        return pa.chunked_array([readings[0]]).take(pc.index_in(cells, spellings))
    examples = grid.examples(index, np.flatnonzero(cells.is_valid().to_numpy()))
    if readings:
        message = _(
            "The dates in {name} can be read in more than one order: {examples}. Choose their order.",
            name=quote(name),
            examples=examples,
        )
        raise Refusal(Fault("date_order", message))
    message = _(
        "{name} can't be read as dates, which need a day, a month and a year, in one spelling and in any "
        "chosen order. It starts with {examples}. Months, quarters and weeks need no type.",
        name=quote(name),
        examples=examples,
    )
    raise Refusal(Fault("date_columns", message))
