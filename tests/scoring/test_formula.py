"""A typed loss reaches nothing but its arithmetic, and an undefined one never pays."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scoring.faults import Refusal
from scoring.formula import parse_formula, with_columns_renamed
from scoring.metrics import Sample, get_metric
from scoring.metrics.formula import WORST_LOSS, outside_domain
from scoring.task import Kind, Task
from tests.scoring.samples import REGRESSION, board, score

Y, P, COST = np.array([[1, 4, 0, 2.5], [2, 3, 0.5, 2.5], [1, 2, 3, 4]])


def loss(formula):
    return get_metric("formula").bind({"formula": formula})


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("where(p < y, 3, 1) * abs(p - y)", [1, 3, 0.5, 0]),
        ("-(p - y)^2 + 2 * (p - y)**2", [1, 1, 0.25, 0]),
        ("(p > y) + (p > 0) - (y > 1)", [2, 0, 2, 0]),
        ("ifelse(p > y & !(y == 0) | cost > 3, 1, 0)", [1, 0, 0, 1]),
        ("max(p - y, 0.75, cost - 3) * `cost`", [1, 1.5, 2.25, 4]),
        ("p - where(y > 0, y * log(y), 0)", [2, 3 - 4 * np.log(4), 0.5, 2.5 - 2.5 * np.log(2.5)]),
        ("1e-1 * round(p)\n / sqrt(4)", [0.1, 0.15, 0, 0.1]),
    ],
)
def test_a_formula_and_its_code_for_starters_compute_what_it_says(formula, expected):
    metric, weights = loss(formula), np.array([1.0, 2, 3, 4])
    sample = Sample(board(Y, weights, inputs={"column:cost": COST}), P, REGRESSION)
    assert metric.row_loss(sample) == pytest.approx(expected)
    assert metric.score(sample) == pytest.approx(np.average(expected, weights=weights))
    with np.errstate(all="ignore"):
        run = eval(metric.code.weighted().python, {"np": np, "y": Y, "p": P, "w": weights, "column1": COST})
    assert run == pytest.approx(metric.score(sample))


@pytest.mark.parametrize(
    "formula",
    [
        *("__import__('os')", "open(p)", "np.abs(p)", "(p).real", "p[0]", "lambda: p", "p if y else 1"),
        *("[p]", "'p'", "p; y", "p = 1", "abs(p, y)", "abs(*p)", "abs(**p)", "(p, y)", "abs(p)(y)", "2 p"),
        *("p // y", "p % 2", "p << 2", "0 < p < y", "p +", "", "y", "abs", "p\0", "p * 1e999", "p + 1 / 0"),
        *("p * 9**9**9**9", "p ** 11", "p ^ -1e9", "-" * 400 + "p", "(" * 240 + "p" + ")" * 240),
        *("p" + "+p" * 200, "p" + "&p" * 200, "max(p" + ",1" * 200 + ")", "p" + " " * 500),
    ],
    ids=lambda formula: ascii(formula[:20]),
)
def test_anything_else_is_refused(formula):
    with pytest.raises(Refusal, match="The formula can't be used"):
        loss(formula)


PIECES = [*"py()+-*/^,<&|!.`01 ", "abs(", "where(", "max(", "log(", "**", "==", "not ", "1e300"]


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(st.sampled_from(PIECES), max_size=9).map("".join))
def test_any_text_is_refused_or_scored(formula):
    try:
        metric = loss(formula)
    except Refusal:
        return
    assert (
        metric.score(Sample(board(Y, inputs=dict.fromkeys(metric.inputs, COST)), P, REGRESSION)) is not None
    )


@pytest.mark.parametrize(
    ("formula", "p"),
    [
        ("log(abs(p - y))", 7),
        ("-1 / (p - y)^2", 7),
        ("sqrt(p - y)", 6),
        ("-exp(p - y)", 1e3),
        ("-(p - y)^2", 1e40),
        ("where(log(p - y) > 0, 5, 0)", 6),
        ("min(1 / (p - y), 0) + log(p - y)^0", 7),
    ],
)
def test_one_undefined_row_is_worse_than_any_defined_file(formula, p):
    assert score("formula", [1, 7], [3, p], REGRESSION, formula=formula) == WORST_LOSS / 2
    assert "worst possible loss" in loss(formula).notes(WORST_LOSS / 1e6, REGRESSION)[0]


@pytest.mark.parametrize(
    ("formula", "outside"),
    [
        ("(log(p) - log(y))^2", [True, True, False, False]),
        ("cost * log(p / y)^2", [True, True, False, False]),
        ("where(cost > 1, log(p), 0) + log(p - cost)", [False] * 4),
        ("where(p > 0, log(p / y)^2, 9)", [False] * 4),
        ("1 / abs(p - y)", [False] * 4),
        ("exp(p - y)", [False, False, False, True]),
    ],
)
def test_a_prediction_is_outside_the_domain_only_if_no_outcome_would_help(formula, outside):
    task = Task(Kind.REGRESSION, "id", "y", train_range=(1, 9))
    assert outside_domain(parse_formula(formula), np.array([-1, 0, 9, 1e9]), task).tolist() == outside


@pytest.mark.parametrize(
    ("formula", "quantile", "lowest"),
    [
        ("where(p < y, 3, 1) * abs(p - y)", 0.75, 0),
        ("max(y - p, 4 * (p - y))", 0.2, -np.inf),
        ("min(abs(p - y), 50)", None, 0),
        ("(p - y)^2 / 2", None, 0),
        ("p - y * log(p)", None, -np.inf),
    ],
)
def test_what_its_form_shows(formula, quantile, lowest):
    assert (loss(formula).aimed_quantile, loss(formula).bounds[0]) == (quantile, lowest)


def test_renaming_touches_only_columns():
    names = {"log": "x1", "y": "x2", "a b": "p", "e1": "x3"}
    assert with_columns_renamed("log(log) * `y`-y + `a b`*p*2e1", names) == "log(x1) * x2-y + `p`*p*2e1"
