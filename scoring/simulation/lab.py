"""The bias–variance lab: 20 training sets go out, and 20 columns of predictions come back."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import islice

import numpy as np

from scoring.arrays import Floats
from scoring.faults import Fault, Refusal
from scoring.language import _, ngettext
from scoring.limits import DEFAULT_LIMITS, Limits
from scoring.matching import SubmissionSpec
from scoring.matching.id_column import column_title, find_ids, is_row_index
from scoring.matching.id_faults import id_faults
from scoring.matching.values import Values
from scoring.preparing.cells import as_text
from scoring.reading.grid import Grid
from scoring.reading.pipeline import read_grid
from scoring.reading.wording import listing
from scoring.shapes.number import Number
from scoring.simulation.catalogue import Generator, Setting, columns_csv, get_generator
from scoring.simulation.draws import Draws
from scoring.simulation.worlds import Columns, World
from scoring.task import SAMPLE_FILE, TEST_FILE, Kind, Task

TRAINING_SETS = 20
TEST_ROWS = 500
LAB_ROWS = Setting(_("The number of rows in each training set"), 100, 20, 10_000)
ID_COLUMN = "id"
# Above any row number, so that one can't pass for an id.
_FIRST_ID = 100_001


@dataclass(frozen=True, eq=False)
class Lab:
    """Quick to make again from its settings, so nothing else needs storing."""

    generator: Generator
    rows: int
    x: Columns = field(repr=False)
    truth: Floats = field(repr=False)
    world: World = field(repr=False)
    draws: Draws = field(repr=False)

    @property
    def noise_variance(self) -> float:
        return self.world.noise_variance(self.truth)

    @property
    def formula(self) -> str:
        return self.world.formula(self.generator.target)

    @property
    def ids(self) -> np.ndarray:
        return np.arange(_FIRST_ID, _FIRST_ID + len(self.truth))

    def files(self) -> dict[str, bytes]:
        """What students get, by file name."""
        sets = {f"{number:02}": self._training_set(number) for number in range(1, TRAINING_SETS + 1)}
        means = {
            f"fit_{number}": np.full(len(self.truth), columns[self.generator.target].mean().round(4))
            for number, columns in sets.items()
        }
        return {
            **{f"train_{number}.csv": columns_csv(columns) for number, columns in sets.items()},
            TEST_FILE: columns_csv({ID_COLUMN: self.ids, **self.x}),
            SAMPLE_FILE: columns_csv({ID_COLUMN: self.ids, **means}),
        }

    def _training_set(self, number: int) -> Columns:
        draws = self.draws.within(f"set {number}")
        x = self.world.features(draws, self.rows)
        return {**x, self.generator.target: self.world.outcomes(draws, self.world.truth(x))}


def make_lab(generator: str, rows: int, noise: float, seed: int) -> Lab:
    """Makes a lab. Its results give its truth away, so a competition with the same seed has another."""
    chosen = get_generator(generator)
    LAB_ROWS.check(rows)
    chosen.noise.check(noise)
    draws = Draws(seed, f"lab/{generator}")
    world = chosen.world(draws.within("truth"), noise)
    x = world.features(draws.within("test"), TEST_ROWS)
    return Lab(chosen, rows, x, world.truth(x), world, draws)


_SHAPE = Number(Task(Kind.REGRESSION, ID_COLUMN, "prediction"))
_MAX_VALUE_FAULTS = 3


def read_lab_predictions(data: bytes, lab: Lab, limits: Limits = DEFAULT_LIMITS) -> Floats:
    """Reads an id and a column for each training set, under any names, into the order of the test rows."""
    form = SubmissionSpec(_SHAPE.task, as_text(lab.ids))
    grid, id_column, match = find_ids(read_grid(data, limits, names=(ID_COLUMN,)), form)
    faults = [] if match.is_whole else list(id_faults(grid, id_column, match, form))
    columns = [
        index
        for index, name in enumerate(grid.header)
        if index != id_column and name not in lab.x and not is_row_index(grid, index)
    ]
    if len(columns) != TRAINING_SETS:
        raise Refusal(*faults, _wrong_columns([grid.header[index] for index in columns]))
    read = {index: _SHAPE.read_column(grid, index) for index in columns}
    if faults := [*faults, *islice(_value_faults(grid, read), _MAX_VALUE_FAULTS)]:
        raise Refusal(*faults)
    return np.column_stack([column.values for column in read.values()])[np.argsort(match.positions)]


def _wrong_columns(names: list[str]) -> Fault:
    shown = f": {listing(names)}" if names else ""
    message = _(
        "The lab needs {training_sets} columns of predictions beside the id, one from each training set, "
        "but the file has {columns}{names}.",
        training_sets=TRAINING_SETS,
        columns=ngettext("{count:,} column", "{count:,} columns", len(names)),
        names=shown,
    )
    return Fault("wrong_columns", message)


def _value_faults(grid: Grid, read: dict[int, Values]) -> Iterator[Fault]:
    for index, column in read.items():
        beyond = _SHAPE.breaches(column.values)
        for fault in (*column.faults, *(breach.fault(partial(grid.examples, index)) for breach in beyond)):
            yield Fault(
                fault.code,
                _("In {column}, {message}", column=column_title(grid, index), message=fault.message),
            )


_CHART_POINTS = 100


@dataclass(frozen=True)
class LabChart:
    """Each list runs along `x`: the one feature if there is only one, and otherwise the truth."""

    x_title: str
    x: list[float]
    truth: list[float]
    mean: list[float]
    fits: list[list[float]]  # one list for each training set


@dataclass(frozen=True)
class BiasVariance:
    """expected_mse = squared_bias + variance + noise."""

    squared_bias: float  # an unbiased estimate, so it can fall just below zero
    variance: float
    noise: float
    expected_mse: float
    chart: LabChart
    notes: tuple[str, ...]


def decompose(lab: Lab, predictions: Floats) -> BiasVariance:
    """Splits the expected squared error. `predictions` is test rows × training sets."""
    if predictions.ndim != 2 or len(predictions) != len(lab.truth) or predictions.shape[1] < 2:
        message = _(
            "The predictions need {rows} rows, and a column for each training set.", rows=len(lab.truth)
        )
        raise Refusal(Fault("wrong_shape", message))
    variance = float(predictions.var(axis=1, ddof=1).mean())
    # The mean of the fits still carries a part of their variance, which would pass for bias.
    squared_bias = (
        float(np.mean((predictions.mean(axis=1) - lab.truth) ** 2)) - variance / predictions.shape[1]
    )
    notes = []
    if not np.ptp(predictions, axis=1).any():
        notes.append(
            _("Every column is the same, so the variance is zero. Fit each training set on its own.")
        )
    if squared_bias < 0:
        notes.append(_("The squared bias is an estimate. Below zero means too small to tell from zero."))
    noise, chart = lab.noise_variance, _chart(lab, predictions)
    return BiasVariance(squared_bias, variance, noise, squared_bias + variance + noise, chart, tuple(notes))


def _chart(lab: Lab, predictions: Floats) -> LabChart:
    title, x = next(iter(lab.x.items())) if len(lab.x) == 1 else (_("True value"), lab.truth)
    rows = np.argsort(x, kind="stable")[np.linspace(0, len(x) - 1, _CHART_POINTS).round().astype(int)]
    shown = predictions[rows]
    return LabChart(
        title, x[rows].tolist(), lab.truth[rows].tolist(), shown.mean(axis=1).tolist(), shown.T.tolist()
    )
