"""Calibration curves, beside what chance alone would make of perfectly calibrated predictions."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from scoring import calibration
from scoring.arrays import Floats
from scoring.calibration import Bin, Decomposition, Pools
from scoring.sample import Sample

DRAWS = 200
_CELLS = 2_000
_SEED = 0
_SMOOTHER_FREEDOM = 4  # about how many parameters the local regression spends


class CurvePoint(NamedTuple):
    """At each point, a calibrated forecast's isotonic curve lies from `low` to `high` 9 times in 10."""

    predicted: float
    smooth: float
    isotonic: float
    low: float
    high: float


@dataclass(frozen=True)
class Calibration:
    bins: list[Bin]
    curve: list[CurvePoint]
    decomposition: Decomposition
    chance_mcb: float  # what calibrated predictions score on average
    chance_mcb_high: float  # and what they stay under 95 times in 100

    @property
    def beyond_chance(self) -> bool:
        return self.decomposition.mcb > self.chance_mcb_high


def calibration_report(sample: Sample) -> Calibration:
    levels = sample.levels
    at, smooth = calibration.local_regression(sample)
    fitted = calibration.isotonic(levels.total / levels.weight, levels.weight)
    pools = calibration.cells(levels, _CELLS)
    curves, chance = [], []
    for observed in _calibrated_outcomes(sample, pools, at, smooth):
        refitted = calibration.isotonic(observed, pools.weight)
        curves.append(np.interp(at, pools.predicted, refitted))
        chance.append(calibration.miscalibration(pools.predicted, observed, pools.weight, refitted))
    columns = (at, smooth, np.interp(at, levels.values, fitted), *np.quantile(curves, [0.05, 0.95], axis=0))
    return Calibration(
        bins=calibration.quantile_bins(sample).bins(),
        curve=list(map(CurvePoint, *(column.tolist() for column in columns))),
        decomposition=calibration.decompose(sample),
        chance_mcb=float(np.mean(chance)),
        chance_mcb_high=float(np.quantile(chance, 0.95)),
    )


def _calibrated_outcomes(sample: Sample, pools: Pools, at: Floats, smooth: Floats) -> Floats:
    """Each pool's mean outcome in `DRAWS` worlds where the predictions are right."""
    generator = np.random.default_rng(_SEED)
    shape = (DRAWS, len(pools.rows))
    squared_weights = sample.weighted(np.ones(sample.size))[sample.levels.order] ** 2
    effective_rows = pools.weight**2 / np.add.reduceat(squared_weights, pools.rows.cumsum() - pools.rows)
    if sample.binary:
        trials = np.rint(effective_rows).astype(np.int64)
        return generator.binomial(trials, np.clip(pools.predicted, 0, 1), shape) / trials
    sizes, standardised = _noise(sample, at, smooth, pools.predicted)
    # One row of each pool takes a real residual, skew and all; the rest of the pool averages to a normal.
    noise = generator.choice(standardised, shape) + np.sqrt(pools.rows - 1) * generator.standard_normal(shape)
    outcomes: Floats = pools.predicted + sizes * noise / np.sqrt(pools.rows * effective_rows)
    return outcomes


def _noise(sample: Sample, at: Floats, smooth: Floats, predicted: Floats) -> tuple[Floats, Floats]:
    """The size of the residuals around the smooth curve near each of `predicted`, and their shape."""
    order = sample.levels.order
    p, rows = sample.p[order], len(order)
    residuals = sample.y[order] - np.interp(p, at, smooth)
    bins = calibration.quantile_bins(sample, min(max(rows // 20, 1), 200), min_rows=10)
    variance = np.add.reduceat(residuals**2, bins.rows.cumsum() - bins.rows) / bins.rows
    standardised = residuals / np.maximum(np.sqrt(np.interp(p, bins.predicted, variance)), 1e-150)
    standardised = (standardised - standardised.mean()) / (standardised.std() or 1)
    variance *= rows / max(rows - _SMOOTHER_FREEDOM, 1)
    return np.sqrt(np.interp(predicted, bins.predicted, variance)), standardised
