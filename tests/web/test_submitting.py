"""What the upload page says of a refused file, and of a new score."""

import re
from datetime import timedelta
from html import unescape

import time_machine
from django.utils import timezone

from competition.submissions.models import Submission
from tests.support import data
from tests.support.cast import as_file, drain, in_days
from tests.support.teams import allow_teams, grant, join


def words(markup):
    return " ".join(unescape(re.sub("<[^>]*>", " ", markup)).split())


def verdict(contest, person):
    page = person.web.get(f"{contest.page}/submissions").text
    return words(re.search(r'<div id="verdict".*?(?=<p class="actions">|<section)', page, re.DOTALL)[0])


def told(contest, person, public, private=1):
    """After a file whose public MSE is the square of `public`."""
    contest.submit_off_by(person, public, private)
    return verdict(contest, person).split(" ", 3)[3]


def test_ranks_gains_and_ties(cast, contest):
    contest.change(daily_limit=10)
    contest.submit_off_by(cast.teacher, 0.5, 1, on_board=True)  # A baseline takes up no rank.
    assert (
        told(contest, cast.bob, 2)
        == "Your first score, and first on the board. No other team has a score yet."
    )
    assert told(contest, cast.cy, 3).endswith(
        "You are on the board. You rank 2 of 2 on the public leaderboard."
    )
    contest.submit_off_by(cast.ann, 6, 1)
    third = "You rank 3 of 3 on the public leaderboard."
    assert told(contest, cast.ann, 5) == f"Your best so far. {third}"
    assert told(contest, cast.ann, 7, private=0) == f"Not better than your best, 25.000. {third}"
    assert told(contest, cast.ann, -5) == f"The same as your best, 25.000. {third}"
    assert told(contest, cast.ann, 3) == (
        "Your best so far, up 1 place. You share rank 2 of 3 on the public leaderboard."
    )
    assert (
        told(contest, cast.cy, 1) == "Your best so far, up 1 place. You are first on the board, of 3 teams."
    )
    assert told(contest, cast.ann, 0.9, private=99).startswith("Your best so far, up 2 places. You are first")


def test_where_higher_is_better(cast, binary_contest):
    truth = binary_contest.solution[["id", "claim"]]
    binary_contest.submit(cast.bob, truth.assign(claim=0.5))
    binary_contest.submit(cast.ann, truth.assign(claim=1 - truth.claim))
    binary_contest.submit(cast.ann, truth)
    assert "1.0000 Your best so far, up 1 place." in verdict(binary_contest, cast.ann)


def test_a_team_shares_its_best_and_each_member_hears_of_their_own_file(cast, contest):
    allow_teams(contest, max_team_size=2)
    join(contest, cast.ann, cast.bob)
    contest.submit_off_by(cast.ann, 2, 1)
    assert verdict(contest, cast.bob) == ""
    assert told(contest, cast.bob, 3).startswith("Not better than your best, 4.0000.")
    assert told(contest, cast.bob, 1).startswith("Your best so far.")
    assert "4.0000 Not better than your best, 1.0000." in verdict(contest, cast.ann)


def test_the_ladder_tells_nothing_of_a_held_file(cast):
    contest = cast.contest(ladder=True)
    contest.submit_off_by(cast.ann, 2, 1)
    assert told(contest, cast.ann, 3).startswith("Not clearly better than your best, 4.0000,")
    assert "9.0000" not in verdict(contest, cast.ann)
    assert told(contest, cast.ann, 1).startswith("Your best so far.")


def test_late_is_by_the_teams_own_deadline(cast, contest):
    contest.change(late_days=3)
    assert grant(contest, cast.bob, extension=in_days(9)).status_code == 200
    with time_machine.travel(timezone.now() + timedelta(days=8)):
        assert told(contest, cast.ann, 2).endswith("so it is late.")
        assert "late" not in told(contest, cast.bob, 3)


def test_practice_and_baselines_are_placed_but_not_ranked(cast, contest):
    contest.submit_off_by(cast.ann, 4, 1), contest.submit_off_by(cast.bob, 2, 9)
    assert told(contest, cast.teacher, 3) == (
        "The baseline is scored. On the public leaderboard it would rank 2 of 3."
    )
    contest.reveal()
    assert told(contest, cast.ann, 1) == (
        "Better than your best in the competition, 16.000. On the public leaderboard it would rank 1 of 2. "
        "Practice changes no leaderboard or grade."
    )
    assert told(contest, cast.cy, 5).startswith(
        "Scored as practice. On the public leaderboard it would rank 3"
    )


def test_pending_failed_invalidated_and_old_submissions(cast, contest):
    sent = contest.upload(cast.ann).json()["id"]
    assert verdict(contest, cast.ann) == "predictions.csv is in, and safe. Scoring it…"
    drain(jobs=False)
    with time_machine.travel(timezone.now() + timedelta(minutes=11)):
        assert verdict(contest, cast.ann) == ""
    cast.teacher.post(f"/submissions/{sent}/invalidate", reason="Copied")
    assert verdict(contest, cast.ann) == ""
    Submission.objects.filter(pk=contest.upload(cast.ann).json()["id"]).update(status="failed")
    assert "The fault is ours" in verdict(contest, cast.ann)


def test_a_refused_file_is_shown_as_text_with_every_fault(cast, contest):
    file = data.noisy(contest.solution, 1).astype(object).iloc[:-1]
    file.iloc[2, 1] = "<img src=x>"
    response = cast.ann.web.post(f"{contest.page}/submissions", {"file": as_file(file), "description": "OLS"})
    assert response.status_code == 422
    assert "<img src=x>" not in response.text
    assert 'value="OLS"' in response.text
    shown = words(response.text)
    assert f"Line id wage 4 {file.iloc[2, 0]} At fault: <img src=x>" in shown
    assert (
        shown.count("1 row has a prediction that is not a number") == shown.count("1 test id is missing") == 1
    )


def test_lists_show_a_students_own_deadline(cast, contest):
    grant(contest, cast.bob, extension=in_days(9))
    with time_machine.travel(timezone.now() + timedelta(days=8)):
        for_ann, for_bob = (words(person.web.get("/").text) for person in (cast.ann, cast.bob))
    assert "Wages Closed Deadline" in for_ann
    assert "Submit predictions" not in for_ann
    assert "Wages Open Your deadline" in for_bob
    assert "Submit predictions" in for_bob
