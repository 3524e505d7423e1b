"""A worse file never looks better, however wild, and rounding noise decides nothing."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from scoring.comparison import compare
from scoring.debrief import TeamResult, rank_moves
from scoring.feedback import judge
from scoring.gaps import gap_p_value
from scoring.ladder import ladder_step
from scoring.metrics import get_metric
from scoring.ranks import rank_sets
from scoring.sample import predicted_class
from scoring.solution import Solution
from scoring.task import Kind, Needs
from scoring.uncertainty import score_covariance
from tests.scoring.samples import (
    RANKING_CASES,
    REGRESSION,
    TASKS,
    as_needed,
    board,
    constant,
    model,
    score,
    world,
)

MSE = get_metric("mse")
OF_NUMBERS = [name for name, kind in RANKING_CASES if kind is Kind.REGRESSION and name != "dsc"]


def spoilt(values, y, kind, needs, rows, size):
    """The file with these rows further from their labels."""
    values = values.copy()
    if kind is Kind.REGRESSION:
        y = y[:, None] if values.ndim == 2 else y
        values[rows] = np.maximum(values[rows], 2 * y[rows] + y[rows] ** 2 / values[rows]) + size
        if values.ndim == 2:  # a miss that outweighs the narrower interval
            values[rows] = values[rows].max(axis=1, keepdims=True)
    elif values.ndim == 2:
        wrong = np.eye(values.shape[1])[(y[rows].astype(int) + 1) % values.shape[1]]
        values[rows] = wrong
    else:
        wrong = (y[rows] + 1) % len(TASKS[kind].classes)
        values[rows] = (
            np.where(values[rows] == y[rows], wrong, values[rows]) if needs is Needs.LABEL else wrong
        )
    return values


@pytest.mark.parametrize("name", OF_NUMBERS)
@pytest.mark.parametrize("wild_rows", [1, 3])
def test_a_constant_with_wild_rows_is_clearly_last(name, wild_rows):
    y, truth = world(Kind.REGRESSION, 400)
    good, metric, wild = model(Kind.REGRESSION, truth, noise=0.1), get_metric(name), constant(truth)
    wild[:wild_rows] = 1e6
    good, truth, wild = (as_needed(each, metric.needs[Kind.REGRESSION]) for each in (good, truth, wild))
    last = rank_sets(board(y), REGRESSION, metric, [good, truth, wild]).teams[2]
    assert (last.rank, last.best) == (3, 3)
    found = compare(board(y), REGRESSION, metric, good, wild)
    assert found.told_apart
    assert found.lead.low >= 0


def test_a_good_file_with_a_wild_row_is_clearly_last_and_can_be_mended_on_the_ladder():
    y, truth = world(Kind.REGRESSION, 400)
    wild = np.where(np.arange(400) == 7, 1e6, truth)
    poor = model(Kind.REGRESSION, truth, noise=0.2)
    assert rank_sets(board(y), REGRESSION, MSE, [poor, wild]).teams[1].best == 2
    assert ladder_step(board(y), REGRESSION, MSE, poor, wild).climbed


@pytest.mark.parametrize(
    ("form", "name", "kind"),
    [(form, *case) for form in ("rows", "weighted units") for case in RANKING_CASES]
    + [(form, name, Kind.BINARY) for form in ("series", "panel") for name in ("log_loss", "auc", "ece")],
)
def test_spoiling_rows_never_improves_the_plausible_ranks(name, kind, form):
    metric, needs, random = get_metric(name), get_metric(name).needs[kind], np.random.default_rng(0)
    y, truth = world(kind, 200)
    part = {
        "rows": board(y),
        "weighted units": board(y, random.exponential(size=200), units=np.arange(200) // 8),
        "series": board(y, periods=np.arange(200)),
        "panel": board(y, units=np.arange(200) // 8, periods=np.arange(200) % 8),
    }[form]
    rivals = [model(kind, truth, needs, noise, seed) for seed, noise in enumerate((0.05, 0.3, 1))]
    if not metric.has_influence:  # a bootstrap is slow
        rivals = rivals[:1]
    for own in (model(kind, truth, needs, 0.6, 9), as_needed(constant(truth), needs)):
        before = None
        for count, size in [(0, 0), (1, 100), (1, 1e6), (4, 1e12)][:: 1 if metric.has_influence else 2]:
            own = spoilt(own, y, kind, needs, random.choice(200, count, replace=False), size)
            ranking = rank_sets(part, TASKS[kind], metric, [own, *rivals])
            now = ranking.teams[0]
            if before and metric.sort_key(now.score) >= metric.sort_key(before.score):
                assert now.best >= before.best
                assert now.worst >= before.worst
            before = now


@pytest.mark.parametrize("structure", [(), ("periods",), ("units", "periods")])
def test_no_rise_in_any_row_s_loss_improves_the_plausible_ranks(structure):
    random = np.random.default_rng(0)
    for _ in range(300):
        rows, teams = random.choice([3, 6, 7, 20, 60]), random.integers(2, 7)
        errors = random.exponential(size=rows) + random.exponential(size=(teams, rows)) * random.random(
            (teams, 1)
        )
        worse = errors.copy()
        worse[0] += (random.random(rows) < random.choice([0.05, 0.5])) * 10 ** random.uniform(-2, 6, rows)
        codes = {"units": np.arange(rows) % 7, "periods": np.arange(rows) // 2}
        part = board(np.zeros(rows), **{name: codes[name] for name in structure})
        before, after = (rank_sets(part, REGRESSION, MSE, own) for own in (errors, worse))
        assert after.teams[0].best >= before.teams[0].best
        assert after.teams[0].worst >= before.teams[0].worst
        assert np.array_equal(after.ties()[1:, 1:], before.ties()[1:, 1:])


def test_the_capped_test_is_the_best_t_test_under_any_cap():
    random = np.random.default_rng(0)
    for _ in range(20):
        gaps = random.normal(0.3, 1, 40) + (random.random(40) < 0.1) * random.exponential(20, 40)
        capped = np.minimum(gaps, np.geomspace(0.01, gaps.max(), 2_000)[:, None])
        best = stats.ttest_1samp(capped, 0, axis=1, alternative="greater").pvalue.min()
        files = [np.full(40, 10.0), 10 + gaps]
        covariance = score_covariance(board(np.zeros(40)), REGRESSION, get_metric("mae"), files)
        assert gaps.mean() < 0 or gap_p_value(covariance) == pytest.approx(2 * best, rel=1e-3)


@pytest.mark.parametrize("rows", [8, 400])
def test_in_a_class_of_equals_nearly_all_could_be_first(rows):
    random = np.random.default_rng(0)
    classes = ((random.standard_t(5, rows), random.normal(0, 0.4, (36, rows))) for _ in range(100))
    rankings = (rank_sets(board(y), REGRESSION, MSE, files) for y, files in classes)
    assert np.mean([team.could_be_first for ranking in rankings for team in ranking.teams]) > 0.93


def test_five_units_are_too_few_to_part_teams_on_sign_alone():
    y = np.zeros(50)
    found = [
        compare(board(y, units=np.arange(50) % count), REGRESSION, MSE, y + 1, y + 2) for count in (5, 10)
    ]
    assert [each.told_apart for each in found] == [False, True]
    assert found[0].lead.low <= 0


def test_files_saved_with_15_and_17_digits_tie():
    y, truth = world(Kind.REGRESSION, 400)
    short = saved(truth * 1e3, 15)
    ranking = rank_sets(board(y), REGRESSION, MSE, [truth * 1e3, short, short * (1 + 1e-13)])
    assert len({team.score for team in ranking.teams}) > 1
    assert [(team.rank, team.best, team.worst) for team in ranking.teams] == [(1, 1, 3)] * 3
    assert compare(board(y), REGRESSION, MSE, short, short * (1 + 1e-13)).lead[:4] == (0, 0, 0, 0)
    results = [TeamResult("", 1, team.score) for team in ranking.teams]
    assert {move.private for move in rank_moves(results, MSE)} == {1}


def test_noise_doesn_t_decide_which_way_a_public_score_is_rounded():
    solution = Solution(REGRESSION, None, np.zeros(2), np.array([0, 1], np.int8))
    for half in (1.00005, 0.903125, 12345.5):
        files = [np.full(2, half * (1 + noise)) for noise in (-1e-13, 0, 1e-13)]
        assert len({judge(solution, file, get_metric("mae"), []).public.score for file in files}) == 1


def saved(values, digits):
    return np.array([float(f"{value:.{digits}g}") for value in values])


@pytest.mark.parametrize("name", ["auc", "average_precision", "ece", "mcb", "dsc"])
def test_noise_in_the_predictions_of_equal_rows_doesn_t_order_them(name):
    y, truth = world(Kind.BINARY, 2_000)
    exact = np.round(truth, 1) / 3 + 0.1
    noisy = exact * (1 + np.random.default_rng(0).normal(0, 3e-15, len(y)))
    for digits in (17, 16, 15):
        assert score(name, y, saved(noisy, digits)) == pytest.approx(score(name, y, exact), rel=1e-10)
    flat = np.full(len(y), 0.3)
    assert score(name, y, noisy / exact * flat) == pytest.approx(score(name, y, flat), abs=1e-12)


@pytest.mark.parametrize(
    "squeeze",
    [lambda z: expit(15 * z), lambda z: 1e-300 * np.exp(z), lambda z: 1e9 + z / 5],
    ids=["near 0 and 1", "tiny", "far from zero"],
)
def test_close_predictions_that_are_no_noise_keep_their_order(squeeze):
    random = np.random.default_rng(0)
    z = random.normal(size=3_000)
    y = (z + random.normal(size=len(z)) > 0).astype(float)
    assert score("auc", y, squeeze(z)) == pytest.approx(roc_auc_score(y, squeeze(z)), abs=1e-12)


def test_noise_doesn_t_decide_the_likeliest_class():
    just_over = np.nextafter(0.5, 1)
    assert predicted_class(np.array([0.5, just_over, 0.5001]), TASKS[Kind.BINARY]).tolist() == [0, 0, 1]
    shares = np.array([[0, 0.5, just_over], [0, 0.4999, 0.5001]])
    assert predicted_class(shares, TASKS[Kind.MULTICLASS]).tolist() == [1, 2]
