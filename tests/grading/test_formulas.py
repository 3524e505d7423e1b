from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import rankdata

from competition.grading import formulas
from competition.hosting.timeline import days_late, late_share

DEADLINE = datetime(2027, 3, 1, 17, tzinfo=UTC)


def never(a, b):
    return False


@pytest.mark.parametrize(
    ("loss", "matching_counts", "tier"),
    [
        (500, False, None),
        (400, False, None),
        (400, True, 1),
        (100 - 1e-11, False, 1),
        (100 + 1e-11, True, 0),
        (99.999, False, 0),
        (10, False, 2),
    ],
)
def test_the_most_valuable_tier_that_is_passed_counts(loss, matching_counts, tier):
    assert (
        formulas.highest_tier(loss, [(*one, matching_counts) for one in [(100, 0.7), (400, 0.4), (49, 1)]])
        == tier
    )


def test_a_tier_whose_baseline_turned_out_weak_still_counts():
    assert formulas.highest_tier(150, [(100, 0.7, False), (200, 1, False)]) == 1


@pytest.mark.parametrize(
    ("loss", "baseline", "best", "share"),
    [
        (64, 100, 36, 0.825),
        (36, 100, 36, 1),
        (100, 100, 36, 0.6),
        (101, 100, 36, 0.3),
        (120, 100, 120, 0.3),
        (100, 100, 100, 0.6),
        (100 - 1e-11, 100, 100 - 1e-11, 0.6),
        (-0.75, -0.7, -0.8, 0.8),
    ],
)
def test_the_share_follows_the_line_from_the_baseline_to_the_best(loss, baseline, best, share):
    progress = formulas.progress_on_line(loss, baseline, best)
    assert formulas.line_share(progress, 0.6, 0.3) == pytest.approx(share)


def test_percentages_of_teams_round_up_but_not_by_floating_point():
    assert formulas.last_ranks([10, 25, 100], True, 30) == [3, 8, 30]
    assert formulas.last_ranks([2.2], True, 1500) == [33]
    assert formulas.last_ranks([10], True, 1) == [1]


def test_a_lifted_team_lifts_nobody():
    placed = formulas.placings({n: n for n in range(1, 7)}, [2, 4], lambda a, b: abs(a - b) == 1)
    assert [placing.band for placing in placed.values()] == [0, 0, 0, 1, 1, 2]


def test_a_team_moves_one_step_even_if_nobody_can_be_told_apart():
    placed = formulas.placings({n: n for n in range(1, 5)}, [1, 2, 3], lambda a, b: True)
    assert [placing.band for placing in placed.values()] == [0, 0, 1, 2]


def test_ties_share_a_band_and_can_leave_the_next_one_empty():
    losses = {1: 5, 2: 5, 3: 5, 4: 6}
    assert [p.band for p in formulas.placings(losses, [1, 2], never).values()] == [0, 0, 0, 2]
    assert formulas.placings(losses, [1, 2], lambda a, b: b == 2)[4] == (4, 1, True)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.integers(0, 8), max_size=15), st.sets(st.integers(1, 15), min_size=1))
def test_bands_follow_competition_ranks(losses, limits):
    placed = formulas.placings(dict(enumerate(losses)), sorted(limits), never)
    ranks = rankdata(losses, method="min")
    assert list(placed.values()) == [(rank, sum(limit < rank for limit in limits), False) for rank in ranks]


def test_dates_are_met_by_all_entries_or_by_those_since_the_previous_date():
    assert formulas.dates_met([3, 3, 4], [1, 1, 1], since_previous=False) == [True, True, True]
    assert formulas.dates_met([3, 3, 4], [1, 1, 1], since_previous=True) == [True, False, True]


@pytest.mark.parametrize(
    ("seconds", "days"), [(-90_000, 0), (-1e-6, 0), (0, 1), (86_399, 1), (86_400, 2), (900_000, 11)]
)
def test_every_day_begun_after_the_deadline_counts_as_late(seconds, days):
    assert days_late(DEADLINE + timedelta(seconds=seconds), DEADLINE) == days


def test_totals_round_halves_up_and_never_go_below_zero():
    assert formulas.total([1, 0.005], 0) == 1.01
    assert formulas.total([50], late_share(3, 0.4)) == 0
