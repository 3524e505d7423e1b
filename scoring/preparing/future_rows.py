"""Makes the training and test files of a forecast from one table: the history, and the rows to come."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from scoring.arrays import Bools, Ints
from scoring.faults import Fault, Refusal
from scoring.language import _
from scoring.limits import Limits
from scoring.matching.targets import encode_target, infer_task
from scoring.metrics import Metric
from scoring.preparing.cells import as_levels
from scoring.preparing.choices import resolve
from scoring.preparing.future_times import continuation
from scoring.preparing.grouping import Grouping, find_structure, require_columns
from scoring.preparing.horizon import require_one_row_each, steps_ahead
from scoring.preparing.recipe import Recipe
from scoring.reading import Table
from scoring.reading.wording import listing, quote

_REMEDY = _("Add the rows to come, with an empty target, or upload a training file and a test file.")


class ForecastFiles(NamedTuple):
    train: Table
    test: Table
    recipe: Recipe


def forecast_files(table: Table, recipe: Recipe, metric: Metric, limits: Limits) -> ForecastFiles:
    """The test rows are those with no target. Under a horizon they are made, if the table lacks any."""
    recipe = resolve(recipe, table, table)
    is_known = np.any([np.asarray(table.cells[name].is_valid()) for name in recipe.targets], axis=0)
    if not recipe.horizon:
        if is_known.all():
            message = _("Every row has its outcome, so there is nothing to predict. Give a horizon.")
            raise Refusal(Fault("horizon", f"{message} {_REMEDY}"))
        return ForecastFiles(_taken(table, is_known), _taken(table, ~is_known), recipe)
    task = infer_task(table, recipe.target, "id", metric.each[0], None)
    structure = find_structure(table, encode_target(table, recipe.target, task), task.kind, recipe)
    require_columns(structure, table)
    rows = np.arange(len(is_known))
    grouping = Grouping.of(table, structure, rows)
    require_one_row_each(table, grouping, rows)
    assert grouping.periods is not None
    steps = steps_ahead(grouping.series, grouping.periods, is_known, 0)
    has_history = np.isin(grouping.series, grouping.series[is_known])
    origins = np.flatnonzero(has_history & (steps == 0))
    is_ahead = has_history & (steps > 0) & (steps <= recipe.horizon)
    if (size := len(origins) * recipe.horizon) > limits.rows:
        message = _(
            "This horizon makes {size:,} test rows, and the limit is {most:,}.", size=size, most=limits.rows
        )
        raise Refusal(Fault("horizon", message))
    test = _taken(table, is_ahead) if is_ahead.sum() == size else _continued(table, grouping, origins, recipe)
    return ForecastFiles(_taken(table, has_history & (steps <= 0)), test, replace(recipe, made=structure))


def _taken(table: Table, is_taken: Bools) -> Table:
    rows = np.flatnonzero(is_taken)
    return replace(table, cells=table.cells.take(rows), locate=lambda row: table.line(rows[row]))


def _continued(table: Table, grouping: Grouping, origins: Ints, recipe: Recipe) -> Table:
    """The next periods of each series, with the columns that never change within one."""
    structure, series, periods = grouping.structure, grouping.series, np.asarray(grouping.periods)
    order = np.lexsort((periods, series))
    follows = np.flatnonzero(series[order][1:] == series[order][:-1])
    spelled = table.cells.select(structure.time_columns).take(np.unique(periods, return_index=True)[1])
    times = [tuple(row.values()) for row in spelled.to_pylist()]
    if not (later := continuation(times, periods[order[follows]], periods[order[follows + 1]])):
        message = _(
            "Podium can't tell which periods come after {last} in {columns}. Write them as whole numbers or "
            "as year-month-day.",
            last=quote(" ".join(times[-1])),
            columns=listing(structure.time_columns),
        )
        raise Refusal(Fault("future_periods", f"{message} {_REMEDY}"))
    ends, end_of = np.unique(periods[origins], return_inverse=True)
    try:
        future = np.array([later(int(end), structure.horizon) for end in ends])[end_of]
    except (ValueError, OverflowError):
        raise Refusal(Fault("horizon", _("This horizon reaches too far. Choose a shorter one."))) from None
    columns = {}
    for name in table.names:
        if name in structure.time_columns:
            columns[name] = pa.array(future[..., structure.time_columns.index(name)].ravel(), pa.string())
        elif name not in recipe.targets:
            levels = as_levels(table.cells[name])[0][order]
            if (levels[follows] == levels[follows + 1]).all():
                columns[name] = table.cells[name].take(origins.repeat(structure.horizon))
    note = _(
        "Podium made the test rows, which run to {last}. Check the periods in the test file.",
        last=quote(" ".join(future[periods[origins].argmax(), -1])),
    )
    return Table(pa.table(columns), table.numeric & columns.keys(), (note,))
