"""Metrics of predicted quantiles and intervals. An interval is the two quantiles at its ends.

With `quantiles`, a submission has a column for each level, and `interval` picks the two that an interval's
metric takes; by default the outermost. With `interval` alone, it has a lower and an upper bound.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np

from scoring.arrays import Floats
from scoring.faults import Fault, Refusal
from scoring.language import _
from scoring.metrics.inputs import SCALE
from scoring.metrics.metric import (
    FROM_ZERO,
    Code,
    Direction,
    Group,
    Metric,
    Parameter,
    loss_metric,
    with_parameters,
)
from scoring.sample import Sample
from scoring.task import Kind, Needs

MAX_LEVELS = 99
LEVEL_TOLERANCE = 1e-6  # within it, two spellings name one level
_MIN_STEP = 1e-4
_DEFAULT_QUANTILES = (0.025, 0.25, 0.5, 0.75, 0.975)
_DEFAULT_INTERVAL = 0.95


def _check_quantile(quantile: float) -> str | None:
    message = _(
        "The quantile must lie strictly between 0 and 1, such as 0.9, but it is {value:g}.", value=quantile
    )
    return None if 0 < quantile < 1 else message


def _check_quantiles(levels: tuple[float, ...]) -> str | None:
    if len(levels) > MAX_LEVELS:
        return _("Give at most {most} quantiles.", most=MAX_LEVELS)
    if outside := [level for level in levels if not _MIN_STEP <= level <= 1 - _MIN_STEP]:
        return _(
            "Each quantile must lie between 0.0001 and 0.9999, as in 0.05, 0.5, 0.95, but one is {value:g}.",
            value=outside[0],
        )
    if twice := [low for low, high in pairwise(sorted(levels)) if high - low < _MIN_STEP - LEVEL_TOLERANCE]:
        return _("The quantile {value:g} is given twice.", value=twice[0])
    return None


def _check_interval(level: float | None) -> str | None:
    if level is None or 0.01 <= level <= 1 - 2 * _MIN_STEP:
        return None
    return _(
        "The interval's level must lie between 0.01 and 0.9998, such as 0.95, but it is {value:g}.",
        value=level,
    )


QUANTILE = Parameter(
    name="quantile",
    type=float,
    label=_("quantile"),
    help=_("For the pinball loss of one number only, such as 0.9. By default the median."),
    default=0.5,
    check=_check_quantile,
)
QUANTILES = Parameter(
    name="quantiles",
    type=tuple[float, ...],
    label=_("list of quantiles"),
    help=_("To have quantiles predicted, give their levels, such as 0.05, 0.5, 0.95."),
    default=(),
    check=_check_quantiles,
    implies="pinball",
)
INTERVAL = Parameter(
    name="interval",
    type=float,
    label=_("interval level"),
    help=_("To have an interval predicted, give its level, such as 0.95."),
    default=None,
    check=_check_interval,
    implies="interval_score",
)


def place_of(level: float, levels: tuple[float, ...]) -> int | None:
    return next((place for place, each in enumerate(levels) if abs(each - level) <= LEVEL_TOLERANCE), None)


def as_matrix(predictions: Floats) -> Floats:
    """With a column for each level, even if there is one."""
    return predictions[:, None] if predictions.ndim == 1 else predictions


@dataclass(frozen=True)
class _Asked:
    """What is predicted: the columns' levels, and the places of the interval's two ends among them."""

    levels: tuple[float, ...]
    low: int
    high: int
    fields: dict[str, Any]  # those of the metric that follow from it

    @classmethod
    def of(cls, quantiles: tuple[float, ...], interval: float | None, **settled: Any) -> Self:
        interval = interval or (None if quantiles else _DEFAULT_INTERVAL)
        ends = (round((1 - interval) / 2, 12), round((1 + interval) / 2, 12)) if interval else ()
        quantiles = tuple(sorted(round(level, 12) for level in quantiles))
        levels = quantiles or ends
        low, high = (place_of(end, levels) for end in ends or (levels[0], levels[-1]))
        if low is None or high is None:
            message = _(
                "An interval of {interval:g} runs from the quantile {low:g} to {high:g}. Add those to the "
                "list of quantiles, or leave either setting out.",
                interval=interval,
                low=min(ends),
                high=max(ends),
            )
            raise Refusal(Fault("bad_interval", message))
        fields = {
            "needs": {Kind.REGRESSION: Needs.QUANTILES if quantiles else Needs.INTERVAL},
            "levels": levels,
            "group": Group.QUANTILES,
            "settled": {"quantiles": quantiles, "interval": interval, **settled},
        }
        return cls(levels, low, high, fields)

    def pinball(self, sample: Sample) -> Floats:
        errors = sample.y[:, None] - as_matrix(sample.p)
        shares = np.array(self.levels) / len(self.levels)
        # Products with a vector, since NumPy is slow to sum along a short last axis.
        over = np.minimum(errors, 0)
        errors -= over
        losses: Floats = errors @ shares + over @ (shares - 1 / len(shares))
        return losses

    def pinball_code(self, factor: str = "") -> Code:
        levels = ", ".join(map(str, self.levels))
        python = f"np.mean((y - p.T) * (np.array([[{levels}]]).T - (y < p.T)), axis=0)"
        return Code.mean_of(factor + python, f"{factor}rowMeans((y - p) * t(c({levels}) - t(y < p)))")

    @property
    def level(self) -> float:
        """The share of outcomes that the interval should hold."""
        return round(self.levels[self.high] - self.levels[self.low], 12)

    def width(self, sample: Sample) -> Floats:
        return sample.p[:, self.high] - sample.p[:, self.low]

    def covers(self, sample: Sample) -> Floats:
        return ((sample.p[:, self.low] <= sample.y) & (sample.y <= sample.p[:, self.high])).astype(float)

    def interval_score(self, sample: Sample) -> Floats:
        """Each end's miss is divided by its own tail, which for a central interval is α / 2."""
        below = np.maximum(sample.p[:, self.low] - sample.y, 0) / self.levels[self.low]
        above = np.maximum(sample.y - sample.p[:, self.high], 0) / (1 - self.levels[self.high])
        return self.width(sample) + below + above

    def interval_code(self, divisor: str = "") -> Code:
        tails = f"{self.levels[self.low]:g}", f"{1 - self.levels[self.high]:g}"
        loss = "{u} - {l} + {most}({l} - y, 0) / {0} + {most}(y - {u}, 0) / {1}"
        loss = f"({loss}){divisor}" if divisor else loss
        return Code.mean_of(
            loss.format(*tails, l=f"p[:, {self.low}]", u=f"p[:, {self.high}]", most="np.maximum"),
            loss.format(*tails, l=f"p[, {self.low + 1}]", u=f"p[, {self.high + 1}]", most="pmax"),
        )

    @property
    def between(self) -> str:
        return _(
            "between the {low:g} and {high:g} quantiles",
            low=self.levels[self.low],
            high=self.levels[self.high],
        )

    @property
    def interval_words(self) -> str:
        return _(
            "l and u are the {low:g} and {high:g} quantiles",
            low=self.levels[self.low],
            high=self.levels[self.high],
        )


def _pinball_of_number(quantile: float) -> Metric:
    def loss(sample: Sample) -> Floats:
        error = sample.y - sample.p
        return np.maximum(quantile * error, (quantile - 1) * error)

    return loss_metric(
        name="pinball",
        title=_("Pinball loss"),
        rewards=_("a quantile of each row's outcome"),
        needs={Kind.REGRESSION: Needs.NUMBER},
        formula=_("mean max(τ(y − p), (τ − 1)(y − p)), for the quantile τ"),
        weighted_formula=_("Σ w max(τ(y − p), (τ − 1)(y − p)) / Σ w, for the quantile τ"),
        meaning=_(
            "Misses above and below cost different amounts, so that the best prediction is the chosen "
            "quantile of the target."
        ),
        group=Group.QUANTILES,
        aimed_quantile=quantile,
        row_loss=loss,
        code=Code(
            f"metrics.mean_pinball_loss(y, p, alpha={quantile})", f"mean((y - p) * ({quantile} - (y < p)))"
        ),
    )


@with_parameters(QUANTILE, QUANTILES, INTERVAL)
def _pinball(quantile: float, quantiles: tuple[float, ...], interval: float | None) -> Metric:
    if not quantiles and not interval:
        return _pinball_of_number(quantile)
    if quantile != QUANTILE.default:
        message = _("Give one quantile, or a list of quantiles or an interval, but not both.")
        raise Refusal(Fault("bad_quantile", message))
    asked = _Asked.of(quantiles, interval, quantile=None)
    return loss_metric(
        name="pinball",
        title=_("Pinball loss"),
        formula=_("mean max(τ(y − q), (τ − 1)(y − q)), over the rows and their quantiles q at the levels τ"),
        meaning=_(
            "Misses above and below cost different amounts at each level, so that the best predictions "
            "are the true quantiles."
        ),
        row_loss=asked.pinball,
        code=asked.pinball_code(),
        **asked.fields,
    )


@with_parameters(QUANTILES, INTERVAL)
def _wis(quantiles: tuple[float, ...], interval: float | None) -> Metric:
    asked = _Asked.of(quantiles or (() if interval else _DEFAULT_QUANTILES), interval)
    return loss_metric(
        name="wis",
        title=_("Weighted interval score"),
        formula=_(
            "mean 2 max(τ(y − q), (τ − 1)(y − q)), over the rows and their quantiles q at the levels τ"
        ),
        meaning=_(
            "Twice the pinball loss. It approximates the CRPS, which is the absolute error of a whole "
            "distribution, and the best predictions are the true quantiles."
        ),
        row_loss=lambda sample: 2 * asked.pinball(sample),
        code=asked.pinball_code("2 * "),
        **asked.fields,
    )


def _of_interval(build: Callable[[_Asked], Metric]) -> Metric:
    @with_parameters(QUANTILES, INTERVAL)
    def metric(quantiles: tuple[float, ...], interval: float | None) -> Metric:
        if len(quantiles) == 1:
            raise Refusal(Fault("bad_quantiles", _("An interval needs at least two quantiles.")))
        return build(_Asked.of(quantiles, interval))

    return metric


@_of_interval
def _interval_score(asked: _Asked) -> Metric:
    return loss_metric(
        name="interval_score",
        title=_("Interval score"),
        formula=_(
            "mean (u − l) + (l − y)₊ / {below:g} + (y − u)₊ / {above:g}, where {ends}",
            below=asked.levels[asked.low],
            above=1 - asked.levels[asked.high],
            ends=asked.interval_words,
        ),
        meaning=_(
            "Winkler's score: the interval's width, and a penalty for each outcome that it misses. The "
            "best interval is the true one, neither wider nor narrower."
        ),
        row_loss=asked.interval_score,
        code=asked.interval_code(),
        **asked.fields,
    )


@_of_interval
def _msis(asked: _Asked) -> Metric:
    return loss_metric(
        name="msis",
        title=_("MSIS"),
        formula=_(
            "mean ((u − l) + (l − y)₊ / {below:g} + (y − u)₊ / {above:g}) / s, where {ends}, and s is the "
            "series' mean absolute change over one season in the training rows",
            below=asked.levels[asked.low],
            above=1 - asked.levels[asked.high],
            ends=asked.interval_words,
        ),
        meaning=_(
            "The interval score over each series' own scale, as in the M4 competition, so that large and "
            "small series count alike."
        ),
        row_loss=lambda sample: asked.interval_score(sample) / _scale(sample),
        inputs=(SCALE,),
        row_importance=lambda part: 1 / part.inputs[SCALE],
        code=asked.interval_code(" / scale"),
        **asked.fields,
    )


def _scale(sample: Sample) -> Floats:
    """NaN where there is none, which leaves the score undefined unless the row has no weight."""
    scale = sample.part.inputs.get(SCALE, np.full(sample.size, np.nan))
    return np.where(sample.weighted(np.ones(sample.size)) > 0, np.where(scale > 0, scale, np.nan), 1)


@_of_interval
def _coverage(asked: _Asked) -> Metric:
    return Metric(
        name="coverage",
        title=_("Coverage"),
        direction=Direction.NONE,
        bounds=(0, 1),
        formula=_("the share of rows with l ≤ y ≤ u, where {ends}", ends=asked.interval_words),
        meaning=_(
            "How often the outcome lies {between}. It should be near {level:g}.",
            between=asked.between,
            level=asked.level,
        ),
        ideal=lambda task: asked.level,
        row_loss=asked.covers,
        **asked.fields,
    )


@_of_interval
def _width(asked: _Asked) -> Metric:
    return Metric(
        name="width",
        title=_("Width"),
        direction=Direction.NONE,
        bounds=FROM_ZERO,
        formula=_("mean (u − l), where {ends}", ends=asked.interval_words),
        meaning=_(
            "The average distance {between}. Narrower is better only as long as the coverage holds.",
            between=asked.between,
        ),
        row_loss=asked.width,
        **asked.fields,
    )


METRICS = (_pinball, _wis, _interval_score, _msis, _coverage, _width)
