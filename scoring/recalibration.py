"""The straight-line correction that a set of predictions needs. NaN stands for "undefined"."""

import math

import numpy as np

from scoring.arrays import Floats
from scoring.sample import Levels, Sample

LOGIT_CLIP = 1e-6
_MAX_STEPS = 200


def slope(sample: Sample) -> float:
    """b in the logistic fit of y on a + b·logit p; for regression, in the least-squares fit on a + b·p."""
    levels = sample.levels
    x = _logit(levels.values) if sample.task.is_binary else levels.values
    if x[0] == x[-1] or (sample.task.is_binary and _separated(x, levels)):
        return math.nan
    x = x - np.average(x, weights=levels.weight)
    spread = np.sqrt(np.average(x * x, weights=levels.weight))
    if sample.task.is_binary:
        return float(_logistic_fit(np.stack((np.ones_like(x), x / spread)), 0.0, levels)[1] / spread)
    excess = levels.total - levels.weight * sample.mean(sample.y)
    return float((x * excess).sum() / sample.weight / spread**2)


def intercept(sample: Sample) -> float:
    """a in the same fit, with b held at 1."""
    if not sample.task.is_binary:
        return sample.mean(sample.y - sample.p)
    levels = sample.levels
    if not levels.total.any() or (levels.total >= levels.weight).all():
        return math.nan
    return float(_logistic_fit(np.ones((1, len(levels.values))), _logit(levels.values), levels)[0])


def balance_is_ratio(sample: Sample) -> bool:
    """Whether balance is a ratio of totals, which means nothing where the target can be negative."""
    known = sample.task.train_range
    return sample.task.is_binary or bool((known[0] if known else sample.y.min()) >= 0)


def balance(sample: Sample) -> float:
    predicted, observed = sample.mean(sample.p), sample.mean(sample.y)
    if not balance_is_ratio(sample):
        return predicted - observed
    return predicted / observed if observed else math.nan


def _logit(p: Floats) -> Floats:
    clipped = np.clip(p, LOGIT_CLIP, 1 - LOGIT_CLIP)
    return np.log(clipped / (1 - clipped))


def _separated(x: Floats, levels: Levels) -> bool:
    """Whether a threshold parts the classes, so that the likelihood has no maximum."""
    positive, negative = x[levels.total > 0], x[levels.total < levels.weight]
    if not (len(positive) and len(negative)):
        return True
    return bool(negative[-1] <= positive[0] or positive[-1] <= negative[0])


def _logistic_fit(design: Floats, offset: Floats | float, levels: Levels) -> Floats:
    """Newton's method from zero. A step that overshoots the maximum along its line is halved."""
    coefficients = np.zeros(len(design))

    def fit(at: Floats) -> tuple[Floats, Floats]:
        fitted = 0.5 + 0.5 * np.tanh((at @ design + offset) / 2)
        return fitted, design @ (levels.total - levels.weight * fitted)

    fitted, gradient = fit(coefficients)
    for _ in range(_MAX_STEPS):
        information = (design * (levels.weight * fitted * (1 - fitted))) @ design.T
        step = np.linalg.lstsq(information, gradient)[0]
        if np.abs(step).max() < 1e-8 * (1 + np.abs(coefficients).max()):
            return coefficients + step
        promised = gradient @ step
        for _ in range(60):
            fitted, gradient = fit(coefficients + step)
            if gradient @ step > -0.01 * promised or np.abs(step).max() < 0.05:
                break
            step = step / 2
        coefficients = coefficients + step
    return np.full(len(design), math.nan)
