"""Runs a method of `forecasters` on every series of a table, and scores it as the test rows will be."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from scoring.arrays import Floats, Ints
from scoring.baselines import forecasters
from scoring.baselines.decisions import Goal
from scoring.baselines.regressors import Regressors
from scoring.baselines.sampling import Outcomes
from scoring.clock import ticks
from scoring.faults import Fault, Refusal
from scoring.language import _, ngettext

_CELLS_AT_ONCE = 200_000

Method = Callable[[Floats, int, int], forecasters.Forecast]
METHODS: dict[str, tuple[Method, str]] = {
    "constant": (forecasters.series_mean, _("Each series' own mean.")),
    "naive": (forecasters.naive, _("Each series' last value.")),
    "seasonal_naive": (forecasters.seasonal_naive, _("Each series' last value of the same season.")),
    "drift": (forecasters.drift, _("Each series' last value, plus its mean change for each step.")),
    "linear": (forecasters.trend_and_season, _("Each series has its own trend and seasonal dummies.")),
    "smoothing": (
        forecasters.smoothing,
        _("A level, a damped trend and an additive season, with each series' weights chosen by AIC."),
    ),
    "autoregression": (
        forecasters.autoregression,
        _("Each series on its last two values, and on the two of a season earlier, by least squares."),
    ),
}


class Forecasts(NamedTuple):
    predictions: Floats
    training_score: float | None
    cv_score: float | None
    tuning: str


@dataclass(frozen=True, eq=False)
class Timeline:
    """The series and the period of each training row, and then of each test row."""

    series: Ints
    ticks: Ints
    season_length: int

    @classmethod
    def of(cls, regressors: Regressors) -> Self:
        if regressors.periods is None:
            message = _("A forecast needs each row's time, in both the training and the test file.")
            raise Refusal(Fault("unsuitable_baseline", message))
        structure, rows = regressors.structure, np.arange(len(regressors.periods))
        series = np.zeros_like(rows) if regressors.units is None else regressors.units
        counted = ticks(regressors.table, structure.time_columns, rows, series)
        return cls(series, counted, structure.season_length)

    def last(self, values: Ints, rows: Ints) -> Ints:
        """Each series' highest of these rows' values, or -1."""
        highest = np.full(self.series.max() + 1, -1)
        np.maximum.at(highest, self.series[rows], values[rows])
        return highest

    def forecast(self, method: Method, y: Floats) -> tuple[Floats, Floats]:
        """Each row's mean and standard deviation: a fit up to its series' last value, and then a forecast.

        Rows that share a period count as their mean. A series with no past is forecast from the others.
        """
        known = np.flatnonzero(~np.isnan(y))
        origins = self.last(self.ticks, known)
        ahead = self.ticks - origins[self.series]
        pasts = self.last(-ahead, known) + 1
        futures = self.last(ahead, np.arange(len(y))).clip(1)
        means, sds = np.full((2, len(y)), np.nan)
        for rows, lines, past, future in self._batches(pasts, futures):
            columns = (ahead[rows] + past - 1).clip(0)
            cells, given = lines * past + columns, ~np.isnan(y[rows])
            values, size = y[rows][given], (lines.max() + 1) * past
            counts = np.bincount(cells[given], minlength=size)
            matrix = np.bincount(cells[given], values, size) / np.where(counts, counts, np.nan)
            squares = np.bincount(lines[given], (values - matrix[cells[given]]) ** 2)
            scatter = squares / np.maximum(np.bincount(lines[given], 1 - 1 / counts[cells[given]]), 1)
            mean, sd, fitted = method(matrix.reshape(-1, past), self.season_length, future)
            means[rows] = np.hstack([fitted, mean])[lines, columns]
            sds[rows] = np.sqrt(sd[lines, (ahead[rows] - 1).clip(0)] ** 2 + scatter[lines])
        last = known[ahead[known] == 0]
        totals, counts = np.bincount(self.series[last], y[last]), np.bincount(self.series[last])
        latest = totals[counts > 0] / counts[counts > 0]
        is_new = pasts[self.series] == 0
        means[is_new], sds[is_new] = latest.mean(), latest.std() if len(latest) > 1 else np.nan
        usual = np.median(sds[~np.isnan(sds)]) if not np.isnan(sds).all() else y[known].std()
        return means, np.where(np.isnan(sds), usual, sds)

    def _batches(self, pasts: Ints, futures: Ints) -> Iterator[tuple[Ints, Ints, int, int]]:
        """Series of like length: their rows, each row's line in a matrix, and the periods on either side."""
        sizes = pasts + futures
        order = np.argsort(np.where(pasts > 0, -sizes, 0), kind="stable")
        places = np.argsort(order)[self.series]
        rows = np.argsort(places, kind="stable")
        starts, start, count = np.append(0, np.bincount(places).cumsum()), 0, np.count_nonzero(pasts)
        while start < count:
            end = min(int(count), start + max(1, _CELLS_AT_ONCE // int(sizes[order[start]])))
            batch, own = order[start:end], rows[starts[start] : starts[end]]
            yield own, places[own] - start, int(pasts[batch].max()), int(futures[batch].max())
            start = end


def normal_quantiles(means: Floats, sds: Floats, levels: Sequence[float]) -> Floats:
    from scipy.special import ndtri

    return np.asarray(means[:, None] + sds[:, None] * ndtri(levels))


def forecast(
    name: str, regressors: Regressors, outcomes: Outcomes, exposure: Floats | None, goal: Goal
) -> Forecasts:
    """The validation score forecasts the end of each training series, as far ahead as the test rows lie."""
    (method, words), timeline = METHODS[name], Timeline.of(regressors)
    known, tested = np.flatnonzero(~np.isnan(outcomes.y)), np.arange(len(outcomes), len(timeline.series))

    def estimates(rows: Ints) -> tuple[Floats, Floats]:
        """Of every row, from these. Classes are forecast by their shares."""
        y, classes = goal.response(outcomes.take(rows)), len(goal.task.classes)
        given = np.full((max(classes, 1), len(timeline.series)), np.nan)
        given[:, rows] = y == np.arange(classes)[:, None] if classes else y
        means, sds = np.array([timeline.forecast(method, each) for each in given]).transpose(1, 2, 0)
        if not classes:
            return means[:, 0], sds[:, 0]
        return means.clip(1e-9) / means.clip(1e-9).sum(axis=1, keepdims=True), sds[:, 0]

    def has_fit(rows: Ints, means: Floats) -> Ints:
        return rows[~np.isnan(means[rows]).reshape(len(rows), -1).any(axis=1)]

    def predict(rows: Ints, exposure: Floats | None, basis: Ints, means: Floats, sds: Floats) -> Floats:
        shape, aim = goal.shape, goal.metric.aimed_quantile
        if shape.levels:
            quantiles = normal_quantiles(means[rows], sds[rows], shape.levels)
            return shape.from_quantiles(quantiles if exposure is None else quantiles * exposure[:, None])
        shifted = means if aim is None or goal.task.classes else normal_quantiles(means, sds, [aim])[:, 0]
        basis = fitted if len(fitted := has_fit(basis, means)) else basis
        return goal.predictor(outcomes.take(basis), np.nan_to_num(shifted[basis]))[0](shifted[rows], exposure)

    def score(rows: Ints, basis: Ints, made: tuple[Floats, Floats]) -> float | None:
        scored = outcomes.take(rows)
        return goal.score(scored, predict(rows, scored.exposure, basis, *made)) if len(rows) else None

    made = estimates(known)
    origins = timeline.last(timeline.ticks, known)[timeline.series]
    reach = (timeline.ticks - origins)[tested][origins[tested] >= 0]
    steps = goal.structure.horizon or int(reach.max(initial=1))
    is_held = (timeline.ticks > origins - np.minimum(steps, (origins + 1) // 2))[known]
    notes = [
        words,
        _("A season is {length:,} periods.", length=timeline.season_length)
        * (timeline.season_length > 1 and name not in ("constant", "naive", "drift")),
        _("It predicts a rate, times {column}.", column=goal.structure.exposure_column) * goal.has_offset,
        ngettext(
            "It is validated on the last {count} period of each training series.",
            "It is validated on the last {count:,} periods of each training series, or half of a short one.",
            steps,
        ),
    ]
    is_validated = is_held.any() and not is_held.all()
    return Forecasts(
        predictions=predict(tested, exposure, known, *made),
        training_score=score(has_fit(known, made[0]), known, made),
        cv_score=score(known[is_held], known[~is_held], estimates(known[~is_held])) if is_validated else None,
        tuning=" ".join(filter(None, notes)),
    )
