"""A probability for each class, in the order of `Task.classes`."""

from collections.abc import Iterable, Iterator

import numpy as np

from scoring.arrays import Floats
from scoring.faults import Fault, Refusal
from scoring.histogram import Histogram, class_histogram
from scoring.language import _, ngettext
from scoring.matching.bounds import Breach, if_any
from scoring.matching.class_names import class_columns
from scoring.matching.prediction_columns import PredictionColumns
from scoring.matching.values import Values, number_values
from scoring.metrics import Metric
from scoring.reading.grid import Grid
from scoring.reading.wording import listing
from scoring.shapes.base import Rule, Shape
from scoring.task import Needs, Task

# Probabilities rounded to two decimals may each be off by this much.
_ROUNDING = 0.005
_MIN_PROBABILITY = 1e-6


class ClassProbabilities(Shape):
    needs = Needs.PROBABILITY
    also_meets = {Needs.LABEL: (0, 1)}
    is_class_probabilities = True

    @classmethod
    def fits(cls, task: Task) -> bool:
        return task.is_multiclass

    @property
    def columns(self) -> tuple[str, ...]:
        return self.task.classes

    def instruction(self, **words: str) -> str:
        return _(
            "For each row of <code>test.csv</code>, send its {id} and a column for each class ({classes}) "
            "with its probability.",
            **words,
        )

    def find_columns(self, grid: Grid, others: list[int]) -> PredictionColumns:
        found = class_columns(grid, others, self.task)
        if lacking := [label for index, label in enumerate(self.columns) if index not in found]:
            message = _(
                "This metric needs one column of probabilities for each class, named after it. There is "
                "none, or more than one, for {lacking}.",
                lacking=listing(lacking),
            )
            raise Refusal(Fault("missing_class_columns", message))
        return PredictionColumns([found[index] for index in sorted(found)])

    def read_column(self, grid: Grid, column: int) -> Values:
        return number_values(grid, column, percentages=True)

    def own_breaches(self, values: Floats) -> Iterator[Breach]:
        yield from not_probabilities(values)
        off = np.abs(values.sum(axis=1) - 1) > min(_ROUNDING * values.shape[1], 0.05) + 1e-9
        yield from if_any(
            "bad_sum",
            off & ~((values < 0) | (values > 1)).any(axis=1),
            lambda n: ngettext(
                "{count} row has class probabilities that don't add up to 1",
                "{count:,} rows have class probabilities that don't add up to 1",
                n,
            ),
            _("Divide each row by its sum."),
        )

    def remark(self, values: Floats) -> str:
        return on_hard_labels(values)

    def from_estimates(self, estimates: Floats, y: Floats, fitted: Floats) -> Floats:
        return estimates

    def baseline_rules(self, metric: Metric, y: Floats, fitted: Floats) -> Iterable[tuple[Rule, str]]:
        yield never_certain, ""

    def one_per_row(self, values: Floats) -> Floats:
        return values @ contrast(values.shape[1])

    def histogram(self, values: Floats) -> Histogram:
        return class_histogram(values, self.task)

    def why_no_calibration(self, metric: Metric, edges: list[float]) -> str:
        return _("With several classes, calibration is shown in the full report, on the private rows.")


def contrast(classes: int) -> Floats:
    """Unevenly spaced weights that add up to zero, to turn a row's classes into one number."""
    weights = np.sqrt(np.random.default_rng(0).permutation(classes) + 1.0)
    return np.asarray(weights - weights.mean())


def never_certain(probabilities: Floats) -> Floats:
    clipped = probabilities.clip(_MIN_PROBABILITY, 1)
    return np.asarray(clipped / clipped.sum(axis=1, keepdims=True))


def not_probabilities(values: Floats) -> Iterator[Breach]:
    return if_any(
        "out_of_range",
        (values < 0) | (values > 1),
        lambda n: ngettext(
            "{count} row has a prediction that is not between 0 and 1",
            "{count:,} rows have a prediction that is not between 0 and 1",
            n,
        ),
        _(
            "This metric needs probabilities, not log-odds or percentages: "
            'use predict(..., type = "response") in R or predict_proba in Python, and clip a linear model.'
        ),
    )


def on_hard_labels(values: Floats) -> str:
    if not ((values == 0) | (values == 1)).all():
        return ""
    return _(
        "Every prediction is a hard 0/1 label. Probabilities usually score better: use predict_proba in "
        'Python or type = "response" in R.'
    )
