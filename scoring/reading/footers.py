"""Cuts off the notes below a table, before their commas and quotes can be taken for cells."""

import csv
import re
from statistics import median

from scoring.reading.layout import TextLayout, used_width
from scoring.reading.spelling import is_number
from scoring.reading.text import count_byte

_MAX_LINES = 60
_TAIL = 1 << 14
_MIN_WORDS = 5
_OPENING = re.compile(
    r"((data )?sources?|(foot)?notes?|quellen?|fuentes?|fonte|bron|stand|anmerkung\w*|legend)\s*(:|$)"
    r"|[#*†]+ |[-_=*]{4,}$|©|\(c\) |(copyright|retrieved|accessed|downloaded|last updated?)[: ]",
    re.I,
)


def without_footer(
    text: bytes, layout: TextLayout, start: int, *, spares_numbers: bool
) -> tuple[bytes, list[int]]:
    """The text, whose rows begin at `start`, and the lines of notes that were cut from its end."""
    if layout.width < 2:
        return text, []
    # The first of these lines is the first row, or is cut short.
    lines = text[max(start, len(text) - _TAIL) :].rsplit(b"\n", _MAX_LINES)[1:]
    cut, filled = None, []
    for back, line in enumerate(reversed(lines), 1):
        if not any(cells := _cells(line, layout)):
            continue
        if _is_row(cells, layout) and not (_is_one_text(cells, layout) and len(cells[0].split()) > 2):
            break
        if spares_numbers and any(map(is_number, cells[: layout.width])):
            break
        filled.append(back)
        is_after_gap = back < len(lines) and not any(_cells(lines[-back - 1], layout))
        cut = back if _opens_notes(cells, layout, is_after_gap=is_after_gap) else cut
    if cut is None:
        return text, []
    table = text[: len(text) - len(b"\n".join(lines[-cut:]))]
    if count_byte(table, b'"') % 2:  # the lines may lie within a cell
        return text, []
    end = count_byte(table, b"\n") + cut + 1
    return table, [end - back for back in reversed(filled) if back <= cut]


def _cells(line: bytes, layout: TextLayout) -> list[str]:
    typed = line.decode(errors="replace").replace("\r", " ").rstrip(" ")
    cells = next(
        csv.reader([typed], delimiter=layout.separator, skipinitialspace=layout.separator == " "), []
    )
    return [cell if cell.strip() else "" for cell in cells]


def _is_row(cells: list[str], layout: TextLayout) -> bool:
    """Whether it has numbers in most columns of numbers, or else fills most columns."""
    numbers = sum(is_number(cells[index].strip()) for index in layout.numeric if index < len(cells))
    if layout.numeric:
        return 2 * numbers > len(layout.numeric)
    return 2 * sum(map(bool, cells)) > layout.width >= used_width(cells)


def _is_one_text(cells: list[str], layout: TextLayout) -> bool:
    """Whether it is a single cell, or a sentence that was split at its commas."""
    rest = [cell for cell in cells if cell][1:]
    return layout.separator == " " or all(cell.startswith(" ") and not layout.is_spaced for cell in rest)


def _opens_notes(cells: list[str], layout: TextLayout, *, is_after_gap: bool) -> bool:
    """Whether it starts as notes do, or is a phrase that stands apart, or is far longer than a label."""
    # Notes start at the table's left edge. Further in, a lone word is a row with gaps.
    edge = next((index for index, name in enumerate(layout.header) if name), 0)
    label = next((cell for cell in cells[: edge + 1] if cell), "").strip()
    if _OPENING.match(label):  # beside a figure, a bare “Legend” names a row
        return not (label.isalpha() and len(cells) == layout.width and any(map(is_number, cells)))
    if _is_row(cells, layout) or not _is_one_text(cells, layout) or not re.search(r"[^\W\d]{2}", label):
        return False
    if layout.separator == " " and len(cells) <= layout.width and not is_after_gap:
        return False
    words, usual = len(" ".join(cells).split()), median([len(each.split()) for each in layout.labels] or [0])
    # Below a column of numbers or dates, any phrase stands apart.
    is_below_figures = 2 * sum(each[:1].isdigit() for each in layout.labels) > len(layout.labels)
    if is_below_figures and not label[0].isdigit() and (words > 1 or len(cells) == 1):
        return True
    is_sentence = label.endswith(".") and words > usual + 1
    return (is_after_gap and words > 1) or is_sentence or words >= max(_MIN_WORDS, 2 * usual + 1)
