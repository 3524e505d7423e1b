"""One number in each row: the target's mean, which for two classes is the positive one's probability."""

from collections.abc import Iterable, Iterator
from typing import ClassVar

import numpy as np

from scoring.arrays import Bools, Floats
from scoring.formula import parse_formula
from scoring.language import _, ngettext
from scoring.matching.bounds import MAX_MAGNITUDE, Breach, if_any
from scoring.matching.prediction_columns import PredictionColumns, has_both_classes, number_column
from scoring.matching.values import Values, number_values, or_hard_labels
from scoring.metrics import Metric
from scoring.metrics.formula import FORMULA, outside_domain
from scoring.reading.grid import Grid
from scoring.reading.wording import quote
from scoring.shapes.base import Rule, Shape
from scoring.shapes.class_probabilities import ClassProbabilities, never_certain
from scoring.task import Needs

MIN_POSITIVE = 1e-50


class Number(Shape):
    needs = Needs.NUMBER
    also_meets = {
        Needs.NUMBER: (-np.inf, np.inf),
        Needs.SCORE: (-np.inf, np.inf),
        Needs.NON_NEGATIVE: (0, np.inf),
        Needs.POSITIVE: (np.nextafter(0, 1), np.inf),
        Needs.PROBABILITY: (0, 1),
        Needs.LABEL: (0, 1),  # the likelier class
    }
    is_number = True
    takes_percentages: ClassVar[bool] = False

    def instruction(self, **words: str) -> str:
        if self.task.is_numeric:
            return _(
                "For each row of <code>test.csv</code>, send its {id} and your prediction of {target}.",
                **words,
            )
        return _(
            "For each row of <code>test.csv</code>, send its {id} and the probability that {target} is "
            "{positive}.",
            **words,
        )

    def read(self, grid: Grid, id_column: int) -> Values:
        if not has_both_classes(grid, id_column, self.task):
            return super().read(grid, id_column)
        both = ClassProbabilities(self.task).read(grid, id_column)
        note = _(
            "The probability of class {positive} was taken from its column.",
            positive=quote(self.task.positive),
        )
        return Values(both.values[:, 1], both.excerpts, [note, *both.notes])

    def find_columns(self, grid: Grid, others: list[int]) -> PredictionColumns:
        return number_column(grid, others, self.task)

    def read_column(self, grid: Grid, column: int) -> Values:
        numbers = number_values(grid, column, percentages=self.takes_percentages)
        return or_hard_labels(numbers, grid.columns[column], self.task)

    def breaches(self, values: Floats) -> Iterator[Breach]:
        found = list(super().breaches(values))
        yield from found or if_any(
            "undefined_loss",
            self._is_undefined(values),
            lambda n: ngettext(
                "{count} row has a prediction for which the formula is undefined",
                "{count:,} rows have a prediction for which the formula is undefined",
                n,
            ),
            _("Keep within its domain: a log needs more than 0, and nothing can be divided by 0."),
        )

    def _is_undefined(self, values: Floats) -> Bools:
        if formula := self.parameters.get(FORMULA.name):
            return outside_domain(parse_formula(formula), values, self.task)
        return np.zeros(1, bool)

    def _within_domain(self, values: Floats) -> Floats:
        """Moves a prediction that the formula can't take to just within the training rows' range."""
        if not (is_undefined := self._is_undefined(values)).any():
            return values
        low, high = self.task.train_range or (0, 1)
        return np.where(
            is_undefined, values.clip(low + (high - low) / 1e4, high - (high - low) / 1e4), values
        )

    def from_estimates(self, estimates: Floats, y: Floats, fitted: Floats) -> Floats:
        return estimates[:, 1] if self.task.classes else self._within_domain(estimates.clip(self.floor))

    def baseline_rules(self, metric: Metric, y: Floats, fitted: Floats) -> Iterable[tuple[Rule, str]]:
        floor = self.baseline_floor(y)
        if self.task.classes:
            yield lambda p: never_certain(p)[:, 1], ""
        elif metric.in_logs:
            yield lambda p: np.expm1(p.clip(0, np.log(MAX_MAGNITUDE) - 1)), _("fitted to log(1 + y)")
        else:
            yield lambda p: self._within_domain(p.clip(floor, MAX_MAGNITUDE)), ""

    def baseline_floor(self, y: Floats) -> float:
        return max(self.floor, -MAX_MAGNITUDE)

    def oracle(self, metric: Metric, truth: Floats) -> Floats | None:
        # Under MAE, say, the true median beats the true mean.
        return None if metric.aimed_quantile or metric.in_logs or metric.is_aim_searched else truth

    def why_no_calibration(self, metric: Metric, edges: list[float]) -> str:
        if self.task.is_numeric or not edges or 0 <= edges[0] <= edges[-1] <= 1:
            return ""
        return _(
            "These predictions are not all between 0 and 1. They put the rows in order, but they are not "
            "probabilities. Submit probabilities to see how well they are calibrated."
        )


class NonNegative(Number):
    needs = Needs.NON_NEGATIVE
    floor = 0
    linear_model = "log"

    def own_breaches(self, values: Floats) -> Iterable[Breach]:
        return if_any(
            "out_of_range",
            values < 0,
            lambda n: ngettext(
                "{count} row has a negative prediction", "{count:,} rows have a negative prediction", n
            ),
            _("This metric needs 0 or more: raise them to 0, with pmax(p, 0) or np.maximum(p, 0)."),
        )


class Positive(Number):
    needs = Needs.POSITIVE
    floor = 1e-6
    linear_model = "poisson"

    def own_breaches(self, values: Floats) -> Iterable[Breach]:
        return if_any(
            "out_of_range",
            values < MIN_POSITIVE,
            lambda n: ngettext(
                "{count} row has a prediction of 0 or less",
                "{count:,} rows have a prediction of 0 or less",
                n,
            ),
            _("This metric needs positive means (at least {low:g}); try a log link.", low=MIN_POSITIVE),
        )

    def baseline_floor(self, y: Floats) -> float:
        return max(float(y.mean()) / 1e9, MIN_POSITIVE)
