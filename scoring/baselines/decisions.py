"""From a model's means or class probabilities to the predictions that the metric rewards."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np

from scoring.arrays import Floats, Ints
from scoring.language import _
from scoring.matching.bounds import LARGEST, SMALLEST_POSITIVE
from scoring.metrics import Metric, Sample
from scoring.solution import Part
from scoring.task import Kind, Needs, Task

Rule = Callable[[Floats], Floats]
_LEAST_PROBABILITY = 1e-6


@dataclass(frozen=True)
class Goal:
    task: Task
    metric: Metric

    @property
    def needs(self) -> Needs:
        return self.metric.needs[self.task.kind]

    def outcome(self, y: Floats) -> Floats:
        """What the model is fitted to."""
        return np.log1p(y) if self.metric.in_logs else y

    def score(self, y: Floats, predictions: Floats) -> float | None:
        score = self.metric.score(Sample(Part(np.arange(len(y)), y), predictions, self.task))
        return float(score) if score is not None and np.isfinite(score) else None

    def cv_score(self, y: Floats, predictions: Floats, folds: Ints) -> float | None:
        """Pooled over the folds, except that rankings made by different fits aren't compared."""
        if self.needs is not Needs.SCORE:
            return self.score(y, predictions)
        parts = [folds == fold for fold in np.unique(folds)]
        scores = [self.score(y[part], predictions[part]) for part in parts if np.ptp(y[part])]
        known = [score for score in scores if score is not None]
        return float(np.mean(known)) if known else None

    def badness(self, score: float | None) -> float:
        return np.inf if score is None else self.metric.sort_key(score)

    def rule(self, y: Floats, raw: Floats) -> tuple[Rule, str]:
        """The best rule for these outcomes and raw predictions, and a few words if it needs any."""
        if self.task.kind is Kind.REGRESSION:
            return self._number_rule(y, raw)
        if self.needs is Needs.LABEL:
            return self._best(self._label_rules(y, raw), y, raw)
        return _probabilities if self.task.kind is Kind.MULTICLASS else lambda p: _probabilities(p)[:, 1], ""

    def _number_rule(self, y: Floats, raw: Floats) -> tuple[Rule, str]:
        floors = {Needs.NON_NEGATIVE: 0.0, Needs.POSITIVE: max(y.mean() / 100, SMALLEST_POSITIVE)}
        floor = floors.get(self.needs, -LARGEST)
        if self.metric.in_logs:
            return lambda p: np.expm1(p.clip(0, np.log(LARGEST) - 1)), _("fitted to log(1 + y)")
        if (aim := self.metric.aimed_quantile) is None:
            return lambda p: p.clip(floor, LARGEST), ""
        shift = np.quantile(y - raw, aim, method="inverted_cdf")
        return lambda p: (p + shift).clip(floor, LARGEST), _(
            "shifted by the {quantile:g} quantile of its errors", quantile=aim
        )

    def _label_rules(self, y: Floats, raw: Floats) -> Iterable[tuple[Rule, str]]:
        classes = len(self.task.classes)
        yield partial(_likeliest, np.ones(classes)), ""
        if self.metric.likeliest_wins:
            return
        if classes == 2:
            for cut in np.unique(np.quantile(raw[:, 1], np.linspace(0, 0.99, 34))):
                yield partial(_at_least, cut), _("positive from a probability of {cut:.2g}", cut=cut)
            return
        counts = np.bincount(y.astype(int), minlength=classes) + 1.0
        for power in (0.25, 0.5, 0.75, 1):
            yield partial(_likeliest, counts**-power), _("rare classes weighted up")

    def _best(self, rules: Iterable[tuple[Rule, str]], y: Floats, raw: Floats) -> tuple[Rule, str]:
        return min(rules, key=lambda rule: self.badness(self.score(y, rule[0](raw))))

    def constant(self, y: Floats) -> tuple[Floats, str]:
        """The one prediction that scores best on these outcomes, and what it is."""
        classes = self.task.classes
        if self.needs is Needs.LABEL:
            labels = range(len(classes))
            best = min(labels, key=lambda label: self.badness(self.score(y, np.full(len(y), float(label)))))
            return np.array(float(best)), _("The one class that scores best on the training rows")
        if classes:
            shares = np.bincount(y.astype(int), minlength=len(classes))[None] / len(y)
            return self.rule(y, shares)[0](shares)[0], _("The class shares of the training rows")
        mean = np.array([self.outcome(y).mean()])
        value = self.rule(y, mean)[0](mean)[0]
        if (aim := self.metric.aimed_quantile) is not None:
            return value, _("The {quantile:g} quantile of the training rows", quantile=aim)
        if self.metric.in_logs:
            return value, _("The mean of log(1 + y) in the training rows")
        return value, _("The mean of the training rows")


def _probabilities(raw: Floats) -> Floats:
    clipped = raw.clip(_LEAST_PROBABILITY, 1)
    return np.asarray(clipped / clipped.sum(axis=1, keepdims=True))


def _likeliest(weights: Floats, raw: Floats) -> Floats:
    return np.asarray((raw * weights).argmax(axis=1), dtype=np.float64)


def _at_least(cut: float, raw: Floats) -> Floats:
    return (raw[:, 1] >= cut).astype(np.float64)
