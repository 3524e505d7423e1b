import numpy as np
import pytest

from scoring.metrics import get_metric
from scoring.preparing import Split, align_solution
from scoring.solution import Usage
from tests.scoring.preparing.tables import kaggle_files, prepare_own, refusal, table

MSE = get_metric("mse")


def backwards(columns):
    return {name: values[::-1] for name, values in columns.items()}


def test_ids_and_order_are_kept_and_the_solution_is_matched_by_id():
    train, test, solution = kaggle_files()
    prepared = prepare_own(train, test, backwards(solution))
    assert prepared.train.equals(table(train).cells)
    assert prepared.test.equals(table(test).cells)
    assert np.array_equal(prepared.solution.y, solution["wage"])
    assert np.array_equal(prepared.solution.usage == Usage.PUBLIC, solution["Usage"] == "Public")
    assert prepared.solution.task.train_range == (train["wage"].min(), train["wage"].max())


def test_the_solution_may_have_other_headers_and_train_no_ids():
    train, test, solution = kaggle_files()
    del train["Id"]
    test["SCHOOL"] = test.pop("school")
    prepared = prepare_own(train, test, {"id": solution["Id"], "Expected": solution["wage"]}, drop=("key",))
    assert (prepared.solution.task.id_column, prepared.solution.task.target_column) == ("Id", "wage")
    assert prepared.train_ids is None
    assert prepared.train.column_names == ["school", "region", "wage"]
    assert prepared.test.column_names == ["Id", "region", "school"]


def test_without_usage_the_recipe_splits_the_test_rows():
    train, test, solution = kaggle_files()
    del solution["Usage"]
    prepared = prepare_own(train, test, solution)
    assert len(prepared.solution.public.rows) == 60
    assert "no Usage" in prepared.notes[-1]
    assert np.array_equal(
        prepare_own(train, test, backwards(solution)).solution.usage, prepared.solution.usage
    )
    by_time = prepare_own(train, test, solution, split=Split.TIME, split_column="key").solution
    assert test["key"][by_time.public.rows].max() < test["key"][by_time.private.rows].min()


def test_an_id_that_r_wrote_in_another_way_still_matches():
    train, test, solution = kaggle_files()
    test["Id"] = [100_000, *test["Id"][1:]]
    solution["Id"] = ["1e+05", *solution["Id"][1:]]
    prepared = prepare_own(train, test, backwards(solution))
    assert (prepared.solution.ids[0].as_py(), prepared.solution.y[0]) == ("100000", solution["wage"][0])


def test_unlabelled_training_rows_leave_with_their_ids():
    train, test, solution = kaggle_files()
    train["wage"] = ["", *train["wage"][1:]]
    prepared = prepare_own(train, test, solution)
    assert prepared.train["Id"].to_pylist() == [str(number) for number in range(2, 401)]
    assert prepared.train["key"][0].as_py() == str(train["key"][1])


def test_a_disguise_treats_both_files_alike():
    train, test, solution = kaggle_files()
    prepared = prepare_own(train, test, solution, disguise=True, drop=("key", "region"))
    assert (prepared.train.column_names, prepared.test.column_names) == (["id", "x1", "y"], ["id", "x1"])
    shown = np.array(prepared.train["x1"].to_pylist() + prepared.test["x1"].to_pylist(), float)
    rows = np.concatenate([prepared.source.train_rows, prepared.source.test_rows])
    assert np.corrcoef(shown, np.concatenate([train["school"], test["school"]])[rows])[0, 1] > 0.995


def test_every_mismatch_comes_at_once():
    train, test, solution = kaggle_files()
    solution["Id"][3] = 9999
    solution["wage"] = ["", *solution["wage"][1:]]
    codes, message = refusal(prepare_own, train, test, solution)
    assert codes == {"missing_ids", "unknown_ids", "missing_values"}
    assert "“404”" in message
    assert "“9999” on line 5" in message


@pytest.mark.parametrize(("file", "name"), [(1, "test file"), (2, "solution")])
def test_repeated_ids_are_refused_once(file, name):
    files = kaggle_files()
    files[file]["Id"][1] = 401
    codes, message = refusal(prepare_own, *files)
    assert codes == {"repeated_ids"}
    assert name in message
    assert message.count("“401” on line 3") == 1


def test_a_test_file_without_the_ids_is_refused_by_name():
    train, test, solution = kaggle_files()
    del test["Id"]
    codes, message = refusal(prepare_own, train, test, solution)
    assert codes == {"no_id_column"}
    assert "“Id”" in message


def test_a_class_unknown_to_train_is_refused():
    train, test, solution = kaggle_files()
    train["wage"], solution["wage"] = ["a", "b"] * 200, ["a", "b", "c", "a"] * 50
    assert refusal(prepare_own, train, test, solution, "accuracy")[0] == {"unknown_labels"}


def test_a_correction_keeps_order_usage_and_weights():
    train, test, solution = kaggle_files()
    solution["Usage"][0], solution["Weight"] = "Ignored", np.arange(200)
    current = prepare_own(train, test, solution).solution
    corrected = {"Id": solution["Id"], "wage": ["", *solution["wage"][1:] + 1]}
    new = align_solution(table(backwards(corrected)), current, MSE)
    assert (new.ids, new.task) == (current.ids, current.task)
    assert np.array_equal(new.y[1:], current.y[1:] + 1)
    assert np.array_equal(new.usage, current.usage)
    assert np.array_equal(new.weights, current.weights)


def test_a_correction_may_bring_its_own_usage_but_not_empty_a_board():
    train, test, solution = kaggle_files()
    current = prepare_own(train, test, solution).solution
    new = align_solution(table(backwards(solution | {"Usage": ["Public"] + ["Private"] * 199})), current, MSE)
    assert new.public.rows.tolist() == [0]
    all_public = table(solution | {"Usage": ["Public"] * 200})
    assert refusal(align_solution, all_public, current, MSE)[0] == {"no_private_rows"}
    short = table({name: values[1:] for name, values in solution.items()})
    assert refusal(align_solution, short, current, MSE)[0] == {"missing_ids"}
