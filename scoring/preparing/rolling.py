"""Cuts one historical table into the tables of rolling rounds."""

import io

import numpy as np
from pyarrow import csv

from scoring.clock import ticks
from scoring.faults import Fault, Refusal
from scoring.language import _
from scoring.preparing.grouping import Grouping, lack_time
from scoring.preparing.horizon import steps_ahead
from scoring.preparing.recipe import Recipe
from scoring.reading import Table


def rolling_tables(table: Table, recipe: Recipe, rounds: int) -> list[bytes]:
    """Each round's table as CSV, first round first. Each is what the next one trains on under the horizon.

    So no row is tested twice, and no table holds a row of a later round.
    """
    structure, horizon = recipe.made, recipe.horizon
    assert structure
    assert horizon
    rows = np.arange(table.cells.num_rows)
    rows = rows[~lack_time(table, structure, rows)]
    grouping = Grouping.of(table, structure, rows)
    assert grouping.periods is not None
    targets = [table.cells[table.find(name) or name] for name in recipe.targets]
    is_known = np.any([cells.is_valid().to_numpy() for cells in targets], axis=0)
    tables = []
    for _round in range(rounds):
        tables.append(file := io.BytesIO())
        csv.write_csv(table.cells.take(rows), file)
        series = grouping.series[rows]
        periods = np.unique(grouping.periods[rows], return_inverse=True)[1]
        counted = ticks(table, structure.time_columns, rows, series)
        is_earlier = steps_ahead(series, periods, is_known[rows], horizon, counted) <= 0
        rows = rows[is_earlier & np.isin(series, series[is_earlier & is_known[rows]])]
        if not len(rows):
            message = _(
                "No series is long enough for {rounds} rounds of {horizon:,} and some periods to train on. "
                "Choose fewer rounds, or shorter ones.",
                rounds=rounds,
                horizon=horizon,
            )
            raise Refusal(Fault("cut_into", message))
    return [file.getvalue() for file in reversed(tables)]
