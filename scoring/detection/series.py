"""Tells whether a time with no unit orders the table, or is just a feature or a row number."""

from dataclasses import replace

import numpy as np

from scoring.arrays import Bools, Floats, Ints
from scoring.detection import calendar
from scoring.detection.likeness import likeness, roughness, season_of_values, standardised
from scoring.detection.sample import Sample
from scoring.detection.times import Time

_WINDOW = 2000
_MIN_SHOCKS = 20
_SMOOTH = 0.55  # about the roughness of an autocorrelation of 0.5
_SMOOTH_ERRORS = 0.75  # and of 0.25


def is_series(time: Time, sample: Sample) -> bool:
    """One row for each period, and either a calendar in even steps or neighbours that are alike."""
    if sample.group_size(time.codes) > 1.1:
        return False
    if time.is_evident and time.is_even:
        return True
    name = time.columns[0].name
    if len(sample.rows) < len(sample.labelled) and len(time.columns) == 1 and name in sample.table.numeric:
        # A random draw has few neighbours, so the earliest rows stand in.
        times = sample.table.numbers(name)
        window = np.sort(sample.labelled[np.argpartition(times[sample.labelled], _WINDOW)[:_WINDOW]])
        return _moves_in_order(replace(sample, rows=window), np.argsort(times[window]))
    return _moves_in_order(sample, np.argsort(time.codes, kind="stable"))


def has_shocks(time: Time, sample: Sample) -> bool:
    """Whether the rows of a day or a month share their errors, as sales do. Pooled years don't count."""
    days = time.columns[0].days
    is_finer_than_years = days is not None and (len(time.columns) > 1 or calendar.step(days) < 360)
    if not is_finer_than_years or sample.group_count(time.codes) < _MIN_SHOCKS:
        return False
    alike = likeness(sample.residuals, time.codes)
    return alike.within >= 0.15 and alike.significance > 5


def _moves_in_order(sample: Sample, order: Ints) -> bool:
    """Whether a column lags another, the target is smooth or seasonal, or features are smooth or trend."""
    series, one_unit = sample.scores[order], np.zeros_like(order)
    moves, trends, wanders = _ways_of_moving(series)
    beyond_chance = 1 - 4 / np.sqrt(len(order))
    changes = standardised(np.diff(series, axis=0))[:, wanders]
    if (changes[1:].T @ changes[:-1] > 0.9 * len(changes)).any():
        return True
    errors = roughness(sample.residuals[order], one_unit)
    errors_are_smooth = bool(wanders[0] and errors < min(_SMOOTH_ERRORS, beyond_chance))
    # Names and categories are rare in a series, and a table that is sorted by them has patterns of its own.
    labels = [
        column for column in sample.columns if column.is_text and column.values is None and column.levels > 2
    ]
    if labels or errors_are_smooth:
        in_runs = ((np.diff(label.codes[order]) == 0).mean() > label.tie_rate + 0.4 for label in labels)
        return errors_are_smooth and not any(in_runs)
    is_smooth = wanders & (roughness(series, one_unit) < min(_SMOOTH, beyond_chance))
    has_season = wanders[0] and season_of_values(series[:, 0], one_unit) > 1
    mostly_trends = moves[0] and moves.sum() > 2 and trends[moves].mean() > 0.7
    return bool(has_season or is_smooth.any() or mostly_trends)


def _ways_of_moving(series: Floats) -> tuple[Bools, Bools, Bools]:
    """Which columns change in most steps, which go one way, and which go up and down by degrees.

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
    slopes = standardised(np.arange(len(series), dtype=np.float64)) @ series / len(series)
    return moves, (turns < 0.15) | (np.abs(slopes) > 0.9), moves & (turns > 0) & ~has_jumps
