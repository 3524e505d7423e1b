"""Baselines aim at the metric that ranks them."""

import numpy as np
import pytest
from sklearn.linear_model import QuantileRegressor, TweedieRegressor

from scoring.baselines import fit_baseline
from scoring.baselines.decisions import Goal
from scoring.structure import Split, Structure
from tests.scoring.baselines.tables import messy, problem, score_on, table_of

RANDOM = np.random.default_rng(0)
X, EXPOSURE = RANDOM.normal(size=400), RANDOM.uniform(0.2, 2, 400)
Y = RANDOM.gamma(2, np.exp(X / 2)) * EXPOSURE


def given(name, table=None, **parameters):
    *files, metric = problem(table or table_of(id=range(400), x=X, y=Y), 300, name)
    return *files, metric.bind(parameters)


@pytest.mark.parametrize(
    ("name", "power", "title"),
    [("gamma_deviance", 2, "Gamma regression"), ("tweedie_deviance", 1.5, "Tweedie regression")],
)
def test_a_deviance_gets_its_own_regression_with_the_exposure_as_an_offset(name, power, title):
    arguments = given(name, table_of(id=range(400), x=X, e=EXPOSURE, y=Y))
    fitted = fit_baseline("linear", *arguments, structure=Structure(exposure_column="e"))
    model = TweedieRegressor(power=power, link="log", alpha=0, tol=1e-9)
    model.fit(X[:300, None], (Y / EXPOSURE)[:300], EXPOSURE[:300] ** (2 - power))
    assert fitted.predictions == pytest.approx((model.predict(X[:, None]) * EXPOSURE)[300:], rel=1e-3)
    assert Goal(*arguments[2:]).linear_title == title


def test_mape_gets_a_weighted_median_regression_that_skips_zeros():
    y = np.where(np.arange(400) < 5, 0, Y)
    fitted = fit_baseline("linear", *given("mape", table_of(id=range(400), x=X, y=y)))
    model = QuantileRegressor(alpha=0).fit(X[5:300, None], y[5:300], 1 / y[5:300])
    assert fitted.predictions == pytest.approx(model.predict(X[300:, None]), abs=1e-4)
    assert fitted.cv_score is not None


def test_under_mase_a_calm_series_counts_as_much_as_a_wild_one():
    t, is_wild = np.arange(400) // 4, np.arange(400) % 4 > 0
    y = np.where(is_wild, 500 + 100 * X, 5 + X / 10)
    structure = Structure(("unit",), ("t",), split=Split.TIME)
    arguments = given("mase", table_of(id=range(400), unit=np.arange(400) % 4, t=t, y=y))
    fitted = fit_baseline("constant", *arguments, structure=structure)
    assert fitted.predictions[0] == pytest.approx(5, abs=0.2)
    assert fitted.cv_score is not None


@pytest.mark.parametrize(
    "formula", ["where(p < y, 9, 1) * (p - y)^2", "log(p / y)^2", "max(y - p, 9 * (p - y))"]
)
@pytest.mark.parametrize("name", ["constant", "linear"])
def test_a_formula_is_served_better_than_by_least_squares(name, formula):
    arguments = given("formula", formula=formula)
    aimed, plain = (fit_baseline(name, *each).predictions for each in (arguments, given("mse")))
    assert score_on(*arguments[1:], aimed) < 0.97 * score_on(*arguments[1:], plain.clip(1e-3))


def test_kappa_is_served_by_the_order_of_classes():
    arguments = given("qwk", messy(400, "multiclass"))
    assert score_on(*arguments[1:], fit_baseline("linear", *arguments).predictions) > 0.8
