"""One table of properties that every metric must have."""

import math

import numpy as np
import pytest
import scoringrules
from scipy.optimize import brentq
from scipy.special import expit, logit
from sklearn import metrics as oracle
from sklearn.calibration import calibration_curve
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LinearRegression, LogisticRegression

from scoring.metrics import Sample, get_metric
from scoring.task import Kind, Needs
from tests.scoring.samples import (
    CASES,
    RANKING_CASES,
    TASKS,
    as_needed,
    board,
    constant,
    model,
    score,
    tied,
    world,
)

ROWS = 150
QUANTILE = 0.8
LEVELS = np.array([0.025, 0.25, 0.5, 0.75, 0.975])
SHAPES = {"distinct": lambda values: values, "tied": tied, "constant": constant}

every_metric = pytest.mark.parametrize(("name", "kind"), CASES)


def library(function, **options):
    return lambda y, p, w, kind: function(y, p, sample_weight=w, **options)


def ece(y, p, w, kind):
    bins = np.searchsorted(np.percentile(p, np.arange(10, 100, 10)), p)
    return sum(abs(np.sum((w * (p - y))[bins == index])) for index in range(10)) / w.sum()


def ici(y, p, w, kind):
    smooth = []
    for point in p:
        distance = np.abs(p - point)
        reach = np.sort(distance)[len(p) * 2 // 3 - 1]
        kernel = w * (np.clip(1 - (distance / reach) ** 3, 0, 1) ** 3 if reach else distance == 0)
        smooth.append(LinearRegression().fit((p - point)[:, None], y, kernel).intercept_)
    return np.average(
        np.abs(np.clip(smooth, *((0, 1) if kind is Kind.BINARY else (None, None))) - p), weights=w
    )


def recalibrated_error(y, p, w):
    return np.average((IsotonicRegression().fit_transform(p, y, sample_weight=w) - y) ** 2, weights=w)


def unc(y, p, w, kind):
    return float(np.cov(y, aweights=w, bias=True))


def slope(y, p, w, kind):
    if p.min() == p.max():
        return None
    if kind is Kind.REGRESSION:
        return LinearRegression().fit(p[:, None], y, w).coef_[0]
    fit = LogisticRegression(C=1e12, solver="newton-cholesky", tol=1e-12).fit(logit(p)[:, None], y, w)
    return fit.coef_[0, 0]


def intercept(y, p, w, kind):
    if kind is Kind.REGRESSION:
        return np.average(y - p, weights=w)
    return brentq(lambda a: w @ (y - expit(a + logit(p))), -30, 30)


def interval_score(y, p, w, kind):
    return np.average(scoringrules.interval_score(y, p[:, 0], p[:, 1], 0.05), weights=w)


def gini(y, p, w, kind):
    """The area between the Lorenz curve and the diagonal, with a straight line through tied rows."""

    def area(by):
        levels = np.unique(-by, return_inverse=True)[1]
        people, losses = (
            np.append(0, np.bincount(levels, each).cumsum()) / each.sum() for each in (w, w * y)
        )
        return np.trapezoid(losses, people) - 0.5

    return (
        area(p) / area(y) if kind is Kind.REGRESSION else 2 * oracle.roc_auc_score(y, p, sample_weight=w) - 1
    )


ORACLES = {
    "mse": library(oracle.mean_squared_error),
    "rmse": library(oracle.root_mean_squared_error),
    "mae": library(oracle.mean_absolute_error),
    "rmsle": library(oracle.root_mean_squared_log_error),
    "r2": library(oracle.r2_score),
    "poisson_deviance": library(oracle.mean_poisson_deviance),
    "pinball": library(oracle.mean_pinball_loss, alpha=QUANTILE),
    "wis": lambda y, p, w, kind: np.average(scoringrules.crps_quantile(y, p, LEVELS), weights=w),
    "interval_score": interval_score,
    "msis": lambda y, p, w, kind: interval_score(y, p, w, kind) / 2,
    "coverage": lambda y, p, w, kind: w[(p[:, 0] <= y) & (y <= p[:, 1])].sum() / w.sum(),
    "width": lambda y, p, w, kind: w @ np.ptp(p, axis=1) / w.sum(),
    "mape": lambda y, p, w, kind: 100 * oracle.mean_absolute_percentage_error(y, p, sample_weight=w),
    "smape": lambda y, p, w, kind: np.average(200 * abs(p - y) / (abs(y) + abs(p)), weights=w),
    "mase": lambda y, p, w, kind: oracle.mean_absolute_error(y, p, sample_weight=w) / 2,
    "rmsse": lambda y, p, w, kind: oracle.root_mean_squared_error(y, p, sample_weight=w) / 3,
    "gamma_deviance": library(oracle.mean_gamma_deviance),
    "tweedie_deviance": library(oracle.mean_tweedie_deviance, power=1.5),
    "gini": gini,
    "mcc": library(oracle.matthews_corrcoef),
    "qwk": lambda y, p, w, kind: oracle.cohen_kappa_score(
        y, p, labels=[0, 1, 2, 3], weights="quadratic", sample_weight=w
    ),
    "formula": library(oracle.mean_absolute_error),
    "auc": library(oracle.roc_auc_score),
    "average_precision": library(oracle.average_precision_score),
    "log_loss": library(oracle.log_loss),
    "brier": library(oracle.brier_score_loss),
    "accuracy": library(oracle.accuracy_score),
    "balanced_accuracy": library(oracle.balanced_accuracy_score),
    "f1": library(oracle.f1_score),
    "macro_f1": library(oracle.f1_score, average="macro"),
    "ece": ece,
    "ici": ici,
    "mcb": lambda y, p, w, kind: np.average((p - y) ** 2, weights=w) - recalibrated_error(y, p, w),
    "dsc": lambda y, p, w, kind: unc(y, p, w, kind) - recalibrated_error(y, p, w),
    "unc": unc,
    "calibration_slope": slope,
    "calibration_intercept": intercept,
    "balance": lambda y, p, w, kind: w @ p / (w @ y),
}


def case(name, kind, shape="distinct", rows=ROWS):
    y, truth = world(kind, rows)
    p = as_needed(SHAPES[shape](model(kind, truth)), get_metric(name).needs[kind])
    return y, p, np.random.default_rng(2).exponential(size=rows)


def scored(name, kind, y, p, weights=None):
    return score(name, y, p, TASKS[kind], weights, quantile=QUANTILE)


@every_metric
@pytest.mark.parametrize("shape", SHAPES)
def test_agrees_with_an_independent_formula_with_and_without_weights(name, kind, shape):
    y, p, weights = case(name, kind, shape, rows=61 if name == "ici" else ROWS)
    for given, used in ((None, np.ones(len(y))), (weights, weights)):
        found, expected = scored(name, kind, y, p, given), ORACLES[name](y, p, used, kind)
        assert found is None if expected is None else found == pytest.approx(expected, 1e-8, 1e-11)


@every_metric
def test_row_order_does_not_matter_even_among_ties(name, kind):
    y, p, weights = case(name, kind, "tied")
    order = np.random.default_rng(3).permutation(ROWS)
    shuffled = scored(name, kind, y[order], p[order], weights[order])
    assert shuffled == pytest.approx(scored(name, kind, y, p, weights), 1e-10)


@every_metric
def test_only_the_ratios_of_weights_matter_and_zero_drops_a_row(name, kind):
    y, p, weights = case(name, kind)
    kept = np.arange(ROWS) % 3 > 0
    dropped = scored(name, kind, y[kept], p[kept], weights[kept])
    assert scored(name, kind, y, p, 1000 * weights * kept) == pytest.approx(dropped, 1e-9)


@pytest.mark.parametrize(("name", "kind"), RANKING_CASES)
def test_the_truth_beats_a_noisy_model(name, kind):
    metric = get_metric(name)
    y, truth = world(kind, 3_000)
    good, bad = (
        score(name, y, model(kind, truth, metric.needs[kind], noise), TASKS[kind]) for noise in (0, 2)
    )
    assert metric.sort_key(good) < metric.sort_key(bad)


@every_metric
def test_awkward_input_gives_a_finite_number_or_none(name, kind):
    y, p, _ = case(name, kind, rows=20)
    needs = get_metric(name).needs[kind]
    extreme = np.round(p) if needs in (Needs.PROBABILITY, Needs.LABEL) else p * 1e49
    for labels, values in ((y[:1], p[:1]), (y * 0, p), (y * 0 + 1, p), (y, extreme), (y, p * 1e-320)):
        found = scored(name, kind, labels, values)
        assert found is None or math.isfinite(found)
    assert scored(name, kind, y[:0], p[:0]) is None
    assert scored(name, kind, y, p, np.zeros(20)) is None


@pytest.mark.parametrize(("name", "kind"), RANKING_CASES)
def test_labels_that_pass_the_check_always_give_a_score(name, kind):
    y, p, _ = case(name, kind, rows=20)
    labellings = [y, y * 0, y * 0 + 1, *([-y, y * 0 + 0.1] if kind is Kind.REGRESSION else [])]
    passed = [
        labels for labels in labellings if not get_metric(name).check_labels(board(labels), TASKS[kind])
    ]
    assert passed
    assert all(scored(name, kind, labels, p) is not None for labels in passed)


@pytest.mark.parametrize(
    ("name", "kind"), [case for case in RANKING_CASES if get_metric(case[0]).has_influence]
)
def test_a_rows_influence_is_the_effect_of_its_weight(name, kind):
    y, p, weights = case(name, kind, "tied", rows=600)
    influence = (
        get_metric(name).bind({"quantile": QUANTILE}).row_influence(Sample(board(y, weights), p, TASKS[kind]))
    )
    before = scored(name, kind, y, p, weights)
    for row in range(12):
        nudged = weights * (1 + 1e-5 * (np.arange(600) == row))
        effect = (scored(name, kind, y, p, nudged) - before) / 1e-5
        assert influence[row] == pytest.approx(effect, rel=0.005, abs=1e-9)


@pytest.mark.parametrize("rows", [2, 11, 43, 101, 1_000])
@pytest.mark.parametrize("digits", [1, 2, 12])
def test_calibration_error_bins_as_scikit_learn_does(rows, digits):
    y, truth = world(Kind.BINARY, rows)
    p = truth.round(digits)
    observed, predicted = calibration_curve(y, p, n_bins=10, strategy="quantile", pos_label=1)
    counts = np.bincount(np.searchsorted(np.percentile(p, np.linspace(0, 1, 11)[1:-1] * 100), p))
    assert score("ece", y, p) == pytest.approx(
        np.average(abs(observed - predicted), weights=counts[counts > 0])
    )
