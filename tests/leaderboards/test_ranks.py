import numpy as np
import pytest
from scipy import stats

from competition.core.refusals import NotAllowed
from competition.hosting.stored import solution_of
from competition.leaderboards.models import Analysis
from competition.leaderboards.ranks import honest_ranks
from competition.submissions.models import Submission
from competition.submissions.predictions import values_for
from tests.support import data
from tests.support.cast import drain


@pytest.fixture
def race(cast, contest):
    """Ann and Bob are as good as each other, and Cy is far behind. Each one's submission."""
    spreads = {cast.ann: 1, cast.bob: 1, cast.cy: 5}
    sent = [
        contest.submit(person, data.noisy(contest.solution, spread, seed=seed))
        for seed, (person, spread) in enumerate(spreads.items())
    ]
    return [Submission.objects.get(pk=each["id"]) for each in sent]


def test_the_reveal_starts_the_ranks_and_they_match_a_t_interval(cast, contest, race):
    contest.reveal()
    assert len(contest.rows("private", cast.ann)) >= 3
    drain()
    ranks = honest_ranks(contest.access(cast.ann))
    ann, bob, cy = (submission.team_id for submission in race)
    assert ranks.cannot_tell_apart(ann, bob)
    assert not ranks.cannot_tell_apart(ann, cy)
    assert [ranks.tied_with_first(team) for team in (ann, bob, cy)] == [True, True, False]
    assert [(ranks.teams[team].best, ranks.teams[team].worst) for team in (ann, cy)] == [(1, 2), (3, 3)]
    scoring = contest.competition.scoring
    private = solution_of(scoring).private
    losses = np.square(values_for(race[0], scoring)[private.rows] - private.y)
    interval = stats.ttest_1samp(losses, 0).confidence_interval()
    assert (ranks.teams[ann].low, ranks.teams[ann].high) == pytest.approx(tuple(interval))


def test_a_student_neither_starts_nor_sees_ranks_before_the_reveal(cast, contest, race):
    with pytest.raises(NotAllowed):
        honest_ranks(contest.access(cast.ann))
    assert not Analysis.objects.exists()
    assert honest_ranks(contest.access(cast.teacher)) is None
    drain()
    assert len(honest_ranks(contest.access(cast.teacher)).teams) == 3
    with pytest.raises(NotAllowed):
        honest_ranks(contest.access(cast.ann))
