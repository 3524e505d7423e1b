"""Baselines are the models that their names say, with weights, exposure, dates and folds like the split."""

from io import BytesIO

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from sklearn.linear_model import QuantileRegressor
from sklearn.metrics import mean_pinball_loss

from scoring.baselines import BASELINES, Goal, fit_baseline
from scoring.baselines.decisions import Loss
from scoring.baselines.learning import Learner
from scoring.baselines.models import MODELS
from scoring.baselines.sampling import Outcomes
from scoring.checkup import check_up
from scoring.metrics import Sample, get_metric
from scoring.preparing import Recipe, prepare_table
from scoring.reading import read_table
from scoring.structure import Split, Structure
from tests.scoring.baselines.tables import REGRESSIONS, problem, table_of

TRAIN = 600
WEIGHTED, EXPOSED = Structure(weight_column="w"), Structure(exposure_column="e")
BOTH = Structure(weight_column="w", exposure_column="e")
NUMERIC = [name for name in REGRESSIONS if name != "lda"]


def fit(name, frame, metric, structure, train=TRAIN, quantile=0.9, **options):
    *tables, task, metric = problem(table_of(id=range(len(frame)), **frame), train, metric)
    return fit_baseline(
        name, *tables, task, metric.bind({"quantile": quantile}), structure=structure, **options
    )


@pytest.fixture
def policies():
    """The weights go with the outcome, so that a fit without them is far off."""
    rng, rows = np.random.default_rng(0), 900
    frame = pd.DataFrame({"x": rng.normal(size=rows), "g": rng.choice(list("abc"), rows)})
    frame["e"] = rng.uniform(0.01, 3, rows)
    frame["count"] = rng.poisson(frame.e * np.exp(0.9 * frame.x + (frame.g == "b")))
    frame["level"] = frame.x + (frame.g == "b") + rng.normal(size=rows) * np.exp(frame.x / 2)
    frame["w"] = np.where(frame.level > frame.x + 0.5, 9, 1) * rng.uniform(0.5, 1.5, rows)
    return frame


def with_target(frame, y, *kept):
    return frame[["x", "g", *kept]].assign(y=y)


def test_linear_is_weighted_least_squares(policies):
    frame = with_target(policies, policies.level, "w")
    frame.loc[:20, "w"] = 0
    known = frame[21:TRAIN]
    expected = smf.wls("y ~ x + g", known, weights=known.w).fit()
    fitted = fit("linear", frame, "mse", WEIGHTED)
    assert fitted.predictions == pytest.approx(expected.predict(frame[TRAIN:]))
    assert fitted.parameters == 4


@pytest.mark.parametrize("metric", ["poisson_deviance", "mse"])
@pytest.mark.parametrize("structure", [EXPOSED, BOTH])
def test_linear_is_a_poisson_regression_with_an_offset(policies, metric, structure):
    frame = with_target(policies, policies["count"], *structure.columns)
    known, new = frame[:TRAIN], frame[TRAIN:]
    expected = smf.glm(
        "y ~ x + g", known, family=sm.families.Poisson(), exposure=known.e, var_weights=known.get("w")
    )
    predictions = fit("linear", frame, metric, structure).predictions
    assert predictions == pytest.approx(expected.fit().predict(new, exposure=new.e), rel=1e-4)


@pytest.mark.parametrize(("metric", "quantile"), [("mae", 0.5), ("pinball", 0.9)])
def test_linear_is_a_weighted_quantile_regression(policies, metric, quantile):
    frame = with_target(policies, policies.level, "w")
    x = np.column_stack([frame.x, pd.get_dummies(frame.g)]).astype(float)
    w, y = frame.w.to_numpy()[:TRAIN], frame.y.to_numpy()[:TRAIN]
    # The pinball loss of a row that is multiplied by w is w times its loss.
    slopes = sm.QuantReg(y * w, x[:TRAIN] * w[:, None]).fit(q=quantile, p_tol=1e-9, max_iter=5000).params
    assert fit("linear", frame, metric, WEIGHTED).predictions == pytest.approx(x[TRAIN:] @ slopes, abs=1e-3)


def test_linear_is_a_weighted_logit_in_the_log_of_exposure(policies):
    frame = with_target(policies, (policies["count"] > 0) * 1, "w", "e")
    known = frame[:TRAIN]
    expected = smf.glm(
        "y ~ x + g + np.log(e)", known, family=sm.families.Binomial(), var_weights=known.w
    ).fit()
    assert fit("linear", frame, "log_loss", BOTH).predictions == pytest.approx(
        expected.predict(frame[TRAIN:]), abs=1e-4
    )


def test_on_motor_claims_linear_agrees_with_statsmodels(reference_data):
    cars = pd.read_csv(reference_data / "dataCar.csv").sample(frac=1, random_state=0)
    frame = cars.rename(columns={"numclaims": "y", "exposure": "e"})
    frame = frame[["y", "e", "veh_value", "veh_age", "veh_body", "gender", "area", "agecat"]]
    known, new = frame[:54_000], frame[54_000:]
    formula = "y ~ veh_value + veh_age + veh_body + gender + area + agecat"
    expected = smf.glm(formula, known, family=sm.families.Poisson(), exposure=known.e).fit()
    fitted = fit("linear", frame, "poisson_deviance", EXPOSED, train=54_000, budget_seconds=20)
    assert fitted.predictions == pytest.approx(expected.predict(new, exposure=new.e), rel=1e-3)


def test_the_lasso_minimises_the_poisson_and_pinball_losses():
    rng = np.random.default_rng(1)
    x, w = rng.normal(size=(400, 5)), rng.uniform(0.5, 1.5, 400)
    y, w = rng.poisson(np.exp(x[:, 0] - x[:, 1] / 2)) * 1.0, w / w.mean()
    model = Learner(MODELS["lasso"], Loss(is_poisson=True), [], 0).fit(x, y, (0.1,), w)
    slopes, gradient = model.estimator.coef_, (w * (y - model.predict(x))) @ x / (w @ y)
    assert gradient[slopes != 0] == pytest.approx(0.1 * np.sign(slopes[slopes != 0]), abs=1e-3)
    assert 0 < (slopes == 0).sum() == (np.abs(gradient) < 0.099).sum()

    y = x[:, 0] + rng.normal(size=400)
    model = Learner(MODELS["lasso"], Loss(quantile=0.8), [], 0).fit(x, y, (0.03,), w)
    expected = QuantileRegressor(quantile=0.8, alpha=0.03).fit(x, y, sample_weight=w)
    ours, least = (
        mean_pinball_loss(y, fitted.predict(x), sample_weight=w, alpha=0.8) + 0.03 * np.abs(slopes).sum()
        for fitted, slopes in ((model, model.spread * model.estimator.coef_), (expected, expected.coef_))
    )
    assert ours == pytest.approx(least, rel=0.002)


@pytest.mark.parametrize("name", REGRESSIONS)
def test_every_model_follows_the_weights(policies, name):
    is_high = policies.level > policies.x + 0.5
    frame = with_target(policies, is_high * 1 if name == "lda" else policies.level, "w")
    metric, new = "brier" if name == "lda" else "mse", frame[TRAIN:]
    fitted = fit(name, frame, metric, WEIGHTED, budget_seconds=0.3)
    unweighted = fit(name, frame.drop(columns="w"), metric, None, budget_seconds=0.3)
    with_weights, without = (
        np.average((new.y - f.predictions) ** 2, weights=new.w) for f in (fitted, unweighted)
    )
    assert with_weights < without
    reordered = frame.assign(w=[*frame.w[:TRAIN], *new.w[::-1]])
    assert (
        fit(name, reordered, metric, WEIGHTED, budget_seconds=0.3).predictions == fitted.predictions
    ).all()


@pytest.mark.parametrize("name", NUMERIC)
def test_every_model_predicts_in_proportion_to_the_exposure(policies, name):
    frame = with_target(policies, policies["count"], "e")
    frame = pd.concat([frame, frame[TRAIN:].assign(e=frame.e * 2)], ignore_index=True)
    once, twice = np.split(fit(name, frame, "poisson_deviance", EXPOSED, budget_seconds=0.3).predictions, 2)
    assert twice == pytest.approx(2 * once, rel=1e-5)
    assert once.sum() == pytest.approx(policies["count"][TRAIN:].sum(), rel=0.25)


@pytest.mark.parametrize("name", NUMERIC)
def test_every_model_aims_at_the_quantile(policies, name):
    frame = with_target(policies, policies.level)
    predictions = fit(name, frame, "pinball", None, budget_seconds=1).predictions
    assert (frame.y[TRAIN:] < predictions).mean() == pytest.approx(0.9, abs=0.06)


def test_the_constant_and_its_scores_are_weighted():
    frame = pd.DataFrame({"y": [0, 1, 2, 3, 10, 0], "w": [1, 1, 1, 1, 6, 1], "e": [1, 1, 2, 2, 4, 3]})
    fitted = fit("constant", frame, "mse", WEIGHTED, train=5)
    y, w = frame.y[:5], frame.w[:5]
    left_out = (66 - w * y) / (10 - w)
    assert fitted.predictions == pytest.approx([6.6])
    assert fitted.training_score == pytest.approx(np.average((y - 6.6) ** 2, weights=w))
    assert fitted.cv_score == pytest.approx(np.average((y - left_out) ** 2, weights=w))
    assert fit("constant", frame, "mae", WEIGHTED, train=5).predictions == [10]
    assert fit("constant", frame, "poisson_deviance", BOTH, train=5).predictions == pytest.approx(
        [3 * 66 / 30]
    )


def test_folds_keep_units_whole_or_roll_forward():
    codes = np.random.default_rng(0).permutation(np.arange(200) // 10)
    for known, held in Outcomes(codes * 1.0, units=codes).splits(False):
        assert (len(held), len(known), set(codes[known]) & set(codes[held])) == (40, 160, set())
    rolled = [(set(codes[a]), set(codes[b])) for a, b in Outcomes(codes * 1.0, periods=codes).splits(False)]
    assert rolled == [(set(range(start)), {start, start + 1}) for start in range(10, 20, 2)]


def test_cross_validation_by_unit_does_not_reward_memorising():
    rng, unit = np.random.default_rng(2), np.arange(700) // 10
    frame = pd.DataFrame({"u": unit, "x": rng.normal(size=70)[unit], "y": rng.normal(size=70)[unit]})
    by_unit = fit("tree", frame, "r2", Structure(unit_columns=("u",), split=Split.GROUP))
    assert by_unit.cv_score < 0.2 < 0.8 < fit("tree", frame, "r2", None).cv_score


def test_a_panel_has_unit_effects_and_a_trend():
    rng, (year, unit) = np.random.default_rng(3), np.divmod(np.arange(1200), 150)
    frame = pd.DataFrame(
        {"u": unit, "year": 2000 + year, "y": rng.normal(size=150)[unit] + year + rng.normal(size=1200)}
    )
    fitted = fit("linear", frame, "mse", Structure(("u",), ("year",), split=Split.TIME), train=900)
    assert fitted.predictions == pytest.approx(
        smf.ols("y ~ C(u) + year", frame[:900]).fit().predict(frame[900:])
    )


MONTHS = pd.date_range("2001-01-01", periods=96, freq="MS")


@pytest.mark.parametrize(
    "time",
    [
        {"date": MONTHS.strftime("%Y-%m-%d")},
        {"date": MONTHS.strftime("%m/%d/%Y")},
        {"date": MONTHS.strftime("%b %Y")},
        {"date": MONTHS.strftime("%Y%m%d").astype(int)},
        {"date": MONTHS.year * 100 + MONTHS.month},
        {"year": MONTHS.year, "month": MONTHS.strftime("%B")},
        {"t": np.arange(96)},
    ],
)
def test_a_series_has_a_trend_and_a_season(time):
    frame = pd.DataFrame(
        time | {"y": np.arange(96) / 4 + np.tile(np.random.default_rng(4).normal(size=12), 8)}
    )
    fitted = fit("linear", frame, "mse", Structure((), tuple(time), 12, Split.TIME), train=80)
    assert fitted.predictions == pytest.approx(frame.y[80:], abs=0.02)
    assert fitted.parameters == 13


@pytest.mark.parametrize("start", ["2015-01-01", "2015-03-09"])
def test_months_that_come_only_once_are_no_season(start):
    """They add up to the trend but for a day that is missing, and the fit would explode in the next year."""
    days = pd.date_range(start, periods=420).delete(100)
    y = np.random.default_rng(0).normal(size=len(days))
    frame = pd.DataFrame({"year": days.year, "month": days.month, "day": days.day, "y": y})
    fitted = fit("linear", frame, "mse", Structure((), ("year", "month", "day"), 7, Split.TIME), train=320)
    assert np.abs(fitted.predictions).max() < 1


def test_any_date_is_used_even_with_gaps():
    days = pd.Series(pd.date_range("2024-01-01", periods=100)).sample(frac=1, random_state=0)
    frame = pd.DataFrame(
        {"sold": days.dt.strftime("%d.%m.%Y"), "y": days.dt.day_of_year + 9 * (days.dt.day_of_week == 5)}
    )
    frame.iloc[0, 0] = None
    assert fit("linear", frame, "mse", None, train=80).predictions == pytest.approx(frame.y[80:])


@pytest.mark.parametrize(
    ("metric", "structure", "title"),
    [
        ("mse", Structure(), "OLS"),
        ("mse", WEIGHTED, "WLS"),
        ("mse", EXPOSED, "Poisson regression"),
        ("poisson_deviance", Structure(), "Poisson regression"),
        ("mae", BOTH, "Median regression"),
    ],
)
def test_the_linear_model_is_named_for_what_it_is(metric, structure, title):
    *_, task, metric = problem(table_of(id=range(9), y=range(9)), 8, metric)
    assert BASELINES["linear"].title_for(Goal(task, metric, structure)) == title


@pytest.mark.parametrize(("target", "metric"), [("level", "mse"), ("count", "mse"), ("is_high", "brier")])
def test_the_check_up_expects_what_the_linear_baseline_scores(policies, target, metric):
    y = (policies.level > 0.5) * 1 if target == "is_high" else policies[target]
    if target == "count":  # a rate that is linear, and no more
        y = policies.e * (policies.x + np.random.default_rng(5).normal(size=len(y)) / 10)
    frame, metric = with_target(policies, y, "w", "e"), get_metric(metric)
    recipe = Recipe(1, "y", weight_column="w", exposure_column="e" if target == "count" else "")
    prepared = prepare_table(table_of(**frame), recipe, metric)
    train, test, solution = (
        read_table(prepared.train_csv()),
        read_table(prepared.test_csv()),
        prepared.solution,
    )
    fitted = fit_baseline("linear", train, test, solution.task, metric, structure=prepared.structure)
    score = metric.score(Sample(solution.part(np.arange(len(solution.y))), fitted.predictions, solution.task))
    assert check_up(prepared, metric).standard_errors.reference_score == pytest.approx(score, rel=0.03)


def test_the_sample_submission_follows_the_exposure(policies):
    metric, frame = get_metric("poisson_deviance"), with_target(policies, policies["count"], "e")
    prepared = prepare_table(table_of(**frame), Recipe(1, "y", exposure_column="e"), metric)
    files = prepared.train_csv(), prepared.test_csv(), prepared.sample_csv(metric)
    train, test, sample = (pd.read_csv(BytesIO(file)) for file in files)
    assert list(sample.y) == pytest.approx(list(test.e * train.y.sum() / train.e.sum()), rel=1e-5)
