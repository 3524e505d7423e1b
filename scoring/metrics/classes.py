"""Metrics of a predicted class."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from scoring.arrays import Floats
from scoring.language import _
from scoring.metrics.label_checks import some_positive, two_classes
from scoring.metrics.metric import Code, share_metric, small_sample_factor
from scoring.sample import Sample
from scoring.task import Kind, Needs

_LABEL = {Kind.BINARY: Needs.LABEL, Kind.MULTICLASS: Needs.LABEL}


class ClassCounts(NamedTuple):
    """For each class, the weight of the rows that have it, that were given it, and both."""

    true: Floats
    predicted: Floats
    right: Floats


def tally(sample: Sample) -> ClassCounts:
    size, weights = len(sample.task.classes), sample.part.weights
    return ClassCounts(
        np.bincount(sample.true_class, weights, size).astype(np.float64),
        np.bincount(sample.predicted_class, weights, size).astype(np.float64),
        np.bincount(sample.true_class, sample.weighted(is_right(sample)), size).astype(np.float64),
    )


def is_right(sample: Sample) -> Floats:
    return np.equal(sample.predicted_class, sample.true_class).astype(np.float64)


class _ClassMean(NamedTuple):
    """The mean over some classes of right / ((1 - mix) × true + mix × predicted).

    With `mix` 0 the ratio is a class's recall, and with ½ its F1.
    """

    mix: float
    classes: Callable[[Floats], Floats]  # 1 for each class that counts, given the ratios' denominators

    def _terms(self, sample: Sample) -> tuple[Floats, Floats, Floats]:
        counts = tally(sample)
        base = (1 - self.mix) * counts.true + self.mix * counts.predicted
        counted = self.classes(base)
        base = np.where(base > 0, base, 1)
        return counts.right / base, base, counted

    def compute(self, sample: Sample) -> float:
        ratio, _base, counted = self._terms(sample)
        return float(ratio @ counted / counted.sum())

    def influence(self, sample: Sample) -> Floats:
        ratio, base, counted = self._terms(sample)
        scale = counted / counted.sum() / base * small_sample_factor(sample.size)
        true, predicted = sample.true_class, sample.predicted_class
        as_true = (is_right(sample) - (1 - self.mix) * ratio[true]) * scale[true]
        return sample.weighted(as_true - self.mix * (ratio * scale)[predicted])


def _present(base: Floats) -> Floats:
    return (base > 0).astype(np.float64)


_BALANCED = _ClassMean(0, _present)
_MACRO_F1 = _ClassMean(0.5, _present)
_F1 = _ClassMean(0.5, lambda base: _present(base) * np.array([0, 1]))

_F1_IN_R = "2 * mean(y == k & p == k) / (mean(y == k) + mean(p == k))"
_RARE_CLASSES = _("naming a rare class even where it is not the likeliest")

METRICS = (
    share_metric(
        name="accuracy",
        title=_("Accuracy"),
        needs=_LABEL,
        formula=_("rows with the right class / all rows"),
        weighted_formula=_("Σ w of rows with the right class / Σ w of all rows"),
        meaning=_(
            "The share of rows that you classed correctly. Where one class is rare, always naming the "
            "common one scores well."
        ),
        row_loss=is_right,
        code=Code("metrics.accuracy_score(y, p)", "mean(y == p)"),
        likeliest_wins=True,
    ),
    share_metric(
        name="balanced_accuracy",
        title=_("Balanced accuracy"),
        rewards=_RARE_CLASSES,
        needs=_LABEL,
        formula=_("mean over the classes that occur of TP / (TP + FN)"),
        meaning=_(
            "The share of each class that you found, averaged so that a rare class counts as much as a "
            "common one."
        ),
        compute=_BALANCED.compute,
        influence=_BALANCED.influence,
        label_checks=(two_classes,),
        code=Code(
            "metrics.balanced_accuracy_score(y, p)",
            "mean(tapply(y == p, y, mean))",
            weighted_r="mean(rowsum(w * (y == p), y) / rowsum(w, y))",
        ),
    ),
    share_metric(
        name="f1",
        title="F1",
        rewards=_RARE_CLASSES,
        needs={Kind.BINARY: Needs.LABEL},
        formula=_("2TP / (2TP + FP + FN), for the positive class"),
        meaning=_(
            "High only if you find most positive rows and most rows that you call positive really are."
        ),
        compute=_F1.compute,
        influence=_F1.influence,
        label_checks=(some_positive,),
        code=Code("metrics.f1_score(y, p)", _F1_IN_R.replace("k", "1")),
    ),
    share_metric(
        name="macro_f1",
        title=_("Macro F1"),
        rewards=_RARE_CLASSES,
        needs=_LABEL,
        formula=_("mean over the classes that occur or are predicted of 2TP / (2TP + FP + FN)"),
        meaning=_("F1 for each class in turn, averaged so that a rare class counts as much as a common one."),
        compute=_MACRO_F1.compute,
        influence=_MACRO_F1.influence,
        code=Code(
            'metrics.f1_score(y, p, average="macro")',
            f"sum(sapply(union(y, p), function(k) {_F1_IN_R})) / length(union(y, p))",
        ),
    ),
)
