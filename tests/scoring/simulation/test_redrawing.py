import numpy as np
import pytest

from scoring.faults import Refusal
from scoring.matching import infer_task
from scoring.metrics import get_metric
from scoring.reading import read_table
from scoring.simulation import REDRAW_MODELS, redraw
from tests.scoring.baselines.tables import messy, table_of

RANDOM = np.random.default_rng(0)
X, Z, ERROR = RANDOM.normal(size=(3, 1500))


def redrawn(table, model="linear", metric="mse", seed=1, **options):
    task = infer_task(table, "y", "id", get_metric(metric), None)
    simulated = redraw(table, "y", task, model, seed=seed, **options)
    return simulated, read_table(simulated.csv)


@pytest.mark.parametrize("model", REDRAW_MODELS)
def test_the_signal_is_kept_and_the_original_noise_is_not(model):
    _, table = redrawn(table_of(x=X, z=Z, y=2 * X + ERROR), model)
    truth, y = table.numbers("truth"), table.numbers("y")
    assert np.corrcoef(truth, X)[0, 1] > 0.9
    assert (y - truth).std() == pytest.approx(1, abs=0.2)
    assert abs(np.corrcoef(y - 2 * X, ERROR)[0, 1]) < 0.15


@pytest.mark.parametrize("model", REDRAW_MODELS)
def test_two_classes_keep_their_names_and_share(model):
    original = messy(600, "binary")
    simulated, table = redrawn(original, model, "brier")
    was, now = (np.array(t.cells["y"].to_pylist()) for t in (original, table))
    assert (set(now), simulated.positive) == ({"yes", "no"}, "yes")
    assert table.numbers("truth").mean() == pytest.approx((was == "yes").mean(), abs=0.02)
    assert np.corrcoef(now == "yes", table.numbers("truth"))[0, 1] > 0.5
    assert (was != now).mean() > 0.05


def test_the_linear_truth_is_ols_and_its_formula_is_in_the_tables_units():
    simulated, table = redrawn(table_of(x=10 * X + 50, y=X + ERROR))
    slope, intercept = np.polyfit(10 * X + 50, X + ERROR, 1)
    assert table.numbers("truth") == pytest.approx(intercept + slope * (10 * X + 50))
    assert f"E(y) = {intercept:.4g} + {slope:.4g} * x\n" in simulated.formula


def test_wages_stay_positive_and_counts_stay_whole():
    _, wages = redrawn(table_of(x=X, y=np.exp(3 + X / 4 + ERROR / 2)))
    assert wages.numbers("y").min() > 0
    assert (wages.numbers("y") / wages.numbers("truth")).mean() == pytest.approx(1, abs=0.04)
    _, counts = redrawn(table_of(x=X, y=np.random.default_rng(1).poisson(np.exp(X / 4))))
    assert set(counts.numbers("y")) <= set(range(15))
    assert counts.numbers("y").mean() == pytest.approx(counts.numbers("truth").mean(), abs=0.08)


def test_only_features_the_new_outcome_and_the_truth_remain():
    y = np.where(np.arange(1500) < 10, np.nan, X + ERROR)
    original = table_of(id=range(1500), x=X, cost=2 * y, truth=Z, y=y)
    simulated, table = redrawn(original, drop=["COST"])
    assert table.names == ["x", "truth", "y", simulated.truth_column]
    assert table.cells["x"].equals(original.cells["x"])
    assert table.cells["y"].null_count == 0


def test_the_seed_fixes_the_draw():
    table = table_of(x=X[:100], y=(X + ERROR)[:100])
    first, again, other = (redrawn(table, "forest", seed=seed)[0].csv for seed in (2**100, 2**100, 2**101))
    assert first == again != other


@pytest.mark.parametrize(
    ("columns", "options", "code"),
    [
        ({"x": X, "cost": (Z > 0) * Z, "y": (Z > 0) * 1}, {"metric": "brier"}, "outcome_in_features"),
        ({"x": X, "log": -Z, "y": np.exp(Z)}, {}, "outcome_in_features"),
        ({"x": X, "word": np.where(Z > 0, "a", "b"), "y": (Z > 0) * 1}, {}, "outcome_in_features"),
        ({"x": X, "y": np.digitize(Z, [0, 1])}, {"metric": "accuracy"}, "unsuitable_target"),
        ({"x": X[:9], "y": Z[:9]}, {}, "too_few_rows"),
        ({"x": X, "y": Z}, {"drop": ["x"]}, "no_features"),
        ({"x": X, "y": Z}, {"drop": ["w"]}, "no_such_column"),
        ({"x": X, "y": Z}, {"model": "svm"}, "unknown_model"),
    ],
)
def test_a_table_that_cannot_be_redrawn_is_refused_with_its_code(columns, options, code):
    with pytest.raises(Refusal) as refusal:
        redrawn(table_of(**columns), **options)
    assert refusal.value.faults[0].code == code
