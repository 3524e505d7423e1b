import numpy as np
import pytest

from scoring.metrics import get_metric
from scoring.preparing import Split
from scoring.preparing.ids import fresh_ids
from tests.scoring.preparing.tables import people, prepare, with_classes


def numbers(cells):
    return np.array(cells.to_pylist(), float)


def test_ids_and_order_say_nothing_of_source_order_label_or_board():
    columns = people(10_000)
    columns |= {"wage": np.sort(columns["wage"]), "t": np.arange(10_000)}
    for split in (Split.RANDOM, Split.STRATIFIED, Split.TIME):
        prepared = prepare(columns, split=split, split_column="t")
        ids, solution = numbers(prepared.solution.ids), prepared.solution
        for visible in (ids, ids % 2, np.arange(len(ids))):
            for hidden in (numbers(prepared.test["t"]), solution.y, solution.usage):
                assert abs(np.corrcoef(visible, hidden)[0, 1]) < 0.08


@pytest.mark.parametrize("size", [10, 300_000])
def test_ids_are_no_row_numbers_and_r_prints_them_in_full(size):
    train, test = (numbers(ids) for ids in fresh_ids(1, np.arange(size), np.arange(size)))
    assert len(set(train)) == len(set(test)) == size
    assert 2 * size < train.min() < train.max() < test.min()
    assert (np.concatenate([train, test]) % 100_000).all()


def test_another_split_of_the_same_table_has_other_ids():
    plain, stratified = prepare(people()), prepare(people(), split=Split.STRATIFIED)
    assert plain.solution.ids != stratified.solution.ids


@pytest.mark.parametrize("disguise", [False, True])
def test_nothing_handed_out_depends_on_a_test_label(disguise):
    columns = people()
    before = prepare(columns, disguise=disguise)
    columns["wage"][before.source.test_rows] = 1e6
    after = prepare(columns, disguise=disguise)
    assert set(after.solution.y) == {1e6}
    for seen in (
        lambda p: (p.train_csv(), p.test_csv(), p.sample_csv(get_metric("mse"))),
        lambda p: (p.columns(), p.solution.task),
    ):
        assert seen(before) == seen(after)


def test_a_class_of_the_test_rows_alone_is_not_in_the_task():
    columns = with_classes(people(100), ["a", "b"] * 49 + ["a", "secret"]) | {"t": range(100)}
    solution = prepare(columns, "accuracy", split=Split.TIME, split_column="t").solution
    assert solution.task.classes == ("a", "b")
    assert np.isnan(solution.y).sum() == 1


@pytest.mark.parametrize("name", ["id", "ID", "PassengerId", "policy_id", "rownames", "X"])
def test_old_ids_are_held_back(name):
    prepared = prepare({name: np.arange(1, 501)} | people())
    assert prepared.test.column_names == ["id", "key", "school", "region"]
    assert prepared.train.column_names == ["id", "key", "school", "region", "wage"]


def test_staff_are_told_which_ids_were_held_back():
    assert "“policy_id”" in prepare(people() | {"policy_id": np.arange(500)}).notes[-1]


@pytest.mark.parametrize(
    ("name", "values"),
    [("paid", np.arange(500)), ("firm_id", np.arange(500) // 5), ("index", np.arange(500) / 7)],
)
def test_features_that_only_resemble_ids_stay(name, values):
    assert name in prepare(people() | {name: values}).test.column_names


def test_a_panel_id_makes_way_for_the_new_ids():
    prepared = prepare(people() | {"ID": np.arange(500) // 5}, split=Split.GROUP, split_column="id")
    assert prepared.test.column_names == ["id", "key", "school", "region", "source_ID"]
    assert len(set(prepared.test["source_ID"].to_pylist())) == 20


def test_truth_stays_hidden_and_weights_follow_their_rows():
    columns = people()
    columns |= {"mean": columns["key"] * 2, "w": columns["key"] * 3}
    prepared = prepare(columns, truth_column="mean", weight_column="w")
    assert "mean" not in prepared.train.column_names + prepared.test.column_names
    assert np.array_equal(prepared.solution.truth, numbers(prepared.test["key"]) * 2)
    assert np.array_equal(prepared.solution.weights, numbers(prepared.test["w"]))


def test_a_disguise_changes_names_and_values_but_keeps_the_signal():
    columns = people(2000)
    columns["school"] = ["" if row % 10 == 0 else value for row, value in enumerate(columns["school"])]
    plain, disguised = prepare(columns), prepare(columns, disguise=True)
    assert disguised.train.column_names == ["id", "x1", "x2", "x3", "y"]
    assert disguised.solution.task.target_column == "y"
    assert np.array_equal(disguised.solution.y, plain.solution.y)
    assert not any(word in disguised.train_csv() for word in (b"school", b"north", b"wage"))
    shown = {how.split()[0].strip(":,"): name for name, how in disguised.disguise_key.items()}
    for file in ("train", "test"):
        old, new = getattr(plain, file), getattr(disguised, file)
        before, after = numbers(old["school"]), numbers(new[shown["school"]])
        assert np.array_equal(np.isnan(before), np.isnan(after))
        assert 0.995 < np.corrcoef(before[~np.isnan(before)], after[~np.isnan(after)])[0, 1] < 0.9999
        for region, code in set(
            zip(old["region"].to_pylist(), new[shown["region"]].to_pylist(), strict=True)
        ):
            assert f"{code} = {region}" in disguised.disguise_key[shown["region"]]


def test_a_disguise_keeps_time_in_order_and_weights_as_they_are():
    columns = people() | {"year": 1950 + np.arange(500) // 10, "w": np.arange(500) % 7}
    prepared = prepare(columns, disguise=True, split=Split.TIME, split_column="year", weight_column="w")
    assert set(numbers(prepared.test["time"])) == set(range(41, 51))
    assert np.array_equal(numbers(prepared.test["weight"]), prepared.solution.weights)
