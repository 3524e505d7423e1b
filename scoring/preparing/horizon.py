"""Holds out the last periods of each series, wherever it ends."""

from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np

from scoring import clock, detection
from scoring.arrays import Bools, Floats, Ints
from scoring.faults import Fault, Refusal
from scoring.language import _, ngettext
from scoring.preparing.grouping import Grouping, lack_time
from scoring.preparing.recipe import Recipe
from scoring.reading import Table
from scoring.reading.wording import EXAMPLES, listing, on_lines, quote
from scoring.structure import Structure

_MAX_LABELS = 6  # columns that are tried as names of series


class HeldOut(NamedTuple):
    grouping: Grouping  # with each row's step
    rows: Ints  # those that are used
    notes: list[str]


def steps_ahead(units: Ints, periods: Ints, is_known: Bools, horizon: int, ticks: Ints | None = None) -> Ints:
    """Each row's step past its series' forecast origin: `horizon` at its last known value, 0 at the origin.

    A series' periods are its own rows, with or without a value. Given the rows' `ticks`, so is a time that
    it skips and other series have; a day on which all were closed is none.
    """
    order = np.lexsort((periods, units))
    jumps = np.ones(len(order), np.int64)
    if ticks is not None:
        jumps[1:] = np.minimum(np.diff(periods[order]), np.diff(ticks[order])).clip(1)
    places = np.empty_like(jumps)
    places[order] = np.cumsum(jumps)
    last = np.full(units.max() + 1, -1)
    np.maximum.at(last, units[is_known], places[is_known])
    return places - last[units] + horizon


def hold_out(table: Table, structure: Structure, rows: Ints, recipe: Recipe) -> HeldOut:
    """Gives these labelled rows their steps. A series that would have no training row is left out."""
    everything = np.arange(table.cells.num_rows)
    dated = np.flatnonzero(np.isin(everything, rows) | ~lack_time(table, structure, everything))
    grouping = Grouping.of(table, structure, dated)
    require_one_row_each(table, grouping, dated)
    steps, series = np.zeros_like(everything), grouping.series
    assert grouping.periods is not None
    ticks = clock.ticks(table, structure.time_columns, dated, series[dated])
    steps[dated] = steps_ahead(
        series[dated], grouping.periods[dated], np.isin(dated, rows), structure.horizon, ticks
    )
    is_kept = np.isin(series[rows], series[rows][steps[rows] <= 0])
    if not is_kept.any():
        message = _(
            "A horizon of {horizon:,} leaves nothing to train on, as the longest series has only "
            "{length:,} periods. Choose a shorter one.",
            horizon=structure.horizon,
            length=structure.horizon + 1 - steps[rows].min(),
        )
        raise Refusal(Fault("horizon", message))
    notes = [] if is_kept.all() else [_too_short(table, grouping, rows[~is_kept])]
    rows = rows[is_kept]
    counts = np.bincount(series[rows][steps[rows] > 0])
    if gappy := int(np.count_nonzero((counts > 0) & (counts < structure.horizon))):
        note = ngettext(
            "{count} series lacks a value in some held-out period, so it has fewer test rows.",
            "{count:,} series lack a value in some held-out period, so they have fewer test rows.",
            gappy,
        )
        notes.append(note)
    if recipe.public_share and np.count_nonzero(steps[rows] > 0) == 1:
        message = _(
            "This horizon holds out one row, which can't fill both boards. Choose a longer one, or a public "
            "share of 0."
        )
        raise Refusal(Fault("horizon", message))
    if len(rows) < len(dated):
        grouping = Grouping.of(table, structure, rows)
    return HeldOut(replace(grouping, steps=steps), rows, notes)


def with_series(table: Table, structure: Structure, y: Floats, recipe: Recipe) -> Structure:
    """Completes a structure by the table's layout alone, as a horizon says that the rows are series.

    Detection wants more evidence than a short or a noisy series gives.
    """
    if not structure.horizon or recipe.made:
        return structure
    y = y.reshape(len(y), -1)[:, 0]
    rows, units, times = np.flatnonzero(~np.isnan(y)), structure.unit_columns, structure.time_columns
    if times and units and _identify(table, (*units, *times), rows):
        return structure
    taken = {*recipe.targets, recipe.truth_column, *replace(structure, unit_columns=()).columns}
    names = [name for name in table.names if name not in taken and name not in recipe.stated.unit_columns]
    columns = [detection.columns.read_column(n, table.cells[n].take(rows), n in table.numeric) for n in names]
    if not times:
        if not (dated := [each for each in columns if _could_be_time(each, columns)]):
            return structure
        times = (max(dated, key=lambda each: each.levels).name,)
    labels = [each for each in columns if each.is_label and each.name not in times and each.days is None]
    labels = sorted(
        (each for each in labels if each.levels > 1), key=lambda each: (not each.is_text, each.levels)
    )
    keys = [
        tuple(each.name for each in key)
        for size in (0, 1, 2)
        for key in combinations(labels[:_MAX_LABELS], size)
    ]
    # Series whose dates never meet need no name to tell their rows apart, so there the name must speak.
    named = [each.name for each in labels if each.is_text and (each.named_like_unit or each.name == "series")]
    for key in [] if recipe.stated.unit_columns else [*zip(named[:1]), *keys]:
        count = int(detection.unit_codes(table, key, rows).max()) + 1 if key else 1
        if len(rows) > count * (structure.horizon + 1) and _identify(table, (*key, *times), rows):
            units = key
            break
    if (units, times) == (structure.unit_columns, structure.time_columns):
        return structure
    found = detection.detect_structure(table, recipe.target, y, unit_columns=units, time_columns=times)
    season_length = recipe.season_length or found.season_length
    return replace(structure, unit_columns=units, time_columns=times, season_length=season_length)


def _could_be_time(column: "detection.columns.Column", columns: "list[detection.columns.Column]") -> bool:
    """Whether it holds dates, is named like a time, or counts the rows under each name without a gap."""
    if column.values is None or column.is_text or column.named_like_time:
        return column.values is not None and (column.named_like_time or column.days is not None)
    for name in (each.codes for each in columns if each.is_text and 1 < each.levels < len(each.codes) / 3):
        order = np.lexsort((column.codes, name))
        if (np.diff(column.values[column.codes[order]])[np.diff(name[order]) == 0] == 1).mean() > 0.95:
            return True
    return False


def _identify(table: Table, columns: tuple[str, ...], rows: Ints) -> bool:
    """Whether these columns tell the rows apart, but for a few that are then refused by their lines."""
    return bool(detection.unit_codes(table, columns, rows).max() + 1 >= 0.95 * len(rows))


def steps_in_files(grouping: Grouping, test_rows: Ints) -> Grouping:
    """Numbers the test rows of each series in an instructor's own files, and refuses another horizon."""
    structure, periods = grouping.structure, grouping.periods
    if not structure.by_time or periods is None:
        message = _(
            "A horizon needs test rows that come after the training rows of their series, and these don't. "
            "Choose the unit and time columns, or leave the horizon out."
        )
        raise Refusal(Fault("horizon", message))
    pairs, places = np.unique(
        grouping.series[test_rows] * (periods.max() + 1) + periods[test_rows], return_inverse=True
    )
    series = pairs // (periods.max() + 1)
    steps = np.zeros_like(periods)
    steps[test_rows] = (np.arange(len(pairs)) - np.searchsorted(series, series) + 1)[places]
    if steps.max() > structure.horizon:
        message = _(
            "The test file has up to {count:,} periods of a series, and the horizon is {horizon:,}. Make "
            "them agree, or choose the unit column.",
            count=steps.max(),
            horizon=structure.horizon,
        )
        raise Refusal(Fault("horizon", message))
    return replace(grouping, steps=steps)


def require_one_row_each(table: Table, grouping: Grouping, rows: Ints) -> None:
    """Refuse a series with two rows for one period, which mostly means that several series are mixed."""
    structure, periods = grouping.structure, grouping.periods
    assert periods is not None
    pairs = grouping.series[rows] * (periods.max() + 1) + periods[rows]
    ordered = np.sort(pairs)
    if not len(repeats := ordered[1:][ordered[1:] == ordered[:-1]]):
        return
    same = rows[pairs == repeats[0]]
    columns = (*structure.unit_columns, *structure.time_columns)
    message = ngettext(
        "A horizon needs one row for each series and period, but {count} row repeats another's {columns}, "
        "such as {example} on {lines}. Remove it, or choose the unit column that tells the series apart.",
        "A horizon needs one row for each series and period, but {count:,} rows repeat another's {columns}, "
        "such as {example} on {lines}. Remove them, or choose the unit column that tells the series apart.",
        len(repeats),
        columns=listing(columns),
        example=quote(_spelled(table, columns, same[0])),
        lines=on_lines([table.line(row) for row in same[: 10 * EXAMPLES]]),
    )
    raise Refusal(Fault("repeated_periods", message))


def _too_short(table: Table, grouping: Grouping, rows: Ints) -> str:
    first_rows = rows[np.unique(grouping.series[rows], return_index=True)[1]]
    names = [_spelled(table, grouping.structure.unit_columns, row) for row in first_rows[:EXAMPLES]]
    return ngettext(
        "{count} series is too short for a horizon of {horizon:,}, and is left out of every file: {names}.",
        "{count:,} series are too short for a horizon of {horizon:,}, and are left out of every file: "
        "{names}.",
        len(first_rows),
        horizon=grouping.structure.horizon,
        names=listing(names, total=len(first_rows)),
    )


def _spelled(table: Table, columns: tuple[str, ...], row: int) -> str:
    return " ".join(table.cells[name][int(row)].as_py() or "" for name in columns)
