"""Puts a column of years, dates or times in order, and refuses if the order is in doubt."""

from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scoring.arrays import Ints
from scoring.faults import Fault, Refusal
from scoring.language import _, ngettext
from scoring.preparing.cells import as_levels, as_numbers
from scoring.reading import Table
from scoring.reading.dates import (
    DAYS,
    PERIODS,
    YEAR,
    column_readings,
    counts_in_years,
    fits,
    lacks_tens,
    likely_readings,
    lost_tens_message,
)
from scoring.reading.grid import matches
from scoring.reading.wording import examples, quote

# As numbers, these would sort wrongly: 03.2024, and 31012024 (which is refused).
_DATES_LIKE_NUMBERS = (r"[0-5]?\d\.(19|20)\d\d", r"[0-3]?\d[0-3]\d(19|20)\d\d")
_ISO_EXAMPLE = _("Write them as year-month-day, such as 2024-03-01.")


def periods(table: Table, column: str, rows: Ints) -> Ints:
    """For each of these rows, how many distinct times come before its own."""
    cells = table.cells[column].take(rows)
    if cells.null_count:
        gaps = rows[cells.is_null().to_numpy()]
        message = ngettext(
            "A split by time needs {column} in every row. Fill in or remove {count} row: {examples}.",
            "A split by time needs {column} in every row. Fill in or remove {count:,} rows: {examples}.",
            len(gaps),
            column=quote(column),
            examples=examples(gaps, table.cells[column], table.line),
        )
        raise Refusal(Fault("missing_times", message))
    levels, spellings = as_levels(cells)
    if not table.is_legacy and (counted := counts_in_years(spellings)):
        if not lacks_tens(counted[1]):
            return _ranks([*counted])[levels]
        raise Refusal(Fault("ambiguous_times", lost_tens_message(column)))
    if column in table.numeric and not any(matches(spellings, date).all() for date in _DATES_LIKE_NUMBERS):
        return _ranks([_sortable_numbers(spellings)])[levels]
    readings = _readings(spellings)
    if readings and all(np.array_equal(readings[0], other) for other in readings[1:]):
        return readings[0][levels]
    if readings:
        doubtful = rows[np.any([other != readings[0] for other in readings], axis=0)[levels]]
        message = _(
            "The dates in {column} can be read in more than one order, such as day first or month first: "
            "{examples}.",
            column=quote(column),
            examples=examples(doubtful, table.cells[column], table.line),
        )
        raise Refusal(Fault("ambiguous_times", f"{message} {_ISO_EXAMPLE}"))
    unread = rows[_odd_ones(spellings)[levels]]
    message = _(
        "A split by time needs numbers, or dates in one spelling with a clear century, but {column} has "
        "{examples}.",
        column=quote(column),
        examples=examples(unread, table.cells[column], table.line),
    )
    raise Refusal(Fault("unreadable_times", f"{message} {_ISO_EXAMPLE}"))


def _sortable_numbers(spellings: pa.Array) -> np.ndarray:
    with suppress(pa.ArrowInvalid):
        return np.asarray(pc.cast(spellings, pa.int64()))  # a float would merge times in nanoseconds
    return as_numbers(spellings)


def _readings(spellings: pa.Array) -> list[Ints]:
    """The order of the spellings under each layout that fits them all and is likely."""
    for zone in (None, "UTC"):
        with suppress(pa.ArrowInvalid):
            return [_ranks([pc.cast(spellings, pa.timestamp("us", zone)).cast(pa.int64()).to_numpy()])]
    readings, in_days = [], []
    for _layout, moments in column_readings(spellings):
        years, rest = np.divmod(moments, YEAR)
        readings.append(_ranks([moments]))
        months, days = np.divmod(rest // (YEAR // 10_000), 100)
        in_days.append((years * 12 + months) * 31 + days)
    return [readings[place] for place in likely_readings(in_days)]


def _ranks(keys: list[np.ndarray]) -> Ints:
    order = np.lexsort(keys[::-1])
    later = np.any([key[order][1:] != key[order][:-1] for key in keys], axis=0)
    ranks = np.zeros(len(order), np.int64)
    ranks[order[1:]] = np.cumsum(later)
    return ranks


def _odd_ones(spellings: pa.Array) -> np.ndarray:
    """The spellings that the best-fitting layout leaves over, or else all."""
    fitting = [*(fits(spellings, layout) for layout in (*DAYS, *PERIODS)), matches(spellings, r"[\d.]+")]
    odd = ~max(fitting, key=np.count_nonzero)
    return odd if odd.any() else ~odd
