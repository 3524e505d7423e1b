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
    design = _design(subsample)
    train, test, y = design[subsample.in_train], design[~subsample.in_train], subsample.y[subsample.in_train]
    if subsample.task.is_numeric:
        name, slopes = (
            _("a linear regression"),
            np.linalg.solve(train.T @ train + _penalty(train), train.T @ y),
        )
        estimates, fitted = test @ slopes, train @ slopes
    else:
        name, slopes = _("a logistic regression"), _logistic_slopes(train, y, len(subsample.task.classes))
        estimates, fitted = _softmax(test @ slopes), _softmax(train @ slopes)
    if aim is not None:
        estimates += np.quantile(y - fitted, aim)
    if shape.floor >= 0:
        estimates = np.maximum(estimates, max(0.05 * y.mean(), y.min(), 1e-6))
    return shape.from_estimates(estimates, y, fitted), _("a constant") if design.shape[1] == 1 else name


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


def _logistic_slopes(design: Floats, y: Floats, classes: int) -> Floats:
    """Newton steps with one bound on the curvature for all of them (Böhning), so nothing can diverge."""
    step = max(1, len(y) * classes // _MAX_FITTED_CELLS)
    design, observed = design[::step], (y[::step, None] == np.arange(classes)) * 1.0
    penalty = _penalty(design)
    inverse = np.linalg.inv(design.T @ design / 2 + penalty)
    slopes = np.zeros((design.shape[1], classes))
    slopes[0] = np.log(observed.sum(axis=0) + 0.5)
    for _step in range(_STEPS):
        slopes += inverse @ (design.T @ (observed - _softmax(design @ slopes)) - penalty @ slopes)
    return slopes


def _softmax(scores: Floats) -> Floats:
    by_class = np.ascontiguousarray(scores.T)  # numpy reduces a short last axis slowly
    odds = np.exp(by_class - by_class.max(axis=0))
    chances: Floats = (odds / odds.sum(axis=0)).T
    return chances
