import subprocess
import sys
import time
from itertools import count, product

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from scoring.baselines import BASELINES, fit_baseline
from scoring.faults import Refusal
from scoring.metrics import all_metrics, get_metric
from scoring.reading import Table, read_table
from scoring.shapes import shape_of
from tests.scoring.baselines.tables import REGRESSIONS, messy, problem, rows_of, score_on, table_of

MODELS = [name for name in REGRESSIONS if name != "constant"]
CASES = [("regression", "mse"), ("binary", "brier"), ("multiclass", "accuracy")]


@pytest.mark.parametrize(
    ("name", "kind", "metric"),
    [(name, *case) for name in MODELS for case in CASES if case[0] in BASELINES[name].kinds],
)
def test_every_model_beats_the_constant_on_a_messy_table(name, kind, metric):
    given = problem(messy(400, kind), 100, metric)
    fitted = fit_baseline(name, *given, budget_seconds=0)
    constant = fit_baseline("constant", *given)
    key = get_metric(metric).sort_key
    assert key(score_on(*given[1:], fitted.predictions)) < key(score_on(*given[1:], constant.predictions))
    assert key(fitted.training_score) <= key(fitted.cv_score) < key(constant.cv_score)


@pytest.mark.parametrize(
    ("metric", "kind"),
    [(m.name, kind) for m in all_metrics() if m.ranks and not m.inputs for kind in m.needs],
)
def test_predictions_suit_every_metric_on_34_rows(metric, kind):
    _, test, task, scored_by = given = problem(messy(120, kind), 34, metric)
    for name in ("constant", "linear"):
        fitted = fit_baseline(name, *given)
        shape_of(scored_by, task).check(fitted.predictions)
        assert score_on(test, task, scored_by, fitted.predictions) is not None
        assert fitted.cv_score is not None


@pytest.mark.parametrize(
    ("metric", "quantile", "expected"),
    [("mse", None, 9), ("mae", None, 3), ("pinball", 0.7, 7), ("rmsle", None, 2048**0.2 * 1.09375**0.2 - 1)],
)
def test_the_constant_is_the_best_one_for_the_metric(metric, quantile, expected):
    given = problem(table_of(id=range(6), y=[0, 1, 3, 7, 34, 0]), 5, metric)
    fitted = fit_baseline("constant", *given[:-1], given[-1].bind({"quantile": quantile}))
    assert fitted.predictions == pytest.approx([expected])


@pytest.mark.parametrize(("metric", "expected"), [("accuracy", 0), ("f1", 1), ("brier", 0.25)])
def test_the_constant_for_two_classes(metric, expected):
    given = problem(table_of(id=range(9), y=[0, 0, 0, 1, 0, 0, 0, 1, 0]), 8, metric)
    assert fit_baseline("constant", *given).predictions == pytest.approx([expected])


def test_linear_is_ordinary_least_squares_without_the_id():
    rng = np.random.default_rng(1)
    x, group = rng.normal(size=60), rng.integers(3, size=60)
    y = x + group + np.arange(60) / 10
    table = table_of(id=range(60), x=x, group=np.array(["a", "b", "c"])[group], y=y)
    design = np.column_stack([np.eye(3)[group], x])
    fitted = fit_baseline("linear", *problem(table, 50, "mse"))
    assert fitted.predictions == pytest.approx(design[50:] @ np.linalg.lstsq(design[:50], y[:50])[0])
    assert fitted.parameters == 4


def test_the_logit_solves_the_likelihood_equations():
    rng = np.random.default_rng(2)
    x = rng.normal(size=300)
    y = (x + rng.logistic(size=300) > 1) * 1
    train, _, task, metric = problem(table_of(id=range(300), x=x, y=y), 300, "log_loss")
    errors = y - fit_baseline("linear", train, train, task, metric).predictions
    assert [errors.mean(), (errors * x).mean()] == pytest.approx([0, 0], abs=1e-5)


def test_tuning_shrinks_noise_away_and_keeps_a_signal():
    rng = np.random.default_rng(3)
    columns = {f"x{index}": rng.normal(size=90) for index in range(30)}
    given = problem(table_of(id=range(90), y=columns["x0"] + rng.normal(size=90), **columns), 80, "mse")
    lasso, linear = fit_baseline("lasso", *given), fit_baseline("linear", *given)
    assert 2 <= lasso.parameters < linear.parameters / 2
    assert lasso.cv_score < linear.cv_score
    assert lasso.training_score > linear.training_score


def test_splines_find_a_curve_that_a_line_misses():
    x = np.random.default_rng(4).uniform(-3, 3, 300)
    given = problem(table_of(id=range(300), x=x, y=np.cos(x)), 250, "r2")
    assert score_on(*given[1:], fit_baseline("additive", *given).predictions) > 0.99
    assert fit_baseline("linear", *given).cv_score < 0.05


def test_the_cut_off_follows_the_metric():
    rng = np.random.default_rng(5)
    x = rng.normal(size=4000)
    table = table_of(id=range(4000), x=x, y=(x + rng.logistic(size=4000) > 3) * 1)
    share = {
        metric: fit_baseline("linear", *problem(table, 3000, metric)).predictions.mean()
        for metric in ("accuracy", "f1", "balanced_accuracy")
    }
    assert share["accuracy"] < 0.02 < share["f1"] < share["balanced_accuracy"]


def test_a_prediction_depends_on_no_other_test_row_or_test_label():
    train, test, task, metric = problem(messy(200, "regression"), 150, "mse")
    few = Table(test.cells.drop_columns("y")[:5], test.numeric - {"y"})
    whole = fit_baseline("ridge", train, test, task, metric).predictions
    assert fit_baseline("ridge", train, few, task, metric).predictions == pytest.approx(whole[:5])


def test_unseen_levels_gaps_and_text_among_test_numbers():
    train, _, task, metric = problem(messy(100, "binary"), 100, "log_loss")
    test = read_table(b"id,x,group\n1,2.5,new\n2,,\n3,unknown,a\n4,1e40,b\n5,-2.5,a\n")
    predictions = fit_baseline("linear", train, test, task, metric).predictions
    assert predictions[0] > 0.9 > 0.1 > predictions[4]
    assert ((predictions > 0) & (predictions < 1)).all()


@pytest.mark.parametrize("name", MODELS)
def test_a_class_with_one_training_row(name):
    table = table_of(id=range(12), x=np.arange(12.0), y=list("aaaabbbbcabc"))
    predictions = fit_baseline(name, *problem(table, 9, "log_loss"), budget_seconds=0).predictions
    assert predictions.sum(axis=1) == pytest.approx(np.ones(3))


def test_without_features_a_model_is_the_mean():
    fitted = fit_baseline("forest", *problem(table_of(id=range(7), y=[1, 2, 3, 4, 5, 6, 0]), 6, "mse"))
    assert fitted.predictions == pytest.approx([3.5])
    assert "constant" in fitted.tuning


def test_a_small_budget_uses_fewer_rows_and_settings_and_says_so():
    given = problem(messy(3000, "regression"), 2900, "mse")
    assert "within its budget" not in fit_baseline("ridge", *given).tuning
    hurried = fit_baseline("ridge", *given, budget_seconds=0.01)
    assert hurried.rows_used < 2900
    assert f"fitted on {hurried.rows_used:,} of 2,900 rows" in hurried.tuning
    assert "tried 1 of 7 settings" in hurried.tuning


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.thorough
def test_a_busy_machine_with_more_threads_fits_the_same_baseline(name, monkeypatch):
    given = problem(messy(1500, "binary"), 1400, "log_loss")
    idle = fit_baseline(name, *given, budget_seconds=0.3)
    seconds = count(time.monotonic(), 5)
    modules = [time, *(module for key, module in sys.modules.items() if key.startswith("scoring."))]
    with monkeypatch.context() as patch, threadpool_limits(4):
        for module, clock in product(modules, ("monotonic", "perf_counter", "process_time")):
            patch.setattr(module, clock, lambda: next(seconds), raising=False)
        busy = fit_baseline(name, *given, budget_seconds=0.3)
    np.testing.assert_equal(vars(busy), vars(idle))


@pytest.mark.parametrize(
    ("name", "rows", "code"),
    [("lda", 30, "unsuitable_baseline"), ("oracle", 30, "unknown_baseline"), ("linear", 3, "too_few_rows")],
)
def test_a_baseline_that_cannot_be_fitted_is_refused_with_its_code(name, rows, code):
    with pytest.raises(Refusal) as refusal:
        fit_baseline(name, *problem(messy(40, "regression"), rows, "mse"))
    assert refusal.value.faults[0].code == code


def test_the_catalogues_load_without_the_slow_libraries():
    script = (
        "import sys, scoring.baselines, scoring.simulation, scoring.similarity;"
        "print(sorted({'sklearn', 'pandas', 'scipy.stats', 'django'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"


def test_on_motor_claims_an_unpruned_forest_is_worse_calibrated_than_the_logit(reference_data):
    whole = read_table((reference_data / "dataCar.csv").read_bytes())
    rows = np.random.default_rng(0).permutation(whole.cells.num_rows)
    table = Table(whole.cells.drop_columns(["numclaims", "claimcst0"]).take(rows), whole.numeric)
    train, test, task, metric = problem(rows_of(table, 0, 24_000), 4000, "brier", target="clm")
    logit = fit_baseline("linear", train, test, task, metric).predictions
    forest = fit_baseline("forest", train, test, task, metric, budget_seconds=3).predictions
    for name in ("ece", "mcb"):
        measure = get_metric(name)
        assert score_on(test, task, measure, forest) > 2 * score_on(test, task, measure, logit)
