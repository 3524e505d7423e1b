"""What the table of properties leaves out: several series, powers, orders of classes, and undefined data."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as oracle
from utilsforecast import losses

from scoring.class_order import class_places, in_order
from scoring.command import main
from scoring.inputs import series_scales
from scoring.metrics import Sample, get_metric
from scoring.task import Kind, Task
from tests.scoring.samples import REGRESSION, board, score
from tests.support import data


@pytest.fixture
def run(tmp_path, capsys):
    def run(options, **tables):
        paths = {name: str(tmp_path / f"{name}.csv") for name in tables}
        for name, table in tables.items():
            table.to_csv(paths[name], index=False)
        files = [paths.pop("solution"), paths.pop("submission")]
        main([*files, *options, *(f"--{name}={path}" for name, path in paths.items()), "--json"])
        return json.loads(capsys.readouterr().out)

    return run


def held_out(table, unit, horizon):
    is_test = table.groupby(unit).cumcount(ascending=False) < horizon
    return table[~is_test], table[is_test].assign(id=np.arange(is_test.sum()))


def test_forecast_errors_agree_with_utilsforecast_on_shuffled_series(run):
    train, test = held_out(data.series(), "shop", 6)
    test["p"] = test.sales + np.random.default_rng(0).normal(0, 9, len(test))
    options = "--metric mase --metric rmsse --metric smape --metric mape --unit-column shop --time-column t"
    given = {"submission": test[["id", "p"]], "train": train.sample(frac=1, random_state=0)}
    options = [*options.split(), "--season-length=4"]
    found = run(options, solution=test[["shop", "t", "id", "sales"]], **given)["public"]
    names = {"shop": "unique_id", "t": "ds", "sales": "y"}
    before, after = train.rename(columns=names), test.rename(columns=names)
    assert found == pytest.approx(
        {
            "mase": losses.mase(after, ["p"], 4, before).p.mean(),
            "rmsse": losses.rmsse(after, ["p"], 4, before).p.mean(),
            "smape": 200 * losses.smape(after, ["p"]).p.mean(),
            "mape": 100 * losses.mape(after, ["p"]).p.mean(),
        }
    )
    assert run(options, solution=test[["shop", "t", "sales", "id"]], **given)["public"] == found
    bare, features = test[["id", "sales"]], test[["id", "shop"]].sample(frac=1, random_state=1)
    assert run(options, solution=bare, test=features, **given)["public"] == found
    assert run(options, solution=bare, **given)["errors"][0]["code"] == "no_series"
    assert run(["--metric=mase"], solution=bare, submission=bare)["errors"][0]["code"] == "no_training_file"


@pytest.mark.thorough
@pytest.mark.parametrize(("season", "smape", "mase"), [(1, 43.003, 11.608), (24, 13.912, 1.193)])
def test_m4s_naive_forecasts_have_their_published_scores(run, reference_data, season, smape, mase):
    train, test = held_out(pd.read_csv(reference_data / "m4_hourly.csv.gz"), "series", 48)
    last = train.groupby("series").tail(season).value.to_numpy().reshape(-1, season)
    options = "--metric smape --metric mase --unit-column series --time-column t --season-length 24"
    submission = test[["id"]].assign(value=np.tile(last, 48 // season).ravel())
    found = run(options.split(), solution=test, submission=submission, train=train)["public"]
    assert found == pytest.approx({"smape": smape, "mase": mase}, abs=5e-4)


def test_the_command_takes_a_formula_with_columns_a_power_and_an_order(run):
    solution = pd.DataFrame({"id": [1, 2, 3], "Cost": [1, 2, 3], "y": [1, 2, 4]})
    files = {"solution": solution, "submission": solution[["id"]].assign(y=[2, 2, 3])}
    options = ["--metric=formula", "--formula=cost * abs(p - y)", "--metric=tweedie_deviance", "--power=1.2"]
    deviance = oracle.mean_tweedie_deviance([1, 2, 4], [2, 2, 3], power=1.2)
    assert run(options, **files)["public"] == pytest.approx({"formula": 4 / 3, "tweedie_deviance": deviance})
    assert run(["--metric=formula"], **files)["errors"][0]["code"] == "formula"
    files["solution"] = solution[["id", "y"]]
    kappa = oracle.cohen_kappa_score([1, 2, 4], [2, 2, 3], weights="quadratic")
    assert run(["--metric=qwk", "--class-order=1,2,3,4"], **files)["public"]["qwk"] == pytest.approx(kappa)


def test_a_change_across_a_gap_is_no_part_of_a_scale():
    y, periods = np.array([1, 3, 100, 106, np.nan, 5, 9]), np.array([0, 1, 5, 6, 7, 0, 2])
    scales = series_scales(y, np.array([0, 0, 0, 0, 0, 1, 1]), periods, 1, 3)
    np.testing.assert_array_equal(scales, [[4, np.nan, np.nan], [20, np.nan, np.nan]])


def test_rmsse_counts_each_series_by_its_mean_weight_and_knows_each_rows_influence():
    y, p, weights = np.random.default_rng(0).exponential(size=(3, 400))
    series = (np.arange(400) // 150).astype(float)
    metric = get_metric("rmsse")

    def sample(weights):
        return Sample(
            board(y, weights, inputs={"series": series, "squared_scale": series + 1}), p, REGRESSION
        )

    own = [series == each for each in range(3)]
    roots = [oracle.root_mean_squared_error(y[o], p[o], sample_weight=weights[o]) for o in own]
    before = metric.score(sample(weights))
    assert before == pytest.approx(
        np.average(roots / np.sqrt([1, 2, 3]), weights=[weights[o].mean() for o in own])
    )
    for row in (0, 200, 399):
        effect = (metric.score(sample(weights * (1 + 1e-5 * (np.arange(400) == row)))) - before) / 1e-5
        assert metric.row_influence(sample(weights))[row] == pytest.approx(effect, rel=0.005)


@pytest.mark.parametrize("power", [0, 1, 1.01, 1.9, 2, 2.5, 3])
def test_tweedie_deviance_at_every_kind_of_power(power):
    y, p = [0 if power < 2 else 0.1, 2, 70], [0.5, 3, 20]
    expected = oracle.mean_tweedie_deviance(y, p, power=power)
    assert score("tweedie_deviance", y, p, REGRESSION, power=power) == pytest.approx(expected)


def test_smape_is_zero_where_both_are():
    assert score("smape", [0, 0], [0, 5], REGRESSION) == 100


@pytest.mark.parametrize(
    "ordered",
    ["-1 2 9 10", "Low MEDIUM high very_high", "poor fair good excellent", "2-bad 10-best 11-yes", "cat dog"],
)
def test_the_order_of_classes_is_read_from_their_names(ordered):
    assert in_order(sorted(ordered.split(), key=str.casefold)) == ordered.split()


@pytest.mark.parametrize("classes", ["a,b,c", "low,high,other", "1 year,2 weeks,3 days", "low,mid,medium"])
def test_an_order_is_never_guessed(classes):
    assert class_places(classes.split(",")) is None


def test_kappa_follows_the_given_order():
    task, order = Task(Kind.MULTICLASS, "id", "y", ("bronze", "gold", "silver")), ("Bronze", "silver", "gold")
    y, p = np.random.default_rng(0).integers(3, size=(2, 50))
    expected = oracle.cohen_kappa_score(y, p, labels=[0, 2, 1], weights="quadratic")
    assert score("qwk", y, p, task, class_order=order) == pytest.approx(expected)
    for partial in ((), order[:2]):
        metric = get_metric("qwk").bind({"class_order": partial})
        assert [fault.code for fault in metric.check_labels(board(y), task)] == ["unknown_order"]


@pytest.mark.parametrize(
    ("name", "code"), [("mape", "zero_target"), ("gamma_deviance", "non_positive_target")]
)
def test_a_zero_is_a_fault_unless_it_has_no_weight(name, code):
    metric, weights = get_metric(name), np.array([0.0, 1])
    assert [fault.code for fault in metric.check_labels(board([0, 2]), REGRESSION)] == [code]
    assert metric.check_labels(board([0, 2], weights), REGRESSION) == []
    assert score(name, [0, 2], [1, 2], REGRESSION, weights) == 0
