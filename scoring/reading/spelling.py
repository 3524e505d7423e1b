"""Patterns for how programs spell numbers and gaps. Each works in both `re` and RE2."""

import re

_EXPONENT = r"(?:[eE][+-]?[0-9]+)?"
_INFINITY = r"[+-]?(?i:inf|infinity)"
GROUPING = " '’"


def _number(mark: str, grouping: str) -> str:
    grouped = "|".join(f"[1-9][0-9]{{0,2}}(?:[{gap}][0-9]{{3}})+" for gap in grouping + GROUPING)
    return f"[+-]?(?:(?:[0-9]+|{grouped})(?:[{mark}][0-9]*)?|[{mark}][0-9]+){_EXPONENT}|{_INFINITY}"


# A number, by its decimal mark.
NUMBER = {".": _number(".", ","), ",": _number(",", ".")}
# R, pandas, Julia, SQL and Stata, then spreadsheet errors in any language.
MISSING = (
    r"(?i:n/?a|n\.a\.|[+-]?nan|<na>|null|none|missing|nothing)|\.[a-z.]?|[-–—?]"
    r"|#(?:N/[AD]|NV|N/B|[^ ]{2,14}[!?]|#+)|Err:[0-9]{3}"
)
# Digits that name something: with a leading zero, or too many for a float to hold.
CODE = r"[+-]?0[0-9].*|[0-9]{16,}"
# The names that pandas, R and readr give to a column of row numbers, also after reading it back in.
INDEX_NAME = re.compile(r"|Unnamed: \d+(\.\d+)?|__index_level_\d+__|\.\.\.1")
ID_NAME = re.compile(r"(^|[\W_])(?i:id)$|[a-z]I[Dd]$")  # to search for
# What a spreadsheet's formats put beside a number.
UNIT = r"[A-Z]{0,3}\$|[€£¥₹₩₽₺%]|USD|EUR|GBP|CHF|JPY|CNY|CAD|AUD|INR|SEK|NOK|DKK|PLN|CZK|kr\.?|zł|Kč|Ft"
# A year, by itself or as in 1963.25, 19632, 196304 and 19630401.
YEAR_NUMBER = r"(1[5-9]|20)\d\d(\.\d+|[1-4]|(0[1-9]|1[0-2])([0-3]\d)?)?"

_ANY_NUMBER = re.compile(f"{NUMBER['.']}|{NUMBER[',']}")
_MISSING = re.compile(MISSING)
_TYPOGRAPHIC = str.maketrans("\u00a0\u2009\u202f−", "   -")


def is_number(cell: str) -> bool:
    return _ANY_NUMBER.fullmatch(cell if cell.isascii() else cell.translate(_TYPOGRAPHIC)) is not None


def is_missing(cell: str) -> bool:
    return not cell or _MISSING.fullmatch(cell) is not None
