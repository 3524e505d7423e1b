import numpy as np
import pytest

from scoring.matching import encode_target, infer_task, read_solution
from scoring.metrics import get_metric
from scoring.reading import read_table
from scoring.task import Kind, Task
from tests.scoring.reading.files import refusal_of


def table_of(labels):
    return read_table(
        ("id,y\n" + "".join(f"{n},{label}\n" for n, label in enumerate(labels.split()))).encode()
    )


def task_of(labels, metric, positive=None):
    return infer_task(table_of(labels), "y", "id", get_metric(metric), positive)


@pytest.mark.parametrize(
    ("labels", "metric", "positive", "classes", "encoded"),
    [
        ("0 1 NA", "mse", None, (), [0, 1, np.nan]),
        ("1.0 0 1", "auc", None, ("0", "1"), [1, 0, 1]),
        ("TRUE FALSE NA", "auc", None, ("FALSE", "TRUE"), [1, 0, np.nan]),
        ("ja nein", "auc", None, ("nein", "ja"), [1, 0]),
        ("spam ham", "auc", None, ("ham", "spam"), [1, 0]),
        ("spam ham", "auc", "Ham", ("spam", "ham"), [0, 1]),
        ("10 9 2", "accuracy", None, ("2", "9", "10"), [2, 1, 0]),
        ("NA DE 007", "accuracy", None, ("007", "DE", "NA"), [2, 1, 0]),
    ],
)
def test_the_task_follows_from_the_column_and_the_metric(labels, metric, positive, classes, encoded):
    task = task_of(labels, metric, positive)
    assert task.classes == classes
    np.testing.assert_array_equal(encode_target(table_of(labels), "y", task), encoded)


@pytest.mark.parametrize(
    ("labels", "metric", "positive", "words"),
    [
        ("1 two 3", "mse", None, "“two” on line 3"),
        ("1 Inf 3", "mse", None, "infinite"),
        ("a b c", "auc", None, "3 classes"),
        ("a a", "accuracy", None, "1 class"),
        ("a b", "auc", "c", "“c” is not one of the classes"),
    ],
)
def test_an_unsuitable_target_is_refused(labels, metric, positive, words):
    assert words in refusal_of(task_of, labels, metric, positive)[1]


def test_a_solution_has_usage_weights_and_truth_in_any_case():
    text = b"Id,wage,USAGE,weight,Truth\n007,1,public,2,1.5\n7,2,Private,1,2.5\nNA,,Ignored,,\n"
    solution = read_solution(text, get_metric("mse"))
    assert solution.task == Task(Kind.REGRESSION, "Id", "wage")
    assert solution.ids.to_pylist() == ["007", "7", "NA"]
    assert (solution.public.weights.tolist(), solution.private.truth.tolist()) == ([2], [2.5])


@pytest.mark.parametrize(
    "text",
    [b"id,weight\n1,70\n2,80\n", b"id,usage\n1,70\n2,80\n", b"id,weight,Usage\n1,70,Public\n2,80,Public\n"],
)
def test_a_target_may_have_the_name_of_an_optional_column(text):
    solution = read_solution(text, get_metric("mse"))
    assert (solution.public.y.tolist(), solution.weights) == ([70, 80], None)


def test_a_bad_solution_is_refused_with_every_fault():
    text = b"id,y,Usage,Weight\n1,1,Public,1\n1,,Private,1\n2,3,Secret,-1\n"
    codes, _ = refusal_of(read_solution, text, get_metric("mse"))
    assert codes == ["repeated_ids", "bad_usage", "missing_values", "bad_values"]


def test_labels_are_read_against_the_training_task():
    task = Task(Kind.BINARY, "id", "y", ("yes", "no"))
    assert read_solution(b"id,y\n1,No\n2,yes\n", get_metric("auc"), task=task).y.tolist() == [1, 0]
    assert refusal_of(read_solution, b"id,y\n1,maybe\n", get_metric("auc"), task=task)[0] == [
        "unknown_labels"
    ]
