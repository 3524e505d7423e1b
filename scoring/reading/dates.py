"""Dates and periods, in the spellings that spreadsheets and statistics packages give them."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scoring.arrays import Bools, Floats, Ints
from scoring.language import _
from scoring.reading.grid import PROBE, Cells, blank_out, flags, matches
from scoring.reading.wording import quote

# How each month's name starts in English, German, French, Spanish, Italian, Portuguese and Dutch.
_MONTHS = (
    *("j[aä]n|ene|gen", "f[eé][bv]", "m[aä]r|mrz|mrt|maa", "a[pbv]r", "ma[yig]|mei", "jun|juin|giu"),
    *("jul|juil|lug", "aug|ago|ao[uû]", "se[pt]", "o[cktu]t", "nov", "d[eéi][cz]"),
)
_QUARTER = r"(?:q|qtr|quarter)[-. ]*"
_FIELDS = {
    "Y": r"(?P<year>\d{4})",
    "y": r"(?P<short_year>\d{2})",
    "m": r"(?P<month>1[0-2]|0?[1-9])",
    "M": r"(?P<month>1[0-2]|0[1-9])",
    "b": rf"(?P<month_name>{'|'.join(_MONTHS)})[a-zäçéû]*",
    "d": r"(?P<day>3[01]|[12]\d|0?[1-9])(?:st|nd|rd|th)?",
    "D": r"(?P<day>3[01]|[12]\d|0[1-9])",
    "q": rf"{_QUARTER}0?(?P<quarter>[1-4])",
    "Q": rf"(?P<quarter>[1-4])(?:st|nd|rd|th|\.)? ?{_QUARTER}",  # 1Q, 1st quarter
    "t": r"[tk](?P<quarter>[1-4])",  # trimestre, kwartaal
    "r": r"(?P<numeral>i{1,3}|iv)",
    "n": r"m(?P<month>1[0-2]|0?[1-9])",  # Stata's 2024m3
    "p": r"(?:[hsw]|wk|[ck]w|week)[-. ]*(?P<day>\d{1,2})",  # a half-year or week, as a day of month 0
    "P": r"(?P<day>5[0-3]|[0-4]?\d)",  # a week with no letter
    "F": r"(?:fy ?)?",
    "E": "[-/\N{EN DASH}](?:[0-9]{4}|[0-9]{2})",  # the end of 2003-2004 or 2003/04
    "-": r"[-/., ]+",
    ":": r"[-/.,:_ ]+",
    "~": r"[-/.,:_'’ ]*",
}
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_CLOCK = (
    r"\.?(?:[t,: ]+(?P<hour>\d{1,2}):(?P<minute>\d{2})(?::(?P<second>\d{2}(?:\.\d+)?))? ?(?P<half>[ap]m)?"
    r"(?:z| ?utc|\+00:?00)?)?"
)
DAYS = ("Y-m-d", "YMD", "d-m-Y", "m-d-Y", "d~b~Y", "b~d-Y", "Y~b~d", "d-m-y", "m-d-y", "y-m-d", "d~b~y")
PERIODS = (
    *("Y:m", "m:Y", "b~Y", "Y~b", "Y~n", "n:Y", "Y~p", "p:Y"),
    *("FY~q", "q~FY", "Q~FY", "Y:Q", "Y~t", "t:Y", "Y~r", "r~Y"),
)
# Only a whole column shows that these are periods: Jan-05 could be a day, and 2003-04 a month.
_LOOSE_PERIODS = ("b~y", "y~b", "m:y", "y:m", "q~Fy", "Q~Fy", "Fy~q", "y~n", "FYE")
_WEEKS = ("Y:P", "P:Y", "YP")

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
        month = _places(fields["month_name"], _MONTHS)
    if "numeral" in fields:
        month = 3 * _places(fields["numeral"], ("i", "ii", "iii", "iv")) - 2
    if "quarter" in fields:
        month = 3 * number("quarter") - 2
    if "half" in fields:
        morning, evening = (flags(pc.equal(fields["half"], half)) for half in ("am", "pm"))
        hour = np.where(morning | evening, hour % 12 + 12 * evening, hour)
    clock = (hour * 60 + number("minute")) * 60_000_000 + number("second", scale=1_000_000)
    day = year * 10_000 + month * 100 + number("day", absent=1)
    return pa.chunked_array([pa.array(day * _DAY + clock, mask=flags(found.is_null()))])


def _places(words: Cells, patterns: Sequence[str]) -> Ints:
    """The pattern that each word matches, counted from 1."""
    distinct = pc.unique(words.fill_null(""))
    places = [
        next((place for place, pattern in enumerate(patterns, 1) if re.fullmatch(pattern, word)), 0)
        for word in distinct.to_pylist()
    ]
    return np.asarray(np.array(places, np.int64)[pc.index_in(words.fill_null(""), distinct).to_numpy()])


def column_readings(spellings: pa.Array) -> Iterator[tuple[str, Ints]]:
    """Each layout that fits all of a column's distinct spellings, with their moments.

    Looser layouts are tried only if no stricter one fits.
    """
    cells, first = pa.chunked_array([spellings]), (spellings[0].as_py() or "").lower()
    if (counts := counts_in_years(spellings)) and lacks_tens(counts[1]):
        return
    for layouts in ((*DAYS, *PERIODS), _LOOSE_PERIODS, _WEEKS):
        fitting = [layout for layout in layouts if re.fullmatch(_pattern(layout), first)]
        readings = [(layout, found) for layout in fitting if (found := _reading(cells, layout)) is not None]
        if readings:
            yield from readings
            return


def _reading(cells: Cells, layout: str) -> Ints | None:
    if (found := moments(cells, layout)).null_count:
        return None
    years, rest = np.divmod(found.to_numpy(), YEAR)
    if layout in ("b~y", "y~b", "m:y", "y:m") and _could_be_days(np.unique(years % 100)):
        return None
    if layout in ("m:y", "y:m") and len(np.unique(rest)) < 12:  # ranges such as 1-10 look the same
        return None
    if layout in _WEEKS and not 1900 <= years.min() <= years.max() < 2100:
        return None
    if "E" in layout and not _are_spans(cells, years):
        return None
    full = _with_centuries(years % 100) if "y" in layout else years
    return None if full is None else full * YEAR + rest


def counts_in_years(spellings: pa.Array) -> tuple[Ints, Ints] | None:
    """The years and the counts, if these are like 2022.9 and 2022.10, which as numbers sort wrongly.

    Counts have no leading zero and differ in length. Decimals have as many digits each, or else end in no
    zero and fill the whole range.
    """
    pattern = r"^(?P<year>(?:19|20)\d\d|\d+\.)\.?(?P<count>0|[1-9]\d{0,2})$"
    if not len(spellings) or pc.extract_regex(spellings[:PROBE], pattern).null_count:
        return None
    if (found := pc.extract_regex(spellings, pattern)).null_count:
        return None
    years, counts = (
        np.asarray(pc.ascii_rtrim(part, ".").cast(pa.float64()), np.int64) for part in found.flatten()
    )
    seen = np.unique(counts)
    if seen[0] > 9 or seen[-1] < 10:
        return None
    are_weeks = years.min() >= 1900 and years.max() < 2100 and seen[-1] <= 53
    is_shown = (seen[seen > 0] % 10 == 0).any() or (np.diff(seen[seen > 9]) == 1).any()
    return (years, counts) if (are_weeks and is_shown) or np.isin(range(1, 12), seen).all() else None


def lacks_tens(counts: Ints) -> bool:
    """Whether a spreadsheet has made 2022.1 of 2022.10, so that week 1 and week 10 are spelled alike."""
    seen = set(np.unique(counts).tolist())
    tens = range(10, max(seen) + 1, 10)
    return not seen.intersection(tens) and any(ten // 10 in seen for ten in tens)


def lost_tens_message(column: str) -> str:
    return _(
        "The order of {column} is in doubt: it counts weeks or months after a point, and 10 has lost its "
        "zero, so 2024.1 may be the first or the tenth. Write them as 2024-W10 or 2024-10.",
        column=quote(column),
    )


def _could_be_days(numbers: Ints) -> bool:
    """Whether they span a month, or skip some as years would not."""
    is_month = numbers[0] <= 3 and numbers[-1] >= 28
    return bool(numbers[0] >= 1 and numbers[-1] <= 31 and (is_month or (np.diff(numbers) > 1).any()))


def _are_spans(cells: Cells, years: Ints) -> bool:
    """Whether each ends after it starts: in the next year if two digits say so, or within a few decades."""
    ends = pc.replace_substring_regex(cells, r"^\D*\d+\D", "").cast(pa.int64()).to_numpy()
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


def iso_readings(spellings: pa.Array, order: str = "") -> Iterator[pa.Array]:
    """The distinct spellings as ISO dates, under each layout of days that gives dates which exist.

    `order`, such as "dmy", leaves the layouts that have their parts in that order or name the month.
    """
    cells = pa.chunked_array([spellings])
    if matches(cells, "[0-9]{5}").all():
        yield from_serials(cells).combine_chunks()
    for layout in (*DAYS, "DMY", "MDY"):
        parts = re.sub("[^ymdb]", "", layout.lower())
        if order and parts != order and "b" not in parts and not layout.startswith("Y"):
            continue
        if not fits(cells[:1], layout).all() or (found := _reading(cells, layout)) is None:
            continue
        days, clock = np.divmod(found, _DAY)
        with suppress(pa.ArrowInvalid):
            typed = pc.replace_substring_regex(pa.array(days.astype(str)), r"(\d\d)(\d\d)$", r"-\1-\2")
            times = typed.cast(pa.timestamp("us")).to_numpy() + clock.astype("timedelta64[us]")
            unit = "D" if not clock.any() else "us" if (clock % 1_000_000).any() else "s"
            yield pc.replace_substring(pa.array(times.astype(f"datetime64[{unit}]").astype(str)), "T", " ")


def from_serials(cells: Cells) -> Cells:
    """A spreadsheet's day numbers, which count from 30 December 1899, as ISO dates."""
    days = blank_out(cells, pa.array(~matches(cells, "[0-9]{5}"))).cast(pa.int32())
    return pc.subtract(days, 25_569).cast(pa.int32()).cast(pa.date32()).cast(pa.string())


def _pattern(layout: str) -> str:
    pattern = "".join(_FIELDS[field] for field in layout)
    return _WEEKDAY + pattern + _CLOCK if layout in DAYS else pattern
