"""Uncertainty on units, series, panels and heavy tails. The full studies are in `studies`."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest

from scoring.combined import combine
from scoring.comparison import compare
from scoring.dependence import Dependence
from scoring.ladder import ladder_step
from scoring.matching.solutions import read_solution
from scoring.metrics import Sample, get_metric
from scoring.preparing.writing import solution_csv
from scoring.ranks import rank_sets
from scoring.similarity.findings import SubmittedFile
from scoring.similarity.too_good import find_too_good
from scoring.solution import Solution
from scoring.task import Kind, Task
from scoring.uncertainty import standard_error
from tests.scoring.samples import BINARY, REGRESSION, board
from tests.scoring.similarity.classroom import START
from tests.scoring.studies import (
    ENDS,
    Design,
    called_miscalibrated,
    dependence_rates,
    horizon_rates,
    tail_coverage,
    wages_and_least_squares,
)

MSE, MAE = get_metric("mse"), get_metric("mae")
UNITS, SERIES = Design(100, 10, of_unit=0.5), Design(1, 200, 0.8)
PANEL = Design(50, 24, 0.8, 0.3, 0.1)
ROW = np.arange(60)


@pytest.mark.parametrize("design", [UNITS, SERIES, PANEL, Design(545, 2, 0.8, 0.4)], ids=str)
def test_intervals_cover_and_only_real_gaps_are_found(design):
    rates = dependence_rates(design, 120, has_time=design is not UNITS)
    assert min(rates.covered, rates.could_be_first, rates.found_large) >= 0.9
    assert rates.equal <= 0.08


@pytest.mark.parametrize("periods", [1, 2, 4])
def test_a_shock_that_all_units_share_tells_no_equals_apart(periods):
    rates = dependence_rates(Design(300, periods, 0.8, 0.4, 0.05), 50)
    assert min(rates.covered, rates.found_large) >= 0.9
    assert max(rates.equal, rates.opposite) <= 0.08


@pytest.mark.parametrize("kind", [Kind.REGRESSION, Kind.BINARY])
def test_a_shared_shock_is_no_miscalibration_but_a_wrong_slope_is(kind):
    design = Design(545, 1, 0, 0.4, 0.05)
    assert called_miscalibrated(design, kind, 12) < 0.1
    assert called_miscalibrated(design, kind, 2, slope=-1) == 1


def test_on_one_period_a_small_gap_in_skill_is_found_and_so_is_a_large_bias():
    y, noise = np.random.default_rng(0).standard_normal((2, 5_000))
    part, good = Design(5_000, 1).board(y), np.zeros(5_000)
    verdicts = [compare(part, REGRESSION, MSE, good, p).told_apart for p in (noise / 5, good + 2, good + 0.3)]
    assert verdicts == [True, True, False]


def test_each_of_several_targets_has_its_own_shock():
    y = np.random.default_rng(0).standard_normal((5_000, 2))
    task, metric = Task.joined([REGRESSION, replace(REGRESSION, target_column="z")]), combine([MSE, MSE])
    files = np.zeros((5_000, 2)), np.full((5_000, 2), [0.3, -0.3])
    assert compare(board(y), task, metric, *files).told_apart
    assert not compare(Design(5_000, 1).board(y), task, metric, *files).told_apart


def test_losing_in_each_of_a_year_s_months_is_not_enough():
    y = np.array([1, 2, 3, 5, 6, 7, 7, 6, 4, 3, 2, 1]) / 5
    high, low = np.full((2, 12), [[0.3], [-0.3]])
    assert not compare(Design(1, 12).board(y), REGRESSION, MSE, high, low).told_apart


def test_a_series_of_independent_errors_keeps_most_of_its_power():
    assert dependence_rates(Design(1, 200), 40).found > 0.85


@pytest.mark.parametrize("design", [UNITS, SERIES], ids=str)
@pytest.mark.parametrize("kind", [Kind.REGRESSION, Kind.BINARY])
def test_the_truth_is_seldom_called_miscalibrated_and_a_wrong_slope_is(design, kind):
    assert called_miscalibrated(design, kind, 25, has_time=design is SERIES) <= 0.08
    assert called_miscalibrated(design, kind, 4, has_time=design is SERIES, slope=-1) == 1


def test_auc_on_independent_rows_is_as_in_proc():
    """From `ci.auc` and `roc.test` of pROC 1.18.0."""
    y = ROW * 7 % 10 < 4
    found = compare(board(y), BINARY, get_metric("auc"), ROW * 37 % 23 + 8 * y, ROW * 11 % 17 + 3 * y)
    assert (found.first.low, found.first.high) == pytest.approx((0.633227743852, 0.882975959852))
    assert (found.lead.low, found.lead.high) == pytest.approx((-0.150050120639, 0.196346416935))
    assert found.p_value == pytest.approx(0.793358877043)


def test_a_clustered_error_is_as_in_sandwich():
    """From `vcovCL` of the mean."""
    losses = (ROW * 37 % 23 + 8 * (ROW * 7 % 10 < 4)) / 31
    sample = Sample(board(np.zeros(60), units=ROW // 5), losses, REGRESSION)
    assert standard_error(MAE, sample) == pytest.approx(0.0118977325175)


@pytest.mark.parametrize("design", [SERIES, PANEL, Design(545, 2)], ids=str)
def test_a_file_with_a_wild_row_is_clearly_last_and_can_be_mended(design):
    y, wild = design.errors(np.random.default_rng(0), 2)
    good, part = y / 2, design.board(y)
    wild[7] = 100
    assert rank_sets(part, REGRESSION, MSE, [good, wild]).teams[1].best == 2
    assert compare(part, REGRESSION, MSE, good, wild).told_apart
    assert ladder_step(part, REGRESSION, MSE, good, wild).climbed


def test_a_real_gap_is_found_in_a_few_pooled_cross_sections():
    y, noise = np.random.default_rng(0).standard_normal((2, 900))
    part = board(y, periods=np.arange(900) % 3)
    assert compare(part, REGRESSION, MSE, noise / 2, noise).told_apart
    assert not rank_sets(part, REGRESSION, MSE, [noise / 2, noise]).teams[1].could_be_first


def test_the_ladder_holds_more_of_a_series_s_luck():
    random, climbs = np.random.default_rng(0), []
    for _ in range(100):
        y, *files = SERIES.errors(random, 3)
        parts = SERIES.board(y), board(y)
        climbs.append([ladder_step(part, REGRESSION, MSE, *files).climbed for part in parts])
    as_series, as_rows = np.mean(climbs, axis=0)
    assert as_series < 0.2 < as_rows


def test_a_lucky_drift_is_not_too_good_but_the_labels_are():
    random, flagged = np.random.default_rng(0), []
    for _ in range(40):
        (y,) = SERIES.errors(random, 1)
        usage, periods = np.ones(200, np.int8), np.arange(200)
        series = Solution(REGRESSION, pa.array([]), y, usage, periods=periods, truth=np.zeros(200))
        lucky = np.full(200, y.mean() / 2)
        cases = (series, lucky), (replace(series, periods=None), lucky), (series, y)
        flagged.append(
            [bool(find_too_good([SubmittedFile(1, 1, START, p.copy)], each, MSE)) for each, p in cases]
        )
    as_series, as_rows, labels = np.mean(flagged, axis=0)
    assert as_series <= 0.05 < as_rows
    assert labels == 1


def test_an_interval_that_is_shown_covers_under_heavy_tails():
    y = np.random.default_rng(0).lognormal(0, 0.8, 30_000)
    shown, covered, _all = tail_coverage(y, np.full(len(y), y.mean()), 150, 200)
    assert 0.5 < shown < 1
    assert covered >= 0.9


@pytest.mark.parametrize("rows", [150, 5_900])
def test_an_interval_that_is_shown_covers_on_wages(reference_data, rows):
    assert tail_coverage(*wages_and_least_squares(reference_data), rows, 200)[1] >= 0.9


def test_a_small_board_of_a_skewed_target_shows_few_intervals_and_a_normal_one_nearly_all():
    signal, noise = np.random.default_rng(0).standard_normal((2, 30_000))
    assert tail_coverage(np.exp(0.8 * noise), np.full(30_000, 1.4), 43, 100)[0] < 0.1
    assert min(tail_coverage(signal + noise, signal, 43, 100)) > 0.9


def test_normal_errors_get_nearly_the_familiar_interval():
    y = np.random.default_rng(0).standard_normal(2_000)
    (team,) = rank_sets(board(y), REGRESSION, MSE, [np.zeros(2_000)]).teams
    assert not team.few_rows_decide
    assert team.high - team.score == pytest.approx(team.score - team.low, rel=0.2)


def test_pages_are_told_when_periods_are_too_few():
    assert Dependence().sentence == ""
    assert "only" not in Dependence(545, 8).sentence
    assert "With 1 period only" in Dependence(545, 1).sentence
    assert "for the time that was tested" in Dependence(545, 8).ranks_sentence
    assert Dependence(0, 400).ranks_sentence == Dependence(0, 400).sentence


def test_a_solution_file_keeps_units_and_periods():
    usage, ids = (ROW % 2).astype(np.int8), pa.array(map(str, ROW))
    solution = Solution(REGRESSION, ids, ROW / 7, usage, units=ROW % 5, periods=ROW // 5)
    for again in (read_solution(solution_csv(solution), MSE), Solution.from_bytes(solution.to_bytes())):
        assert (list(again.units), list(again.periods)) == (list(solution.units), list(solution.periods))


def test_a_few_series_that_end_early_do_not_hide_the_shock_that_the_others_share():
    covered, equal, opposite = horizon_rates(ENDS["92 together and 8 earlier"], 18, 0.1, 60)
    assert (covered > 0.9, equal < 0.1, opposite < 0.2) == (True, True, True)


def test_a_shock_to_series_of_all_sizes_moves_each_by_its_own():
    random, (units, steps) = np.random.default_rng(0), np.divmod(np.arange(2000), 10)
    sizes = 10.0 ** (units % 6)
    y, good, worse = (sizes * (10 + spread * random.normal(size=2000)) for spread in (1, 0.1, 1))
    part = board(y, units=units, periods=steps, steps=steps + 1)
    assert compare(part, REGRESSION, get_metric("smape"), good, worse + sizes / 2).told_apart


def test_errors_that_grow_with_the_step_leave_the_ranks_of_many_series_sharp():
    random, (units, steps) = np.random.default_rng(0), np.divmod(np.arange(2400), 4)
    y = steps + random.normal(size=(600, 4)).cumsum(axis=1).ravel()
    part = board(y, units=units, periods=steps, steps=steps + 1)
    teams = rank_sets(part, REGRESSION, get_metric("mae"), [steps * 1.0, steps * 0.0]).teams
    assert [team.could_be_first for team in teams] == [True, False]
