"""Metrics of a predicted number."""

import math

import numpy as np

from scoring.arrays import Floats
from scoring.calibration import uncertainty
from scoring.language import _
from scoring.metrics.label_checks import not_negative, varies
from scoring.metrics.metric import (
    Code,
    Direction,
    Metric,
    PerRow,
    influence_on_mean,
    loss_metric,
)
from scoring.sample import Sample
from scoring.task import Kind, Needs

_NUMBER = {Kind.REGRESSION: Needs.NUMBER}


def squared_error(sample: Sample) -> Floats:
    return (sample.p - sample.y) ** 2


def _non_negative_y(sample: Sample) -> Floats:
    """A negative label makes the score undefined, unless its row has no weight."""
    return np.where(sample.weighted(sample.y) < 0, np.nan, np.abs(sample.y))


def _squared_log_error(sample: Sample) -> Floats:
    losses: Floats = (np.log1p(sample.p) - np.log1p(_non_negative_y(sample))) ** 2
    return losses


def poisson_deviance(sample: Sample) -> Floats:
    y, p = _non_negative_y(sample), sample.p
    losses: Floats = 2 * (y * (np.log(np.where(y > 0, y, 1)) - np.log(p)) - y + p)
    return losses


def _influence_on_root(row_loss: PerRow) -> PerRow:
    def influence(sample: Sample) -> Floats:
        losses = row_loss(sample)
        return influence_on_mean(sample, losses) / (2 * math.sqrt(sample.mean(losses)) or 1)

    return influence


def _r2(sample: Sample) -> float:
    y = sample.y if sample.part.weights is None else sample.y[sample.part.weights > 0]
    if y.min() == y.max():
        return math.nan
    return float(1 - np.divide(sample.mean(squared_error(sample)), uncertainty(sample)))


def _influence_on_r2(sample: Sample) -> Floats:
    deviations = (sample.y - sample.mean(sample.y)) ** 2
    excess = (1 - _r2(sample)) * deviations - squared_error(sample)
    return influence_on_mean(sample, excess) / sample.mean(deviations)


METRICS = (
    loss_metric(
        name="mse",
        title=_("MSE"),
        needs=_NUMBER,
        formula=_("mean (p − y)²"),
        weighted_formula="Σ w (p − y)² / Σ w",
        meaning=_(
            "The average squared miss. Large misses count heavily, and the best prediction is the mean."
        ),
        row_loss=squared_error,
        code=Code("metrics.mean_squared_error(y, p)", "mean((y - p)^2)"),
    ),
    loss_metric(
        name="rmse",
        title=_("RMSE"),
        needs=_NUMBER,
        formula=_("√mean (p − y)²"),
        weighted_formula="√(Σ w (p − y)² / Σ w)",
        meaning=_("The square root of the average squared miss: a typical miss, in the target's own units."),
        row_loss=squared_error,
        compute=lambda sample: math.sqrt(sample.mean(squared_error(sample))),
        influence=_influence_on_root(squared_error),
        code=Code("metrics.mean_squared_error(y, p) ** 0.5", "sqrt(mean((y - p)^2))"),
    ),
    loss_metric(
        name="mae",
        title=_("MAE"),
        rewards=_("each row's median"),
        needs=_NUMBER,
        formula=_("mean |p − y|"),
        weighted_formula="Σ w |p − y| / Σ w",
        meaning=_(
            "The average size of a miss. Outliers count little, and the best prediction is the median."
        ),
        row_loss=lambda sample: np.abs(sample.p - sample.y),
        code=Code("metrics.mean_absolute_error(y, p)", "mean(abs(y - p))"),
        aimed_quantile=0.5,
    ),
    loss_metric(
        name="rmsle",
        title=_("RMSLE"),
        rewards=_("a prediction below each row's mean"),
        needs={Kind.REGRESSION: Needs.NON_NEGATIVE},
        formula=_("√mean (ln(1 + p) − ln(1 + y))²"),
        weighted_formula="√(Σ w (ln(1 + p) − ln(1 + y))² / Σ w)",
        meaning=_("A typical miss on the log scale, so that being 10% out costs about the same at any size."),
        row_loss=_squared_log_error,
        compute=lambda sample: math.sqrt(sample.mean(_squared_log_error(sample))),
        influence=_influence_on_root(_squared_log_error),
        label_checks=(not_negative,),
        code=Code("metrics.mean_squared_log_error(y, p) ** 0.5", "sqrt(mean((log1p(y) - log1p(p))^2))"),
        in_logs=True,
    ),
    Metric(
        name="r2",
        title="R²",
        direction=Direction.HIGHER,
        bounds=(-np.inf, 1),
        needs=_NUMBER,
        formula="1 − Σ(p − y)² / Σ(y − ȳ)²",
        weighted_formula=_("1 − Σ w (p − y)² / Σ w (y − ȳ)², with ȳ the weighted mean"),
        meaning=_(
            "The share of the target's variance that you explain: 1 is perfect, 0 is no better than the "
            "mean, and out of sample it can be negative."
        ),
        row_loss=squared_error,
        compute=_r2,
        influence=_influence_on_r2,
        label_checks=(varies,),
        code=Code("metrics.r2_score(y, p)", "1 - mean((y - p)^2) / mean((y - mean(y))^2)"),
    ),
    loss_metric(
        name="poisson_deviance",
        title=_("Poisson deviance"),
        needs={Kind.REGRESSION: Needs.POSITIVE},
        formula=_("mean 2(y ln(y / p) − y + p)"),
        weighted_formula="Σ 2w (y ln(y / p) − y + p) / Σ w",
        meaning=_(
            "The loss that Poisson regression minimises, for counts: a miss of one costs more where few "
            "were expected."
        ),
        row_loss=poisson_deviance,
        label_checks=(not_negative,),
        code=Code(
            "metrics.mean_poisson_deviance(y, p)", "2 * mean(ifelse(y > 0, y * log(y / p), 0) - y + p)"
        ),
    ),
)
