"""A grade follows from the work: not from a wild row, rounding noise or a pick that nobody made."""

import numpy as np
import pytest

from competition.grading import formulas
from competition.leaderboards.projector import final_ranks
from scoring.metrics import get_metric
from scoring.ranks import rank_sets
from tests.grading import schemes as s
from tests.scoring.samples import REGRESSION, board
from tests.support import data
from tests.support.cast import drain


def test_a_constant_with_one_wild_prediction_could_not_be_first_and_is_not_lifted(cast, contest):
    wild = data.noisy(contest.solution, 0).assign(wage=contest.solution.wage.mean())
    wild.loc[(contest.solution.Usage == "Private").idxmax(), "wage"] = 1e6
    contest.submit(cast.ann, data.noisy(contest.solution, 90))
    contest.submit(cast.bob, wild)
    s.save(contest, s.bands({1: 1}, lift_near_ties=True))
    contest.reveal()
    drain()
    assert [row["tied_with_first"] for row in contest.rows("private") if row["rank"]] == [True, False]
    assert s.points(contest) == {"Ann": 100, "Bob": 50, "Cy": 0}


def bands_of(errors, limits):
    ranking = rank_sets(board(np.zeros(errors.shape[1])), REGRESSION, get_metric("mse"), errors)
    losses, ties = dict(enumerate(team.score for team in ranking.teams)), ranking.ties()
    placed = formulas.placings(losses, limits, lambda a, b: ties[a, b])
    return [placed[team] for team in losses]


def test_near_misses_keep_the_order_of_scores_and_never_reward_a_spoilt_file():
    random, lifted = np.random.default_rng(0), 0
    for _ in range(150):
        errors = random.normal(size=80) + random.normal(size=(12, 80)) * random.random((12, 1))
        errors[random.integers(12)] = errors[random.integers(12)]
        limits = sorted(set(random.integers(1, 12, 3).tolist()))
        before = bands_of(errors, limits)
        errors[0, random.choice(80, random.integers(1, 6))] *= 1 + 10 ** random.uniform(-1, 6)
        after = bands_of(errors, limits)
        assert after[0].band >= before[0].band
        for placed in (before, after):
            assert all(a.band <= b.band for a in placed for b in placed if a.rank <= b.rank)
        lifted += sum(placing.lifted for placing in before)
    assert lifted > 100


@pytest.mark.parametrize("score", [12.3456, 10.0005, 10.00000005])
def test_rounding_noise_decides_no_rank_pick_or_grade(cast, contest, score):
    """The last two lie on a step of the public and of the private board's rounding."""
    above, below = (np.sqrt(score) * (1 + noise) for noise in (1e-12, -1e-12))
    s.add_baseline(contest, "OLS", above, above)
    first = contest.submit_off_by(cast.ann, above, above)
    contest.submit_off_by(cast.ann, below, below)
    contest.submit_off_by(cast.bob, below, below)
    tiers = [s.tiers({"OLS": 1}, title=name, board=name) for name in ("public", "private")]
    s.save(contest, s.bands({1: 1}), s.line(), *tiers)
    contest.reveal()
    for which in ("public", "private"):
        teams = [row for row in contest.rows(which) if row["rank"]]
        assert [row["rank"] for row in teams] == [1, 1]
        assert teams[0]["received_at"][:23] == first["received_at"][:23]
    assert [len(rank.rows) for rank in final_ranks(contest.access(cast.teacher))] == [2]
    assert s.points(contest) == {"Ann": 150, "Bob": 150, "Cy": 0}
