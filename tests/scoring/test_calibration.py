import numpy as np
import pandas as pd
import pytest
from model_diagnostics.scoring import SquaredError, decompose
from scipy.optimize import brentq
from scipy.special import expit, logit
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression

from scoring import calibration, consistency
from scoring.consistency import calibration_report
from scoring.metrics import Sample, get_metric
from scoring.report import report
from scoring.task import Kind
from tests.scoring.samples import BINARY, TASKS, board, model, score, tied, world
from tests.scoring.studies import false_alarms

NAMES = ("brier", "mcb", "dsc", "unc", "auc", "ece", "calibration_slope", "calibration_intercept")
NIAMEY = {
    "ENS": (0.266168, 0.066072, 0.044115, 0.244211, 0.689889, 0.230351, 0.105542, -1.758876),
    "Logistic": (0.205746, 0.017076, 0.055541, 0.244211, 0.739719, 0.090157, 1.237329, 0.216451),
}
both_kinds = pytest.mark.parametrize("kind", [Kind.BINARY, Kind.REGRESSION])


@pytest.mark.parametrize("forecast", NIAMEY)
def test_the_niamey_rain_forecasts(reference_data, forecast):
    days = pd.read_csv(reference_data / "niamey_2016.csv")
    found = [score(name, days["obs"], days[forecast]) for name in NAMES]
    assert found == pytest.approx(NIAMEY[forecast], abs=1e-6)


def test_an_unpruned_forest_is_worse_calibrated_than_a_logit_on_motor_claims(reference_data):
    policies = pd.read_csv(reference_data / "dataCar.csv").sample(20_000, random_state=0)
    x = pd.get_dummies(policies[["veh_value", "exposure", "veh_age", "gender", "area", "agecat"]])
    y = policies["clm"].to_numpy()
    logistic, forest = (
        report(
            board(y[10_000:]),
            BINARY,
            get_metric("brier"),
            learner.fit(x[:10_000], y[:10_000]).predict_proba(x[10_000:])[:, 1],
        )
        for learner in (LogisticRegression(max_iter=500), RandomForestClassifier(50, random_state=0))
    )
    assert all(forest.figures[name] > 3 * logistic.figures[name] for name in ("ece", "ici", "mcb"))
    assert forest.figures["calibration_slope"] < 0.5 < logistic.figures["calibration_slope"]
    assert forest.calibration.beyond_chance


def test_squaring_keeps_auc_and_worsens_calibration():
    y, truth = world(Kind.BINARY, 4_000)
    assert all(score(name, y, truth**2) == score(name, y, truth) for name in ("auc", "dsc"))
    assert all(score(name, y, truth**2) > 5 * score(name, y, truth) for name in ("ece", "ici", "mcb"))
    assert calibration_report(Sample(board(y), truth**2, BINARY)).beyond_chance


@both_kinds
def test_the_decomposition_adds_up_and_agrees_with_model_diagnostics(kind):
    y, truth = world(kind, 500)
    p, weights = tied(model(kind, truth)), np.random.default_rng(1).exponential(size=500)
    found = calibration.decompose(Sample(board(y, weights), p, TASKS[kind]))
    expected = decompose(y, p, weights, scoring_function=SquaredError())
    assert found == pytest.approx(expected["score", "miscalibration", "discrimination", "uncertainty"].row(0))
    assert found.score == pytest.approx(found.mcb - found.dsc + found.unc)


@both_kinds
def test_pooling_rows_barely_moves_the_smooth_curve(kind, monkeypatch):
    y, truth = world(kind, 900)
    p = model(kind, truth)
    pooled = score("ici", y, p, TASKS[kind])
    monkeypatch.setattr(calibration, "cells", lambda levels: calibration.pool(levels, np.arange(900)))
    assert pooled == pytest.approx(score("ici", y, p, TASKS[kind]), rel=0.02)


def test_separated_classes_have_no_slope():
    assert score("calibration_slope", [0, 0, 1, 1], [0.1, 0.4, 0.4, 0.9]) is None


@pytest.mark.parametrize("power", [0.001, 1, 40])
def test_the_logistic_fits_converge_from_far_away(power):
    y, truth = world(Kind.BINARY, 400)
    p = truth**power
    x = logit(np.clip(p, 1e-6, 1 - 1e-6))
    fit = LogisticRegression(C=1e12, solver="newton-cholesky", tol=1e-10).fit((x - x.mean())[:, None], y)
    assert score("calibration_slope", y, p) == pytest.approx(fit.coef_[0, 0], 1e-5)
    assert score("calibration_intercept", y, p) == pytest.approx(
        brentq(lambda a: sum(y - expit(a + x)), -30, 30)
    )


@both_kinds
@pytest.mark.parametrize(("rows", "runs"), [(43, 200), (1_000, 60)])
@pytest.mark.thorough
def test_the_truth_is_seldom_called_miscalibrated(kind, rows, runs):
    assert false_alarms(kind, rows, runs) <= 0.07


@pytest.mark.parametrize("shape", [tied, np.asarray])
def test_a_gross_miscalibration_is_found_and_does_not_pass_for_noise(shape):
    y, truth = world(Kind.REGRESSION, 1_000)
    right, high, wild = (
        calibration_report(Sample(board(y), shape(p), TASKS[Kind.REGRESSION]))
        for p in (truth, truth * 1.1, truth + 1_000)
    )
    assert (high.beyond_chance, wild.beyond_chance) == (True, True)
    assert wild.chance_mcb < 3 * right.chance_mcb


@both_kinds
def test_the_chance_level_and_band_fit_the_truth(kind):
    worlds = [world(kind, 300, seed) for seed in range(60)]
    typical = np.mean([score("mcb", y, truth, TASKS[kind]) for y, truth in worlds])
    reports = [calibration_report(Sample(board(y), truth, TASKS[kind])) for y, truth in worlds[:12]]
    assert np.mean([found.chance_mcb for found in reports]) == pytest.approx(typical, rel=0.15)
    inside = [point.low <= point.isotonic <= point.high for found in reports for point in found.curve]
    assert 0.83 < np.mean(inside) < 0.97


def test_pooling_the_rows_of_a_large_board_does_not_lower_the_chance_level(monkeypatch):
    monkeypatch.setattr(consistency, "_CELLS", 20)
    assert false_alarms(Kind.BINARY, rows=2_000, runs=60) <= 0.1
