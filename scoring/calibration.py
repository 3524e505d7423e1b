"""What was observed, given what was predicted: by bins, by an isotonic fit and by local regression."""

from typing import NamedTuple

import numpy as np

from scoring.arrays import Floats, Ints
from scoring.sample import Levels, Sample

BINS = 10
SPAN = 2 / 3
_CELLS = 100


class Bin(NamedTuple):
    predicted: float
    observed: float
    rows: int


class Pools(NamedTuple):
    """Runs of neighbouring levels, each with its weighted means."""

    predicted: Floats
    observed: Floats
    weight: Floats
    rows: Ints

    def bins(self) -> list[Bin]:
        return list(map(Bin, self.predicted.tolist(), self.observed.tolist(), self.rows.tolist()))


class Decomposition(NamedTuple):
    """The mean squared error, which equals mcb - dsc + unc."""

    score: float
    mcb: float
    dsc: float
    unc: float


def pool(levels: Levels, starts: Ints) -> Pools:
    weight = np.add.reduceat(levels.weight, starts)
    return Pools(
        np.add.reduceat(levels.values * levels.weight, starts) / weight,
        np.add.reduceat(levels.total, starts) / weight,
        weight,
        np.diff(levels.bounds[starts], append=levels.bounds[-1]),
    )


def quantile_starts(levels: Levels, count: int) -> Ints:
    """The first level of each bin. An edge value goes to the lower bin, and ties are never split."""
    edge_rows = np.arange(1, count) * (len(levels.order) - 1) // count
    starts = np.unique(np.append(0, np.searchsorted(levels.bounds, edge_rows, side="right")))
    return starts[starts < len(levels.values)]


def quantile_bins(sample: Sample, count: int = BINS, min_rows: int = 1) -> Pools:
    """Bins of about equal numbers of rows. One with fewer than `min_rows` joins its neighbour."""
    levels = sample.levels
    starts = [0]
    for start in quantile_starts(levels, count)[1:]:
        before = levels.bounds[start] - levels.bounds[starts[-1]]
        after = levels.bounds[-1] - levels.bounds[start]
        if min(before, after) >= min_rows:
            starts.append(start)
    return pool(levels, np.array(starts))


def cells(levels: Levels, count: int = _CELLS) -> Pools:
    """At most 2 × `count` pools, none wide and none crowded, to stand in for any number of levels."""
    if len(levels.values) <= 2 * count:
        return pool(levels, np.arange(len(levels.values)))
    even = np.linspace(levels.values[0], levels.values[-1], count, endpoint=False)
    return pool(levels, np.union1d(quantile_starts(levels, count), np.searchsorted(levels.values, even)))


def isotonic(observed: Floats, weight: Floats) -> Floats:
    """The never-falling sequence nearest to `observed` in weighted squared error."""
    from scipy.optimize import isotonic_regression

    fitted: Floats = isotonic_regression(observed, weights=weight).x
    return fitted


def miscalibration(values: Floats, observed: Floats, weight: Floats, fitted: Floats) -> float:
    """How much lower the squared error of `fitted` is than that of `values`."""
    gain = values + fitted
    gain -= observed
    gain -= observed
    gain *= values - fitted
    return max(float(gain @ weight / weight.sum()), 0.0)


def uncertainty(sample: Sample) -> float:
    return sample.mean((sample.y - sample.mean(sample.y)) ** 2)


def mcb(sample: Sample) -> float:
    """The one term of the decomposition that a board usually shows."""
    levels = sample.levels
    observed, fitted = _recalibrated(levels)
    return miscalibration(levels.values, observed, levels.weight, fitted)


def _recalibrated(levels: Levels) -> tuple[Floats, Floats]:
    observed = levels.total / levels.weight
    return observed, isotonic(observed, levels.weight)


def decompose(sample: Sample) -> Decomposition:
    """The CORP decomposition of Dimitriadis, Gneiting and Jordan (2021)."""
    levels = sample.levels
    observed, fitted = _recalibrated(levels)
    flat = fitted[0] == fitted[-1]
    return Decomposition(
        score=sample.mean((sample.p - sample.y) ** 2),
        mcb=miscalibration(levels.values, observed, levels.weight, fitted),
        dsc=0.0 if flat else float(np.average((fitted - sample.mean(sample.y)) ** 2, weights=levels.weight)),
        unc=uncertainty(sample),
    )


def local_regression(sample: Sample) -> tuple[Floats, Floats]:
    """Points on a local linear fit of y on p: tricube kernel over the nearest two thirds of the rows."""
    pools = cells(sample.levels)
    at = np.unique(np.concatenate((sample.levels.values[[0, -1]], pools.predicted)))
    offset = pools.predicted - at[:, None]
    distance = np.abs(offset)
    # Without the allowance, a reach of zero or a tie at the reach could leave a point with no neighbour.
    reach = np.maximum(_reach(distance, pools.rows), distance.min(axis=1) * 1.001)
    reach = np.maximum(reach, np.finfo(float).tiny)[:, None]
    scaled = np.clip(offset, -reach, reach) / reach
    kernel = 1 - np.abs(scaled) * scaled * scaled
    kernel = kernel * kernel * kernel * pools.weight
    kernel /= kernel.sum(axis=1, keepdims=True)
    centre = (kernel * scaled).sum(axis=1)
    centred = scaled - centre[:, None]
    variance = (kernel * centred**2).sum(axis=1)
    level = kernel @ pools.observed
    covariance = (kernel * centred * (pools.observed - level[:, None])).sum(axis=1)
    slope = np.divide(covariance, variance, out=np.zeros_like(variance), where=variance > 1e-12)
    fitted = level - slope * centre
    return at, np.clip(fitted, 0, 1) if sample.task.is_binary else fitted


def _reach(distance: Floats, rows: Ints) -> Floats:
    """For each point, the distance within which lies the span's share of the rows."""
    order = np.argsort(distance, axis=1)
    wanted = max(int(SPAN * rows.sum() + 1e-7), 1)
    last = (rows[order].cumsum(axis=1) >= wanted).argmax(axis=1)
    points = np.arange(len(distance))
    reach: Floats = distance[points, order[points, last]]
    return reach


def expected_calibration_error(sample: Sample) -> float:
    bins = quantile_bins(sample)
    return float(np.average(np.abs(bins.predicted - bins.observed), weights=bins.weight))


def integrated_calibration_index(sample: Sample) -> float:
    levels = sample.levels
    smooth = np.interp(levels.values, *local_regression(sample))
    return float(np.average(np.abs(smooth - levels.values), weights=levels.weight))
