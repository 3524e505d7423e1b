"""Metrics of claims and other amounts: deviances, and how well predictions put the rows in order."""

import math
from dataclasses import replace

import numpy as np

from scoring.arrays import Floats
from scoring.language import _
from scoring.metrics.label_checks import not_negative, positive, varies
from scoring.metrics.metric import (
    Code,
    Direction,
    Group,
    Metric,
    Parameter,
    loss_metric,
    small_sample_factor,
    with_parameters,
)
from scoring.metrics.regression import poisson_deviance, squared_error
from scoring.sample import Sample
from scoring.task import Kind, Needs

# Past it, the smallest prediction that is allowed would overflow a standard error.
MAX_POWER = 3


def _deviance(sample: Sample, power: float) -> Floats:
    if power in (0, 1):
        return poisson_deviance(sample) if power else squared_error(sample)
    y, p = sample.y, sample.p
    if sample.part.weights is not None:
        y = np.where(sample.part.weights > 0, y, 1)  # a row of no weight may have any label
    if power == 2:
        losses: Floats = 2 * (np.log(p) - np.log(y) + y / p - 1)
    else:
        a, b = 1 - power, 2 - power
        losses = 2 * (np.where(y < 0, np.nan, y) ** b / (a * b) - y * p**a / a + p**b / b)
    return np.maximum(losses, 0)  # rounding may leave a perfect prediction just below


def _deviance_in_r(power: float) -> str:
    a, b = 1 - power, 2 - power
    limits: dict[float, str] = {
        0: "mean((y - p)^2)",
        1: "2 * mean(ifelse(y > 0, y * log(y / p), 0) - y + p)",
        2: "2 * mean(log(p / y) + y / p - 1)",
    }
    return limits.get(
        power, f"2 * mean(y^{b:.15g} / {a * b:.15g} - y * p^{a:.15g} / {a:.15g} + p^{b:.15g} / {b:.15g})"
    )


def _check_power(power: float) -> str | None:
    message = _(
        "The power must be 0 or from 1 to {most}, such as 1.5, but it is {value:g}.",
        most=MAX_POWER,
        value=power,
    )
    return None if power == 0 or 1 <= power <= MAX_POWER else message


def _deviance_metric(power: float) -> Metric:
    return loss_metric(
        name="tweedie_deviance",
        title=_("Tweedie deviance"),
        group=Group.COUNTS,
        needs={Kind.REGRESSION: Needs.POSITIVE if power else Needs.NUMBER},
        formula=_(
            "mean 2(y^(2 − k) / ((1 − k)(2 − k)) − y p^(1 − k) / (1 − k) + p^(2 − k) / (2 − k)), or its "
            "limit, for the power k"
        ),
        meaning=_(
            "The loss that Tweedie regression minimises, for amounts that are often 0, such as a policy's "
            "claims. The best prediction is the mean."
        ),
        row_loss=lambda sample: _deviance(sample, power),
        label_checks=(positive,) if power >= 2 else (not_negative,) if power else (),
        variance_power=power or 1,
        row_importance=(lambda part: np.where(part.y > 0, 1.0, 0)) if power >= 2 else None,
        sides=("gini", "balance", "rmse"),
        code=Code(f"metrics.mean_tweedie_deviance(y, p, power={power})", _deviance_in_r(power)),
    )


@with_parameters(
    Parameter(
        name="power",
        type=float,
        label=_("power"),
        help=_("Of the Tweedie deviance: 1 is Poisson and 2 is gamma. By default 1.5."),
        default=1.5,
        check=_check_power,
    )
)
def _tweedie_deviance(power: float) -> Metric:
    return _deviance_metric(power)


class _Gini:
    """The sum over pairs of rows of (y − y′) × sign(p − p′), over the same sum for a perfect order."""

    def __init__(self, sample: Sample) -> None:
        self.sample = sample
        part = replace(sample.part, rows=np.arange(sample.size), y=sample.y - sample.mean(sample.y))
        self.reached, self.possible = (
            self._pairs(Sample(part, p, sample.task)) for p in (sample.p, sample.y)
        )
        self.most = sample.mean(self.possible)
        self.value = min(max(sample.mean(self.reached) / self.most, -1), 1) if self.most > 0 else math.nan

    @staticmethod
    def _pairs(sample: Sample) -> Floats:
        """Each row's sum over its pairs. Tied predictions add nothing, so the file's order has no say."""
        levels = sample.levels
        weight, total = (
            levels.for_rows(2 * each.cumsum() - each - each.sum(), sample.size)
            for each in (levels.weight, levels.total)
        )
        return (sample.y * weight - total) / sample.weight

    def influence(self) -> Floats:
        sample = self.sample
        effects = 2 * (self.reached - self.value * self.possible) / self.most
        return sample.weighted(effects) * (small_sample_factor(sample.size) / sample.weight)


_RANKS_IN_R = "(function(x) {{ t <- rowsum(w, x); (cumsum(t) - t / 2)[match(x, sort(unique(x)))] }})({})"
_RANKS_IN_PYTHON = "(np.cumsum(t := np.bincount(i := np.unique({}, return_inverse=True)[1], {})) - t / 2)[i]"


def _gini_in_python(weights: str) -> str:
    covariances = (
        f"np.cov(y, {_RANKS_IN_PYTHON.format(x, weights)}, aweights={weights})[0, 1]" for x in "py"
    )
    return " / ".join(covariances)


METRICS = (
    replace(
        _deviance_metric(2),
        name="gamma_deviance",
        title=_("Gamma deviance"),
        formula=_("mean 2(ln(p / y) + y / p − 1)"),
        weighted_formula="Σ 2w (ln(p / y) + y / p − 1) / Σ w",
        meaning=_(
            "The loss that gamma regression minimises, for positive amounts such as the size of a claim: "
            "only the ratio of outcome to prediction counts. The best prediction is the mean."
        ),
        code=Code("metrics.mean_gamma_deviance(y, p)", _deviance_in_r(2)),
    ),
    _tweedie_deviance,
    Metric(
        name="gini",
        title=_("Normalised Gini"),
        direction=Direction.HIGHER,
        group=Group.COUNTS,
        bounds=(-1, 1),
        needs={Kind.REGRESSION: Needs.SCORE, Kind.BINARY: Needs.SCORE},
        formula=_("cov(y, rank of p) / cov(y, rank of y), with ties sharing their mean rank"),
        meaning=_(
            "How well your predictions put the rows in order of their outcome: 1 is the perfect order, and 0 "
            "is no better than chance. With two classes it is 2 × AUC − 1."
        ),
        compute=lambda sample: _Gini(sample).value,
        influence=lambda sample: _Gini(sample).influence(),
        label_checks=(varies,),
        code=Code(
            _gini_in_python("None"),
            "cov(y, rank(p)) / cov(y, rank(y))",
            _gini_in_python("w"),
            " / ".join(f"sum(w * (y - weighted.mean(y, w)) * {_RANKS_IN_R.format(x)})" for x in "py"),
        ),
    ),
)
