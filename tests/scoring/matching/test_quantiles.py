"""Quantiles and intervals as programs write them, wide and long, and what is refused."""

import numpy as np
import pyarrow as pa
import pytest

from scoring.combined import combine
from scoring.matching import SubmissionSpec
from scoring.metrics import get_metric
from scoring.predictions import read_predictions
from scoring.shapes import shape_of
from scoring.task import Kind, Task
from tests.scoring.reading.files import refusal_of

IDS = pa.array(["a", "b"])
THREE, NINETY = {"quantiles": (0.05, 0.5, 0.95)}, {"interval": 0.9}
LONG = "id,output_type,output_type_id,value\n" + "".join(
    f"{row},quantile,{level},{value + 3 * (row == 'b')}\n"
    for value, level in enumerate((0.05, 0.5, 0.95), 1)
    for row in "ba"
)


def read(text, asked=THREE, target="y"):
    task = Task(Kind.REGRESSION, "id", target)
    shape = shape_of(get_metric("pinball").bind(asked), task)
    return read_predictions(text.encode(), SubmissionSpec(task, IDS), shape)


@pytest.mark.parametrize(
    "header",
    [
        "q0.05,q0.5,q0.95",
        "Q0.050,Q0.50,Q0.950",
        "5%,50%,95%",
        "5.0 %,50.0 %,95.0 %",
        "X5.,X50.,X95.",
        "X0.05,X0.5,X0.95",
        "q_0.05,q_0.5,q_0.95",
        "q0_05,q0_5,q0_95",
        "0.05,0.5,0.9500000000000001",
        '"0,05","0,5","0,95"',
        "q05,q50,q95",
        "p5,p50,p95",
        "q005,q05,q095",
        "tau= 0.05,tau= 0.50,tau= 0.95",
        "quantile= 0.05,quantile= 0.5,quantile= 0.95",
        "y_q0.05,y_q0.5,y_q0.95",
        "Lo 90,median,Hi 90",
    ],
)
def test_the_levels_are_found_in_any_spelling_and_order(header):
    low, middle, high = header.replace('","', '";"').split(";" if '"' in header else ",")
    found = read(f"{high},id,{low},{middle}\n6,b,4,5\n3,a,1,2\n")
    assert found.values.tolist() == [[1, 2, 3], [4, 5, 6]]
    assert bool(found.notes) == (header != "q0.05,q0.5,q0.95")


@pytest.mark.parametrize(
    "header",
    [
        "fit,other,lower,upper",
        "fit,other,lwr,upr",
        "Lo 80,Hi 80,Lo 90,Hi 90",
        "Lo.80,Hi.80,Lo.90,Hi.90",
        "80%_lower,80%_upper,90%_lower,90%_upper",
        "AR2,other,AR2-lo-90,AR2-hi-90",
        ".pred,other,.pred_lower,.pred_upper",
        "mean_ci_lower,mean_ci_upper,obs_ci_lower,obs_ci_upper",
        "q0.5,q0.25,q0.05,q0.95",
        "quantile,value,lower,upper",
        "low income,high income,lower,upper",
    ],
)
def test_an_intervals_bounds_are_found_among_other_columns(header):
    assert read(f"id,{header}\na,7,8,1,2\nb,8,9,3,4\n", NINETY).values.tolist() == [[1, 2], [3, 4]]


def test_fables_intervals_are_split():
    file = 'id,80%,90%\na,"[1.5, 1.6]80","[1, 2]90"\nb,"[3.1, 3.2]80","[-3e0,  4]90"\n'
    assert read(file, NINETY).values.tolist() == [[1, 2], [-3, 4]]


@pytest.mark.parametrize("target", ["high", "re78"])
def test_the_targets_name_is_no_bound_or_level(target):
    file = f"id,upper {target},{target}_lower\na,2,1\nb,4,3\n"
    assert read(file, NINETY, target).values.tolist() == [[1, 2], [3, 4]]


@pytest.mark.parametrize(
    ("header", "asked", "code"),
    [
        ("q0.1,q0.5,q0.9", THREE, "missing_levels"),
        ("lower,median,upper", THREE, "missing_levels"),
        ("fit,Lo 95,Hi 95", NINETY, "missing_levels"),
        ("q0.1,q0.5,q0.9", {"quantiles": (0.005,)}, "missing_levels"),
        ("q0.5,50%,q0.9", {"quantiles": (0.5, 0.9)}, "repeated_levels"),
        ("lower,upper,upper", NINETY, "repeated_levels"),
    ],
)
def test_other_levels_never_pass_for_those_asked(header, asked, code):
    assert refusal_of(read, f"id,{header}\na,1,2,3\nb,4,5,6\n", asked)[0] == [code]


def test_crossed_quantiles_are_refused_with_their_lines_and_equal_ones_are_not():
    codes, message = refusal_of(read, "id,q0.05,q0.5,q0.95\na,1,1,1\nb,4,7,6\n")
    assert codes == ["crossed_quantiles"]
    assert "1 row has crossed quantiles: line 3 (the first has 4, 7, 6)" in message
    assert (
        "lower bound above its upper one: line 2" in refusal_of(read, "id,lwr,upr\na,2,1\nb,3,4\n", NINETY)[1]
    )


def test_the_long_form_is_read_beside_other_types_and_levels():
    found = read(LONG + "a,mean,NA,9\nb,median,,9\na,quantile,0.25,1.5\nb,sample,0.5,9\n")
    assert found.values.tolist() == [[1, 2, 3], [4, 5, 6]]
    assert "“mean”, “median” and “sample”" in found.notes[0]
    assert "“0.25”" in found.notes[1]
    assert read(LONG, NINETY).values.tolist() == [[1, 3], [4, 6]]
    assert read(LONG, {"quantiles": (0.5,)}).values.tolist() == [2, 5]
    assert read(LONG.replace("a,quantile,0.5,", "a,Quantile,0.50,")).values.tolist() == found.values.tolist()


@pytest.mark.parametrize(
    ("old", "new", "codes", "words"),
    [
        ("0.5,2", "0.5,3.5", ["crossed_quantiles"], "“3.5” on line 5 and “3” on line 7"),
        ("0.5,2", "0.5,NA", ["missing_values"], "line 5"),
        ("0.5,2", "0.5,inf", ["infinite_values"], "line 5"),
        ("a,quantile,0.5,2\n", "", ["missing_levels"], "“a” (line 6) has no 0.5"),
        ("0.5,2", "0.05,2", ["repeated_levels", "missing_levels"], "“0.05” on line 3 and “0.05” on line 5"),
        ("a,quantile,0.5", "c,quantile,0.5", ["unknown_ids", "missing_levels"], "“c” on line 5"),
        ("a,quantile", "a,mean", ["missing_ids"], "“a”"),
        ("0.95", "0.9", ["missing_levels"], "which every test row needs: 0.95"),
        ("id,out", "a,out", ["no_id_column"], "“id”"),
        ("quantile", "sample", ["missing_levels"], "“sample”"),
    ],
)
def test_a_long_files_faults_name_its_own_lines(old, new, codes, words):
    found, message = refusal_of(read, LONG.replace(old, new))
    assert found == codes
    assert words in message


def test_several_targets_are_told_apart_in_the_long_form():
    task = Task.joined([Task(Kind.REGRESSION, "id", name) for name in ("dax", "wind")])
    shape = shape_of(combine([get_metric("wis").bind(THREE)] * 2), task)
    header, *lines = LONG.splitlines()
    lines = [f"target,{header}", *(f"wind,{line}0" for line in lines), *(f"dax,{line}" for line in lines)]

    def values(file):
        return read_predictions(file.encode(), SubmissionSpec(task, IDS), shape).values

    assert np.array_equal(values("\n".join(lines)), [[1, 2, 3, 10, 20, 30], [4, 5, 6, 40, 50, 60]])
    assert "“70” on line 4" in refusal_of(values, "\n".join(lines).replace(",50", ",70"))[1]
    assert refusal_of(values, LONG)[0] == ["missing_columns"]
