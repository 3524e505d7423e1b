"""Standard errors, paired tests, rank sets and the Ladder."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from scoring import uncertainty
from scoring.comparison import compare
from scoring.faults import Refusal
from scoring.ladder import LadderStep, ladder_step
from scoring.metrics import Sample, get_metric
from scoring.ranks import rank_sets
from scoring.task import Kind
from scoring.uncertainty import score_covariance, standard_error
from tests.scoring.samples import BINARY, RANKING_CASES, REGRESSION, TASKS, board, model, world
from tests.scoring.studies import coverage, vote

MSE, MAE = get_metric("mse"), get_metric("mae")


def class_of(kind, rows, noises, needs=None):
    y, truth = world(kind, rows)
    return y, [model(kind, truth, needs, noise, seed + 1) for seed, noise in enumerate(noises)]


def test_a_mean_loss_gets_the_paired_t_test():
    y, (first, second) = class_of(Kind.REGRESSION, 43, [0.2, 0.3])
    found = compare(board(y), REGRESSION, MSE, first, second)
    expected = stats.ttest_rel((second - y) ** 2, (first - y) ** 2)
    assert found.p_value == pytest.approx(expected.pvalue)
    assert (found.lead.low, found.lead.high) == pytest.approx(tuple(expected.confidence_interval()))


def test_auc_gets_delongs_covariance():
    y, files = class_of(Kind.BINARY, 120, [0.2, 1])
    files = [values.round(1) for values in files]
    wins = np.array([(np.sign(p[y == 1, None] - p[y == 0]) + 1) / 2 for p in files])
    expected = np.cov(wins.mean(axis=2)) / y.sum() + np.cov(wins.mean(axis=1)) / (1 - y).sum()
    deviations = score_covariance(board(y), BINARY, get_metric("auc"), files).spreads[0].deviations
    assert deviations @ deviations.T == pytest.approx(expected)


def test_units_count_as_single_observations():
    y, (p,) = class_of(Kind.REGRESSION, 120, [0.3])
    blocked = standard_error(MAE, Sample(board(y, units=np.arange(120) // 10 * 7), p, REGRESSION))
    assert blocked == pytest.approx(stats.sem(abs(p - y).reshape(12, 10).mean(axis=1)))
    one_block = standard_error(MAE, Sample(board(y, units=np.zeros(120, int)), p, REGRESSION))
    assert one_block == pytest.approx(stats.sem(abs(p - y)))


@pytest.mark.parametrize(("rows", "block"), [(400, 1), (400, 10), (12_000, 1), (12_000, 10)])
def test_the_bootstrap_agrees_with_the_formula(rows, block):
    y, (p,) = class_of(Kind.REGRESSION, rows // block, [0.3])
    weights = np.random.default_rng(5).integers(3, size=rows).astype(float)
    part = board(np.tile(y, block), weights, units=np.arange(rows) % len(y))
    opaque = replace(MAE, row_loss=None, compute=MAE.score)
    sample = Sample(part, np.tile(p, block), REGRESSION)
    assert standard_error(opaque, sample) == pytest.approx(standard_error(MAE, sample), rel=0.15)


def test_pooling_rows_to_save_memory_keeps_the_covariance(monkeypatch):
    y, files = class_of(Kind.REGRESSION, 20_000, [0.2, 0.3])
    exact = score_covariance(board(y), REGRESSION, MAE, files)
    monkeypatch.setattr(uncertainty, "_MAX_CELLS", 1)
    pooled = score_covariance(board(y), REGRESSION, MAE, files)
    assert pooled.gap(0, 1) == pytest.approx(exact.gap(0, 1), rel=0.05)
    assert pooled.gap(0, 1) != exact.gap(0, 1)


def test_copies_share_a_rank_and_a_wild_team_disturbs_nobody():
    y, (good, close, poor) = class_of(Kind.REGRESSION, 2_000, [0.1, 0.1, 0.4])
    files = [poor, good, good, close, good * 1e40]
    ranking = rank_sets(board(y), REGRESSION, MSE, files)
    assert [(team.best, team.worst) for team in ranking.teams] == [(4, 4), (1, 3), (1, 3), (1, 3), (5, 5)]
    assert [team.could_be_first for team in ranking.teams] == [False, True, True, True, False]
    assert ranking.teams[1].rank == ranking.teams[2].rank
    group = np.array([0, 1, 1, 1, 2])
    assert np.array_equal(ranking.ties(), group[:, None] == group)
    assert rank_sets(board(y), REGRESSION, MSE, files) == ranking


def test_critical_values_allow_for_many_comparisons():
    """Among 30 equal teams, single tests at 5% would nearly always part some team from the rest."""
    y, files = class_of(Kind.REGRESSION, 1_000, [0.1] * 30)
    teams = rank_sets(board(y), REGRESSION, MAE, files).teams
    assert sum((team.best, team.worst) == (1, 30) for team in teams) >= 26


@pytest.mark.parametrize("teams", [0, 1, 3])
@pytest.mark.parametrize("rows", [1, 2])
def test_tiny_boards_and_classes(teams, rows):
    y = np.arange(float(rows))
    ranking = rank_sets(board(y), REGRESSION, MSE, [y] * teams)
    assert [(team.rank, team.best, team.worst) for team in ranking.teams] == [(1, 1, teams)] * teams
    assert ranking.ties().sum() == teams**2


def test_no_interval_reaches_past_what_the_metric_can_score():
    y = np.array([0.0, 0, 0, 1, 1, 1])
    one_bad_row = y + np.array([1.5, 0, 0, 0, 0, 0])
    assert rank_sets(board(y), REGRESSION, get_metric("rmse"), [one_bad_row]).teams[0].low == 0
    assert rank_sets(board(y), REGRESSION, get_metric("r2"), [one_bad_row]).teams[0].high == 1
    assert rank_sets(board(y), BINARY, get_metric("auc"), [one_bad_row]).teams[0].high == 1


def test_a_file_and_its_square_have_no_gap_in_auc():
    y, truth = world(Kind.BINARY, 300)
    found = compare(board(y), BINARY, get_metric("auc"), truth, truth**2)
    assert (found.lead[:4], found.p_value) == ((0, 0, 0, 0), 1)


def test_one_row_tells_no_teams_apart():
    files = [np.array([value]) for value in (1.0, 2.0, 3.0)]
    assert rank_sets(board([0]), REGRESSION, MSE, files).ties().all()
    assert not compare(board([0]), REGRESSION, MSE, *files[:2]).told_apart


def test_a_display_metric_cannot_rank():
    with pytest.raises(Refusal, match="display only"):
        rank_sets(board([1, 2]), REGRESSION, get_metric("balance"), [])


@pytest.mark.parametrize(
    ("name", "kind", "block"),
    [("mse", Kind.REGRESSION, 1), ("auc", Kind.BINARY, 1), ("mae", Kind.REGRESSION, 10)],
)
def test_rank_sets_cover_the_true_rank_and_still_say_something(name, kind, block):
    found = coverage(name, kind, rows=2_000, runs=60, teams=8, block=block)
    assert min(found.ranks, found.best_team) >= 0.95
    assert found.scores > 0.9
    assert found.width < 7


@pytest.mark.parametrize("name", ["ece", "mcb"])
def test_the_interval_of_a_calibration_metric_allows_for_its_upward_bias(name):
    y, truth = world(Kind.BINARY, 1_000)
    (team,) = rank_sets(board(y), BINARY, get_metric(name), [truth]).teams
    assert team.low <= 0 < team.score - 2 * team.standard_error


@pytest.mark.parametrize(("name", "kind"), RANKING_CASES)
def test_the_ladder_moves_only_for_a_clear_gain(name, kind):
    metric, task = get_metric(name), TASKS[kind]
    y, (good, bad) = class_of(kind, 500, [0.05, 1.2 if kind is Kind.REGRESSION else 3], metric.needs[kind])
    first = ladder_step(board(y), task, metric, good, None)
    assert first.climbed
    assert ladder_step(board(y), task, metric, good, bad) == first
    assert ladder_step(board(y), task, metric, bad, good) == LadderStep(False, first.score)


def test_the_ladder_hides_the_effect_of_one_row():
    y, (p,) = class_of(Kind.REGRESSION, 300, [0.3])
    for row in range(20):
        probe = np.where(np.arange(300) == row, y, p)
        assert not ladder_step(board(y), REGRESSION, MSE, probe, p).climbed


def test_the_ladder_stops_the_vote_over_random_files():
    without, with_ladder = np.mean([vote(4_000, seed) for seed in range(4)], axis=0)
    assert without == pytest.approx(0.43, abs=0.01)
    assert with_ladder == pytest.approx(0.485, abs=0.01)
