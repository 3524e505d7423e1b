"""Undoes what programs do to a student's id or login: `21730392.0`, `2.1730392e+07`, `#0097`, `="0097"`."""

import re
from collections.abc import Iterable
from decimal import Decimal

# Brightspace and spreadsheets mark an id as text in these ways.
_MARKED = re.compile(r"""="(.*)"|[#'](.*)""")
_GROUPED = re.compile(r"([1-9][0-9]{0,2}([,.'’ ])[0-9]{3}(?:\2[0-9]{3})*)(?:[.,]0{1,2})?")
_FLOAT = re.compile(r"([0-9]+)[.,]0+")
_SCIENTIFIC = re.compile(r"([1-9](?:[.,][0-9]{1,30})?)[eE]\+([0-9]{2})")
_EXACT_DIGITS = 15  # of a float


def plain_id(cell: str) -> str:
    """The id as it was issued. One that may have lost digits is left as it is."""
    if marked := _MARKED.fullmatch(cell):
        cell = marked[1] or marked[2] or ""
    if grouped := _GROUPED.fullmatch(cell):
        return grouped[1].replace(grouped[2], "")
    digits, shown = _as_integer(cell)
    return digits if digits and len(digits) <= min(shown, _EXACT_DIGITS) else cell


def plain_ids(cells: Iterable[str]) -> list[str]:
    """A column's ids. R writes 2e+07 only where that is exact, and so among others written in full."""
    ids = [plain_id(cell) for cell in cells]
    lengths = {len(text) for text in ids if text.isdecimal() and len(text) <= _EXACT_DIGITS}
    in_full = (_as_integer(text)[0] if "e" in text else "" for text in ids)
    return [digits if len(digits) in lengths else text for digits, text in zip(in_full, ids, strict=True)]


def has_lost_digits(text: str) -> bool:
    """Whether `plain_id` had to leave this as a rounded number, such as 2.17E+07."""
    return bool(_as_integer(text)[0])


def _as_integer(cell: str) -> tuple[str, int]:
    """The digits of a whole number that is spelled as a float, and how many of them the cell shows."""
    if found := _FLOAT.fullmatch(cell):
        return found[1], len(found[1])
    if (found := _SCIENTIFIC.fullmatch(cell)) and (number := Decimal(cell.replace(",", "."))) == int(number):
        return str(int(number)), max(len(found[1]) - 1, 1)
    return "", 0
