"""The probability of the positive class, or a score that rises with it."""

from collections.abc import Iterable

from scoring.arrays import Floats
from scoring.language import _
from scoring.matching.bounds import Breach
from scoring.shapes.base import Pooling
from scoring.shapes.class_probabilities import not_probabilities, on_hard_labels
from scoring.shapes.number import Number
from scoring.task import Needs


class Probability(Number):
    needs = Needs.PROBABILITY
    takes_percentages = True

    def own_breaches(self, values: Floats) -> Iterable[Breach]:
        return not_probabilities(values)

    def remark(self, values: Floats) -> str:
        return on_hard_labels(values)


class Score(Number):
    needs = Needs.SCORE
    takes_percentages = True
    pooling = Pooling.RANK  # Scores that only order the rows share no scale.

    def instruction(self, **words: str) -> str:
        if self.task.is_numeric:
            return super().instruction(**words)
        return _(
            "For each row of <code>test.csv</code>, send its {id} and the probability that {target} is "
            "{positive} (or any score that rises with it).",
            **words,
        )

    def remark(self, values: Floats) -> str:
        if self.task.is_numeric:
            return ""
        if values.min() >= 0 and values.max() <= 1:
            return on_hard_labels(values)
        return _(
            "Some predictions are outside 0–1. Their order is all that this metric needs, but calibration "
            "can be shown only for probabilities."
        )
