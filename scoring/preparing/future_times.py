"""Continues a series' times, in their own spelling."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from decimal import Decimal, InvalidOperation
from itertools import count, islice
from typing import TYPE_CHECKING

import numpy as np

from scoring.arrays import Ints

if TYPE_CHECKING:  # every process loads this module, and pandas takes 0.3 s
    import pandas as pd

# A time is its cells in the time columns. Given a period's code and a number, this gives so many later times.
Continuation = Callable[[int, int], list[tuple[str, ...]]]

_DAYS = [f"%Y{s}%m{s}%d" for s in ("-", "/", ".", "")] + [
    *(f"{order}{s}%Y".format(s) for s in "/.-" for order in ("%d{0}%m", "%m{0}%d")),
    "%y%m%d",
    "%d %b %Y",
    "%d%b%Y",
]
_CLOCKS = (
    "",
    " %H:%M:%S",
    "T%H:%M:%S",
    "T%H:%M:%SZ",
    " %H:%M",
    "T%H:%M",
    " %H:%M:%S+00:00",
    "T%H:%M:%S+00:00",
)
_MONTHS = ("%Y-%m", "%Y/%m", "%Y%m", "%Y.%m", "%YM%m", "%Y %b", "%b %Y", "%B %Y", "%b-%Y", "%m/%Y", "%m.%Y")
_FORMATS = (*_MONTHS, *(day + clock for day in _DAYS for clock in _CLOCKS))
_YEAR_AND_PART = re.compile(r"((?:1[6-9]|20)\d\d)([- ]?[QqHhSsMmWw]|[-./]|)(\d\d?)")
_PARTS_OF_A_YEAR = {"q": 4, "h": 2, "s": 2, "m": 12}
# Over a shorter history, a weekday or an hour may be missing by chance.
_DAYS_TO_SHOW_CLOSING = 21


def continuation(times: Sequence[tuple[str, ...]], before: Ints, after: Ints) -> Continuation | None:
    """How these times go on, or None if that can't be told.

    `times` are in order. `before` and `after` index them, for each two rows that are neighbours in a series.
    """
    if not len(before):
        return None
    if len(times[0]) > 1:
        return _cycle(times)
    spellings = [time[0] for time in times]
    for reading in (_dates, _parts_of_years, _numbers, _twelfths):
        if found := reading(spellings, before, after):
            return found
    return None


def _usual(steps: np.ndarray) -> int:
    values, counts = np.unique(steps, return_counts=True)
    return int(values[counts.argmax()])


def _dates(spellings: list[str], before: Ints, after: Ints) -> Continuation | None:
    import pandas as pd

    readings = [(form, dates) for form in _FORMATS if (dates := _read(spellings, form)) is not None]
    if not readings:
        return None
    # 01/02/2024 and 01/03/2024 are more likely a month apart than a day.
    form, dates = max(readings, key=lambda reading: _usual(np.diff(reading[1].asi8)))
    step = pd.Timedelta(_usual(dates.asi8[after] - dates.asi8[before]), dates.unit)
    is_month_end = bool(dates.is_month_end.all())
    offset: pd.DateOffset | pd.Timedelta = step
    if step.days >= 28 and (is_month_end or dates.day.nunique() == 1):
        months = np.asarray(dates.year * 12 + dates.month)
        apart = _usual(months[after] - months[before])
        offset = pd.offsets.MonthEnd(apart) if is_month_end else pd.DateOffset(months=apart)
    # Markets and offices close.
    is_closing = step <= pd.Timedelta(days=1) and (dates[-1] - dates[0]).days >= _DAYS_TO_SHOW_CLOSING
    weekdays, clocks = set(dates.day_of_week), set(dates.time)

    def later(period: int, number: int) -> list[tuple[str, ...]]:
        steps = (dates[period] + offset * ahead for ahead in count(1))
        kept = (at for at in steps if not is_closing or (at.weekday() in weekdays and at.time() in clocks))
        return [(at.strftime(form),) for at in islice(kept, number)]

    return later


def _read(spellings: list[str], form: str) -> "pd.DatetimeIndex | None":
    """The dates, if this format gives back every spelling and keeps their order."""
    import pandas as pd

    with suppress(ValueError):
        if pd.to_datetime(spellings[-1], format=form).strftime(form) == spellings[-1]:
            dates = pd.DatetimeIndex(pd.to_datetime(spellings, format=form))
            is_same = (
                dates.strftime(form).tolist() == spellings
                and dates.year.min() >= 1600
                and dates.year.max() <= 2100
            )
            return dates if is_same and dates.is_monotonic_increasing else None
    return None


def _parts_of_years(spellings: list[str], before: Ints, after: Ints) -> Continuation | None:
    """Such as 2024Q3, 2024-W07, 2024m7 and 20243."""
    import pandas as pd

    found = [match for spelling in spellings if (match := _YEAR_AND_PART.fullmatch(spelling))]
    if len(found) < len(spellings) or len({match[2] for match in found}) > 1:
        return None
    mark, width = found[0][2], min(len(match[3]) for match in found)
    years, parts = (np.array([int(match[group]) for match in found]) for group in (1, 3))
    letter = mark[-1:].lower()
    is_weekly = letter == "w" or (not letter.isalpha() and parts.max() in (52, 53))
    in_a_year = _PARTS_OF_A_YEAR.get(letter, int(parts.max()))
    if parts.min() < 1 or not (
        letter.isalpha() or (np.ptp(years) and (is_weekly or in_a_year in (2, 4, 12)))
    ):
        return None
    places = years * in_a_year + parts - 1
    step = _usual(places[after] - places[before])

    def later(period: int, number: int) -> list[tuple[str, ...]]:
        if is_weekly:
            last = pd.Timestamp.fromisocalendar(years[period], 1, 1) + pd.Timedelta(weeks=parts[period] - 1)
            weeks = (last + pd.Timedelta(weeks=step * ahead) for ahead in range(1, number + 1))
            pairs = [tuple(week.isocalendar()[:2]) for week in weeks]
        else:
            onward = (divmod(places[period] + step * ahead, in_a_year) for ahead in range(1, number + 1))
            pairs = [(year, part + 1) for year, part in onward]
        return [(f"{year}{mark}{part:0{width}}",) for year, part in pairs]

    return later


def _numbers(spellings: list[str], before: Ints, after: Ints) -> Continuation | None:
    try:
        numbers = list(map(Decimal, spellings))
    except InvalidOperation:
        return None
    gaps = np.array(numbers, float)
    gaps = (gaps[after] - gaps[before]).round(9)
    values, counts = np.unique(gaps, return_counts=True)
    usual = np.flatnonzero(gaps == values[counts.argmax()])[0]
    step = numbers[after[usual]] - numbers[before[usual]]
    # Rounded twelfths of a year, say, would drift.
    if step <= 0 or (any(number % 1 for number in numbers) and any((n - numbers[0]) % step for n in numbers)):
        return None

    def later(period: int, number: int) -> list[tuple[str, ...]]:
        return [(f"{(numbers[period] + step * ahead).normalize():f}",) for ahead in range(1, number + 1)]

    return later


def _twelfths(spellings: list[str], before: Ints, after: Ints) -> Continuation | None:
    """Months as R's time series have them, such as 1960.91666666667."""
    try:
        months = np.array(spellings, float) * 12
    except ValueError:
        return None
    if not np.allclose(months, months.round(), rtol=0, atol=0.06):
        return None
    step = _usual((months[after] - months[before]).round())
    digits = max(len(spelling.partition(".")[2]) for spelling in spellings)

    def later(period: int, number: int) -> list[tuple[str, ...]]:
        years = (months[period].round() + step * np.arange(1, number + 1)) / 12
        return [(f"{round(year, digits):.15g}",) for year in years]

    return later


def _cycle(times: Sequence[tuple[str, ...]]) -> Continuation | None:
    """A year, and a month or quarter in a column of its own."""
    if len(times[0]) != 2 or not all(year.isdigit() for year, _part in times):
        return None
    years = {year: [part for own, part in times if own == year] for year in {year for year, _part in times}}
    parts = max(years.values(), key=len)
    if len(years) < 2 or len(parts) not in (2, 4, 12) or not all(part in parts for _year, part in times):
        return None

    def later(period: int, number: int) -> list[tuple[str, ...]]:
        place = int(times[period][0]) * len(parts) + parts.index(times[period][1])
        onward = (divmod(place + ahead, len(parts)) for ahead in range(1, number + 1))
        return [(str(year), parts[part]) for year, part in onward]

    return later
