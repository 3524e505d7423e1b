"""Holds out the last periods of each series, wherever it ends."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from scoring.arrays import Bools, Ints
from scoring.faults import Fault, Refusal
from scoring.language import _, ngettext
from scoring.preparing.grouping import Grouping, lack_time
from scoring.preparing.recipe import Recipe
from scoring.reading import Table
from scoring.reading.wording import EXAMPLES, listing, on_lines, quote
from scoring.structure import Structure


class HeldOut(NamedTuple):
    grouping: Grouping  # with each row's step
    rows: Ints  # those that are used
    notes: list[str]


def steps_ahead(units: Ints, periods: Ints, is_known: Bools, horizon: int) -> Ints:
    """Each row's step past its series' forecast origin: `horizon` at its last known value, 0 at the origin.

    A series' periods are its own rows, with or without a value.
    """
    order = np.lexsort((periods, units))
    places = np.empty(len(order), np.int64)
    places[order] = np.arange(len(order))
    last = np.full(units.max() + 1, -1)
    np.maximum.at(last, units[is_known], places[is_known])
    return places - last[units] + horizon


def hold_out(table: Table, structure: Structure, rows: Ints, recipe: Recipe) -> HeldOut:
    """Gives these labelled rows their steps. A series that would have no training row is left out."""
    everything = np.arange(table.cells.num_rows)
    dated = np.union1d(rows, everything[~lack_time(table, structure, everything)])
    grouping = Grouping.of(table, structure, dated)
    require_one_row_each(table, grouping, dated)
    steps, series = np.zeros_like(everything), grouping.series
    assert grouping.periods is not None
    steps[dated] = steps_ahead(
        series[dated], grouping.periods[dated], np.isin(dated, rows), structure.horizon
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
    if recipe.public_share and np.count_nonzero(steps[rows] > 0) == 1:
        message = _(
            "This horizon holds out one row, which can't fill both boards. Choose a longer one, or a public "
            "share of 0."
        )
        raise Refusal(Fault("horizon", message))
    if len(rows) < len(dated):
        grouping = Grouping.of(table, structure, rows)
    return HeldOut(replace(grouping, steps=steps), rows, notes)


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
