import json

import numpy as np
import pytest

from scoring.checkup import Checkup, check_up
from scoring.checkup.distribution import target_distribution
from scoring.metrics import all_metrics, get_metric
from scoring.preparing import Split
from scoring.structure import Structure
from scoring.task import Kind, Task
from tests.scoring.checkup.found import codes, findings
from tests.scoring.preparing.tables import kaggle_files, people, prepare, prepare_own, with_classes

MSE = get_metric("mse")
PEOPLE = people(2000)
BY_TIME = {"split": Split.TIME, "split_column": "t"}
COLUMNS = {
    Kind.REGRESSION: PEOPLE,
    Kind.BINARY: with_classes(PEOPLE, (PEOPLE["wage"] > 8) * 1),
    Kind.MULTICLASS: with_classes(PEOPLE, np.digitize(PEOPLE["wage"], [6, 9])),
}


def blockers(prepared, metric):
    return {found.code for found in check_up(prepared, get_metric(metric)).blockers}


@pytest.mark.parametrize(
    ("name", "kind"), [(m.name, kind) for m in all_metrics() if m.ranks and not m.inputs for kind in m.needs]
)
def test_sound_data_has_no_findings_under_any_metric(name, kind):
    checkup = check_up(prepare(COLUMNS[kind], name), get_metric(name))
    assert checkup.findings == []
    assert checkup.rows["train"] == sum(checkup.target_counts) == 1600
    assert 0 < checkup.standard_errors.private < checkup.standard_errors.public


def test_a_checkup_survives_json():
    checkup = check_up(prepare(people(100)), MSE)
    assert checkup.findings
    assert Checkup.from_json(json.loads(json.dumps(checkup.to_json(), allow_nan=False))) == checkup


def test_standard_errors_match_theory_and_ignore_a_leak():
    """With normal noise of variance 4, MSE is 4 and its standard error is 4 √(2/n)."""
    x, noise = np.random.default_rng(0).normal(size=(2, 20_000)).round(4)
    y = 3 * x + 2 * noise
    errors = check_up(prepare({"x": x, "copy": y, "y": y}), MSE).standard_errors
    assert errors.reference_score == pytest.approx(4, rel=0.06)
    assert errors.public == pytest.approx(4 * np.sqrt(2 / 1200), rel=0.1)
    assert errors.private == pytest.approx(4 * np.sqrt(2 / 2800), rel=0.1)


def test_the_reference_for_classes_is_close_to_the_truth():
    generator = np.random.default_rng(0)
    x = generator.normal(size=20_000).round(4)
    chance = 1 / (1 + np.exp(2 - 1.5 * x))
    prepared = prepare({"x": x, "p": chance, "y": generator.binomial(1, chance)}, "brier", truth_column="p")
    best = np.mean((prepared.solution.y - prepared.solution.truth) ** 2)
    found = check_up(prepared, get_metric("brier")).standard_errors.reference_score
    assert found == pytest.approx(best, rel=0.01)


def test_groups_that_share_their_errors_widen_the_standard_error():
    firm = np.arange(2000) // 10
    columns = {
        "firm": [f"f{number}" for number in firm],
        "school": PEOPLE["school"],
        "y": PEOPLE["key"][firm],
    }
    by_row = check_up(
        prepare({name: columns[name] for name in ("school", "y")}, made=Structure()), MSE
    ).standard_errors
    by_firm = check_up(prepare(columns, split=Split.GROUP, split_column="firm"), MSE).standard_errors
    assert by_firm.private / by_firm.reference_score > 2 * by_row.private / by_row.reference_score


def test_rows_that_the_metric_cannot_score_block_publishing():
    columns = with_classes(people(200), [0, 1] * 80 + [0] * 40) | {"t": range(200)}
    assert blockers(prepare(columns, "auc", **BY_TIME), "auc") == {"one_class"}
    assert blockers(prepare(columns, "brier", **BY_TIME), "brier") == set()
    unknown = prepare(columns | {"y": [0, 1] * 99 + [1, 2]}, "accuracy", **BY_TIME)
    assert blockers(unknown, "accuracy") == {"unknown_class"}
    assert "“2”" in findings(unknown, "unknown_class", "accuracy")[0].message
    assert blockers(prepare(PEOPLE, "rmsle", target="school"), "rmsle") == {"negative_target"}
    train, test, solution = kaggle_files()
    for usage, absent in (("Public", {"private"}), ("Private", set()), ("Ignored", {"private"})):
        prepared = prepare_own(train, test, solution | {"Usage": [usage] * 200})
        assert blockers(prepared, "mse") == {f"no_{board}_rows" for board in absent}


@pytest.mark.parametrize(
    ("extra", "code", "column"),
    [
        (["same"] * 2000, "constant_column", "extra"),
        (range(2000), "identifier", "extra"),
        ([f"A-{number * 31}" for number in range(2000)], "identifier", "extra"),
        (np.datetime64("2000-01-01") + np.arange(2000), "time_column", None),
        (["=1+1", "plain"] * 1000, "formulas", "extra"),
    ],
)
def test_findings_about_a_column(extra, code, column):
    [found] = check_up(prepare(PEOPLE | {"extra": extra}, made=Structure()), MSE).findings
    assert (found.code, found.column, found.blocks) == (code, column, False)


def test_categories_only_in_test():
    region = [*PEOPLE["region"][:-3], "east", "east", ""]
    prepared = prepare(PEOPLE | {"region": region, "t": range(2000)}, **BY_TIME)
    assert codes(prepared) == {"new_categories", "public_rows_visible"}
    assert "in 2 test rows: “east”." in findings(prepared, "new_categories")[0].message


def test_columns_in_one_file_only():
    train, test, solution = kaggle_files()
    prepared = prepare_own(train | {"a": train["region"]}, test | {"b": test["region"]}, solution)
    assert [found.column for found in findings(prepared, "only_in_train")] == ["a"]
    assert [found.column for found in findings(prepared, "only_in_test")] == ["b"]


def test_rows_with_no_target_are_counted_and_left_out():
    checkup = check_up(prepare(PEOPLE | {"wage": [""] * 7 + list(PEOPLE["wage"][7:])}), MSE)
    assert sum(checkup.rows.values()) == 1993
    assert [(found.code, found.message[:6]) for found in checkup.findings] == [("no_target", "7 rows")]


def test_a_class_that_may_mean_missing():
    prepared = prepare(with_classes(PEOPLE, ["yes", "no", "no", "?"] * 500), "accuracy")
    assert codes(prepared, "accuracy") == {"missing_as_class"}


def test_small_boards_and_rare_classes():
    assert codes(prepare(people(1000))) == {"small_public"}
    assert codes(prepare(with_classes(PEOPLE, [1] * 100 + [0] * 1900), "auc"), "auc") == {"small_public"}
    typo = with_classes(PEOPLE, ["bus", "car"] * 999 + ["car", "carr"])
    assert "“carr”" in findings(prepare(typo, "accuracy"), "rare_classes", "accuracy")[0].message


@pytest.mark.parametrize(
    "y",
    [
        PEOPLE["wage"] ** 4,
        PEOPLE["school"] * 1e-9,
        np.arange(25.0),
        np.r_[np.zeros(9000), np.arange(30)],
        [3.0],
    ],
)
def test_the_distribution_counts_every_row_in_the_bar_that_names_it(y):
    y = np.array(y)
    labels, counts = target_distribution(Task(Kind.REGRESSION, "id", "y"), y)
    assert sum(counts) == len(y)
    assert len(labels) == len(set(labels)) == len(counts) <= 20
    for label, count in zip(labels, counts, strict=True):
        if " to " in label:
            low, high = map(float, label.split(" to "))
            assert count == ((y >= low) & (y < high)).sum()


@pytest.mark.parametrize(
    "columns",
    [
        {"y": range(5)},
        {"x": [1] * 30, "y": [2] * 30},
        {"x": [""] * 30, "y": range(30)},
        {"x": [1e300, -1e300, 1] * 10, "z": [1e-300, 0, 0] * 10, "y": np.arange(30) * 1e40},
        {"x": ["inf", 1, 2] * 10, "y": range(30)},
    ],
)
@pytest.mark.parametrize("disguise", [False, True])
@pytest.mark.filterwarnings("error")
def test_degenerate_tables_get_a_checkup(columns, disguise):
    prepared = prepare(columns, disguise=disguise)
    stored = json.dumps([check_up(prepared, MSE).to_json(), prepared.columns()], allow_nan=False)
    assert "small_public" in stored
