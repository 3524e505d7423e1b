"""The training rows' target over time, reduced to what a chart can show."""

from dataclasses import dataclass

import numpy as np

from scoring.arrays import Floats, Ints
from scoring.clock import ticks
from scoring.detection import period_codes, unit_codes
from scoring.reading import Table
from scoring.structure import Structure

MAX_POINTS = 200
MAX_UNITS = 4


@dataclass(frozen=True)
class SeriesSummary:
    """Time is counted in steps, of one period or of as many as keep the points few."""

    labels: list[str]  # each step's first period, as spelled
    step: int
    mean: dict[int, float]  # by step, where there are training rows
    units: dict[str, dict[int, float]]  # the same for a few units
    unit_count: int
    test_steps: range  # empty unless the test rows come after the training rows
    is_aligned: bool = False  # series that end at different times are lined up at their ends


def summarise_series(table: Table, y: Floats, structure: Structure) -> SeriesSummary:
    """`table` has the training rows, whose target is `y`, and then the test rows.

    Raises Refusal if the order of time is in doubt.
    """
    periods = period_codes(table, structure.time_columns, np.arange(table.cells.num_rows))
    rows, later = np.flatnonzero(~np.isnan(y)), periods[len(y) :]
    is_held_out = bool(len(later) and later.min() > periods[: len(y)].max())
    is_aligned = bool(structure.horizon and structure.unit_columns and not is_held_out)
    if is_aligned:
        periods, origin = _from_origins(table, structure, rows)
        rows, later = rows[periods[rows] >= 0], origin + 1 + np.arange(structure.horizon)
        step = int(later.max()) // MAX_POINTS + 1
        labels = [f"{period - origin:+}" for period in range(0, later.max() + 1, step)]
    else:
        step = int(periods.max()) // MAX_POINTS + 1
        first_rows = np.unique(periods, return_index=True)[1][::step]
        labels = [_spelled(table, structure.time_columns, row, "-") for row in first_rows]
    steps, known = periods[rows] // step, y[rows]
    units, unit_count = {}, 0
    if structure.unit_columns:
        codes = unit_codes(table, structure.unit_columns, rows)
        unit_count = int(codes.max()) + 1
        for unit in _typical_units(codes, known) if unit_count > 1 else ():
            own = codes == unit
            units[_spelled(table, structure.unit_columns, rows[own][0], " ")] = _means(steps[own], known[own])
    return SeriesSummary(
        labels=labels,
        step=step,
        mean=_means(steps, known),
        units=units,
        unit_count=unit_count,
        test_steps=range(int(later.min()) // step, len(labels)) if is_held_out or is_aligned else range(0),
        is_aligned=is_aligned,
    )


def _from_origins(table: Table, structure: Structure, rows: Ints) -> tuple[Ints, int]:
    """These rows' periods on a clock that ends all series at once, and that end. The oldest are below 0."""
    series = unit_codes(table, structure.unit_columns, rows)
    periods = np.full(table.cells.num_rows, -1)
    periods[rows] = ticks(table, structure.time_columns, rows, series)
    ends = np.zeros(series.max() + 1, np.int64)
    np.maximum.at(ends, series, periods[rows])
    origin = min(int(np.median(ends)), max(MAX_POINTS - 1 - structure.horizon, 2 * structure.horizon))
    periods[rows] += origin - ends[series]
    return periods, origin


def _typical_units(codes: Ints, y: Floats) -> Ints:
    """A few of the better observed units, evenly spread from a high mean to a low one."""
    sizes = np.bincount(codes)
    enough = np.sort(sizes)[::-1][: max(len(sizes) // 2, MAX_UNITS)].min()
    ordered = np.argsort(-np.bincount(codes, y) / sizes, kind="stable")
    ordered = ordered[sizes[ordered] >= enough]
    places = np.unique(len(ordered) * np.arange(1, 2 * MAX_UNITS, 2) // (2 * MAX_UNITS))
    return np.asarray(ordered[places], np.int64)


def _means(steps: Ints, y: Floats) -> dict[int, float]:
    sizes, sums = np.bincount(steps), np.bincount(steps, y)
    return {int(step): float(sums[step] / sizes[step]) for step in np.flatnonzero(sizes)}


def _spelled(table: Table, columns: tuple[str, ...], row: int, separator: str) -> str:
    return separator.join(table.cells[name][row].as_py() or "" for name in columns)
