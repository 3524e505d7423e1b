from datetime import timedelta

import pytest
from django.utils import timezone

from competition.submissions.models import Submission
from tests.support import data
from tests.support.cast import as_file, body_of, drain, error_codes
from tests.support.outcomes import private_scores

PAGES = ("/", "/data", "/submissions", "/leaderboard", "/baselines", "/debrief")
STAFF_PAGES = (
    *("/manage/", "/manage/checkup", "/manage/submissions", "/manage/corrections", "/manage/integrity"),
    *("/projector", "/ceremony", "/leaderboard?board=private", "/debrief?board=private"),
)


@pytest.fixture
def blind(cast):
    return cast.contest(public_share=0, late_days=2)


def text_of(person, address):
    response = person.web.get(address)
    assert response.status_code == 200, address
    return response.content.decode()


@pytest.mark.parametrize(
    "fields",
    [
        {"public_share": 0},
        {"public_share": 0, "data": data.claims(400), "target": "claim", "metric": "auc"},
        {"public_share": 0, "data": data.panel(), "target": "sales", "split": "time", "split_column": "year"},
        {"public_share": 0, "data": data.panel(), "target": "sales", "horizon": 3},
        data.own_files() | {"solution": data.own_files()["solution"].assign(Usage="Private")},
        data.own_files()
        | {"solution": data.own_files()["solution"].drop(columns="Usage"), "public_share": 0},
    ],
)
def test_every_test_row_is_private(cast, fields):
    contest = cast.contest(**fields)
    checkup = cast.teacher.get(f"{contest.path}/checkup").json()

    assert set(contest.solution.Usage) == {"Private"}
    assert not cast.ann.get(contest.path).json()["has_public_board"]
    assert checkup["standard_errors"]["public"] is None
    assert checkup["standard_errors"]["private"] > 0
    assert not [finding for finding in checkup["findings"] if "public" in finding["code"]]


def test_an_upload_is_accepted_with_no_score_and_the_latest_counts(cast, blind):
    best = blind.submit_off_by(cast.ann, 0, 1, description="first")
    latest = blind.submit_off_by(cast.ann, 0, 3, description="second")

    assert (latest["status"], latest["public_score"], latest["private_score"]) == ("scored", None, None)
    assert latest["is_final"]
    assert not latest["is_unscorable"]
    assert not cast.ann.get(f"/submissions/{best['id']}").json()["is_final"]
    assert blind.rows(person=cast.ann) == []
    page = text_of(cast.ann, f"{blind.page}/submissions")
    assert "is accepted" in page
    assert "The file that counts:\n<strong>second" in page
    assert private_scores(blind) == {"Ann": pytest.approx(9)}


def test_one_pick_is_not_joined_by_the_latest(cast, blind):
    picked = blind.submit_off_by(cast.ann, 0, 3)
    assert cast.ann.put(f"{blind.path}/finals", submissions=[picked["id"]]).status_code == 200

    assert not blind.submit_off_by(cast.ann, 0, 1)["is_final"]
    assert private_scores(blind) == {"Ann": pytest.approx(9)}


@pytest.mark.parametrize("penalty", [0, 0.1])
def test_a_late_file_counts_by_itself_only_if_none_was_on_time(cast, blind, penalty):
    blind.change(late_penalty=penalty)
    blind.submit_off_by(cast.ann, 0, 3)
    blind.close()
    blind.submit_off_by(cast.ann, 0, 1)
    blind.submit_off_by(cast.bob, 0, 2)
    later = blind.submit_off_by(cast.bob, 0, 4)
    Submission.objects.filter(pk=later["id"]).update(received_at=timezone.now() + timedelta(days=1))
    blind.competition.teams.update(revision=1)

    assert private_scores(blind) == {"Ann": pytest.approx(9), "Bob": pytest.approx(4 if penalty else 16)}


def test_every_page_works_before_and_after_the_reveal(cast, blind):
    blind.change(late_days=0)
    own = blind.submit_off_by(cast.ann, 0, 1)
    blind.submit_off_by(cast.bob, 0, 2)
    drain()
    for is_revealed in (False, True):
        for page in (*PAGES, f"/submissions/{own['id']}"):
            text = text_of(cast.ann, blind.page + page)
            assert "Public MSE" not in text, page
            assert "public board" not in text, page
        for page in STAFF_PAGES:
            text_of(cast.teacher, blind.page + page)
        baselines = cast.ann.get(f"{blind.path}/baselines").json()["items"]
        assert {(row["private_score"] is not None, row["public_score"]) for row in baselines} == {
            (is_revealed, None)
        }
        assert cast.ann.get(f"/submissions/{own['id']}/report").json()["public"]["score"] is None
        blind.reveal()
        drain()

    teams = cast.ann.get(f"{blind.path}/debrief").json()["teams"]
    assert [(team["private_rank"], team["public_rank"], team["gap"]) for team in teams] == [
        (1, None, None),
        (2, None, None),
    ]
    assert b"movement" not in body_of(cast.teacher.get(f"{blind.path}/leaderboard.csv", board="private"))


def test_what_needs_a_public_board_is_refused(cast, blind):
    assert error_codes(cast.create(public_share=0, ladder=True)) == ["ladder"]
    assert error_codes(cast.create(**data.own_files(), public_share=0)) == ["public_share"]
    assert error_codes(cast.teacher.patch(blind.path, ladder=True)) == ["ladder"]
    with_public = as_file(blind.solution.assign(Usage=["Public", "Private"] * 60))
    assert error_codes(cast.teacher.send(f"{blind.path}/corrections", solution=with_public)) == [
        "public_rows"
    ]
    part = {"kind": "line", "title": "Line", "points": 5, "baseline": {"name": "linear"}, "board": "public"}
    assert error_codes(cast.teacher.put(f"{blind.path}/grades/scheme", parts=[part])) == ["no_public_board"]
