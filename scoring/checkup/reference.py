"""A quick linear model, whose errors stand in for those of a student's first attempt."""

import numpy as np

from scoring.arrays import Floats
from scoring.checkup.association import correlation, ranks
from scoring.checkup.subsample import SampledColumn, Subsample
from scoring.language import _
from scoring.shapes import Shape

_MAX_TERMS = 120
_MAX_DUMMIES = 15
_MAX_FITTED_CELLS = 100_000
_PENALTY = 1.0
_STEPS = 30


def reference_predictions(subsample: Subsample, shape: Shape, aim: float | None) -> tuple[Floats, str]:
    """Predictions for the test rows, and the model's name. `aim` shifts them to that quantile."""
    structure, known, is_numeric = subsample.structure, subsample.in_train, subsample.task.is_numeric
    # A number is its rate times the exposure. For classes the exposure is a term like any other.
    offset = structure.exposure_column if is_numeric else ""
    design = _design(subsample.without({structure.weight_column, offset}))
    exposure = _numbers(subsample, offset)
    exposure = np.where(exposure > 0, exposure, 1)
    train, test, y = design[known], design[~known], subsample.y[known]
    weights = (np.fmax(_numbers(subsample, structure.weight_column), 0) * exposure)[known]
    weights = weights / weights.mean() if weights.any() else weights + 1
    if is_numeric:
        name, rates, weighted = _("a linear regression"), y / exposure[known], train.T * weights
        slopes = np.linalg.solve(weighted @ train + _penalty(train), weighted @ rates)
        estimates, fitted = test @ slopes, train @ slopes
        if aim is not None:
            estimates += np.quantile(rates - fitted, aim, weights=weights, method="inverted_cdf")
        if shape.floor >= 0:
            estimates = np.maximum(estimates, max(0.05 * (weights * rates).mean(), rates.min(), 1e-6))
        estimates, fitted = estimates * exposure[~known], fitted * exposure[known]
    else:
        name = _("a logistic regression")
        slopes = _logistic_slopes(train, y, weights, len(subsample.task.classes))
        estimates, fitted = _softmax(test @ slopes), _softmax(train @ slopes)
    return shape.from_estimates(estimates, y, fitted), _("a constant") if design.shape[1] == 1 else name


def _numbers(subsample: Subsample, name: str) -> Floats:
    """The weights or the exposure, or ones if students have no such column."""
    return next((c.numbers for c in subsample.columns if c.name == name), np.ones(len(subsample.y)))


def _design(subsample: Subsample) -> Floats:
    """An intercept and standardised terms. Where there are too many, those closest to the target stay."""
    train, outcome = subsample.in_train, ranks(subsample.y[subsample.in_train])
    most = min(_MAX_TERMS, max(1, len(outcome) // 5))
    kept: list[tuple[float, Floats]] = []
    for column in subsample.columns:
        for term in _terms(column, subsample):
            if (spread := term[train].std()) > 1e-12:
                standard = (term - term[train].mean()) / spread
                kept.append((abs(correlation(standard[train], outcome)), standard))
        kept = sorted(kept, key=lambda pair: -pair[0])[:most]
    return np.array([np.ones(len(train)), *(term for _closeness, term in kept)]).T


def _terms(column: SampledColumn, subsample: Subsample) -> list[Floats]:
    train = subsample.in_train
    if not column.numeric:
        counts = np.bincount(column.levels[train])
        commonest = np.argsort(-counts, kind="stable")[:_MAX_DUMMIES]
        return [(column.levels == level) * 1.0 for level in commonest if counts[level] >= 5]
    known = column.numbers[train & ~np.isnan(column.numbers)]
    if not len(known) or not (size := np.abs(known).max()):
        return []
    # Held near the training range, so that one wild test value doesn't set the standard error.
    known, values = known / size, column.numbers / size
    held = np.clip(values, known.min() - np.ptp(known), known.max() + np.ptp(known))
    return [np.nan_to_num(held, nan=known.mean()), np.isnan(values) * 1.0]


def _penalty(design: Floats) -> Floats:
    return np.diag([0.0] + [_PENALTY] * (design.shape[1] - 1))


def _logistic_slopes(design: Floats, y: Floats, weights: Floats, classes: int) -> Floats:
    """Newton steps with one bound on the curvature for all of them (Böhning), so nothing can diverge."""
    step = max(1, len(y) * classes // _MAX_FITTED_CELLS)
    design, observed = design[::step], (y[::step, None] == np.arange(classes)) * 1.0
    penalty, weighted = _penalty(design), design.T * weights[::step]
    inverse = np.linalg.inv(weighted @ design / 2 + penalty)
    slopes = np.zeros((design.shape[1], classes))
    slopes[0] = np.log(weights[::step] @ observed + 0.5)
    for _step in range(_STEPS):
        slopes += inverse @ (weighted @ (observed - _softmax(design @ slopes)) - penalty @ slopes)
    return slopes


def _softmax(scores: Floats) -> Floats:
    by_class = np.ascontiguousarray(scores.T)  # numpy reduces a short last axis slowly
    odds = np.exp(by_class - by_class.max(axis=0))
    chances: Floats = (odds / odds.sum(axis=0)).T
    return chances
