"""Dates and periods, in the spellings that spreadsheets and statistics packages give them."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scoring.arrays import Bools, Floats, Ints
from scoring.reading.grid import Cells, blank_out, flags, matches

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_FIELDS = {
    "Y": r"(?P<year>\d{4})",
    "y": r"(?P<short_year>\d{2})",
    "m": r"(?P<month>1[0-2]|0?[1-9])",
    "M": r"(?P<month>1[0-2]|0[1-9])",
    "b": rf"(?P<month_name>{'|'.join(_MONTHS)})[a-z]*",
    "d": r"(?P<day>3[01]|[12]\d|0?[1-9])(?:st|nd|rd|th)?",
    "D": r"(?P<day>3[01]|[12]\d|0[1-9])",
    "q": r"q(?P<quarter>[1-4])",
    "n": r"m(?P<month>1[0-2]|0?[1-9])",  # Stata's 2024m3
    "p": r"[hw](?P<day>\d{1,2})",  # a half-year or week, as a day of month 0
    "E": "[-/\N{EN DASH}](?:[0-9]{4}|[0-9]{2})",  # the end of 2003-2004 or 2003/04
    "-": r"[-/., ]+",
    "~": r"[-/.,: ]*",
}
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_CLOCK = (
    r"\.?(?:[t,: ]+(?P<hour>\d{1,2}):(?P<minute>\d{2})(?::(?P<second>\d{2}(?:\.\d+)?))? ?(?P<half>[ap]m)?"
    r"(?:z| ?utc|\+00:?00)?)?"
)
DAYS = ("Y-m-d", "YMD", "d-m-Y", "m-d-Y", "d~b~Y", "b~d-Y", "Y~b~d", "d-m-y", "m-d-y", "y-m-d", "d~b~y")
PERIODS = ("Y-m", "m-Y", "b~Y", "Y~b", "Y~n", "Y~q", "q~Y", "Y~p")
# Only a whole column shows that these are periods: Jan-05 could be a day, and 2003-04 a month.
_LOOSE_PERIODS = ("b~y", "q~y", "y~q", "YE")

# A moment is the number YYYYMMDD times this, plus the microseconds since midnight.
_DAY = 86_400_000_000
YEAR = 10_000 * _DAY
_LAST_YEAR_OF_THIS_CENTURY = 68
_LATEST_SHORT_YEAR = 2049
_MIN_REGULAR_DAYS = 30
_LONGEST_GAP = 9  # in steps: a weekend with holidays, at the end of a short month


def fits(cells: Cells, layout: str) -> Bools:
    return matches(pc.utf8_lower(cells), _pattern(layout))


def moments(cells: Cells, layout: str) -> Cells:
    """Integers that are equal and ordered as the times are; null where a cell doesn't fit the layout."""
    found = pc.extract_regex(pc.utf8_lower(cells), f"^{_pattern(layout)}$")
    fields = dict(zip((field.name for field in found.type), found.flatten(), strict=True))

    def number(name: str, absent: int = 0, scale: int = 1) -> Ints:
        if name not in fields:
            return np.full(len(cells), absent)
        values = pc.utf8_lpad(fields[name].fill_null(""), 1, "0").cast(pa.float64()).to_numpy()
        scaled: Ints = np.rint(values * scale).astype(np.int64)
        return scaled

    year, month, hour = number("year"), number("month"), number("hour")
    if "short_year" in fields:
        year = number("short_year")
        year += np.where(year > _LAST_YEAR_OF_THIS_CENTURY, 1900, 2000)
    if "month_name" in fields:
        month = pc.index_in(fields["month_name"], pa.array(_MONTHS)).fill_null(0).to_numpy() + 1
    if "quarter" in fields:
        month = 3 * number("quarter") - 2
    if "half" in fields:
        morning, evening = (flags(pc.equal(fields["half"], half)) for half in ("am", "pm"))
        hour = np.where(morning | evening, hour % 12 + 12 * evening, hour)
    clock = (hour * 60 + number("minute")) * 60_000_000 + number("second", scale=1_000_000)
    day = year * 10_000 + month * 100 + number("day", absent=1)
    return pa.chunked_array([pa.array(day * _DAY + clock, mask=flags(found.is_null()))])


def column_readings(spellings: pa.Array) -> Iterator[tuple[str, Ints]]:
    """Each layout that fits all of a column's distinct spellings, with their moments."""
    cells, is_read = pa.chunked_array([spellings]), False
    for layout in (*DAYS, *PERIODS, *_LOOSE_PERIODS):
        if (is_read and layout in _LOOSE_PERIODS) or not fits(cells[:1], layout).all():
            continue
        if (found := moments(cells, layout)).null_count:
            continue
        years, rest = np.divmod(found.to_numpy(), YEAR)
        if layout == "b~y" and _could_be_days(np.unique(years % 100)):
            continue
        if "E" in layout and not _are_spans(cells, years):
            continue
        if (full := _with_centuries(years % 100) if "y" in layout else years) is not None:
            is_read = True
            yield layout, full * YEAR + rest


def _could_be_days(numbers: Ints) -> bool:
    return bool(numbers[0] >= 1 and numbers[-1] <= 31 and (numbers[-1] >= 28 or (np.diff(numbers) > 1).any()))


def _are_spans(cells: Cells, years: Ints) -> bool:
    """Whether each ends after it starts: in the next year if two digits say so, or within a few decades."""
    ends = pc.replace_substring_regex(cells, r"^\d+\D", "").cast(pa.int64()).to_numpy()
    return bool(np.where(ends < 100, ends == (years + 1) % 100, (ends > years) & (ends < years + 30)).all())


def _with_centuries(years: Ints) -> Ints | None:
    """Two-digit years start after their longest gap. None if they could as well start after another."""
    distinct = np.unique(years)
    gaps = np.diff(distinct, prepend=distinct[-1] - 100)
    if gaps.max() <= 50 and (gaps > 1).sum() != 1:
        return None
    last = distinct[gaps.argmax() - 1]
    return np.asarray(_LATEST_SHORT_YEAR - (_LATEST_SHORT_YEAR - last) % 100 - (last - years) % 100)


def likely_readings(readings: Sequence[Floats | Ints]) -> list[int]:
    """The places of those that have many days, close together and with no long gap; or else of all.

    Each reading is in days. Read the wrong way, dates such as 09/03/15 leave gaps or scatter over decades.
    """
    gaps = [np.diff(np.unique(days // 1)) for days in readings]
    spans = {
        place: each.sum()
        for place, each in enumerate(gaps)
        if len(each) >= _MIN_REGULAR_DAYS and each.max() <= _LONGEST_GAP * each.min()
    }
    return [place for place in spans if spans[place] < 2 * min(spans.values())] or [*range(len(readings))]


def from_serials(cells: Cells) -> Cells:
    """A spreadsheet's day numbers, which count from 30 December 1899, as ISO dates."""
    days = blank_out(cells, pa.array(~matches(cells, "[0-9]{5}"))).cast(pa.int32())
    return pc.subtract(days, 25_569).cast(pa.int32()).cast(pa.date32()).cast(pa.string())


def _pattern(layout: str) -> str:
    pattern = "".join(_FIELDS[field] for field in layout)
    return _WEEKDAY + pattern + _CLOCK if layout in DAYS else pattern
