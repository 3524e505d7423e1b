"""Counts each series' periods on the calendar, so that a missing row doesn't shift its seasons."""

import numpy as np

from scoring import detection  # as modules, since detection and preparing import each other
from scoring.arrays import Floats, Ints
from scoring.detection import calendar
from scoring.preparing.cells import as_levels, as_numbers
from scoring.reading import Table

_MAX_STRETCH = 10  # periods for each row, beyond which a series is more gap than series
_SOME = 0.2  # of its moves: at least so many are of one period, and at most so many fall between two
_MIN_WEEKS = 3  # for a weekday or an hour that never occurs to count as closed


def ticks(table: Table, columns: tuple[str, ...], rows: Ints, series: Ints) -> Ints:
    """For each of these rows, the periods since its series began. Raises Refusal if time is in doubt.

    Weekends and nights that no series has are not periods. A series that keeps to no calendar, or to
    another than the rest, counts its own rows.
    """
    periods = detection.period_codes(table, columns, rows)
    order = np.argsort(series * (periods.max() + 1) + periods, kind="stable")
    periods, series = periods[order], series[order]
    follows = np.append(False, series[1:] == series[:-1])
    moves = follows & (np.diff(periods, prepend=0) > 0)
    jumps = moves.astype(np.int64)
    if moves.any():
        examples = np.zeros(periods.max() + 1, np.int64)
        examples[periods] = rows[order]
        gaps = np.diff(_times(table, columns, examples)[periods], prepend=0)
        gaps = np.where(moves, gaps / _usual(gaps[moves]), 0)
        steps = np.where(moves, np.rint(gaps).clip(1, 2**31), 0)
        kinds = (steps == 1, np.abs(gaps - steps) > 0.25, steps, moves)
        single, odd, total, count = (np.bincount(series, each) for each in kinds)
        is_regular = (single >= _SOME * count) & (odd <= _SOME * count) & (total <= _MAX_STRETCH * count)
        jumps = np.where(is_regular[series], steps, jumps).astype(np.int64)
    clock = np.cumsum(jumps)
    counted = np.empty_like(clock)
    counted[order] = clock - np.maximum.accumulate(np.where(follows, 0, clock))
    return counted


def _usual(gaps: Floats) -> float:
    """The length of one period. It is a mean, as months differ."""
    short = np.quantile(gaps, _SOME, method="lower")
    return float(gaps[np.abs(gaps / short - 1) < 0.15].mean())


def _times(table: Table, columns: tuple[str, ...], rows: Ints) -> Floats:
    """A rising number for each period, of which `rows` has one example each."""
    ranks = np.arange(len(rows), dtype=np.float64)
    levels, spellings = as_levels(table.cells[columns[0]].take(rows))
    numbers = as_numbers(spellings) if columns[0] in table.numeric else None
    days = calendar.days_of_text(spellings) if numbers is None else calendar.days_of_numbers(numbers)
    times = numbers if days is None else days
    if times is None or not (np.diff(times) > 0).all():
        return ranks
    times = times if days is None or len(days) < 2 else _while_open(days)
    if len(columns) == 1:
        return times[levels]
    # A year with its month, or a date with its hour: the finer column counts within the coarser.
    finer = _finer_ranks(table, columns[1:], rows)
    outer = np.rint((times - times[0]) / _usual(np.diff(times))) if len(times) > 1 else np.zeros(1)
    counted = outer[levels] * (finer.max() + 1) + finer
    is_even = len(columns) == 2 and finer.max() < 31 and (np.diff(counted) > 0).all()
    return counted if is_even else ranks


def _finer_ranks(table: Table, columns: tuple[str, ...], rows: Ints) -> Ints:
    """The order of the finer columns by themselves, which `period_codes` reads only behind a coarser one."""
    cells = table.cells.select(columns).take(rows)
    same = f"{''.join(columns)}_"
    cells = cells.append_column(same, [np.full(len(rows), "1")])
    return detection.period_codes(
        Table(cells, table.numeric | {same}), (same, *columns), np.arange(len(rows))
    )


def _while_open(days: Floats) -> Floats:
    """Rising times of daily or finer data, without the parts of the week in which there is never a row."""
    step = _usual(np.diff(days))
    if step > 1.15 or days[-1] - days[0] < 7 * _MIN_WEEKS:
        return days
    weeks, slots = np.divmod(np.rint((days - days[0]) / step), round(7 / step))
    used, places = np.unique(slots, return_inverse=True)
    times: Floats = weeks * len(used) + places
    return times if (np.diff(times) > 0).all() else days
