import numpy as np
import pytest
from scipy import stats

from competition.core.refusals import NotAllowed
from competition.corrections.actions import start_correction
from competition.hosting.stored import solution_of
from competition.leaderboards.models import Analysis
from competition.leaderboards.ranks import plausible_ranks
from competition.submissions.models import Submission
from competition.submissions.predictions import values_for
from scoring.metrics import get_metric
from tests.support import data
from tests.support.cast import body_of, drain


@pytest.fixture
def race(cast, contest):
    """Ann and Bob are as good as each other, and Cy is far behind. Each one's submission.

    The errors are fixed on each board. Two random files are told apart on one split in twenty.
    """
    solution = contest.solution
    is_odd = solution.groupby("Usage").cumcount() % 2 == 1
    errors = {cast.ann: (1, 2), cast.bob: (2, 1.01), cast.cy: (5, 6)}
    sent = [
        contest.submit(person, solution.iloc[:, :1].assign(wage=solution.wage + np.where(is_odd, *error)))
        for person, error in errors.items()
    ]
    return [Submission.objects.get(pk=each["id"]) for each in sent]


def test_the_reveal_starts_the_ranks_and_they_match_a_t_interval(cast, contest, race):
    contest.reveal()
    assert len(contest.rows("private", cast.ann)) >= 3
    drain()
    ranks = plausible_ranks(contest.access(cast.ann))
    ann, bob, cy = (submission.team_id for submission in race)
    assert ranks.cannot_tell_apart(ann, bob)
    assert not ranks.cannot_tell_apart(ann, cy)
    assert [ranks.teams[team].could_be_first for team in (ann, bob, cy)] == [True, True, False]
    assert [(ranks.teams[team].best, ranks.teams[team].worst) for team in (ann, cy)] == [(1, 2), (3, 3)]
    scoring = contest.competition.scoring
    private = solution_of(scoring).private
    losses = np.square(values_for(race[0], scoring)[private.rows] - private.y)
    interval = stats.ttest_1samp(losses, 0).confidence_interval()
    assert (ranks.teams[ann].low, ranks.teams[ann].high) == pytest.approx(tuple(interval))


def test_a_student_neither_starts_nor_sees_ranks_before_the_reveal(cast, contest, race):
    with pytest.raises(NotAllowed):
        plausible_ranks(contest.access(cast.ann))
    assert not Analysis.objects.exists()
    assert plausible_ranks(contest.access(cast.teacher)) is None
    drain()
    assert len(plausible_ranks(contest.access(cast.teacher)).teams) == 3
    with pytest.raises(NotAllowed):
        plausible_ranks(contest.access(cast.ann))


def teams_of(rows):
    return [row for row in rows if not row["baseline"]]


def test_the_board_is_readable_at_once_and_gains_its_marks_everywhere(cast, contest, race):
    contest.reveal()
    address = f"{contest.path}/leaderboard"
    early = cast.ann.get(address, board="private").json()
    assert early["honest_ranks"] == "pending"
    assert [(row["rank"], row["interval"]) for row in teams_of(early["rows"])] == [
        (1, None),
        (2, None),
        (3, None),
    ]
    version = cast.ann.web.get(f"{contest.page}/leaderboard").context["version"]
    drain()
    rows = teams_of(contest.rows("private", cast.ann))
    assert [row["plausible_ranks"] for row in rows] == [[1, 2], [1, 2], [3, 3]]
    assert [row["tied_with_first"] for row in rows] == [True, True, False]
    assert all(row["interval"][0] < row["score"] < row["interval"][1] for row in rows)
    page = cast.ann.web.get(f"{contest.page}/leaderboard", {"unless": version})
    assert page.text.count('<span class="badge revealed">Could be first') == 1
    exported = data.from_csv(body_of(cast.teacher.get(f"{address}.csv", board="private")))
    exported = exported.dropna(subset="score_low")
    assert exported.worst_plausible_rank.tolist() == [2, 2, 3]
    assert exported.score_low.tolist() == pytest.approx([row["interval"][0] for row in rows])
    assert {"interval" in row for row in contest.rows("public", cast.ann)} == {False}


def test_a_change_after_the_reveal_never_shows_stale_marks(cast, contest, race):
    contest.reveal()
    drain()
    assert teams_of(contest.rows("private"))[0]["plausible_ranks"] == [1, 2]
    assert cast.teacher.post(f"/submissions/{race[0].pk}/invalidate", reason="Copied").status_code == 200
    assert [row["plausible_ranks"] for row in teams_of(contest.rows("private"))] == [None, None]
    drain()
    assert [row["plausible_ranks"] for row in teams_of(contest.rows("private"))] == [[1, 1], [2, 2]]
    assert Analysis.objects.filter(function="ranking").count() == 1


def test_a_correction_after_the_reveal_recomputes_ranks_and_reports(cast, contest, race):
    contest.reveal()
    drain()
    assert teams_of(contest.rows("private"))[2]["interval"][0] > 25
    start_correction(contest.access(cast.teacher), {"metric": "mae"}, automatic=True)
    drain()
    low, high = teams_of(contest.rows("private"))[2]["interval"]
    assert 5 < low < 5.5 < high < 6
    figures = cast.cy.get(f"/submissions/{race[2].pk}/report").json()["private"]["figures"]
    assert next(iter(figures)) == "mae"


def test_a_change_to_no_input_keeps_the_ranks(cast, contest, race):
    contest.reveal()
    drain()
    contest.submit(cast.cy)  # practice
    assert plausible_ranks(contest.access(cast.cy)) is not None


def test_the_oracle_stands_on_the_private_board_alone(cast):
    table = data.wages()
    table["mean"] = 100 + 40 * table.education + 6 * table.experience
    contest = cast.contest(data=table, truth_column="mean", side_metrics=["mae"])
    contest.submit_off_by(cast.ann, 1, 1)
    contest.submit_off_by(cast.bob, 900, 900)
    contest.reveal()
    private = contest.solution.query("Usage == 'Private'")
    rows = [row for row in contest.rows("private", cast.bob) if row["team"] == "Oracle" or row["rank"]]
    assert [(row["rank"], row["baseline"], row["mine"]) for row in rows] == [
        (1, False, False),
        (None, True, False),
        (2, False, True),
    ]
    assert rows[1]["score"] == pytest.approx(((private.wage - private.Truth) ** 2).mean())
    assert rows[1]["side"] == {"mae": pytest.approx((private.wage - private.Truth).abs().mean())}
    assert "Knows the truth" in cast.teacher.web.get(f"{contest.page}/leaderboard").text
    assert b"Oracle" in body_of(cast.teacher.get(f"{contest.path}/leaderboard.csv", board="private"))
    assert "Oracle" not in [row["team"] for row in contest.rows("public")]


@pytest.mark.parametrize(
    ("name", "ideal"),
    {
        "ece": 0,
        "ici": 0,
        "mcb": 0,
        "dsc": 1e9,
        "unc": 0,
        "calibration_slope": 1,
        "calibration_intercept": 0,
        "balance": 1,
    }.items(),
)
def test_calibration_columns_sort_best_first_with_dashes_last(cast, name, ideal):
    contest = cast.contest(side_metrics=[name])
    wages = contest.solution.wage
    for person, values in {cast.ann: wages / 3 + 700, cast.bob: wages * 1.1, cast.cy: 400}.items():
        contest.submit(person, contest.solution.iloc[:, :1].assign(wage=values))
    page = cast.ann.web.get(f"{contest.page}/leaderboard", {"sort": name})
    values = [row.side[name] for row in page.context["page"]]
    assert values == sorted(values, key=lambda value: np.inf if value is None else abs(value - ideal))
    assert (None in values) == (name == "calibration_slope")
    assert get_metric(name).title in page.text
