"""What a baseline aims at: the predictions that the metric rewards, in the shape that it takes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scoring.arrays import Floats, Ints
from scoring.language import _
from scoring.metrics import Metric, Sample
from scoring.shapes import Pooling, Rule, Shape, mean_estimate, shape_of
from scoring.solution import Part
from scoring.task import Task


@dataclass(frozen=True)
class Goal:
    task: Task
    metric: Metric

    @cached_property
    def shape(self) -> Shape:
        return shape_of(self.metric, self.task)

    def outcome(self, y: Floats) -> Floats:
        """What the model is fitted to."""
        return np.log1p(y) if self.metric.in_logs else y

    def score(self, y: Floats, predictions: Floats) -> float | None:
        score = self.metric.score(Sample(Part(np.arange(len(y)), y), predictions, self.task))
        return float(score) if score is not None and np.isfinite(score) else None

    def cv_score(self, y: Floats, predictions: Floats, folds: Ints) -> float | None:
        """Pooled over the folds, except that rankings made by different fits aren't compared."""
        if self.shape.pooling is not Pooling.RANK:
            return self.score(y, predictions)
        parts = [folds == fold for fold in np.unique(folds)]
        scores = [self.score(y[part], predictions[part]) for part in parts if np.ptp(y[part])]
        known = [score for score in scores if score is not None]
        return float(np.mean(known)) if known else None

    def badness(self, score: float | None) -> float:
        return np.inf if score is None else self.metric.sort_key(score)

    def rule(self, y: Floats, raw: Floats) -> tuple[Rule, str]:
        """The best rule for these outcomes and raw predictions, and a few words if it needs any."""
        rules = list(self.shape.baseline_rules(self.metric, y, raw))
        return (
            min(rules, key=lambda rule: self.badness(self.score(y, rule[0](raw)))) if rules[1:] else rules[0]
        )

    def constant(self, y: Floats) -> tuple[Floats, str]:
        """The one prediction that scores best on these outcomes, and what it is."""
        if self.shape.is_label:
            labels = range(len(self.task.classes))
            best = min(labels, key=lambda label: self.badness(self.score(y, np.full(len(y), float(label)))))
            return np.array(float(best)), _("The one class that scores best on the training rows")
        mean = mean_estimate(self.outcome(y), self.task)
        rule, words = self.rule(y, mean)
        value = rule(mean)[0]
        if self.task.classes:
            return value, _("The class shares of the training rows")
        if (aim := self.metric.aimed_quantile) is not None:
            return value, _("The {quantile:g} quantile of the training rows", quantile=aim)
        if self.metric.in_logs:
            return value, _("The mean of log(1 + y) in the training rows")
        return value, "; ".join(filter(None, (_("The mean of the training rows"), words)))
