"""Calibration curves, beside what chance alone would make of perfectly calibrated predictions."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from scoring import calibration
from scoring.arrays import Floats
from scoring.calibration import Bin, Decomposition, Pools
from scoring.dependence import Dependence
from scoring.metrics import get_metric
from scoring.sample import Sample
from scoring.task import Kind
from scoring.uncertainty import score_covariance

DRAWS = 200
_CELLS = 2_000
_SEED = 0
# Random signs lose the skew of the errors, and shared errors are only estimated. So numbers, and rows that
# go together, need a higher quantile for the same 5% of false alarms.
_LEVEL, _CAUTIOUS_LEVEL = 0.95, 0.975
# The most that chance bends the local regression, as a mean square, in variances of the overall mean.
_CHANCE_BEND = 50
_WAVES = 8
_NORMAL_MARGIN = 1.96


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
    chance_mcb_high: float  # and what they stay under about 95 times in 100
    dependence: Dependence

    @property
    def beyond_chance(self) -> bool:
        return self.decomposition.mcb > self.chance_mcb_high


def calibration_report(sample: Sample) -> Calibration:
    levels = sample.levels
    at, smooth = calibration.local_regression(sample)
    fitted = calibration.isotonic(levels.total / levels.weight, levels.weight)
    pools = calibration.cells(levels, _CELLS)
    curves, chance = [], []
    outcomes, dependence = _calibrated_outcomes(sample, pools, at, smooth), Dependence.of(sample.part)
    if any(dependence):
        outcomes = _with_shared_errors(outcomes, sample, pools, _noise(sample, at, smooth))
    for observed in outcomes:
        refitted, mcb = _refit(pools, observed)
        curves.append(
            np.interp(at, pools.predicted, refitted.clip(0, 1) if sample.task.is_binary else refitted)
        )
        chance.append(mcb)
    columns = (at, smooth, np.interp(at, levels.values, fitted), *np.quantile(curves, [0.05, 0.95], axis=0))
    decomposition = calibration.decompose(sample)
    # The draws are of pools, so they lack the part of the miscalibration that lies within them.
    within_pools = max(decomposition.mcb - _refit(pools, pools.observed)[1], 0)
    level = _LEVEL if sample.task.is_binary and not any(dependence) else _CAUTIOUS_LEVEL
    return Calibration(
        bins=calibration.quantile_bins(sample).bins(),
        curve=list(map(CurvePoint, *(column.tolist() for column in columns))),
        decomposition=decomposition,
        chance_mcb=float(np.mean(chance)) + within_pools,
        chance_mcb_high=float(np.quantile(chance, level)) + within_pools,
        dependence=dependence,
    )


def _refit(pools: Pools, observed: Floats) -> tuple[Floats, float]:
    fitted = calibration.isotonic(observed, pools.weight)
    return fitted, calibration.miscalibration(pools.predicted, observed, pools.weight, fitted)


def _with_shared_errors(outcomes: Floats, sample: Sample, pools: Pools, noise: Floats) -> Floats:
    """Draws for independent rows, with the further variation that shared units and periods give the curve.

    Each of the curve's longest cosine waves is topped up to the uncertainty that it has on this board. That
    is measured by the gap in squared error between the wave and its negative, four times their product.
    """
    shares, generator = pools.weight / pools.weight.sum(), np.random.default_rng(_SEED + 1)
    waves = np.cos(np.pi * np.arange(_WAVES)[:, None] * (shares.cumsum() - shares / 2))
    errors = replace(sample.part, rows=np.arange(sample.size), y=noise)
    task, by_row = replace(sample.task, kind=Kind.REGRESSION, classes=()), np.zeros(sample.size)
    for wave in waves[: len(shares)]:
        by_row[sample.levels.order] = wave.repeat(pools.rows)
        gap = score_covariance(errors, task, get_metric("mse"), [by_row, -by_row]).gap(0, 1)
        missing = (gap.reach / 4 / _NORMAL_MARGIN) ** 2 - np.var(outcomes @ (shares * wave))
        if missing > 0 and (size := shares @ wave**2) > 0.01:
            outcomes = outcomes + generator.normal(0, np.sqrt(missing) / size, (DRAWS, 1)) * wave
    return outcomes


def _calibrated_outcomes(sample: Sample, pools: Pools, at: Floats, smooth: Floats) -> Floats:
    """Each pool's mean outcome in `DRAWS` worlds where the predictions are right."""
    generator = np.random.default_rng(_SEED)
    shape = (DRAWS, len(pools.rows))
    order, starts = sample.levels.order, pools.rows.cumsum() - pools.rows
    if sample.task.is_binary:
        squared_weights = np.add.reduceat(sample.weighted(np.ones(sample.size))[order] ** 2, starts)
        trials = np.rint(pools.weight**2 / squared_weights).astype(np.int64)
        return generator.binomial(trials, np.clip(pools.predicted, 0, 1), shape) / trials
    squared_noise = np.add.reduceat(sample.weighted(_noise(sample, at, smooth))[order] ** 2, starts)
    # A wild bootstrap: one row of each pool takes a random sign, and the rest average to a normal.
    draws = generator.choice([-1, 1], shape) + np.sqrt(pools.rows - 1) * generator.standard_normal(shape)
    outcomes: Floats = pools.predicted + draws * np.sqrt(squared_noise / pools.rows) / pools.weight
    return outcomes


def _noise(sample: Sample, at: Floats, smooth: Floats) -> Floats:
    """Each row's error, less the miscalibration that is beyond doubt.

    Residuals around the smooth curve alone are smallest just where chance has bent that curve most.
    """
    fitted = np.interp(sample.p, at, smooth)
    residuals, bend = sample.y - fitted, fitted - sample.p
    by_chance, found = _CHANCE_BEND * sample.mean(residuals**2) / sample.size, sample.mean(bend**2)
    noise: Floats = residuals + bend * (np.sqrt(by_chance / found) if found > by_chance else 1)
    return noise
