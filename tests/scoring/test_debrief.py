from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from scipy.stats import spearmanr

from scoring import debrief
from scoring.debrief import TeamResult, TimedScore, average_of_teams, skills
from scoring.metrics import get_metric
from scoring.task import Kind
from tests.scoring.samples import BINARY, MULTICLASS, REGRESSION, board, score, world

AUC, MSE = get_metric("auc"), get_metric("mse")
START = datetime(2026, 3, 1, tzinfo=UTC)
TEAMS = [
    TeamResult("Ada", 0.9, 0.6, 30, "Forest"),
    TeamResult("Bo", 0.8, 0.7, 10, " forest "),
    TeamResult("Cy", 0.7, 0.7, 2, "Logit"),
    TeamResult("Di", 0.7, 0.75, 1),
]


def test_rank_moves_share_ranks_and_follow_the_direction():
    assert debrief.rank_moves(TEAMS, AUC) == [("Di", 3, 1), ("Bo", 2, 2), ("Cy", 3, 2), ("Ada", 1, 4)]
    assert debrief.rank_moves(TEAMS, MSE)[0] == ("Ada", 4, 1)


def test_the_gap_is_positive_where_private_is_worse():
    found = debrief.overfitting(TEAMS, AUC)
    assert [gap.gap for gap in found.gaps] == pytest.approx([0.3, 0.1, 0, -0.05])
    assert found.correlation == pytest.approx(1)


def test_the_rank_correlation_is_spearmans():
    first, second = [1, 2, 2, 5, 9], [3, 1, 4, 4, 8]
    assert debrief.rank_correlation(first, second) == pytest.approx(spearmanr(first, second).statistic)
    assert debrief.rank_correlation(first, [1] * 5) is None


def test_families_are_grouped_whatever_their_spelling():
    found = debrief.families(TEAMS, AUC)
    assert [(family.name, family.scores) for family in found] == [("Logit", [0.7]), ("Forest", [0.6, 0.7])]
    many = debrief.families([TeamResult("A", 1, 1, family=str(index)) for index in range(40)], AUC)
    assert (len(many), sum(len(family.scores) for family in many)) == (12, 40)


def test_the_race_keeps_improvements_only():
    scores = [("Ada", 5), ("Bo", 6), ("Bo", 4), ("Ada", 7), ("Ada", 4), ("Bo", 9)]
    attempts = [TimedScore(team, START + timedelta(day), value) for day, (team, value) in enumerate(scores)]
    found = debrief.race(reversed(attempts), MSE)
    assert [(run.team, [value for _, value in run.steps]) for run in found.leaders] == [
        ("Bo", [6, 4]),
        ("Ada", [5, 4]),
    ]
    assert ([value for _, value in found.record], found.lead_changes) == ([5, 4], 1)
    assert found.end == attempts[-1].time


def test_a_long_race_is_thinned_but_keeps_its_ends():
    found = debrief.race([TimedScore("Ada", START + timedelta(day), day) for day in range(5_000)], AUC)
    assert len(found.record) <= 101
    assert (found.record[0][1], found.record[-1][1]) == (0, 4_999)


def test_the_mean_of_opposite_errors_wins():
    y = np.arange(5.0)
    found = average_of_teams(board(y), REGRESSION, MSE, [y + 1, y + 2, y - 3])
    assert found.averages == [(1, 1), (2, 2.25), (3, 0)]
    assert (found.score, found.rank, found.best_team, found.median_team) == (0, 1, 1, 4)
    assert average_of_teams(board(y), REGRESSION, MSE, []) is None


def test_labels_are_pooled_by_vote():
    files = [np.array(values, float) for values in ([0, 3, 0], [0, 1, 2], [3, 3, 2])]
    assert average_of_teams(board([0, 3, 2]), MULTICLASS, get_metric("accuracy"), files).score == 1


def test_scores_are_pooled_by_rank_so_that_no_scale_dominates():
    y, truth = world(Kind.BINARY, 300)
    found = average_of_teams(board(y), BINARY, AUC, [truth, truth**2, -1e6 * truth])
    assert found.score == score("auc", y, truth)


def test_skills_leave_out_scores_that_are_not_probabilities():
    y, truth = world(Kind.BINARY, 2_000)
    honest, squared = skills(board(y), BINARY, AUC, ["Ada", "Bo", "Cy"], [truth, truth * 9, truth**2])
    assert (squared.team, squared.discrimination) == ("Cy", honest.discrimination)
    assert squared.miscalibration > 3 * honest.miscalibration
