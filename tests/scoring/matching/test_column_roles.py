"""Which column is which, where the headers alone would mislead."""

import pytest

from scoring.faults import Refusal
from scoring.task import Kind, Needs, Task
from tests.scoring.matching.test_predictions import IDS, file_of, read


def task_of(*classes, target="churn"):
    return Task(Kind.BINARY if len(classes) == 2 else Kind.MULTICLASS, "id", target, classes)


def refusal(*args, **options):
    with pytest.raises(Refusal) as caught:
        read(*args, **options)
    return [fault.code for fault in caught.value.faults], str(caught.value)


FRAMES = [
    "preds.{}",
    "rf.{}",
    ".pred_{}",
    "P({})",
    "{}_prob",
    "prob{}",
    "Pr(churn={})",
    "xgb_proba_{}",
    "phat{}",
]


@pytest.mark.parametrize("frame", FRAMES)
@pytest.mark.parametrize("classes", [("No", "Yes"), ("0", "1"), ("not spam", "spam"), ("<=50K", ">50K")])
def test_the_negative_class_is_never_scored_as_the_positive(frame, classes):
    task, (negative, positive) = task_of(*classes), map(frame.format, classes)
    alone = file_of(0.1, 0.2, 0.7, header=f"id,{negative}")
    assert refusal(alone, task, Needs.SCORE)[0] == ["wrong_class"]
    for text in (
        file_of(0.9, 0.8, 0.3, header=f"id,{positive}"),
        file_of("0.9,0.1", "0.8,0.2", "0.3,0.7", header=f"id,{positive},{negative}"),
    ):
        assert read(text, task, Needs.SCORE).values.tolist() == [0.9, 0.8, 0.3]


@pytest.mark.parametrize(
    ("name", "classes"),
    [
        ("prob_not_churn", ("0", "1")),
        ("no_churn", ("0", "1")),
        ("preds.FALSE", ("0", "1")),
        ("prob_0.0", ("0", "1")),
        ("p_not_spam", ("ham", "spam")),
        ("X.1", ("-1", "1")),
        ("X..50K", ("<=50K", ">50K")),
        ("forestNo", ("No", "Yes")),
        ("No_forest", ("No", "Yes")),
    ],
)
def test_other_names_for_the_negative_class(name, classes):
    text = file_of(0.1, 0.2, 0.7, header=f"id,{name}")
    assert refusal(text, task_of(*classes), Needs.SCORE)[0] == ["wrong_class"]


@pytest.mark.parametrize(
    ("name", "task"),
    [
        *((name, task_of("0", "1")) for name in ("s0", "model_0", "xgb_v2.0", "pred_0.5", "y_pred", "0")),
        *((name, task_of("No", "Yes")) for name in ("pred_no_outliers", "normalised", "casino")),
        ("no_show_pred", task_of("No", "Yes", target="no_show")),
        ("pred", task_of("red", "white")),
        ("prob.1", task_of("-1", "1")),
    ],
)
def test_a_name_that_only_looks_like_the_negative_class(name, task):
    assert read(file_of(0.1, 0.2, 0.7, header=f"id,{name}"), task, Needs.SCORE).values[0] == 0.1


def test_dummies_beside_a_prediction_are_not_taken_for_the_classes():
    text = file_of("1,0,0.2", "0,1,0.4", "1,0,0.6", header="id,married_No,married_Yes,guess")
    assert refusal(text, task_of("No", "Yes"), Needs.SCORE)[0] == ["several_predictions"]


@pytest.mark.parametrize("frame", FRAMES)
@pytest.mark.parametrize("gap", [".", "_", "", " "])
def test_class_columns_are_found_under_any_prefix_and_respelling(frame, gap):
    task = task_of("good", "so-so", "very good")
    names = [frame.format(name) for name in (f"Very{gap}Good", "Good", f"So{gap}So")]
    text = file_of(*["0.5,0.2,0.3"] * 3, header=",".join(["id", *names]))
    assert read(text, task, Needs.PROBABILITY).values[0].tolist() == [0.2, 0.3, 0.5]


@pytest.mark.parametrize(
    ("header", "classes"), [("V1,V2,V3", ("1", "2", "3")), ("A.,A,A..1", ("A", "A+", "A-"))]
)
def test_class_columns_are_never_matched_by_order(header, classes):
    text = file_of(*["0.5,0.2,0.3"] * 3, header=f"id,{header}")
    assert refusal(text, task_of(*classes), Needs.PROBABILITY)[0] == ["missing_class_columns"]


@pytest.mark.parametrize(
    "cell", ["N(205, 90)", "t(N(5.3, 0.01))", "sample[5000]", "lN(5, 0.1)", "Normal{Float64}(μ=1.0, σ=2.0)"]
)
def test_the_point_forecast_is_taken_beside_a_distribution(cell):
    rows = [f'"{cell}",{mean},{mean - 9}' for mean in (100, 200, 300)]
    found = read(file_of(*rows, header="id,y,.mean,80%_lower"))
    assert found.values.tolist() == [100, 200, 300]
    assert "taken from “.mean”" in found.notes[0]
    codes, message = refusal(file_of(*[f'"{cell}"'] * 3))
    assert (codes, "distribution" in message) == (["not_numbers"], True)


def test_a_broken_prediction_does_not_give_way_to_a_mean():
    assert refusal(file_of(*["NA,100"] * 3, header="id,y,mean"))[0] == ["missing_values"]


@pytest.mark.parametrize(
    ("header", "row"),
    [("id,y", "{y},{id}"), ("pred,ID", "{id},{y}"), (",id,y", "{n},{y},{id}.0"), ("id;y", "{y};{id}")],
)
def test_two_swapped_columns_are_told_by_the_ids(header, row):
    rows = [row.format(n=n, id=IDS[n], y=100.5 + n) for n in (2, 0, 1)]
    found = read("\n".join([header, *rows]))
    assert found.values.tolist() == [100.5, 101.5, 102.5]
    assert "swapped" in found.notes[0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("id,y\n5.5,99999\n6.5,100000\n", "ids are under “y”"),
        ("id,y,z\n5.5,1,99999\n6.5,1,100000\n7.5,1,100001\n", "ids are under “z”"),
        ("id,y\n0,99999\n1,100000\n2,100001\n", "row numbers"),
        ("id,y\n11,99999\n12,100000\n14,100001\n", "training file"),
    ],
)
def test_a_doubtful_swap_is_refused_with_its_cause(text, cause):
    assert cause in refusal(text)[1]
