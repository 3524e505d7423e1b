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

    def pooled_squares(values: Floats) -> Floats:
        squares = sample.weighted(values)[sample.levels.order] ** 2
        return np.add.reduceat(squares, pools.rows.cumsum() - pools.rows)

    if sample.binary:
        effective_rows = np.rint(pools.weight**2 / pooled_squares(np.ones(sample.size))).astype(np.int64)
        return generator.binomial(effective_rows, np.clip(pools.predicted, 0, 1), shape) / effective_rows
    # The noise is as large as the residuals around the smooth curve, wherever they lie.
    noise = np.sqrt(pooled_squares(sample.y - np.interp(sample.p, at, smooth))) / pools.weight
    outcomes: Floats = pools.predicted + noise * generator.standard_normal(shape)
    return outcomes
