"""Puts a column of years, dates or times in order, and refuses if the order is in doubt."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scoring.arrays import Ints
from scoring.faults import Fault, Refusal
from scoring.preparing.cells import as_levels, as_numbers
from scoring.reading import Table
from scoring.reading.wording import count, examples, quote

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_FIELDS = {
    "Y": r"(?P<year>\d{4})",
    "y": r"(?P<short_year>\d{2})",
    "m": r"(?P<month>1[0-2]|0?[1-9])",
    "b": rf"(?P<month_name>{'|'.join(_MONTHS)})[a-z]*",
    "d": r"(?P<day>3[01]|[12]\d|0?[1-9])(?:st|nd|rd|th)?",
    "q": r"(?:q(?P<quarter>[1-4]))",
    "p": r"[hmw](?P<period>\d{1,2})",  # a half-year, month or week, as Stata and ISO 8601 write them
    "-": r"[-/., ]+",
    "~": r"[-/.,: ]*",
}
_CLOCK = r"(?:[t, ]+(?P<hour>\d{1,2}):(?P<minute>\d{2})(?::(?P<second>\d{2}(?:\.\d+)?))? ?(?P<half>[ap]m)?)?"
_DATES = ("Y-m-d", "d-m-Y", "m-d-Y", "d~b~Y", "b~d-Y", "Y~b~d", "d-m-y", "m-d-y", "y-m-d", "d~b~y")
_PERIODS = ("Y-m", "m-Y", "b~Y", "Y~b", "Y~q", "q~Y", "Y~p")
_PATTERNS = [
    f"^{''.join(_FIELDS[field] for field in layout)}{_CLOCK if layout in _DATES else ''}$"
    for layout in (*_DATES, *_PERIODS)
]
# As numbers, these would sort wrongly: 03.2024, 2024.10 after 2024.9, and 31012024 (which is refused).
_DATES_LIKE_NUMBERS = (
    r"^(1[0-2]|0?[1-9])\.(19|20)\d\d$",
    r"^(19|20)\d\d\.(1[0-2]|[1-9])$",
    r"^[0-3]?\d[0-3]\d(19|20)\d\d$",
)
_LARGEST_FIRST = ("year", "short_year", "quarter", "period", "month", "month_name", "day")
_ISO_EXAMPLE = "Write them as year-month-day, such as 2024-03-01."


def periods(table: Table, column: str, rows: Ints) -> Ints:
    """For each of these rows, how many distinct times come before its own."""
    cells = table.cells[column].take(rows)
    if cells.null_count:
        gaps = rows[cells.is_null().to_numpy()]
        message = (
            f"A split by time needs {quote(column)} in every row. Fill in or remove "
            f"{count(len(gaps), 'row')}: {examples(gaps, table.cells[column], table.line)}."
        )
        raise Refusal(Fault("missing_times", message))
    levels, spellings = as_levels(cells)
    if column in table.numeric and not any(_all_match(spellings, date) for date in _DATES_LIKE_NUMBERS):
        return _ranks([_sortable_numbers(spellings)])[levels]
    readings = list(_readings(spellings))
    if readings and all(np.array_equal(readings[0], other) for other in readings[1:]):
        return readings[0][levels]
    if readings:
        doubtful = rows[np.any([other != readings[0] for other in readings], axis=0)[levels]]
        message = (
            f"The dates in {quote(column)} can be read in more than one order, such as day first or month "
            f"first: {examples(doubtful, table.cells[column], table.line)}. {_ISO_EXAMPLE}"
        )
        raise Refusal(Fault("ambiguous_times", message))
    unread = rows[_odd_ones(spellings)[levels]]
    message = (
        f"A split by time needs numbers, or dates in one spelling with a clear century, but {quote(column)} "
        f"has {examples(unread, table.cells[column], table.line)}. {_ISO_EXAMPLE}"
    )
    raise Refusal(Fault("unreadable_times", message))


def _sortable_numbers(spellings: pa.Array) -> np.ndarray:
    with suppress(pa.ArrowInvalid):
        return np.asarray(pc.cast(spellings, pa.int64()))  # a float would merge times in nanoseconds
    return as_numbers(spellings)


def _readings(spellings: pa.Array) -> Iterator[Ints]:
    """The order of the spellings under each layout that fits them all."""
    for zone in (None, "UTC"):
        with suppress(pa.ArrowInvalid):
            yield _ranks([pc.cast(spellings, pa.timestamp("us", zone)).cast(pa.int64()).to_numpy()])
            return
    lowered = _lowered(spellings)
    for pattern in _PATTERNS:
        if _all_match(lowered, pattern):
            found = pc.extract_regex(lowered, pattern)
            if keys := _keys({field.name: found.field(field.name) for field in found.type}):
                yield _ranks(keys)


def _keys(fields: dict[str, pa.Array]) -> list[np.ndarray]:
    """Sort keys, largest unit first. There are none if two-digit years could lie in either century."""
    if "month_name" in fields:
        fields["month_name"] = pc.index_in(fields["month_name"], pa.array(_MONTHS))
    keys = [as_numbers(fields[name]) for name in _LARGEST_FIRST if name in fields]
    if "short_year" in fields:
        keys[0] = min((keys[0], (keys[0] + 50) % 100), key=np.ptp)
        if np.ptp(keys[0]) >= 50:
            return []
    if "hour" in fields:
        hour, minute, second = (
            as_numbers(pc.utf8_lpad(fields[n], 1, "0")) for n in ("hour", "minute", "second")
        )
        half = fields["half"].to_numpy(zero_copy_only=False)
        keys += [np.where(half == "", hour, hour % 12 + 12 * (half == "pm")), minute, second]
    return keys


def _ranks(keys: list[np.ndarray]) -> Ints:
    order = np.lexsort(keys[::-1])
    later = np.any([key[order][1:] != key[order][:-1] for key in keys], axis=0)
    ranks = np.zeros(len(order), np.int64)
    ranks[order[1:]] = np.cumsum(later)
    return ranks


def _odd_ones(spellings: pa.Array) -> np.ndarray:
    """The spellings that the best-fitting layout leaves over, or else all."""
    lowered = _lowered(spellings)
    fits = (pc.match_substring_regex(lowered, pattern) for pattern in (*_PATTERNS, r"^[\d.]+$"))
    odd = ~np.asarray(max(fits, key=lambda fit: fit.true_count))
    return odd if odd.any() else ~odd


def _all_match(spellings: pa.Array, pattern: str) -> bool:
    return bool(pc.all(pc.match_substring_regex(spellings, pattern)).as_py())


def _lowered(spellings: pa.Array) -> pa.Array:
    return pc.utf8_lower(pc.utf8_trim_whitespace(spellings))
