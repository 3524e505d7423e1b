"""The questions that every shape of prediction answers, with defaults that suit columns of numbers."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import partial
from html import escape
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa

from scoring.arrays import Floats, Ints
from scoring.faults import Fault, Refusal
from scoring.histogram import Histogram, histogram
from scoring.language import _
from scoring.matching.bounds import MAX_MAGNITUDE, Breach, gaps, overflows
from scoring.matching.long_form import LongForm
from scoring.matching.prediction_columns import (
    PredictionColumns,
    named_columns,
    notes_on_others,
    other_columns,
)
from scoring.matching.values import Values, number_values, row_examples
from scoring.metrics import Metric
from scoring.reading.grid import Grid
from scoring.reading.wording import EXAMPLES
from scoring.task import Needs, Task

# From a model's estimates to predictions.
Rule = Callable[[Floats], Floats]


class Pooling(StrEnum):
    """How several teams' predictions become one. The values are the API's."""

    VOTE = "majority vote"
    RANK = "mean rank"
    MEAN = "mean prediction"


@dataclass(frozen=True)
class Shape(ABC):
    """What a row of a submission holds, for one task. Nothing in it comes from a test label.

    Predictions are float64, in the order of the test ids: (n,) for one column, and (n, k) for several.
    A model's *estimates* are means, (n,), or for classes their probabilities, (n, classes).
    """

    task: Task
    parameters: Mapping[str, Any] = field(default_factory=dict)  # the metric's

    needs: ClassVar[Needs]
    # The other needs that these predictions meet, each if all their values lie in a range.
    also_meets: ClassVar[Mapping[Needs, tuple[float, float]]] = {}
    floor: ClassVar[float] = -np.inf  # of a model's plain predictions
    # By language, the code that turns a starter's `predictions` into this shape, where it needs any.
    starter_steps: ClassVar[Mapping[str, str]] = {}

    # Which parts of reports, debriefs and copy checks apply.
    is_number: ClassVar[bool] = False
    is_label: ClassVar[bool] = False
    is_class_probabilities: ClassVar[bool] = False
    pooling: ClassVar[Pooling] = Pooling.MEAN

    @classmethod
    def fits(cls, task: Task) -> bool:
        return True

    @property
    def each(self) -> tuple["Shape", ...]:
        """An ordinary shape for each target."""
        return (self,)

    def split(self, values: Floats) -> list[Floats]:
        """Each target's predictions."""
        return [values]

    # The file

    @property
    def columns(self) -> tuple[str, ...]:
        """The names of a submission's columns, after the id."""
        return (self.task.target_column,)

    @property
    def levels(self) -> tuple[float, ...]:
        """The rising probabilities of which the columns are the quantiles, if they are quantiles."""
        return ()

    @property
    def key(self) -> str:
        """At most 20 characters, equal for shapes that read a file into the same array."""
        if len(self.each) == 1 and not self.levels:
            return self.needs
        read_as = repr([(str(shape.needs), shape.levels) for shape in self.each])
        return f"{self.needs}:{hashlib.sha256(read_as.encode()).hexdigest()[:10]}"

    @abstractmethod
    def instruction(self, **words: str) -> str:
        """What to send, as a sentence of HTML. It may name `id`, `target`, `positive` and `classes`."""

    @property
    def instruction_html(self) -> str:
        task, classes = self.task, ", ".join(self.task.classes)
        names = {"id": task.id_column, "target": task.target_column, "positive": task.positive or ""}
        words = {key: f"<code>{escape(name)}</code>" for key, name in names.items()}
        return self.instruction(classes=escape(classes[:119] + "…" if classes[120:] else classes), **words)

    def cells(self, values: Floats) -> list[pa.Array]:
        """Each column's cells, as a file has them."""
        return [pa.array(column) for column in values.reshape(len(values), -1).T]

    def read(self, grid: Grid, id_column: int) -> Values:
        """The predictions in the file's order, with the faults of their cells."""
        columns, notes = self.find_columns(grid, other_columns(grid, id_column))
        notes = [*notes, *notes_on_others(grid, id_column, columns)]
        parts = [self.read_column(grid, column) for column in columns]
        if len(parts) == 1:
            values, examples = parts[0].values, partial(grid.examples, columns[0])
        else:
            values = np.column_stack([part.values for part in parts])
            examples = partial(row_examples, grid, values)
        faults = [fault for part in parts for fault in part.excerpts]
        faults += [breach.excerpt(grid, columns, examples) for breach in self.breaches(values)]
        return Values(values, faults, [*notes, *max((part.notes for part in parts), key=len)])

    def long_form(self, grid: Grid, targets: Sequence[str] = ()) -> LongForm | None:
        """The file, if it has a line for each value, for this target or for several of this shape."""
        return None

    def find_columns(self, grid: Grid, others: list[int]) -> PredictionColumns:
        """Which of the `others`, all but ids and row names, hold `columns`."""
        return named_columns(grid, others, self.columns)

    def read_column(self, grid: Grid, column: int) -> Values:
        return number_values(grid, column)

    # Checks

    def check(self, values: Floats) -> None:
        """Refuses an array that an upload could not have given."""
        width = len(self.columns)
        if values.ndim == 0 or values.shape[1:] != ((width,) if width > 1 else ()):
            message = _("This metric needs these values in each row: {names}.", names=", ".join(self.columns))
            raise Refusal(Fault("wrong_shape", message))

        def examples(rows: Ints) -> str:
            return ", ".join(np.array2string(values[row], threshold=6) for row in rows[:EXAMPLES])

        if found := [*gaps(np.isnan(values), _("Every row needs one.")), *self.breaches(values)]:
            raise Refusal(*(breach.fault(examples) for breach in found))

    def breaches(self, values: Floats) -> Iterator[Breach]:
        """Every broken bound. NaN breaks none: the caller knows better why a value is missing."""
        if (values > MAX_MAGNITUDE).any() or (values < -MAX_MAGNITUDE).any():
            yield from overflows(values)
            values = np.where(np.abs(values) > MAX_MAGNITUDE, np.nan, values)
        yield from self.own_breaches(values)

    def own_breaches(self, values: Floats) -> Iterable[Breach]:
        """The bounds must be fixed, so that a refusal says nothing about any label."""
        return ()

    def remark(self, values: Floats) -> str:
        """A note on valid, varying predictions that are probably not what the student meant."""
        return ""

    def suits(self, metric: Metric, values: Floats) -> bool:
        """Whether `metric` can be computed from these predictions. Pass those for all test rows."""
        needs = metric.needs.get(self.task.kind)
        if needs is None or needs is self.needs or needs not in self.also_meets:
            return needs is self.needs
        low, high = self.also_meets[needs]
        return bool(low <= values.min() and values.max() <= high)

    # From a model

    @abstractmethod
    def from_estimates(self, estimates: Floats, y: Floats, fitted: Floats) -> Floats:
        """The plain predictions of a model, whose estimates of the known outcomes `y` were `fitted`."""

    def from_quantiles(self, quantiles: Floats) -> Floats:
        """The predictions of a model that gives a column for each of `levels`."""
        raise TypeError("These predictions are no quantiles.")

    def baseline_rules(self, metric: Metric, y: Floats, fitted: Floats) -> Iterable[tuple[Rule, str]]:
        """Rules of which a baseline takes the best, each with a few words if it needs any."""
        yield partial(self.from_estimates, y=y, fitted=fitted), ""

    def constant(self, y: Floats) -> Floats:
        """One row of predictions, from the training mean or the classes' shares."""
        mean = mean_estimate(y, self.task)
        return self.from_estimates(mean, y, mean)

    def perfect(self, y: Floats) -> Floats:
        """The predictions of someone who knows the outcomes."""
        known = np.eye(len(self.task.classes))[y.astype(int)] if self.task.classes else y
        return self.from_estimates(known, y, known)

    def oracle(self, metric: Metric, truth: Floats) -> Floats | None:
        """The known truth as predictions, if no honest file can be expected to do better."""
        return None

    @property
    def linear_model(self) -> str:
        """The linear model of the mean, or of the classes: ols, log, poisson, logit or multinomial."""
        return "ols" if self.task.is_numeric else "logit" if self.task.is_binary else "multinomial"

    # Analyses

    def one_per_row(self, values: Floats) -> Floats:
        """A number that stands for each row, by which files are compared."""
        return values if values.ndim == 1 else values.mean(axis=1)

    def histogram(self, values: Floats) -> Histogram:
        return histogram(self.one_per_row(values))

    def why_no_calibration(self, metric: Metric, edges: list[float]) -> str:
        """Empty if predictions with a histogram of these edges have a reliability diagram."""
        return _("Only single numbers and probabilities can be calibrated.")


def mean_estimate(y: Floats, task: Task) -> Floats:
    """One row of estimates: the mean, or the classes' shares."""
    if task.is_numeric:
        return np.array([y.mean()])
    return np.bincount(y.astype(int), minlength=len(task.classes))[None] / len(y)
