"""Methods that forecast each series from its own past, for many series at once.

Each takes a matrix with a line for each series, whose last column is the forecast origin. NaN marks a gap,
and the time before a series began. Formulas are those of Hyndman and Athanasopoulos, *Forecasting:
Principles and Practice*, and of R's `forecast` package.
"""

from itertools import product
from typing import NamedTuple

import numpy as np

from scoring.arrays import Floats, Ints

_MAX_RESPONSE = 10  # to a shock, beyond which an autoregression counts as explosive
_MIN_TURNS = 3  # of a season, for its shape to be estimated
_WINDOW, _MAX_SEASON = 1000, 400  # smoothing steps through the periods one by one, so it takes the latest
_DAMPING = 0.9
# The weights of the level, the trend and the season. The last two are shares of what the first allows.
SMOOTHING = np.array(
    [
        (level, level * trend, (1 - level) * season)
        for level, trend, season in product(
            (0.02, 0.1, 0.2, 0.35, 0.5, 0.7, 0.9, 1), (0, 0.1, 0.4), (0, 0.15, 0.5)
        )
    ]
)


class Forecast(NamedTuple):
    """A normal distribution for each series and step. `sd` is NaN where a series is too short to tell."""

    mean: Floats
    sd: Floats
    fitted: Floats  # of the known values, each from the periods before it


def series_mean(y: Floats, season: int, steps: int) -> Forecast:
    count, mean = _count(y), _mean(y)
    sd = _sigma(y - mean, 1) * np.sqrt(1 + 1 / count)
    return Forecast(mean.repeat(steps, 1), sd.repeat(steps, 1), mean.repeat(y.shape[1], 1))


def naive(y: Floats, season: int, steps: int) -> Forecast:
    return seasonal_naive(y, 1, steps)


def seasonal_naive(y: Floats, season: int, steps: int) -> Forecast:
    """The latest value of the same season, ± σ√k after k seasons. A season never seen gets the naive one."""
    length = y.shape[1]
    season = min(season, length + steps)
    sources = _latest(np.pad(y, ((0, 0), (0, steps)), constant_values=np.nan), season)
    values = np.where(sources < 0, np.nan, np.take_along_axis(y, sources.clip(0), 1))
    turns = (np.arange(length + steps) - sources) / season
    fitted = values[:, :length]
    mean, sd = values[:, length:], _sigma((y - fitted) / np.sqrt(turns[:, :length]))
    forecast = Forecast(mean, sd * np.sqrt(turns[:, length:]), fitted)
    if season == 1 or not np.isnan(mean + sd).any():
        return forecast
    plain = naive(y, 1, steps)
    is_seen = ~np.isnan(mean)
    sd = np.where(is_seen & ~np.isnan(sd), forecast.sd, plain.sd)
    return Forecast(np.where(is_seen, mean, plain.mean), sd, fitted)


def drift(y: Floats, season: int, steps: int) -> Forecast:
    """The line through the first and the last value."""
    lines, first = np.arange(len(y)), np.isnan(y).argmin(axis=1)
    span = np.maximum(y.shape[1] - 1 - first, 1)[:, None]
    slope = (y[:, -1:] - y[lines, first, None]) / span
    sources = _latest(y, 1)
    gaps = np.where(sources < 0, np.nan, np.arange(y.shape[1]) - sources)
    fitted = np.take_along_axis(y, sources.clip(0), 1) + slope * gaps
    ahead = np.arange(1, steps + 1)
    sd = _sigma((y - fitted) / np.sqrt(gaps), 1) * np.sqrt(ahead * (1 + ahead / span))
    return Forecast(y[:, -1:] + slope * ahead, sd, fitted)


def trend_and_season(y: Floats, season: int, steps: int) -> Forecast:
    """Least squares on a trend and seasonal dummies, or on the trend alone without two values a season."""
    length = y.shape[1]
    season = season if 2 * season <= length else 1
    time = np.arange(length + steps, dtype=np.float64)
    known = np.where(np.isnan(y), np.nan, time[:length])
    places = time.astype(np.int64) % season
    y_means, time_means = (_by_season(each, season) for each in (y, known))
    counts = _by_season(~np.isnan(y) * 1.0, season, is_total=True)
    centred = time - time_means[:, places]
    past = np.where(np.isnan(y), np.nan, centred[:, :length])
    squares = np.maximum(np.nansum(past**2, axis=1, keepdims=True), 1e-9)
    line = y_means[:, places] + np.nansum(past * y, axis=1, keepdims=True) / squares * centred
    leverage = 1 / counts[:, places[length:]].clip(1) + centred[:, length:] ** 2 / squares
    sd = _sigma(y - line[:, :length], season + 1) * np.sqrt(1 + leverage)
    forecast = Forecast(line[:, length:], sd, line[:, :length])
    if season == 1 or (is_seasonal := counts.min(axis=1) >= 2).all():
        return forecast
    return _either(is_seasonal, forecast, trend_and_season(y, 1, steps))


def autoregression(y: Floats, season: int, steps: int) -> Forecast:
    """Least squares on a constant and `lags_for` the season.

    A series that is too short for those, or whose fit explodes, gets fewer lags and then the naive forecast.
    """
    lags, length = np.array(lags_for(season)), y.shape[1]

    def simpler() -> Forecast:
        return autoregression(y, 1, steps) if season > 1 else naive(y, 1, steps)

    if length <= (reach := lags.max()):
        return simpler()
    centre = _mean(y)
    scale = np.nan_to_num(_sigma(y - centre)).clip(1e-300)
    z = (y - centre) / scale
    x = np.stack([np.ones_like(z[:, reach:]), *(z[:, reach - lag : -lag] for lag in lags)], axis=2)
    is_complete = ~np.isnan(x.sum(axis=2) + z[:, reach:])
    x, outcomes = np.where(is_complete[..., None], x, 0), np.where(is_complete, z[:, reach:], 0)
    inverse = np.linalg.pinv(x.transpose(0, 2, 1) @ x, rcond=1e-12, hermitian=True)
    weights = inverse @ (x.transpose(0, 2, 1) @ outcomes[..., None])
    fitted = np.full_like(y, np.nan)
    fitted[:, reach:] = np.where(is_complete, (x @ weights)[..., 0], np.nan) * scale + centre

    # The path, and the response to one shock, follow the same recursion.
    filled = np.where(np.isnan(z), np.take_along_axis(z, _latest(z, 1).clip(0), 1), z)
    path, response = np.zeros((2, len(y), reach + steps))
    path[:, :reach], response[:, reach] = np.nan_to_num(filled[:, -reach:]), 1
    constant, slopes = weights[:, 0, 0], weights[:, 1:, 0]
    for at in range(reach, reach + steps):
        path[:, at] = (constant + (slopes * path[:, at - lags]).sum(axis=1)).clip(-1e9, 1e9)
        response[:, at] += (slopes * response[:, at - lags]).sum(axis=1).clip(-1e9, 1e9)
    sd = _sigma(y - fitted, len(lags) + 1) * np.sqrt(np.cumsum(response[:, reach:] ** 2, axis=1))
    forecast = Forecast(path[:, reach:] * scale + centre, sd, fitted)
    is_sound = (is_complete.sum(axis=1) >= 4 * (len(lags) + 1)) & (np.abs(response).max(1) <= _MAX_RESPONSE)
    return forecast if is_sound.all() else _either(is_sound, forecast, simpler())


def lags_for(season: int) -> list[int]:
    return sorted({1, 2} | ({season, season + 1} if season > 1 else set()))


def smoothing(y: Floats, season: int, steps: int, options: Floats = SMOOTHING) -> Forecast:
    """Additive Holt-Winters with a damped trend. Each series takes the option with the best AIC."""
    season = season if season <= _MAX_SEASON else 1
    unused = max(0, y.shape[1] - max(_WINDOW, (_MIN_TURNS + 1) * season))
    y = y[:, unused:]
    level, shape = initial_states(y, season)
    is_seasonal = shape.any(axis=1, keepdims=True)
    options = options if is_seasonal.any() else np.unique(options * [1, 1, 0], axis=0)
    alpha, beta, gamma = (np.broadcast_to(each, (len(y), len(options))) for each in options.T)
    gamma = gamma * is_seasonal
    sizes = 1 + (beta > 0) + (gamma > 0)
    squares = _smooth(y, level, shape, alpha, beta, gamma, 0)[1]
    best = (squares * np.exp(2 * sizes / _count(y))).argmin(axis=1, keepdims=True)
    alpha, beta, gamma, sizes = (np.take_along_axis(each, best, 1) for each in (alpha, beta, gamma, sizes))
    fitted, mean = np.split(_smooth(y, level, shape, alpha, beta, gamma, steps)[0], [y.shape[1]], axis=1)
    ahead = np.arange(1, steps)
    response = alpha + beta * np.cumsum(_DAMPING**ahead) + gamma * (ahead % season == 0)
    growth = np.cumsum(np.pad(response**2, ((0, 0), (1, 0)), constant_values=1), axis=1)
    sd = _sigma(y - fitted, sizes + is_seasonal * (season - 1)) * np.sqrt(growth)
    return Forecast(mean, sd, np.pad(fitted, ((0, 0), (unused, 0)), constant_values=np.nan))


def initial_states(y: Floats, season: int) -> tuple[Floats, Floats]:
    """The first level, and the season's shape by a classical decomposition: zeros for a short series."""
    shape = np.zeros((len(y), season))
    if season > 1 and y.shape[1] >= _MIN_TURNS * season:
        filled = np.where(np.isnan(y), np.take_along_axis(y, _latest(y, 1).clip(0), 1), y)
        sums, counts = (
            np.pad(each, ((0, 0), (1, 0))).cumsum(axis=1)
            for each in (np.nan_to_num(filled), ~np.isnan(filled))
        )
        is_full = counts[:, season:] - counts[:, :-season] == season
        trend = np.where(is_full, (sums[:, season:] - sums[:, :-season]) / season, np.nan)
        trend = trend if season % 2 else (trend[:, 1:] + trend[:, :-1]) / 2
        margins = ((0, 0), (season // 2, season // 2))
        shape = np.nan_to_num(_by_season(y - np.pad(trend, margins, constant_values=np.nan), season))
        shape = (shape - shape.mean(axis=1, keepdims=True)) * (_count(y) >= _MIN_TURNS * season)
    # The mean of the first few values, so that a slow level doesn't hang on one of them.
    adjusted = y - shape[:, np.arange(y.shape[1]) % season]
    is_early = np.cumsum(~np.isnan(y), axis=1) <= np.minimum(_count(y) // 5 + 1, 5)
    return _mean(np.where(is_early, adjusted, np.nan)), shape


def _smooth(
    y: Floats, level: Floats, shape: Floats, alpha: Floats, beta: Floats, gamma: Floats, steps: int
) -> tuple[Floats, Floats]:
    """The first option's one-step fits and forecasts, and every option's sum of squared errors."""
    level, trend, squares = level + np.zeros_like(alpha), np.zeros_like(alpha), np.zeros_like(alpha)
    seasons = shape.T[..., None] + np.zeros_like(alpha)
    y = np.pad(y, ((0, 0), (0, steps)), constant_values=np.nan)
    values, is_known, path = np.nan_to_num(y), ~np.isnan(y), np.empty_like(y)
    for at in range(y.shape[1]):
        current = seasons[at % len(seasons)]
        trend *= _DAMPING
        level += trend
        expected = level + current
        path[:, at] = expected[:, 0]
        error = (values[:, at, None] - expected) * is_known[:, at, None]
        squares += error**2
        level += alpha * error
        trend += beta * error
        current += gamma * error
    return path, squares


def _latest(y: Floats, season: int) -> Ints:
    """For each column, the nearest earlier one of its season that has a value, or -1."""
    length = y.shape[1]
    columns = np.where(np.isnan(y), -1, np.arange(length))
    columns = np.pad(columns, ((0, 0), (season, -length % season)), constant_values=-1)
    latest = np.maximum.accumulate(columns.reshape(len(y), -1, season), axis=1)
    return latest.reshape(len(y), -1)[:, :length]


def _by_season(y: Floats, season: int, *, is_total: bool = False) -> Floats:
    """The mean or the total of the columns of each season, counted from the first column."""
    turns = np.pad(y, ((0, 0), (0, -y.shape[1] % season)), constant_values=np.nan).reshape(len(y), -1, season)
    totals: Floats = np.nansum(turns, axis=1)
    return totals if is_total else _ratio(totals, (~np.isnan(turns)).sum(axis=1))


def _count(y: Floats) -> Ints:
    return np.asarray((~np.isnan(y)).sum(axis=1, keepdims=True))


def _mean(y: Floats) -> Floats:
    return _ratio(np.nansum(y, axis=1, keepdims=True), _count(y))


def _sigma(errors: Floats, parameters: int | Ints = 0) -> Floats:
    return np.sqrt(_ratio(np.nansum(errors**2, axis=1, keepdims=True), _count(errors) - parameters))


def _ratio(totals: Floats, counts: Ints) -> Floats:
    return totals / np.where(counts > 0, counts, np.nan)


def _either(is_first: np.ndarray, first: Forecast, second: Forecast) -> Forecast:
    return Forecast(*(np.where(is_first[:, None], a, b) for a, b in zip(first, second, strict=True)))
