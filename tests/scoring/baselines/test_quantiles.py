"""Baselines that predict several quantiles."""

import numpy as np
import pytest
from scipy.stats import norm
from sklearn.linear_model import QuantileRegressor

from scoring.baselines import fit_baseline
from scoring.baselines.models import MODELS
from scoring.structure import Structure
from tests.scoring.baselines.tables import problem, score_on, table_of

LEVELS = (0.1, 0.5, 0.9)
ROWS = 300
RANDOM = np.random.default_rng(0)
X, WEIGHTS = RANDOM.uniform(1, 9, (2, 3 * ROWS))
Y = 3 * X + X * RANDOM.normal(size=3 * ROWS) / 2  # its spread grows with x


def given(levels=LEVELS, **columns):
    *tables, metric = problem(table_of(id=np.arange(3 * ROWS), x=X, y=Y, **columns), ROWS, "pinball")
    return *tables, metric.bind({"quantiles": levels})


def test_linear_is_weighted_quantile_regression_at_each_level():
    fitted = fit_baseline("linear", *given(w=WEIGHTS), structure=Structure(weight_column="w"))
    for level, found in zip(LEVELS, fitted.predictions.T, strict=True):
        oracle = QuantileRegressor(quantile=level, alpha=0).fit(X[:ROWS, None], Y[:ROWS], WEIGHTS[:ROWS])
        assert found == pytest.approx(oracle.predict(X[ROWS:, None]), rel=1e-6)
    assert fitted.parameters == 6


def test_levels_between_those_fitted_are_near_the_truth():
    levels = tuple(np.arange(1, 20) / 20)
    truth = 3 * X[ROWS:, None] + X[ROWS:, None] * norm.ppf(levels) / 2
    found = fit_baseline("linear", *(arguments := given(levels))).predictions
    assert score_on(*arguments[1:], found) < 1.03 * score_on(*arguments[1:], truth)


@pytest.mark.parametrize("levels", [(0.9,), LEVELS])
def test_the_constant_is_the_quantiles_of_the_rate_times_the_exposure(levels):
    fitted = fit_baseline("constant", *given(levels), structure=Structure(exposure_column="x"))
    rates = np.quantile((Y / X)[:ROWS], levels, weights=X[:ROWS], method="inverted_cdf")
    assert fitted.predictions == pytest.approx(np.outer(X[ROWS:], rates).squeeze())


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=pytest.mark.thorough) for name in MODELS if name != "lda"]
)
def test_every_model_gives_rising_quantiles_that_cover(name):
    arguments = given()
    found = fit_baseline(name, *arguments, budget_seconds=2).predictions
    assert (np.diff(found) >= 0).all()
    least = 0.6 if name == "tree" else 0.7  # the quantiles of a small leaf are too narrow
    assert least < np.mean((found[:, 0] <= Y[ROWS:]) & (found[:, 2] >= Y[ROWS:])) < 0.9
    constant = fit_baseline("constant", *arguments).predictions
    assert score_on(*arguments[1:], found) < score_on(*arguments[1:], constant) / 2
