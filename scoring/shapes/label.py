"""A class in each row, held as an index into `Task.classes`."""

from collections.abc import Iterable
from functools import partial
from html import escape

import numpy as np
import pyarrow as pa

from scoring.arrays import Floats, Ints
from scoring.class_order import class_places, in_order
from scoring.histogram import Histogram, class_histogram
from scoring.language import _, ngettext
from scoring.matching.bounds import Breach, if_any
from scoring.matching.labels import label_cells
from scoring.matching.prediction_columns import PredictionColumns, label_column
from scoring.matching.values import Values, label_values
from scoring.metrics import Metric
from scoring.metrics.agreement import CLASS_ORDER
from scoring.reading.grid import Grid
from scoring.reading.wording import listing
from scoring.shapes.base import Pooling, Rule, Shape
from scoring.task import Needs


class Label(Shape):
    needs = Needs.LABEL
    is_label = True
    pooling = Pooling.VOTE
    starter_steps = {
        "python": "predictions = [CLASSES[i] for i in predictions]",
        "r": "predictions <- CLASSES[predictions + 1]",
    }

    def instruction(self, **words: str) -> str:
        if (order := self.parameters.get(CLASS_ORDER.name)) is not None:
            return _(
                "For each row of <code>test.csv</code>, send its {id} and the predicted class (from lowest "
                "to highest: {classes}).",
                id=words["id"],
                classes=escape(listing(in_order(self.task.classes, order), 20)),
            )
        return _(
            "For each row of <code>test.csv</code>, send its {id} and the predicted class ({classes}).",
            **words,
        )

    def cells(self, values: Floats) -> list[pa.Array]:
        return [label_cells(values, self.task.classes)]

    def find_columns(self, grid: Grid, others: list[int]) -> PredictionColumns:
        return label_column(grid, others, self.task)

    def read_column(self, grid: Grid, column: int) -> Values:
        return label_values(grid, column, self.task)

    def own_breaches(self, values: Floats) -> Iterable[Breach]:
        return if_any(
            "unknown_labels",
            ~np.isin(values, np.arange(len(self.task.classes))) & ~np.isnan(values),
            lambda n: ngettext(
                "{count} row has a value that is no class", "{count:,} rows have a value that is no class", n
            ),
            _("Send class labels."),
        )

    def from_estimates(self, estimates: Floats, y: Floats, fitted: Floats) -> Floats:
        return _likeliest(np.ones(1), estimates)

    def baseline_rules(self, metric: Metric, y: Floats, fitted: Floats) -> Iterable[tuple[Rule, str]]:
        yield from super().baseline_rules(metric, y, fitted)
        if metric.likeliest_wins:
            return
        if self.task.is_binary:
            for cut in np.unique(np.quantile(fitted[:, 1], np.linspace(0, 0.99, 34))):
                yield partial(_at_least, cut), _("positive from a probability of {cut:.2g}", cut=cut)
            return
        order = self.parameters.get(CLASS_ORDER.name)
        if order is not None and (places := class_places(self.task.classes, order)):
            for stretch in (1, 1.25, 1.5, 2, 3, 5):
                words = _(
                    "the class nearest to the expected one, with {stretch:g} times the spread",
                    stretch=stretch,
                )
                yield (
                    partial(_nearest, np.array(places), np.array(places)[y.astype(int)].mean(), stretch),
                    words,
                )
        counts = np.bincount(y.astype(int), minlength=len(self.task.classes)) + 1.0
        for power in (0.25, 0.5, 0.75, 1):
            yield partial(_likeliest, counts**-power), _("rare classes weighted up")

    def perfect(self, y: Floats) -> Floats:
        return y  # without a matrix of rows by classes, which may not fit in memory

    def oracle(self, metric: Metric, truth: Floats) -> Floats | None:
        # Under F1, say, a lower cut-off does better.
        return (truth > 0.5).astype(np.float64) if metric.likeliest_wins else None

    def histogram(self, values: Floats) -> Histogram:
        return class_histogram(values, self.task)

    def why_no_calibration(self, metric: Metric, edges: list[float]) -> str:
        return _(
            "{metric} takes class labels, and only probabilities can be calibrated.", metric=metric.title
        )


def _likeliest(weights: Floats, probabilities: Floats) -> Floats:
    return np.asarray((probabilities * weights).argmax(axis=1), dtype=np.float64)


def _nearest(places: Ints, centre: float, stretch: float, probabilities: Floats) -> Floats:
    expected = centre + stretch * (probabilities @ places - centre)
    return np.asarray(np.abs(expected[:, None] - places).argmin(axis=1), dtype=np.float64)


def _at_least(cut: float, probabilities: Floats) -> Floats:
    return (probabilities[:, 1] >= cut).astype(np.float64)
