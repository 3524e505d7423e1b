"""The Ladder on the site, against the rule written out with NumPy."""

from datetime import timedelta

import numpy as np
import pytest

from competition.core.leases import claim_next
from competition.core.models import Status
from competition.submissions.judging import judge_claimed
from competition.submissions.models import PublicResult, Submission
from tests.support import data
from tests.support.cast import body_of, drain
from tests.support.teams import allow_teams, history, join


@pytest.fixture
def contest(cast):
    return cast.contest(ladder=True, daily_limit=100, data=data.wages(3000), seed=1)


def expected(solution, files):
    """For each file in turn: the score shown, and whether it is held."""
    public, last, shown = solution.Usage == "Public", None, []
    for file in files:
        losses = ((file.wage - solution.wage) ** 2)[public].to_numpy()
        gain = None if last is None else last - losses
        held = gain is not None and not gain.mean() > gain.std(ddof=1) / np.sqrt(len(gain))
        last = last if held else losses
        shown.append((float(f"{last.mean():.5g}"), held))
    return shown


def shown(contest, person):
    return [(one["public_score"], one["held"]) for one in history(contest, person)]


def files_for(contest, count=10):
    return [data.noisy(contest.solution, 10 * 0.96**number, number) for number in range(count)]


def test_scores_follow_the_rule_and_invalidating_and_undoing_replay_it(cast, contest):
    files = files_for(contest)
    ids = [contest.submit(cast.ann, file)["id"] for file in files]
    whole = expected(contest.solution, files)
    assert shown(contest, cast.ann) == whole
    assert {held for _, held in whole[1:]} == {True, False}
    original = history(contest, cast.ann)
    for index, submission_id in enumerate(ids):
        cast.teacher.post(f"/submissions/{submission_id}/invalidate", reason="Late")
        rest = expected(contest.solution, files[:index] + files[index + 1 :])
        assert shown(contest, cast.ann) == [*rest[:index], whole[index], *rest[index:]]
        assert contest.rows()[0]["score"] == rest[-1][0]
        cast.teacher.post(f"/submissions/{submission_id}/reinstate")
        assert history(contest, cast.ann) == original


def test_a_held_file_shows_nothing_of_its_own_but_can_be_picked(cast, contest):
    first = contest.submit_off_by(cast.ann, 2, 9)
    held = contest.submit_off_by(cast.ann, 777, 1)
    assert first["public_side"]
    assert first["reliability"]
    assert (held["public_score"], held["public_side"], held["reliability"]) == (4, {}, [])
    for person, route in [
        (cast.ann, "/submissions"),
        (cast.ann, f"/submissions/{held['id']}"),
        (cast.ann, "/leaderboard"),
        (cast.teacher, "/leaderboard.csv"),
    ]:
        text = body_of(person.web.get(contest.page + route)).decode()
        assert not any(figure in text for figure in ("603,7", "603730", ">777", "777.0"))
    cast.ann.put(f"{contest.path}/finals", submissions=[held["id"]])
    contest.reveal()
    assert contest.rows("private")[0]["score"] == pytest.approx(1)
    assert contest.rows()[0]["score"] == 4


def test_a_held_file_gets_no_note_that_depends_on_labels(cast):
    contest = cast.contest(data=data.claims(), target="claim", metric="auc", ladder=True)
    good = data.noisy(contest.solution, 0.5)
    backwards = good.assign(claim=1 - good.claim)
    assert "other class" in " ".join(contest.submit(cast.bob, backwards)["notes"])
    contest.submit(cast.ann, good)
    assert "other class" not in " ".join(contest.submit(cast.ann, backwards)["notes"])


def test_baselines_and_practice_are_not_held(cast, contest):
    assert [contest.submit_off_by(cast.teacher, error, 1)["public_score"] for error in (2, 3)] == [4, 9]
    contest.submit_off_by(cast.ann, 1, 1)
    contest.reveal()
    assert contest.submit_off_by(cast.ann, 3, 1)["public_score"] == 9


def test_a_worker_with_a_later_file_waits_its_turn_and_uses_no_try(cast, contest, time_machine):
    for error in (2, 3):
        contest.upload(cast.ann, data.off_by(contest.solution, error, 1))
    earlier, later = claim_next(Submission), claim_next(Submission)
    judge_claimed(later)
    assert not PublicResult.objects.exists()
    assert claim_next(Submission) is None
    assert Submission.objects.get(pk=later.pk).tries_left == 4
    judge_claimed(earlier)
    time_machine.move_to(Submission.objects.get(pk=later.pk).lease_until + timedelta(seconds=1))
    drain(jobs=False)
    assert shown(contest, cast.ann) == [(4, False), (4, True)]


def test_a_failed_file_that_is_retried_takes_its_own_place(cast, contest):
    contest.upload(cast.ann, data.off_by(contest.solution, 1, 1))
    claim_next(Submission).finish(Status.FAILED)
    assert contest.submit_off_by(cast.ann, 2, 1)["public_score"] == 4
    cast.teacher.post(f"/submissions/{Submission.objects.get(status=Status.FAILED).pk}/retry")
    drain(jobs=False)
    assert shown(contest, cast.ann) == [(1, False), (1, True)]


def test_teams_climb_apart_until_they_merge_and_then_from_the_better_rung(cast, contest):
    allow_teams(contest)
    solution, public = contest.solution, contest.solution.Usage == "Public"
    # All its error is in one row, so that only a perfect file could be told from it.
    lucky = data.off_by(solution, 0, 0)
    lucky.loc[solution.index[public][0], "wage"] += np.sqrt(public.sum() * 9)
    contest.submit_off_by(cast.bob, 4, 1)
    rung = contest.submit(cast.ann, lucky)["id"]
    contest.submit_off_by(cast.ann, 2, 1)
    contest.submit_off_by(cast.cy, 5, 1)
    join(contest, cast.bob, cast.ann), join(contest, cast.cy, cast.bob)
    apart = [(16, False), (9, False), (9, True), (25, False)]
    assert shown(contest, cast.cy) == apart
    assert contest.rows()[0]["score"] == 9
    contest.submit_off_by(cast.bob, 3.5, 1)
    assert shown(contest, cast.cy) == [*apart, (9, True)]
    contest.change(side_metrics=["mae"])
    assert shown(contest, cast.cy) == [*apart, (9, True)]
    cast.teacher.post(f"/submissions/{rung}/invalidate", reason="Late")
    assert shown(contest, cast.cy)[2:] == [(4, False), (25, False), (4, True)]
    cast.teacher.post(f"/submissions/{rung}/reinstate")
    assert shown(contest, cast.cy) == [*apart, (9, True)]


def test_switching_the_ladder_on_replays_what_changed_since_the_preview(cast):
    contest = cast.contest(daily_limit=100, data=data.wages(3000), seed=1)
    files = files_for(contest)
    ids = [contest.submit(cast.ann, file)["id"] for file in files[:7]]
    in_hand = cast.teacher.send(f"{contest.path}/corrections", ladder=True).json()["in_hand"]
    cast.teacher.post(f"/submissions/{ids[0]}/invalidate", reason="Late")
    for file in files[7:]:
        assert not contest.submit(cast.ann, file)["held"]
    cast.teacher.post(f"{contest.path}/corrections/{in_hand['id']}/switch")
    assert shown(contest, cast.ann)[1:] == expected(contest.solution, files[1:])
    contest.change(ladder=False)
    assert shown(contest, cast.ann) == [expected(contest.solution, [file])[0] for file in files]
