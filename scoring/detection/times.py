"""Finds the columns that could be time, alone or together."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from scoring.arrays import Floats, Ints
from scoring.detection import calendar
from scoring.detection.codes import joined
from scoring.detection.columns import Column, read_column
from scoring.detection.likeness import likeness
from scoring.detection.sample import Sample
from scoring.reading import Table

_MAX_CANDIDATES = 12
_MIN_PARTS = 4  # of a period
_EVEN = 0.4  # of the steps are taken: office hours and weekdays leave many out, and chance far more
_MONTH_LENGTHS = np.array([31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31])
_YEAR, _MONTH, _DAY, _HOUR = 365.25, 30.4, 1.0, 1 / 24


class Cycle(NamedTuple):
    """A count that starts again in each longer period. Lengths are in days."""

    first: Container[int]
    last: Container[int]
    outer_length: float
    length: float


_CYCLES = (
    Cycle({1}, {12}, _YEAR, _MONTH),
    Cycle({1}, {4}, _YEAR, 3 * _MONTH),
    Cycle({0, 1}, {52, 53}, _YEAR, 7),
    Cycle(range(1, 5), {365, 366}, _YEAR, _DAY),
    Cycle({1}, {31}, _MONTH, _DAY),
    Cycle({0, 1}, {23, 24}, _DAY, _HOUR),
    Cycle({0}, range(30, 60), _HOUR, _HOUR / 60),
)
_CLOCK = Cycle((), (), _DAY, _HOUR / 3600)


@dataclass(frozen=True, eq=False)
class Time:
    columns: tuple[Column, ...]
    codes: Ints
    is_even: bool
    season_length: int | None  # None where no calendar gives it
    is_stated: bool = False  # by the instructor

    @property
    def is_calendar(self) -> bool:
        return self.columns[0].days is not None

    @property
    def is_evident(self) -> bool:
        return self.is_stated or self.is_calendar or self.columns[0].named_like_time or self._is_in_a_year

    @property
    def _is_in_a_year(self) -> bool:
        """Whether it is a month and a day, and never a day such as 31 April, which units would have."""
        if len(self.columns) < 2:
            return False
        month, day = (np.asarray(column.values)[column.codes] for column in self.columns[:2])
        if day.max() != 31 or not np.isin(month, range(1, 13)).all():
            return False
        return bool((day <= _MONTH_LENGTHS[month.astype(np.int64) - 1]).all())


def _time_of(column: Column, sample: Sample) -> Time:
    times = column.values if column.days is None else column.days
    count = max(column.levels, sample.group_count(column.codes))
    is_even = times is not None and (count - 1) * calendar.step(times) >= _EVEN * np.ptp(times)
    season = None if column.days is None or not is_even else calendar.season_of_days(column.days)
    return Time((column,), column.codes, bool(is_even), season)


def time_candidates(sample: Sample) -> list[Time]:
    """The likeliest first: by the calendar, then by name, then with the fewest columns."""
    times = [_time_of(column, sample) for column in sample.columns if column.values is not None]
    times = [time for time in times if time.is_evident or time.is_even or _could_be_clock(time.columns[0])]
    times.sort(key=lambda time: (not time.is_calendar, not time.is_evident, -time.columns[0].levels))
    found = []
    for time in times[:_MAX_CANDIDATES]:
        days = time.columns[0].days
        found += [time, *_refined(time, None if days is None else calendar.step(days), sample)]
    nested = [finer for time in found for finer in _nested_by_name(time, found, sample)]
    # A clock that starts again each day is no time by itself.
    found = [time for time in found if all(time.columns != finer.columns[-1:] for finer in nested)] + nested
    found.sort(key=lambda time: (not time.is_calendar, not time.is_evident, len(time.columns)))
    return found[: 2 * _MAX_CANDIDATES]


def _could_be_clock(column: Column) -> bool:
    """Whether it rises from each row to the next, or could be Unix time."""
    is_unix = column.values is not None and 6e8 < column.values[0] < column.values[-1] < 2.2e9
    return bool(is_unix or (np.diff(column.codes) > 0).all())


def stated_time(columns: Sequence[Column], candidates: list[Time]) -> Time:
    plain = Time(tuple(columns), joined(column.codes for column in columns), False, None)
    return replace(
        next((time for time in candidates if time.columns == plain.columns), plain), is_stated=True
    )


def _refined(time: Time, length: float | None, sample: Sample) -> Iterator[Time]:
    """This time with a column that counts within its periods, such as a year with a month, and so on."""
    if not time.is_even or sample.group_size(time.codes) < 2:
        return
    if length is None and calendar.step(np.asarray(time.columns[0].values)) != 1:
        return  # the years 72 and 78 have no weeks
    for column in sample.columns:
        if column in time.columns or column.values is None or not (cycle := _cycle_of(column, length)):
            continue
        codes = joined([time.codes, column.codes])
        steps = (codes.max() + 1) / (time.codes.max() + 1)
        if steps < 1.5 or not column.tie_rate or _numbers_units(column, time, sample):
            continue
        step = cycle.length * calendar.step(column.values)
        is_weekdays = step == _DAY and steps < 0.8 * cycle.outer_length
        finer = Time(
            (*time.columns, column), codes, True, 5 if is_weekdays else calendar.season_of_step(step)
        )
        yield finer
        yield from _refined(finer, step, sample)


def _nested_by_name(time: Time, known: list[Time], sample: Sample) -> Iterator[Time]:
    """This time with a count that spans no whole cycle but is named as finer, such as a season's weeks."""
    if (outer := time.columns[-1].time_rank) is None:
        return
    finer = [column for column in sample.columns if (column.time_rank or 0) > outer]
    column = min(finer, key=lambda column: column.time_rank or 0, default=None)
    if column is None or column.values is None or column.days is not None:
        return
    columns, codes = (*time.columns, column), joined([time.codes, column.codes])
    is_new = all(columns[-2:] != each.columns[-2:] for each in known)
    starts_again = not np.array_equal(codes, joined([column.codes, time.codes]))
    # A duration may be called time too, but it neither orders the file nor recurs in each period.
    parts = (codes.max() + 1) / (time.codes.max() + 1)
    recurs, is_in_order = parts > 0.7 * column.levels, np.isin(np.diff(codes), (0, 1)).mean() > 0.8
    if is_new and starts_again and (recurs or is_in_order) and parts >= _MIN_PARTS:
        yield Time(columns, codes, bool(recurs), None)


def _cycle_of(column: Column, outer_length: float | None) -> Cycle | None:
    """The cycle that the column's values span, within periods of that length if it is known."""
    if column.values is None or column.days is not None or not column.is_label:
        return None
    first, last = int(column.values[0]), int(column.values[-1])
    spanned = (cycle for cycle in _CYCLES if first in cycle.first and last in cycle.last)
    cycle = _CLOCK if column.is_text and last > 3600 else next(spanned, None)
    return cycle if cycle and 0.9 < cycle.outer_length / (outer_length or cycle.outer_length) < 1.1 else None


def start_days(table: Table, columns: Sequence[str], rows: Ints) -> Floats | None:
    """The day since 1970 on which each row's period starts, if these columns are a calendar."""
    first, *finer = (
        read_column(name, table.cells[name].take(rows), name in table.numeric) for name in columns
    )
    if first.days is None:
        return None
    days, length = first.days[first.codes], calendar.step(first.days)
    for column in finer:
        if column.values is None or not (cycle := _cycle_of(column, length)):
            return None
        counts = column.values[column.codes] - (column.values[0] if cycle.length < _DAY else 1) * bool(
            cycle.first
        )
        if cycle.length < _MONTH:
            days = days + counts * cycle.length
        else:
            months = days.astype("datetime64[D]").astype("datetime64[M]")
            months += (counts * round(cycle.length / _MONTH)).astype(np.int64)
            days = months.astype("datetime64[D]").astype(float)
        length = cycle.length
    return days


def _numbers_units(column: Column, time: Time, sample: Sample) -> bool:
    """Whether it numbers 24 firms, say, and not hours, whose neighbours are alike."""
    if column.named_like_time or _cycle_of(column, None) is _CLOCK:
        return False
    if column.levels <= 12 and (column.is_text or not time.columns[0].named_like_time):
        return column.named_like_unit  # December may be unlike November, and a split by time is safe for both
    return column.named_like_unit or likeness(sample.y, column.codes).is_clear
