"""Tells whether a time with no unit orders the table, or is just a feature or a row number."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from scoring.arrays import Bools, Floats, Ints
from scoring.detection import calendar
from scoring.detection.columns import Column
from scoring.detection.likeness import (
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
_SMOOTH = 0.55  # about the roughness of an autocorrelation of 0.5
_SMOOTH_ERRORS, _SMOOTH_ERRORS_BY_COUNTER = 0.75, 0.65  # and of 0.25 and 0.35
_WALK, _PERSISTENT = 0.55, 0.8  # step ratios: about a random walk's, and that of an autocorrelation of 0.35


def is_series(time: Time, sample: Sample) -> bool:
    """One row for each period, and either a calendar in even steps or neighbours that are alike."""
    size = sample.group_size(time.codes)
    if size > (_MAX_TIES if time.is_calendar else 1.1):
        return False
    if size <= 1.1 and time.is_evident and (time.is_even or _is_diary(time)):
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
    alike = likeness(sample.residuals, time.codes)
    return alike.within >= 0.15 and alike.significance > 5


def _is_diary(time: Time) -> bool:
    """Whether the file is in order of its dates. Times of day mark events, which may well be independent."""
    days = time.columns[0].days
    return days is not None and calendar.step(days) >= 1 and np.ptp(np.sign(np.diff(time.codes))) < 2


def _moves_in_order(time: Time, sample: Sample, order: Ints) -> bool:
    """Whether a column lags another, the errors are smooth, or the columns move as a series' do."""
    series = sample.scores[order]
    wanders = _ways_of_moving(series)[2]
    changes = standardised(np.diff(series, axis=0))[:, wanders]
    if (changes[1:].T @ changes[:-1] > 0.9 * len(changes)).any():
        return True
    if not time.is_calendar and _is_in_groups(time.columns[0].name, sample, order):
        return False
    # In a table that is sorted by size, a feature that is as large as the target explains its smoothness.
    errors = np.array([sample.residuals, residuals(sample.y, sample.scores[:, 1:], np.inf)]).T[order]
    limit = _SMOOTH_ERRORS if time.is_evident else _SMOOTH_ERRORS_BY_COUNTER
    if wanders[0] and roughness(errors, np.zeros_like(order)).max() < min(limit, 1 - 4 / np.sqrt(len(order))):
        return True
    # Names and categories are rare in a series that has no dates.
    return (time.is_calendar or not _labels(sample)) and _looks_like_series(series, time.is_evident)


def _looks_like_series(series: Floats, is_evident: bool) -> bool:
    """The target comes first. It takes more where only a counter gives the order."""
    moves, trends, wanders = _ways_of_moving(series)
    one_unit, beyond_chance = np.zeros(len(series), np.int64), 1 - 4 / np.sqrt(len(series))
    ratios, turns = step_ratio(series, one_unit), _turns(series)
    is_walk = turns[0] > 0.2 and ratios[0] < min(_WALK, beyond_chance)
    has_pattern = wanders[0] and (
        season_of_values(series[:, 0], one_unit) > 1 or (moves.all() and _has_spells(series[:, 0]))
    )
    mostly_trends = moves[0] and moves.sum() > 2 and trends[moves].mean() > 0.7

    is_smooth = wanders & (roughness(series, one_unit) < min(_SMOOTH, beyond_chance))
    is_smooth &= turns > (0.1 if is_evident else 0.3)
    is_sorted = not moves[0] and (np.diff(series[:, 0]) != 0).mean() > 0.5  # it creeps and jumps back
    some_are_smooth = is_smooth.any() and (
        is_evident or (is_smooth.sum() > moves.sum() / 12 and not is_sorted)
    )
    is_persistent = wanders & (turns > 0.2) & (ratios < min(_PERSISTENT, beyond_chance))
    most_persist = is_persistent[0] and is_persistent.sum() > max(1, 0.7 * (~trends).sum())
    return bool(
        is_walk
        or has_pattern
        or mostly_trends
        or some_are_smooth
        or (most_persist and len(series) >= _MANY_ROWS)
    )


def _labels(sample: Sample) -> list[Column]:
    return [each for each in sample.columns if each.is_text and each.values is None and each.levels > 2]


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


def _turns(series: Floats) -> Floats:
    """The share of each column's steps that go the rarer way."""
    changes = np.diff(series, axis=0)
    return np.asarray(np.minimum((changes > 0).mean(axis=0), (changes < 0).mean(axis=0)))


def _ways_of_moving(series: Floats) -> tuple[Bools, Bools, Bools]:
    """Which columns change in most steps, which go one way, and which go up and down by degrees.

    A cross-section that is sorted by group looks smooth too. But its columns stand still, or creep one way
    and jump back, or owe their spread to a few jumps between the groups.
    """
    changes = np.diff(series, axis=0)
    rises, falls = (changes > 0).mean(axis=0), (changes < 0).mean(axis=0)
    squares, turns = changes**2, _turns(series)
    jumps_back = (squares * (changes * (rises - falls) < 0)).sum(axis=0) > squares.sum(axis=0) / 2
    most = np.where(np.arange(series.shape[1]) == 0, 0.75, 0.55)  # of many features, one may mislead
    has_jumps = np.sort(squares, axis=0)[-len(series) // 20 :].sum(axis=0) > most * squares.sum(axis=0)
    moves = (rises + falls > 0.5) & ~(jumps_back & (turns < 0.3))
    slopes = standardised(np.arange(len(series), dtype=np.float64)) @ series / len(series)
    return moves, (turns < 0.15) | (np.abs(slopes) > 0.9), moves & (turns > 0) & ~has_jumps
