import json
import subprocess
import sys
from dataclasses import asdict, replace

import numpy as np
import pyarrow as pa
import pytest

from scoring.faults import Refusal
from scoring.feedback import judge
from scoring.histogram import histogram
from scoring.metrics import get_metric
from scoring.rounding import round_significant
from scoring.sides import side_choices, side_metrics
from scoring.solution import Solution, Usage
from scoring.task import Kind
from tests.scoring.samples import BINARY, RANKING_CASES, TASKS, board, model, score, world

AUC = get_metric("auc")


def competition(kind, rows):
    """A third of the rows on each board, and a third ignored."""
    y, truth = world(kind, rows)
    usage = (np.arange(rows) % 3).astype(np.int8)
    labels = np.where(usage == Usage.IGNORED, np.nan, y)
    return Solution(TASKS[kind], pa.array([]), labels, usage, inputs=board(y).inputs), truth


@pytest.mark.parametrize(
    ("value", "expected"), [(123456.7, 123460), (0.000123456, 0.00012346), (-9.99999, -10), (0, 0)]
)
def test_rounding_keeps_significant_digits(value, expected):
    assert round_significant(value, 5) == expected


@pytest.mark.parametrize(("name", "kind"), RANKING_CASES)
def test_nothing_public_depends_on_a_private_label(name, kind):
    metric, (solution, truth) = get_metric(name), competition(kind, 600)
    p = model(kind, truth, metric.needs[kind])
    other = replace(solution, y=np.where(solution.usage == Usage.PRIVATE, world(kind, 600, 9)[0], solution.y))
    first, second = (judge(each, p, metric, side_metrics(metric, each.task)) for each in (solution, other))
    assert first.public == second.public
    assert first.private != second.private
    assert json.dumps(asdict(first), allow_nan=False)


def test_public_figures_are_rounded_and_few_and_private_ones_exact():
    solution, p = competition(Kind.BINARY, 3_000)
    sides = side_choices(AUC, BINARY)
    found = judge(solution, p, AUC, sides)
    assert found.public.score == round_significant(score("auc", solution.y[::3], p[::3]), 5)
    assert found.public.side == {
        side.name: round_significant(score(side.name, solution.y[::3], p[::3]), 3) for side in sides[:3]
    }
    assert all(value == round_significant(value, 2) for row in found.public.reliability for value in row)
    assert found.private.score == score("auc", solution.y[1::3], p[1::3])
    assert len(found.private.side) == len(sides)
    assert sum(found.public.histogram.counts) == 3_000


@pytest.mark.parametrize(
    ("public_rows", "bins"), [(99, 0), (100, 2), (149, 2), (499, 9), (500, 10), (900, 10)]
)
def test_every_bin_has_fifty_rows(public_rows, bins):
    found = judge(*competition(Kind.BINARY, 3 * public_rows), AUC, []).public.reliability
    assert len(found) == bins
    assert all(row.rows >= 50 and row.rows % 10 == 0 for row in found)


@pytest.mark.parametrize(("rare", "rows"), [(49, [1000]), (57, [940, 50])])
def test_a_bin_that_ties_made_small_is_merged(rare, rows):
    solution, _ = competition(Kind.BINARY, 3_000)
    p = np.where(np.arange(3_000) < 3 * rare, 0.9, 0.2)
    assert [row.rows for row in judge(solution, p, AUC, []).public.reliability] == rows


@pytest.mark.parametrize("row", list(Usage))
def test_one_score_outside_0_to_1_has_the_same_effect_on_any_board(row):
    solution, p = competition(Kind.BINARY, 600)
    p[row] = 1.5
    found = judge(solution, p, AUC, [get_metric("brier")])
    assert found.public.side == found.private.side == {"brier": None}
    assert found.public.reliability == []


def test_no_private_rows_means_no_private_score():
    y, p = world(Kind.BINARY, 30)
    assert judge(Solution(BINARY, pa.array([]), y, np.zeros(30, np.int8)), p, AUC, []).private is None


def test_an_undefined_score_is_refused_with_its_cause():
    solution, p = competition(Kind.BINARY, 30)
    with pytest.raises(Refusal, match="needs two classes"):
        judge(replace(solution, y=np.zeros(30)), p, AUC, [])


@pytest.mark.parametrize("values", [[-1.7e308, 0, 1.7e308], [1, 1 + 2e-16, 1], [0, 5e-324, 0], [7, 7, 7]])
def test_a_histogram_counts_every_row_at_any_scale(values):
    found = histogram(np.array(values, float))
    assert sum(found.counts) == 3
    assert (found.edges[0], found.edges[-1]) == (min(values), max(values))


def test_judging_loads_no_slow_library():
    code = (
        "import sys, scoring.feedback; "
        "print(*{'sklearn', 'pandas', 'scipy', 'django'} & set(sys.modules), end='')"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout == b""
