"""Who sees a competition, and who may change it."""

import pytest
from django.test import Client

from tests.support.cast import error_codes, in_days

ROLES = ("teacher", "assistant", "ann", "outsider", "colleague")


def statuses(cast, call):
    return tuple(call(getattr(cast, role)).status_code for role in ROLES)


@pytest.mark.parametrize("route", ["", "/files/train.csv", "/leaderboard", "/submissions"])
def test_members_see_it_once_published(cast, route):
    contest = cast.draft()
    assert statuses(cast, lambda person: person.get(contest.path + route)) == (200, 200, 404, 404, 404)
    assert cast.ann.get("/competitions").json()["items"] == []
    cast.teacher.post(f"{contest.path}/publish")
    assert statuses(cast, lambda person: person.get(contest.path + route)) == (200, 200, 200, 404, 404)
    assert Client().get(f"/api/v1{contest.path}{route}").status_code == 401


@pytest.mark.parametrize(
    "route", ["/files/solution.csv", "/checkup", "/all-submissions", "/submissions.zip", "/leaderboard.csv"]
)
def test_only_staff_get(cast, contest, route):
    assert statuses(cast, lambda person: person.get(contest.path + route)) == (200, 200, 403, 404, 404)


def test_only_instructors_change_it(cast, contest):
    assert statuses(cast, lambda person: person.patch(contest.path, daily_limit=9)) == (
        200,
        403,
        403,
        404,
        404,
    )
    assert statuses(cast, lambda person: person.post(f"{contest.path}/publish")) == (200, 403, 403, 404, 404)
    contest.close()
    assert statuses(cast, lambda person: person.post(f"{contest.path}/reveal")) == (200, 403, 403, 404, 404)


def test_a_board_for_strangers_is_opt_in_and_read_only(cast, contest):
    contest.submit(cast.ann)
    stranger, board = Client(), f"{contest.page}/leaderboard"
    assert stranger.get(board).url.startswith("/sign-in")
    assert stranger.get("/c/absent/leaderboard").url.startswith("/sign-in")
    contest.change(open_board=True)
    page = stranger.get(board).text
    assert contest.competition.teams.get().name in page
    assert "Ann" not in page
    assert stranger.get(board, {"board": "private"}).status_code == 403
    for other in ("/", "/data", "/data/train.csv", "/submissions", "/leaderboard.csv"):
        assert stranger.get(contest.page + other).url.startswith("/sign-in")
        assert cast.outsider.web.get(contest.page + other).status_code == 404
    assert contest.upload(cast.outsider).status_code == 404


def test_a_link_that_lost_its_last_slash_still_leads_there(cast, contest):
    assert cast.ann.web.get(contest.page).url == f"{contest.page}/"


def test_data_and_uploads_wait_for_the_opening_time(cast, time_machine):
    contest = cast.contest(opens_at=in_days(1))
    assert cast.ann.get(contest.path).json()["files"] == []
    assert "education" not in cast.ann.web.get(f"{contest.page}/data").text
    assert error_codes(cast.ann.get(f"{contest.path}/files/train.csv")) == ["not_open"]
    assert error_codes(contest.upload(cast.ann)) == ["not_open"]
    time_machine.move_to(in_days(1.01))
    assert contest.upload(cast.ann).status_code == 202


def test_the_preview_shows_a_draft_as_a_student_would_get_it(cast):
    contest = cast.draft()
    page = cast.teacher.web.get(f"{contest.page}/data?preview").text
    assert "train.csv" in page
    assert "solution.csv" not in page
    assert cast.teacher.web.get(f"{contest.page}/leaderboard?preview&board=private").status_code == 403
    assert cast.ann.web.get(f"{contest.page}/data?preview").status_code == 404


def test_the_solution_can_be_released_only_after_the_reveal(cast, contest):
    assert cast.teacher.post(f"{contest.path}/release-solution").status_code == 403
    contest.reveal()
    assert cast.ann.get(f"{contest.path}/files/solution.csv").status_code == 403
    assert cast.teacher.post(f"{contest.path}/release-solution").status_code == 200
    assert cast.ann.get(f"{contest.path}/files/solution.csv").status_code == 200
