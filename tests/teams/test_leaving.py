"""Leaving a team: staff's approval, the former team's predictions, and disqualified teams."""

from datetime import timedelta

import numpy as np
import pytest

from competition.submissions import intake
from competition.submissions.models import Submission
from tests.support import data
from tests.support.cast import as_file, error_codes
from tests.support.pages import form_values
from tests.support.teams import (
    accept,
    allow_teams,
    invite,
    join,
    leave,
    member_path,
    own_team,
    remaining,
    team_of,
    team_path,
)
from tests.web.test_repeated_forms import browser_of


@pytest.fixture
def pair(cast, contest):
    """Ann and Bob, with no submission yet."""
    allow_teams(contest)
    join(contest, cast.ann, cast.bob)
    return contest


def waiting(contest):
    listed = contest.cast.assistant.get(f"{contest.path}/teams/leave-requests").json()["items"]
    return [request["member"]["name"] for request in listed]


def test_a_team_with_no_submission_is_left_at_once(cast, pair):
    response = cast.bob.post(f"{pair.path}/team/leave")
    assert (response.status_code, response.json()["teammates"], waiting(pair)) == (200, [], [])


def test_leaving_a_team_with_submissions_waits_for_staff(cast, pair):
    pair.upload(cast.ann)
    route, member = f"{pair.path}/team/leave", member_path(pair, cast.bob)
    for _ in range(2):
        asked = cast.bob.post(route)
        assert (asked.status_code, asked.json()["teammates"], waiting(pair)) == (202, ["Ann"], ["Bob"])
    assert sum("Bob asked to leave" in line for line in pair.log()) == 1
    assert [own_team(pair, one)["leave_request"] for one in (cast.ann, cast.bob)] == ["", "pending"]
    assert cast.bob.post(f"{member}/leave/approve").status_code == 403

    cast.assistant.post(f"{member}/leave/decline")
    assert (own_team(pair, cast.bob)["leave_request"], waiting(pair)) == ("declined", [])
    cast.bob.post(route)
    cast.bob.delete(route)
    assert error_codes(cast.assistant.post(f"{member}/leave/approve")) == ["no_request"]

    cast.ann.post(route), cast.bob.post(route)
    assert cast.assistant.post(f"{member}/leave/approve").json()["entries"] == 0
    assert (own_team(pair, cast.bob)["teammates"], waiting(pair)) == ([], [])


def test_a_request_to_leave_ends_with_the_reveal(cast, pair):
    pair.submit(cast.ann)
    cast.bob.post(f"{pair.path}/team/leave")
    pair.reveal()
    assert (own_team(pair, cast.bob)["leave_request"], waiting(pair)) == ("", [])
    assert error_codes(cast.teacher.post(f"{member_path(pair, cast.bob)}/leave/approve")) == ["revealed"]


def test_the_pages_take_a_request_to_its_answer(cast, pair):
    pair.submit(cast.ann)
    student, staff, own = cast.bob.web, cast.assistant.web, f"{pair.page}/team"
    team = f"{pair.page}/manage/teams/{team_of(pair, cast.bob)['id']}"
    answer = f"{team}/members/{cast.bob.user.pk}/leave"
    assert "staff must approve" in student.get(f"{own}/leave").text
    assert "waits for staff" in student.post(f"{own}/leave", follow=True).text
    for page in (f"{pair.page}/manage/", f"{pair.page}/manage/teams", team):
        assert f"{answer}/approve" in staff.get(page).text
    staff.post(f"{answer}/decline")
    assert "Staff declined" in student.get(own).text

    student.post(f"{own}/leave"), student.post(f"{own}/stay")
    assert "withdrawn or answered" in staff.post(f"{answer}/approve", follow=True).text
    student.post(f"{own}/leave")
    assert "no score at all" not in staff.get(f"{answer}/approve").text
    pair.close()
    assert "no score at all" in staff.get(f"{answer}/approve").text
    assert "Bob now works alone" in staff.post(f"{answer}/approve", follow=True).text


@pytest.mark.parametrize("has_submissions", [False, True])
def test_a_double_tap_on_join_or_on_leave_is_harmless(cast, contest, has_submissions):
    allow_teams(contest)
    if has_submissions:
        contest.upload(cast.ann)
    browser, own = browser_of(cast.bob), f"{contest.page}/team"
    for address, message in (
        (f"{own}/invitations/{invite(contest, cast.ann, cast.bob)}/accept", "You are now in"),
        (f"{own}/leave", "You have asked staff" if has_submissions else "You now work alone"),
    ):
        typed = form_values(browser.get(address))
        browser.post(address, typed)
        second = browser.post(address, typed, follow=True)
        assert (second.status_code, second.request["PATH_INFO"]) == (200, own)
        assert message in second.text
        assert "no such invitation" not in second.text
    assert sum(line.startswith(("Merged", "Bob")) for line in contest.log()) == 2


def test_a_former_teams_file_is_known_however_it_is_saved(cast, pair):
    model = data.noisy(pair.solution, 50)
    pair.upload(cast.ann, model)
    leave(pair, cast.bob)
    join(pair, cast.cy, cast.bob)
    for again in (
        model.to_csv(index=False, float_format="%.15g").encode(),  # as R writes it
        model.astype({"wage": np.float32}),
        model.round(0)[::-1],
        model.round({"wage": -1}),
        model.assign(wage=model["wage"] * 1.001 + 1),
    ):
        assert error_codes(pair.upload(cast.cy, again)) == ["former_team"]
    checked = cast.bob.send(f"{pair.path}/check", file=as_file(model.round(2)))
    assert error_codes(checked) == ["former_team"]
    assert remaining(pair, cast.bob) == 4
    assert pair.upload(cast.bob, data.noisy(pair.solution, 50, seed=1)).status_code == 202
    assert pair.upload(cast.ann, model.round(2)).status_code == 202
    pair.submit(cast.ann)
    pair.reveal()
    assert pair.upload(cast.bob, model).status_code == 202


def test_a_newcomers_former_team_holds_up_nobodys_own_work(cast, pair):
    for person in (cast.ann, cast.cy):
        pair.upload(person, model := data.noisy(pair.solution, 50))
    leave(pair, cast.bob)
    join(pair, cast.cy, cast.bob)
    assert pair.upload(cast.cy, model.round(2)).status_code == 202


def test_a_former_teams_lost_file_holds_up_no_upload(cast, pair):
    sent = pair.upload(cast.ann).json()["id"]
    Submission.objects.filter(pk=sent).update(original="0" * 64, predictions="1" * 64)
    leave(pair, cast.bob)
    assert pair.upload(cast.bob, data.noisy(pair.solution, 50)).status_code == 202


def test_leaving_while_the_file_is_being_read_does_not_slip_it_through(cast, pair, monkeypatch):
    pair.upload(cast.ann, model := data.noisy(pair.solution, 50))
    lock = intake.locked

    def leave_first(competition):
        leave(pair, cast.bob)
        return lock(competition)

    monkeypatch.setattr(intake, "locked", leave_first)
    assert error_codes(pair.upload(cast.bob, model.round(2))) == ["former_team"]


def test_a_pair_that_splits_up_and_rejoins_has_one_daily_limit(cast, pair, time_machine):
    pair.change(daily_limit=3)
    time_machine.shift(timedelta(days=3))  # days whose quota went unused
    leave(pair, cast.bob)
    for seed, person in enumerate([cast.ann, cast.bob] * 3):
        assert pair.upload(person, data.noisy(pair.solution, 50, seed)).status_code == 202
    invitation = invite(pair, cast.ann, cast.bob)
    assert error_codes(accept(pair, cast.bob, invitation)) == ["over_quota"]
    time_machine.shift(timedelta(days=1))
    assert accept(pair, cast.bob, invitation).status_code == 200
    assert remaining(pair, cast.ann) == 0
    time_machine.shift(timedelta(days=1))
    assert remaining(pair, cast.ann) == 3


def test_only_an_instructor_takes_a_student_out_of_a_disqualified_team(cast, pair):
    pair.upload(cast.ann)
    cast.bob.post(f"{pair.path}/team/leave")
    cast.teacher.post(f"{team_path(pair, cast.ann)}/disqualify", reason="Copied")
    before, member, teams = team_of(pair, cast.bob), member_path(pair, cast.bob), f"{pair.path}/teams"
    for response in (
        cast.assistant.delete(member),
        cast.assistant.post(f"{member}/leave/approve"),
        cast.assistant.post(teams, teams=[{"name": "Fresh", "students": ["bob@example.org"]}]),
        cast.assistant.post(
            teams, teams=[{"students": [f"{one}@example.org" for one in ("cy", "ann", "bob")]}]
        ),
        cast.assistant.send(f"{teams}/from-file", file=as_file(b"team,email\nFresh,bob@example.org\n")),
    ):
        assert error_codes(response) == ["disqualified"]
    page = f"{pair.page}/manage/teams/{before['id']}"
    assert "Take out" not in cast.assistant.web.get(page).text
    assert cast.assistant.web.post(f"{page}/members/{cast.bob.user.pk}/remove").status_code == 403
    assert cast.assistant.post(f"{teams}/at-random", size=3).status_code == 200
    assert team_of(pair, cast.bob) == before
    assert cast.teacher.delete(member).json()["disqualified_reason"] == ""
