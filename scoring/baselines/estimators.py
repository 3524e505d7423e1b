"""Estimators that scikit-learn lacks, or has only in a form that is slow or takes no weights."""

from typing import Any, Self

import numpy as np
from scipy import optimize, sparse
from sklearn.base import BaseEstimator, clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestRegressor
from sklearn.tree import DecisionTreeRegressor

from scoring.arrays import Floats
from scoring.baselines.costs import POISSON_STEPS, QUANTILE_STEPS
from scoring.baselines.decisions import Loss

_MAX_LOG_MEAN = 30
_SMOOTHING = 1e-4  # in standard deviations of y


class _Linear(BaseEstimator):  # type: ignore[misc]
    coef_: Floats
    intercept_: float

    def predict(self, x: Floats) -> Floats:
        return x @ self.coef_ + self.intercept_


class QuantileRegression(_Linear):
    """Solves the dual linear programme, which has a constraint for each column where the primal, that of
    scikit-learn's `QuantileRegressor`, has one for each row."""

    def __init__(self, quantile: float) -> None:
        self.quantile = quantile

    def fit(self, x: Floats, y: Floats, sample_weight: Floats | None = None) -> Self:
        weights = np.ones(len(y)) if sample_weight is None else sample_weight
        for method in ("highs-ipm", "highs-ds"):  # the simplex is slower, but copes with worse conditioning
            solved = optimize.linprog(
                -y,
                A_eq=sparse.csr_array(np.vstack([np.ones(len(y)), x.T])),
                b_eq=np.zeros(x.shape[1] + 1),
                bounds=np.outer(weights, [self.quantile - 1, self.quantile]),
                method=method,
                options={"presolve": False},
            )
            if solved.success:
                break
        self.intercept_, self.coef_ = -solved.eqlin.marginals[0], -solved.eqlin.marginals[1:]
        return self


class Reweighted(_Linear):
    """A ridge or lasso under a Tweedie deviance or the pinball loss, by iteratively reweighted least squares.

    For quantiles, the steps are those of Hunter and Lange's majorisation.
    """

    def __init__(self, least_squares: Any, loss: Loss) -> None:
        self.least_squares, self.loss = least_squares, loss

    def fit(self, x: Floats, y: Floats, sample_weight: Floats | None = None) -> Self:
        weights = np.ones(len(y)) if sample_weight is None else sample_weight
        model, quantile = clone(self.least_squares), self.loss.quantile
        start = self.loss.best_constant(y, weights)
        fitted = np.log((y + start) / 2) if quantile is None else np.full(len(y), start)
        for step in range(POISSON_STEPS if quantile is None else QUANTILE_STEPS):
            if quantile is None:
                mean = np.exp(fitted)
                curvature, response = mean ** (2 - self.loss.power), fitted + y / mean - 1
            else:
                # Smoothed at first, or the rows that the start happens to fit would hold it in place.
                distance = np.abs(y - fitted) + max(_SMOOTHING, 0.5**step)
                curvature, response = 0.5 / distance, y + (2 * quantile - 1) * distance
            # The lasso rescales its weights to a mean of 1, which would change the penalty's meaning.
            scale = (weights * curvature).mean()
            model.set_params(alpha=self.least_squares.alpha / scale)
            model.fit(x, response, sample_weight=weights * curvature / scale)
            self.coef_, self.intercept_ = model.coef_, model.intercept_
            fitted = super().predict(x)
            if quantile is None:
                fitted = fitted.clip(-_MAX_LOG_MEAN, _MAX_LOG_MEAN)
        return self

    def predict(self, x: Floats) -> Floats:
        index = super().predict(x)
        return np.exp(index) if self.loss.is_poisson else index


class LeafQuantiles(BaseEstimator):  # type: ignore[misc]
    """A tree or a forest whose leaves predict a quantile of their rows, in place of the mean."""

    def __init__(self, grower: DecisionTreeRegressor | RandomForestRegressor, quantile: float) -> None:
        self.grower, self.quantile = grower, quantile

    def fit(self, x: Floats, y: Floats, sample_weight: Floats | None = None) -> Self:
        self.grower.fit(x, y, sample_weight=sample_weight)
        rising = np.argsort(y, kind="stable")
        x, y = x[rising].astype(np.float32), y[rising]
        weights = np.ones(len(y)) if sample_weight is None else sample_weight[rising]
        for tree in getattr(self.grower, "estimators_", [self.grower]):
            leaves = tree.apply(x)
            order = np.argsort(leaves, kind="stable")
            distinct, starts, counts = np.unique(leaves[order], return_index=True, return_counts=True)
            totals = np.append(0, weights[order].cumsum())
            aims = totals[starts] + self.quantile * (totals[starts + counts] - totals[starts])
            places = (totals.searchsorted(aims) - 1).clip(starts, starts + counts - 1)
            tree.tree_.value[distinct, 0, 0] = y[order][places]
        return self

    def predict(self, x: Floats) -> Floats:
        return np.asarray(self.grower.predict(x))


class WeightedDiscriminant(LinearDiscriminantAnalysis):  # type: ignore[misc]
    """Takes weights by repeating rows in proportion to them, with systematic sampling."""

    def fit(self, x: Floats, y: Floats, sample_weight: Floats | None = None) -> Self:
        if sample_weight is not None:
            drawn = sample_weight.cumsum().searchsorted(np.arange(len(y)) + 0.5)
            rows = np.append(drawn, np.unique(y, return_index=True)[1])  # so that no class is lost
            x, y = x[rows], y[rows]
        super().fit(x, y)
        return self
