"""Gives a solution the values that its metrics need of each row, from the files that students have."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from scoring.arrays import Floats, Ints
from scoring.clock import ticks
from scoring.detection import unit_codes
from scoring.faults import Refusal
from scoring.metrics import Metric
from scoring.metrics.inputs import (
    REPEATED_PERIODS,
    SCALE,
    SERIES,
    SERIES_INPUTS,
    SQUARED_SCALE,
    column_input,
    columns_among,
)
from scoring.preparing import Prepared
from scoring.preparing.cells import as_numbers
from scoring.preparing.handout import Handout
from scoring.reading import Table
from scoring.solution import Solution
from scoring.structure import Structure

# Reads those of the named columns that a file has, as text.
Columns = Callable[[Sequence[str]], pa.Table]


@dataclass(frozen=True)
class StudentFiles:
    """The training and test files. Nothing is read unless a metric needs it."""

    train: Columns
    test: Columns
    train_y: Callable[[], Floats]
    numeric: frozenset[str]
    structure: Structure

    @classmethod
    def of(cls, prepared: Prepared) -> "StudentFiles":
        def columns(file: Handout) -> Columns:
            return lambda names: pa.table({name: file.column(name) for name in names if name in file.names})

        train, test = columns(prepared.train_file), columns(prepared.test_file)
        return cls(train, test, lambda: prepared.train_y, prepared.numeric, prepared.structure)


def with_inputs(solution: Solution, metrics: Iterable[Metric], files: StudentFiles) -> Solution:
    """Adds the inputs that the solution lacks. `Metric.check_labels` names any that the files can't give."""
    wanted = [name for metric in metrics for name in metric.inputs if name not in solution.inputs]
    added = find_inputs(wanted, files, len(solution.y))
    return replace(solution, inputs={**solution.inputs, **added}) if added else solution


def training_inputs(train: Table, y: Floats, metric: Metric, structure: Structure) -> dict[str, Floats]:
    """The same inputs for the training rows themselves, by which models are fitted and validated."""
    files = StudentFiles(columns_of(train), columns_of(train), lambda: y, train.numeric, structure)
    return find_inputs(metric.inputs, files, len(y))


def columns_of(table: Table) -> Columns:
    return lambda names: table.cells.select([name for name in names if name in table.names])


def find_inputs(wanted: Sequence[str], files: StudentFiles, test_rows: int) -> dict[str, Floats]:
    found: dict[str, Floats] = {}
    if set(wanted) & set(SERIES_INPUTS):
        with suppress(Refusal):  # the order of time is in doubt
            found |= _series_inputs(files, test_rows)
    if names := columns_among(wanted):
        test = files.test(list(dict.fromkeys(names)))
        for name in test.column_names:
            with suppress(pa.ArrowInvalid):  # it holds text
                found[column_input(name)] = as_numbers(test[name])
    return {name: found[name] for name in sorted(set(wanted) & found.keys())}


def _series_inputs(files: StudentFiles, test_rows: int) -> dict[str, Floats]:
    units, times = files.structure.unit_columns, files.structure.time_columns
    if not times:
        return {}
    train, test, y = files.train([*units, *times]), files.test(units), files.train_y()
    if not ({*units, *times} <= set(train.column_names) and set(units) <= set(test.column_names)):
        return {}
    series = np.zeros(len(y) + test_rows, np.int64)
    if units:
        both = Table(pa.concat_tables([train.select(units), test]), files.numeric)
        series = unit_codes(both, units, np.arange(len(series)))
    rows = np.flatnonzero(np.all([np.asarray(train[name].is_valid()) for name in times], axis=0))
    periods = ticks(Table(train, files.numeric), times, rows, series[rows])
    tested = series[len(y) :]
    scales = np.stack(
        [
            series_scales(each[rows], series[rows], periods, files.structure.season_length, series.max() + 1)
            for each in y.reshape(len(y), -1).T
        ],
        axis=-1,
    )[:, tested].reshape(2, test_rows, *y.shape[1:])
    return {SCALE: scales[0], SQUARED_SCALE: scales[1], SERIES: tested.astype(np.float64)}


def series_scales(y: Floats, series: Ints, periods: Ints, season_length: int, count: int) -> Floats:
    """The mean of |y(t) − y(t − m)| for each of `count` series, and below it the mean of its square.

    A change counts only where both its ends are known. A series with none has NaN.
    """
    order = np.lexsort((periods, series))
    y, series, periods = y[order], series[order], periods[order]
    steps, follows = np.diff(periods), series[1:] == series[:-1]
    clock = np.concatenate([[0], np.cumsum(np.where(follows, steps, season_length + 1))])
    earlier = np.searchsorted(clock, clock - season_length)
    changes = np.abs(y - y[earlier])
    pairs = np.flatnonzero((clock[earlier] == clock - season_length) & ~np.isnan(changes))
    sums = np.array([np.bincount(series[pairs], changes[pairs] ** power, count) for power in (1, 2)])
    with np.errstate(invalid="ignore"):
        scales: Floats = sums / np.bincount(series[pairs], minlength=count)
    scales[:, series[1:][follows & (steps == 0)]] = REPEATED_PERIODS
    return scales
