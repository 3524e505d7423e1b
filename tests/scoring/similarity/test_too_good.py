from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest
from scipy.special import expit

from scoring.metrics import get_metric
from scoring.similarity import Sign, find_too_good
from scoring.solution import Solution
from tests.scoring.similarity.classroom import (
    LINEAR,
    NUMBERS,
    ROWS,
    TRUTH,
    TWO,
    entries,
    honest,
    noise,
    signs,
)

Y = TRUTH + noise(50)
CLASS = [honest(seed) for seed in range(12)]
SOLUTION = Solution(NUMBERS, pa.array(map(str, range(ROWS))), Y, (np.arange(ROWS) % 3 > 0).astype(np.int8))
KNOWN = replace(SOLUTION, truth=TRUTH)


def check(files, solution=SOLUTION, metric="mse", **options):
    return find_too_good(entries(files), solution, get_metric(metric), **options)


@pytest.mark.parametrize("solution", [SOLUTION, KNOWN])
@pytest.mark.parametrize("metric", ["mse", "rmse", "mae", "r2"])
def test_the_truth_passes_and_two_teams_with_the_labels_do_not(solution, metric):
    found = check([*CLASS, TRUTH, Y, Y + noise(1) / 5], solution, metric)
    assert [finding.teams for finding in found] == [(13,), (14,)]


def test_a_slight_use_of_the_labels_shows_only_against_the_oracle():
    files = [*CLASS, 0.9 * honest(20) + 0.1 * Y]
    (finding,) = check(files, KNOWN)
    assert (finding.sign, finding.submissions) == (Sign.BEATS_ORACLE, (112,))
    assert finding.evidence["reference_score"] == pytest.approx(np.mean(noise(50)[KNOWN.private.rows] ** 2))
    assert check(files) == []


def test_beating_the_oracle_by_luck_is_allowed():
    rows = KNOWN.private.rows
    files = [TRUTH + noise(seed) / 50 for seed in range(20)]
    lucky = [file for file in files if np.var((file - Y)[rows]) < np.var((TRUTH - Y)[rows]) - 1e-4]
    assert lucky
    assert check(lucky, KNOWN) == []


def test_a_small_class_is_judged_against_the_baselines():
    assert check([TRUTH, Y]) == []
    assert signs(check([TRUTH, Y], baselines=[np.zeros(ROWS), LINEAR])) == [(Sign.FAR_AHEAD, (1,))]


def test_a_large_lead_on_a_few_rows_may_be_chance():
    few = replace(SOLUTION, usage=(np.arange(ROWS) < 5).astype(np.int8))
    assert check([*CLASS, (TRUTH + Y) / 2], few) == []


@pytest.mark.parametrize("metric", ["auc", "log_loss"])
def test_probabilities_made_from_the_labels_are_far_ahead(metric):
    y = (noise(51) < TRUTH - 3) * 1.0
    files = [*(expit(1.7 * (values - 3)) for values in CLASS), 0.1 + 0.8 * y]
    assert signs(check(files, replace(SOLUTION, task=TWO, y=y), metric)) == [(Sign.FAR_AHEAD, (12,))]


def test_a_few_exact_labels_are_found_unless_the_training_file_has_them():
    files = [*CLASS, np.where(np.arange(ROWS) % 50 == 0, Y, honest(20))]
    assert signs(check(files, training_targets=noise(3))) == [(Sign.EXACT_LABELS, (12,))]
    assert check(files, training_targets=Y) == []
    coarse = [values.round(1) for values in CLASS]
    assert check(coarse, replace(SOLUTION, y=Y.round(1)), training_targets=noise(3)) == []


def test_a_level_that_wanders_towards_a_forecast_is_no_leak():
    y = TRUTH + 3 + noise(50)
    series = replace(KNOWN, y=y, periods=np.arange(ROWS))
    assert signs(check([honest(0) + 3, (TRUTH + y) / 2], series)) == [(Sign.BEATS_ORACLE, (1,))]
