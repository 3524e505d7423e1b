"""Forecasting baselines against statsmodels and R, and on series of every awkward kind."""

import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from statsmodels.tsa.ar_model import AutoReg
from statsmodels.tsa.exponential_smoothing.ets import ETSModel

from scoring.baselines import fit_baseline, forecasters, forecasting
from scoring.clock import ticks
from scoring.matching import infer_task
from scoring.metrics import get_metric
from scoring.reading import read_table
from scoring.structure import Split, Structure
from tests.support import data

Y = data.series([61]).sales.to_numpy()
PADDED = np.append(np.full(6, np.nan), Y)[None]
STEPS = 9


def fit(name, table, horizon=4, metric="mse", season=4, is_test=None):
    """The test rows with their predictions as `p`, and the fit."""
    is_test = table.groupby("shop").cumcount(ascending=False) < horizon if is_test is None else is_test
    train, test = table[~is_test].sample(frac=1, random_state=0), table[is_test]
    files = [read_table(data.to_csv(each)) for each in (train, test.drop(columns="sales"))]
    metric = get_metric(metric) if isinstance(metric, str) else metric
    structure = Structure(("shop",), ("t",), season, Split.TIME, horizon=horizon)
    task = infer_task(files[0], "sales", "id", metric, None)
    fitted = fit_baseline(name, *files, task, metric, structure=structure)
    return test.assign(p=list(fitted.predictions)), fitted


@pytest.mark.thorough
def test_the_simple_methods_give_what_r_gives():
    script = f"""
        y <- ts(c({", ".join(map(str, Y))}), frequency = 4); library(forecast)
        for (f in list(naive(y, {STEPS}), snaive(y, {STEPS}), rwf(y, {STEPS}, drift = TRUE)))
            cat(sprintf("%.12g", c(f$mean, (f$upper[, 2] - f$mean) / qnorm(0.975))), "\\n")
    """
    has_package = ["Rscript", "-e", "library(forecast)"]
    if not shutil.which("Rscript") or subprocess.run(has_package, capture_output=True).returncode:
        pytest.skip("R's forecast package is not installed")
    said = subprocess.run(["Rscript", "-"], input=script, capture_output=True, text=True, check=True)
    methods = (forecasters.naive, forecasters.seasonal_naive, forecasters.drift)
    for method, line in zip(methods, said.stdout.splitlines(), strict=True):
        assert np.append(*method(PADDED, 4, STEPS)[:2]) == pytest.approx(np.array(line.split(), float))


def test_the_autoregression_is_that_of_statsmodels():
    model = AutoReg(Y, forecasters.lags_for(4)).fit()
    expected = model.get_prediction(len(Y), len(Y) + STEPS - 1)
    mean, sd, _fitted = forecasters.autoregression(PADDED, 4, STEPS)
    assert mean[0] == pytest.approx(expected.predicted_mean)
    assert sd[0] == pytest.approx(expected.se_mean * np.sqrt(model.nobs / (model.nobs - 5)))


def test_smoothing_is_that_of_statsmodels():
    level, shape = forecasters.initial_states(Y[None], 4)
    assert shape[0] == pytest.approx(sm.tsa.seasonal_decompose(Y, period=4).seasonal[:4])
    states = {"initial_level": level.item(), "initial_trend": 0, "initial_seasonal": shape[0]}
    parts = {"trend": "add", "damped_trend": True, "seasonal": "add", "seasonal_periods": 4}
    model = ETSModel(pd.Series(Y), initialization_method="known", **parts, **states)
    expected = model.smooth([0.5, 0.05, 0.1, 0.9]).get_prediction(len(Y), len(Y) + STEPS - 1)
    mean, sd, _fitted = forecasters.smoothing(PADDED, 4, STEPS, np.array([[0.5, 0.05, 0.1]]))
    assert mean[0] == pytest.approx(expected.predicted_mean.to_numpy())
    assert sd[0] == pytest.approx(np.sqrt(expected.forecast_variance * len(Y) / (len(Y) - 6)))


def test_trend_and_season_is_least_squares():
    t = np.arange(len(Y) + STEPS)
    x = np.column_stack([t, np.eye(4)[t % 4]])
    expected = sm.OLS(Y, x[: len(Y)]).fit().get_prediction(x[len(Y) :])
    mean, sd, _fitted = forecasters.trend_and_season(PADDED, 4, STEPS)
    assert (mean[0], sd[0]) == (pytest.approx(expected.predicted_mean), pytest.approx(expected.se_obs))


@pytest.mark.parametrize("name", forecasting.METHODS)
def test_a_series_gets_the_same_forecast_alone_as_among_others(name, monkeypatch):
    table = data.series([60, 5, 9, 23, 41, 14]).drop(index=[7, 8, 50, 130])
    table.loc[table.shop == "S5", "sales"] = 3.0
    together = fit(name, table)[0].p
    monkeypatch.setattr(forecasting, "_CELLS_AT_ONCE", 1)
    assert fit(name, table)[0].p.to_numpy() == pytest.approx(together.to_numpy())
    assert together.tail(4).to_numpy() == pytest.approx(3)


@pytest.mark.parametrize(
    ("times", "season"),
    [
        (np.arange(40), 4),
        (pd.date_range("2001-01-31", periods=40, freq="ME"), 12),
        (pd.period_range("2001", periods=40, freq="Q").astype(str), 4),
        (pd.bdate_range("2024-01-03", periods=40), 5),
        (pd.date_range("2024-01-03", periods=40, freq="6h"), 4),
    ],
)
def test_a_missing_row_shifts_no_season(times, season):
    table = pd.DataFrame({"shop": "A", "t": times, "sales": np.arange(40) % season * 1.5})
    test, fitted = fit("seasonal_naive", table.drop(index=[11, 33, 34]), season=season)
    assert list(test.p) == list(test.sales)
    assert fitted.training_score == 0


def test_validation_forecasts_the_end_of_the_training_series():
    table = data.series()
    earlier, _fitted = fit("drift", table[table.groupby("shop").cumcount(ascending=False) >= 4])
    assert fit("drift", table)[1].cv_score == pytest.approx(((earlier.p - earlier.sales) ** 2).mean())


def test_a_new_series_is_forecast_from_the_others_and_rows_of_one_period_count_as_their_mean():
    table = pd.DataFrame({"shop": list("AAAABBBAC"), "t": [1, 2, 3, 3, 1, 2, 3, 4, 4]})
    table["sales"] = [1, 2, 3, 5, 7, 9, 10, 0, 0]
    assert list(fit("naive", table, horizon=0, is_test=table.t > 3)[0].p) == [4, 7]


def test_classes_are_forecast_too():
    table = data.series([40, 30]).assign(sales=lambda rows: np.where(rows.t % 4 == 1, "high", "low"))
    assert fit("seasonal_naive", table, metric="accuracy")[1].cv_score == 1
    assert fit("smoothing", table, metric="brier")[1].cv_score < 0.01


def test_a_year_and_a_month_count_on_one_clock():
    months = pd.date_range("2001-11", periods=30, freq="MS").delete([3, 20])
    table = read_table(data.to_csv(pd.DataFrame({"year": months.year, "month": months.strftime("%b")})))
    counted = ticks(table, ("year", "month"), np.arange(28), np.zeros(28, int))
    assert list(counted) == [month for month in range(30) if month not in (3, 20)]
