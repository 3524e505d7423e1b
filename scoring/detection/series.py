"""Tells whether a time with no unit orders the table, or is just a feature or a row number."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from scoring.arrays import Bools, Floats, Ints
from scoring.detection import calendar
from scoring.detection.columns import Column
from scoring.detection.likeness import (
    count_pairs,
    likeness,
    residuals,
    roughness,
    season_of_values,
    standardised,
    step_ratio,
)
from scoring.detection.sample import Sample
from scoring.detection.times import Time

_WINDOW = 2000
_MIN_SHOCKS = 20
_MAX_TIES = 1.5  # rows to a date
_FEW_RUNS = 4
_MANY_ROWS = 100
_MIN_CYCLE = 4
_SMOOTH, _SMOOTH_ERRORS = 0.55, 0.75  # about the roughness of an autocorrelation of 0.5, and of 0.25
_SMOOTH_BY_COUNTER, _WALK = 0.7, 0.45  # less a margin for chance; a random walk has 0.25
_WALKING_SHARE = 0.15  # of many columns, one may mislead
_PERSISTENT = 0.8  # the step ratio of an autocorrelation of 0.35


def is_series(time: Time, sample: Sample) -> bool:
    """One row for each period, and either a calendar in even steps or neighbours that are alike."""
    size = sample.group_size(time.codes)
    if size > (_MAX_TIES if time.is_calendar else 1.1):
        return False
    if size <= 1.1 and time.is_evident and (time.is_even or _is_diary(time)):
        return True
    if time.is_even and size - 1 < 0.3 * _rows_per_step(time, sample):  # far fewer repeats than by chance
        return True
    name = time.columns[0].name
    if len(sample.rows) < len(sample.labelled) and len(time.columns) == 1 and name in sample.table.numeric:
        # A random draw has few neighbours, so the earliest rows stand in.
        times = sample.table.numbers(name)
        window = np.sort(sample.labelled[np.argpartition(times[sample.labelled], _WINDOW)[:_WINDOW]])
        return _moves_in_order(time, replace(sample, rows=window), np.argsort(times[window]))
    return _moves_in_order(time, sample, np.argsort(time.codes, kind="stable"))


def has_shocks(time: Time, sample: Sample) -> bool:
    """Whether the rows of a day or a month share their errors, as sales do. Pooled years don't count."""
    days = time.columns[0].days
    is_finer_than_years = days is not None and (len(time.columns) > 1 or calendar.step(days) < 360)
    if not is_finer_than_years or sample.group_count(time.codes) < _MIN_SHOCKS:
        return False
    # Where a date has few rows, stretches of dates show more.
    stretches = (np.cumsum(np.bincount(time.codes)) - 1)[time.codes] * _MIN_SHOCKS // len(time.codes)
    alike = (likeness(sample.residuals, periods) for periods in (time.codes, stretches))
    return any(each.within >= 0.1 and each.significance > 5 for each in alike)


def _rows_per_step(time: Time, sample: Sample) -> float:
    """Of a calendar in one column, and otherwise 0."""
    days = time.columns[0].days
    if days is None or len(time.columns) > 1:
        return 0
    return float(len(sample.labelled) / (np.ptp(days) / calendar.step(days) + 1))


def _is_diary(time: Time) -> bool:
    """Whether the file is in order of its dates. Times of day mark events, which may well be independent."""
    days = time.columns[0].days
    return days is not None and calendar.step(days) >= 1 and np.ptp(np.sign(np.diff(time.codes))) < 2


def _moves_in_order(time: Time, sample: Sample, order: Ints) -> bool:
    """Whether a column lags another or keeps time, or the columns move as a series' do.

    A sorted cross-section is fairly smooth too, so it takes far more where only a counter gives the order.
    """
    series = sample.scores[order]
    moves, wanders = _ways_of_moving(series)
    changes = standardised(np.diff(series, axis=0))[:, wanders]
    if (changes[1:].T @ changes[:-1] > 0.9 * len(changes)).any():
        return True
    if not time.is_evident and any(_keeps_time(column, order) for column in sample.columns):
        return True
    if not time.is_calendar and _is_in_groups(time.columns[0].name, sample, order):
        return False
    one_unit, noise = np.zeros_like(order), 1 / np.sqrt(len(order))
    # In a table that is sorted by size, a feature that is as large as the target explains its smoothness.
    errors = np.array([sample.residuals, residuals(sample.y, sample.scores[:, 1:], np.inf)]).T[order]
    limit = min(_SMOOTH_ERRORS, 1 - 4 * noise) if time.is_calendar else _SMOOTH_BY_COUNTER - 1.5 * noise
    if wanders[0] and roughness(errors, one_unit).max() < limit:
        return True
    if not time.is_calendar and _labels(sample):  # names and categories are rare in a series with no dates
        return False
    y = series[:, 0]
    if wanders[0] and (season_of_values(y, one_unit) > 1 or (moves.all() and _has_spells(y))):
        return True
    ratios = step_ratio(series, one_unit)
    limit = min(_SMOOTH, 1 - 4 * noise) if time.is_calendar else _WALK - noise
    walks = wanders & (np.minimum(roughness(series, one_unit), ratios**2) < limit)
    persists = wanders & (ratios < min(_PERSISTENT, 1 - 4 * noise))
    most_persist = persists[0] and persists.sum() > max(1, 0.7 * (len(persists) - 1))
    some_walk = walks.sum() > (0 if time.is_calendar else _WALKING_SHARE * len(walks))
    return bool(some_walk or (most_persist and len(order) >= _MANY_ROWS))


def _keeps_time(column: Column, order: Ints) -> bool:
    """Whether it is named like time and each value has one successor, as weekdays or odd dates have."""
    if not column.named_like_time or column.levels < _MIN_CYCLE:
        return False
    codes = column.codes[order]
    codes = codes[np.diff(codes, prepend=-1) != 0]
    # Months come round again, but years and waves do so only for the next unit.
    may_be_clock = bool(column.time_rank) if len(codes) >= 2 * column.levels else column.is_unread
    if not may_be_clock or 2 * len(codes) < len(order):
        return False
    return count_pairs(codes[:-1], codes[1:]) >= 0.6 * count_pairs(codes[:-1])


def _labels(sample: Sample) -> list[Column]:
    return [each for each in sample.columns if each.is_unread and each.levels > 2]


def _is_in_groups(counter: str, sample: Sample, order: Ints) -> bool:
    """Whether the rows are sorted by class, by a category, or by the settings of an experiment."""

    def is_in_runs(column: Column) -> bool:
        return bool((np.diff(column.codes[order]) == 0).mean() > min(column.tie_rate + 0.4, 0.9))

    features = [
        each for each in sample.columns if each.days is None and each.name != counter and each.tie_rate < 1
    ]
    in_runs = [is_in_runs(each) for each in features if each.levels > 3 and not each.named_like_time]
    is_designed = sum(in_runs) > 0.4 * len(in_runs)
    target_runs = np.count_nonzero(np.diff(sample.y[order])) + 1
    return bool(is_designed or target_runs <= _FEW_RUNS or any(map(is_in_runs, _labels(sample))))


def _has_spells(y: Floats) -> bool:
    """Whether large values of either sign come in spells, as returns do, or high and low ones take turns.

    Unlike the patterns of a sorted table, both fade with distance.
    """

    def recurrence(values: Floats, lags: Iterable[int]) -> float:
        return float(np.mean([values[lag:] @ values[:-lag] / (len(y) - lag) for lag in lags]))

    sizes, near, far = standardised(np.abs(y)), range(1, 11), range(len(y) // 8, len(y) // 8 + 10)
    spells, turns = recurrence(sizes, near), -recurrence(y, [1])
    return bool(
        spells > max(5 / np.sqrt(10 * len(y)), 3 * abs(recurrence(y, near)), 3 * recurrence(sizes, far))
        or turns > max(6 / np.sqrt(len(y)), 2 * max(abs(recurrence(y, [lag])) for lag in far))
    )


def _ways_of_moving(series: Floats) -> tuple[Bools, Bools]:
    """Which columns change in most steps, and which of those go up and down by degrees.

    A cross-section that is sorted by group looks smooth too. But its columns stand still, or creep one way
    and jump back, or owe their spread to a few jumps between the groups.
    """
    changes = np.diff(series, axis=0)
    rises, falls = (changes > 0).mean(axis=0), (changes < 0).mean(axis=0)
    squares, turns = changes**2, np.minimum(rises, falls)
    jumps_back = (squares * (changes * (rises - falls) < 0)).sum(axis=0) > squares.sum(axis=0) / 2
    most = np.where(np.arange(series.shape[1]) == 0, 0.75, 0.55)  # of many features, one may mislead
    has_jumps = np.sort(squares, axis=0)[-len(series) // 20 :].sum(axis=0) > most * squares.sum(axis=0)
    moves = (rises + falls > 0.5) & ~(jumps_back & (turns < 0.3))
    return moves, moves & (turns > 0) & ~has_jumps
