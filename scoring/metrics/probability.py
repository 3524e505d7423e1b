"""Metrics of predicted probabilities, and of scores that only put the rows in order."""

import math

import numpy as np

from scoring.arrays import Floats
from scoring.language import _
from scoring.metrics.label_checks import some_positive, two_classes
from scoring.metrics.metric import (
    Code,
    Method,
    loss_metric,
    share_metric,
    small_sample_factor,
)
from scoring.metrics.regression import squared_error
from scoring.sample import Sample
from scoring.task import Kind, Needs, Task

LOG_LOSS_CLIP = 1e-15
_REVERSED_AUC = 0.45

_SCORE = {Kind.BINARY: Needs.SCORE}
_PROBABILITY = {Kind.BINARY: Needs.PROBABILITY, Kind.MULTICLASS: Needs.PROBABILITY}


def _given_to_true_class(sample: Sample) -> Floats:
    if sample.task.is_binary:
        return np.abs(1 - sample.y - sample.p)
    return sample.p[np.arange(sample.size), sample.true_class]


def _log_loss(sample: Sample) -> Floats:
    return -np.log(np.clip(_given_to_true_class(sample), LOG_LOSS_CLIP, 1 - LOG_LOSS_CLIP))


def _brier(sample: Sample) -> Floats:
    if sample.task.is_binary:
        return squared_error(sample)
    errors = sample.p.copy()
    errors[np.arange(sample.size), sample.true_class] -= 1
    losses: Floats = np.einsum("ij,ij->i", errors, errors)
    return losses


def _below(weight: Floats) -> Floats:
    """The weight below each level, with the level's own counting half."""
    below: Floats = weight.cumsum() - weight / 2
    return below


def _auc(sample: Sample) -> float:
    positive = sample.levels.total
    negative = sample.levels.weight - positive
    pairs = positive.sum() * negative.sum()
    return min(float(positive @ _below(negative) / pairs), 1.0) if pairs > 0 else math.nan


def _influence_on_auc(sample: Sample) -> Floats:
    """The placements of DeLong, DeLong and Clarke-Pearson (1988), centred and scaled."""
    levels = sample.levels
    positive, negative = levels.total, levels.weight - levels.total
    positives, negatives = positive.sum(), negative.sum()
    negatives_below = _below(negative) / negatives
    positives_above = 1 - _below(positive) / positives
    auc = positive @ negatives_below / positives
    count = int(sample.y.sum())
    if_positive = (negatives_below - auc) * (small_sample_factor(count) / positives)
    if_negative = (positives_above - auc) * (small_sample_factor(sample.size - count) / negatives)
    return _by_class(sample, if_positive, if_negative)


def _note_on_reversed_auc(score: float, task: Task) -> str | None:
    note = _(
        "Your public AUC is well below 0.5, which is what guessing scores. Check that higher values mean "
        "that {target} is more likely to be {positive}: you may have sent the probability of the other "
        "class.",
        target=task.target_column,
        positive=task.positive,
    )
    return note if score < _REVERSED_AUC else None


def _by_class(sample: Sample, if_positive: Floats, if_negative: Floats) -> Floats:
    levels = sample.levels
    if sample.part.weights is None and len(levels.values) == sample.size:  # a level is then of one class
        return levels.for_rows(if_negative + levels.total * (if_positive - if_negative), sample.size)
    if_positive, if_negative = (levels.for_rows(values, sample.size) for values in (if_positive, if_negative))
    return sample.weighted(if_negative + sample.y * (if_positive - if_negative))


def _from_top(weight: Floats) -> Floats:
    return weight[::-1].cumsum()[::-1]


def _average_precision(sample: Sample) -> float:
    levels = sample.levels
    precision = _from_top(levels.total) / _from_top(levels.weight)
    return float(levels.total @ precision / levels.total.sum())


def _influence_on_average_precision(sample: Sample) -> Floats:
    """A row moves the precision at every threshold that it passes; a positive one also adds a term."""
    levels = sample.levels
    passing = _from_top(levels.weight)
    precision = _from_top(levels.total) / passing
    if_negative = -(levels.total * precision / passing).cumsum()
    if_positive = if_negative + (levels.total / passing).cumsum() + precision - _average_precision(sample)
    scale = small_sample_factor(int(sample.y.sum())) / float(levels.total.sum())
    return _by_class(sample, if_positive, if_negative) * scale


METRICS = (
    share_metric(
        name="auc",
        title=_("AUC"),
        needs=_SCORE,
        formula=_("P(p of a positive row > p of a negative row), with ties counting half"),
        meaning=_(
            "How often a positive row gets a higher prediction than a negative one: 0.5 is guessing and 1 "
            "is perfect. Only the order matters."
        ),
        compute=_auc,
        influence=_influence_on_auc,
        label_checks=(two_classes,),
        code=Code(
            "metrics.roc_auc_score(y, p)",
            "(mean(rank(p)[y == 1]) - (sum(y) + 1) / 2) / sum(y == 0)",
            weighted_r="{ no <- rowsum(w * (1 - y), p); "
            "sum(rowsum(w * y, p) * (cumsum(no) - no / 2)) / sum(w * y) / sum(no) }",
        ),
        influence_method=Method.DELONG,
        note=_note_on_reversed_auc,
    ),
    share_metric(
        name="average_precision",
        title=_("Average precision"),
        needs=_SCORE,
        formula=_("Σ (rise in recall) × precision, over the distinct predictions from the top"),
        meaning=_(
            "Going down your list from the top, the share of positives so far, averaged over the positive "
            "rows. Guessing scores the share of positives."
        ),
        compute=_average_precision,
        influence=_influence_on_average_precision,
        label_checks=(some_positive,),
        code=Code(
            "metrics.average_precision_score(y, p)",
            'mean(rank(-p[y == 1], ties.method = "max") / rank(-p, ties.method = "max")[y == 1])',
            weighted_r="{ yes <- rowsum(w * y, -p); "
            "sum(yes * cumsum(yes) / cumsum(rowsum(w, -p))) / sum(yes) }",
        ),
    ),
    loss_metric(
        name="log_loss",
        title=_("Log loss"),
        needs=_PROBABILITY,
        formula=_("−mean ln(probability given to the true class), clipped at 10⁻¹⁵"),
        weighted_formula=_("−Σ w ln(probability given to the true class) / Σ w, clipped at 10⁻¹⁵"),
        meaning=_(
            "How surprised your model was by what happened. Being sure and wrong costs a great deal, and "
            "the true probabilities do best."
        ),
        row_loss=_log_loss,
        code=Code("metrics.log_loss(y, p)", "-mean(log(pmax(ifelse(y == 1, p, 1 - p), 1e-15)))"),
        multiclass_code=Code(
            "-np.log(np.maximum(p[np.arange(len(y)), y], 1e-15)).mean()",
            "-mean(log(pmax(p[cbind(seq_along(y), y + 1)], 1e-15)))",
            weighted_python="np.average(-np.log(np.maximum(p[np.arange(len(y)), y], 1e-15)), weights=w)",
        ),
    ),
    loss_metric(
        name="brier",
        title=_("Brier"),
        needs=_PROBABILITY,
        formula=_("mean (p − y)², with y 0 or 1; summed over the classes if there are more than two"),
        weighted_formula=_(
            "Σ w (p − y)² / Σ w, with y 0 or 1; summed over the classes if there are more than two"
        ),
        meaning=_(
            "The mean squared error of your probabilities. It rewards both telling rows apart and being "
            "calibrated."
        ),
        row_loss=_brier,
        code=Code("metrics.brier_score_loss(y, p)", "mean((y - p)^2)"),
        multiclass_code=Code(
            "((p - np.eye(p.shape[1])[y]) ** 2).sum(axis=1).mean()",
            "mean(rowSums((p - diag(ncol(p))[y + 1, ])^2))",
            weighted_python="np.average(((p - np.eye(p.shape[1])[y]) ** 2).sum(axis=1), weights=w)",
        ),
    ),
)
