"""How well predicted quantiles held: their calibration, their intervals, and fans of them over time."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from scoring.arrays import Ints
from scoring.faults import Refusal
from scoring.metrics import Metric, Sample, get_metric
from scoring.metrics.quantiles import as_matrix, place_of
from scoring.quantile_calibration import share_below, spread_places
from scoring.uncertainty import score_covariance

MAX_INTERVALS = 4
MAX_FAN_POINTS = 60

# For the test rows of one series: its name, and each row's time as it is spelled.
RowNamer = Callable[[Ints], tuple[str, list[str]]]


@dataclass(frozen=True)
class IntervalFigures:
    """An interval between two of the quantiles. Its coverage has a 95% interval, if the rows allow one."""

    level: float
    coverage: float
    coverage_range: tuple[float, float] | None
    width: float


@dataclass(frozen=True)
class Fan:
    """Quantiles beside outcomes: of one series in order of time, or of some rows by their middle."""

    name: str  # of the series, where there are several
    times: list[str]  # empty unless it runs over time
    quantiles: list[list[float]]  # for each row
    observed: list[float]
    place: int  # of the series, from the one with the lowest loss
    series: int


@dataclass(frozen=True)
class QuantileReport:
    levels: list[float]
    shares_below: list[float]  # of the outcomes, for each level
    intervals: list[IntervalFigures]
    fans: list[Fan]


def quantile_report(sample: Sample, metric: Metric, name_rows: RowNamer | None = None) -> QuantileReport:
    return QuantileReport(
        levels=list(metric.levels),
        shares_below=[share_below(sample, metric.levels, place) for place in range(len(metric.levels))],
        intervals=[_interval(sample, metric.levels, ends) for ends in nested_ends(metric.levels)],
        fans=list(_fans(sample, metric, name_rows)),
    )


def nested_ends(levels: tuple[float, ...] | list[float]) -> list[tuple[int, int]]:
    """The places of a few central intervals' ends, the widest first. The outermost pair is always one."""
    last = len(levels) - 1
    mirrored = [(low, place_of(1 - level, tuple(levels))) for low, level in enumerate(levels) if level < 0.5]
    ends = [(0, last)] * (last > 0) + [(low, high) for low, high in mirrored if high is not None]
    ends = list(dict.fromkeys(ends))
    return [ends[place] for place in spread_places(len(ends), MAX_INTERVALS)]


def _interval(sample: Sample, levels: tuple[float, ...], ends: tuple[int, int]) -> IntervalFigures:
    low, high = (levels[end] for end in ends)
    coverage, width = (get_metric(name).bind({"quantiles": (low, high)}) for name in ("coverage", "width"))
    bounds = Sample(sample.part, sample.predictions[:, ends], sample.task)
    covered, reach = coverage.score(bounds) or 0.0, None
    with suppress(Refusal):
        lows, highs = score_covariance(sample.part, sample.task, coverage, [bounds.predictions]).intervals
        reach = _wilson(covered, float(max(highs[0] - covered, covered - lows[0])))
    return IntervalFigures(round(high - low, 12), covered, reach, width.score(bounds) or 0.0)


def _wilson(share: float, margin: float) -> tuple[float, float] | None:
    """Wilson's interval, for as many independent rows as give this margin. Wald's is too short near 1."""
    if not (variance := share * (1 - share)) > 0 or not margin > 0:
        return None
    ratio = min(margin**2 / variance, 1e6)
    middle, reach = share + ratio / 2, math.sqrt(ratio * variance + ratio**2 / 4)
    return (middle - reach) / (1 + ratio), (middle + reach) / (1 + ratio)


def _fans(sample: Sample, metric: Metric, name_rows: RowNamer | None) -> Iterator[Fan]:
    """Of a series with a middling loss and of the worst, or else of some rows, by their middle."""
    part, quantiles = sample.part, as_matrix(sample.p)

    def fan(rows: Ints, name: str, times: list[str], place: int, series: int) -> Fan:
        return Fan(name, times, quantiles[rows].tolist(), part.y[rows].tolist(), place, series)

    ranked, units = _series_by_loss(sample, metric)
    if part.periods is None or not len(ranked):
        rows = sample.some_rows(MAX_FAN_POINTS)
        yield fan(rows[np.argsort(quantiles[rows].mean(axis=1), kind="stable")], "", [], 1, 1)
        return
    for place in dict.fromkeys([(len(ranked) - 1) // 2, len(ranked) - 1]):
        rows = np.flatnonzero(units == ranked[place])
        rows = rows[np.argsort(part.periods[rows])][:MAX_FAN_POINTS]
        steps = [str(step + 1) for step in range(len(rows))]
        name, times = name_rows(part.rows[rows]) if name_rows else ("", [])
        yield fan(rows, name if len(ranked) > 1 else "", times or steps, place + 1, len(ranked))


def _series_by_loss(sample: Sample, metric: Metric) -> tuple[Ints, Ints]:
    """The units that are series, with several rows and one in a period, the best first; and each row's."""
    part = sample.part
    units = np.unique(np.zeros(sample.size) if part.units is None else part.units, return_inverse=True)[1]
    if part.periods is None:
        return units[:0], units
    periods = np.unique(part.periods, return_inverse=True)[1]
    distinct = np.unique(units * (periods.max() + 1) + periods) // (periods.max() + 1)
    sizes = np.bincount(units)
    losses = np.bincount(units, metric.row_loss(sample) if metric.row_loss else np.zeros(len(units))) / sizes
    is_series = (sizes > 1) & (np.bincount(distinct) == sizes)
    ranked = np.argsort(losses, kind="stable")
    return ranked[is_series[ranked]], units
