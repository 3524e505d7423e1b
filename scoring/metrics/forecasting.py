"""Errors in per cent, and errors against the changes of their series, as forecasters use them."""

import numpy as np

from scoring.arrays import Floats, Ints
from scoring.language import _
from scoring.metrics.inputs import SCALE, SERIES, SQUARED_SCALE
from scoring.metrics.label_checks import not_zero
from scoring.metrics.metric import Code, Group, loss_metric, small_sample_factor
from scoring.sample import Sample
from scoring.task import Kind, Needs

_NUMBER = {Kind.REGRESSION: Needs.NUMBER}


def _over(errors: Floats, base: Floats, sample: Sample) -> Floats:
    """A row of no weight may have any base."""
    counts = True if sample.part.weights is None else sample.part.weights > 0
    return np.divide(errors, np.where(base > 0, base, np.nan), out=np.zeros(sample.size), where=counts)


def _percentage_error(sample: Sample) -> Floats:
    return _over(100 * np.abs(sample.p - sample.y), np.abs(sample.y), sample)


def _symmetric_percentage_error(sample: Sample) -> Floats:
    sizes = np.abs(sample.y) + np.abs(sample.p)
    return 200 * (np.abs(sample.p - sample.y) / np.where(sizes > 0, sizes, 1))


def _scaled_error(sample: Sample) -> Floats:
    return _over(np.abs(sample.p - sample.y), sample.part.inputs[SCALE], sample)


class _Roots:
    """Each series' root mean squared scaled error. It counts by the mean weight of its rows."""

    def __init__(self, sample: Sample) -> None:
        self.series: Ints = sample.part.inputs[SERIES].astype(np.int64)
        self.losses = _over((sample.p - sample.y) ** 2, sample.part.inputs[SQUARED_SCALE], sample)
        self.weights = sample.weighted(np.ones(sample.size))
        total, self.rows = np.bincount(self.series, self.weights), np.bincount(self.series, self.weights > 0)
        self.values = np.sqrt(_ratio(np.bincount(self.series, self.weights * self.losses), total))
        self.counts = _ratio(total, self.rows)
        self.mean = float(self.values @ self.counts / self.counts.sum())

    def influence(self) -> Floats:
        roots = self.values[self.series]
        effects = roots - self.mean + _ratio(self.losses - roots**2, 2 * roots)
        shares = _ratio(self.weights, self.rows[self.series]) / self.counts.sum()
        return np.asarray(shares * effects * small_sample_factor(len(shares)))


def _ratio(above: np.ndarray, below: np.ndarray) -> Floats:
    return np.asarray(np.divide(above, below, out=np.zeros(len(above)), where=below != 0))


METRICS = (
    loss_metric(
        name="mape",
        title=_("MAPE"),
        group=Group.FORECASTS,
        rewards=_("a prediction below each row's median"),
        needs=_NUMBER,
        formula=_("mean 100 |p − y| / |y|"),
        weighted_formula="Σ 100 w |p − y| / |y| / Σ w",
        meaning=_("The average miss in per cent of the outcome. Misses on small outcomes count most."),
        row_loss=_percentage_error,
        label_checks=(not_zero,),
        aimed_quantile=0.5,
        row_importance=lambda part: 1 / np.abs(part.y),
        sides=("smape", "mae", "rmse"),
        code=Code(
            "100 * np.mean(np.abs(p / y - 1), where=y != 0)",
            "100 * mean(abs(p / y - 1)[y != 0])",
            "100 * np.average(np.abs(p / y - 1)[y != 0], weights=w[y != 0])",
            "100 * weighted.mean(abs(p / y - 1), w * (y != 0))",
        ),
    ),
    loss_metric(
        name="smape",
        title=_("sMAPE"),
        group=Group.FORECASTS,
        rewards=_("a prediction near each row's median"),
        bounds=(0, 200),
        needs=_NUMBER,
        formula=_("mean 200 |p − y| / (|y| + |p|), and 0 where both are 0"),
        meaning=_("The average miss in per cent of the mean of outcome and prediction, from 0 to 200."),
        row_loss=_symmetric_percentage_error,
        aimed_quantile=0.5,
        is_aim_searched=True,
        sides=("mae", "rmse", "r2"),
        code=Code.mean_of(
            "200 * np.abs(p - y) / np.maximum(np.abs(y) + np.abs(p), 1e-300)",
            "200 * abs(p - y) / pmax(abs(y) + abs(p), 1e-300)",
        ),
    ),
    loss_metric(
        name="mase",
        title=_("MASE"),
        group=Group.FORECASTS,
        rewards=_("each row's median"),
        needs=_NUMBER,
        formula=_("mean |p − y| / s, with s the series' training mean of |y(t) − y(t − m)|, and m a season"),
        meaning=_(
            "The average miss, against that of repeating the last season in the training rows. Large and "
            "small series count alike."
        ),
        inputs=(SCALE,),
        row_loss=_scaled_error,
        aimed_quantile=0.5,
        row_importance=lambda part: 1 / part.inputs[SCALE],
        sides=("smape", "mae", "rmse"),
        code=Code.mean_of("np.abs(p - y) / scale", "abs(p - y) / scale"),
    ),
    loss_metric(
        name="rmsse",
        title=_("RMSSE"),
        group=Group.FORECASTS,
        needs=_NUMBER,
        formula=_(
            "mean over series of √(mean (p − y)² / s), with s the series' training mean of "
            "(y(t) − y(t − m))², and m a season"
        ),
        meaning=_(
            "Each series' RMSE, against that of repeating the last season in its training rows, and then the "
            "average over the series."
        ),
        inputs=(SQUARED_SCALE, SERIES),
        compute=lambda sample: _Roots(sample).mean,
        influence=lambda sample: _Roots(sample).influence(),
        row_importance=lambda part: 1 / part.inputs[SQUARED_SCALE],
        sides=("mase", "rmse", "mae"),
        code=Code(
            "np.mean([np.mean(((p - y) ** 2 / squared_scale)[series == s]) ** 0.5 for s in set(series)])",
            "mean(sqrt(tapply((p - y)^2 / squared_scale, series, mean)))",
            "np.average([np.average(((p - y) ** 2 / squared_scale)[series == s], weights=w[series == s]) ** "
            "0.5 for s in np.unique(series)], weights=[w[series == s].mean() for s in np.unique(series)])",
            "weighted.mean(sqrt(rowsum(w * (p - y)^2 / squared_scale, series) / rowsum(w, series)), "
            "rowsum(w, series) / rowsum(0 * w + 1, series))",
        ),
    ),
)
