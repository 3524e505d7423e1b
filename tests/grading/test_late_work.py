"""A late file counts only if the team picks it or has nothing earlier, and is marked in every list."""

import io
import zipfile
from datetime import timedelta
from importlib import import_module

import pytest
import time_machine
from django.apps import apps

from competition.submissions.models import Submission
from tests.grading import schemes as s
from tests.support import data
from tests.support.cast import body_of

LATE = ">Late</span>"


@pytest.fixture
def late(contest):
    """Moves the clock to this many days after the deadline. Each day begun costs 10%."""
    contest.change(late_days=5, late_penalty=0.1)
    s.add_baseline(contest)
    s.save(contest, s.tiers({"OLS": 1}))
    return lambda days=0.5: time_machine.travel(contest.competition.deadline + timedelta(days=days))


def finals(contest, person):
    return {one["id"] for one in person.get(f"{contest.path}/submissions").json()["items"] if one["is_final"]}


@pytest.mark.parametrize("public", [4, 6], ids=["better", "worse"])
@pytest.mark.parametrize("board", ["public", "private"])
def test_a_late_file_costs_nothing_until_it_is_picked(cast, contest, late, public, board):
    s.save(contest, s.tiers({"OLS": 1}, board=board))
    early = contest.submit_off_by(cast.ann, 5, 5)["id"]
    with late():
        later = contest.submit_off_by(cast.ann, public, 1)["id"]
        assert (finals(contest, cast.ann), s.points(contest)["Ann"]) == ({early}, 100)
        s.succeeded(cast.ann.put(f"{contest.path}/finals", submissions=[later]))
    assert finals(contest, cast.ann) == {early, later}
    assert s.points(contest)["Ann"] == (100 if (board, public) == ("public", 6) else 90)


def test_the_way_to_an_early_reveal_says_that_it_can_lift_penalties(cast, contest, late):
    with late():
        contest.submit_off_by(cast.ann, 5, 5)
        assert "with no penalty" in cast.teacher.post(f"{contest.path}/reveal").text
        contest.change(late_days=1)
        assert (s.points(contest)["Ann"], "penalty" in contest.log()[0]) == (90, False)
        contest.change(late_days=0)
        assert (s.points(contest)["Ann"], "with no penalty" in contest.log()[0]) == (100, True)


def test_with_nothing_on_time_the_least_late_files_count(cast, contest, late):
    with late():
        first = {contest.submit_off_by(cast.ann, error, error)["id"] for error in (5, 6)}
    with late(1.5):
        contest.submit_off_by(cast.ann, 1, 1)
    assert (finals(contest, cast.ann), s.points(contest)["Ann"]) == (first, 90)


@pytest.mark.parametrize("change", ["extension", "deadline", "late_penalty"])
def test_a_file_that_no_longer_costs_anything_is_picked_again(cast, contest, late, change):
    contest.submit_off_by(cast.ann, 20, 20)
    with late():
        contest.submit_off_by(cast.ann, 5, 5)
        assert s.points(contest)["Ann"] == 0
        until = (contest.competition.deadline + timedelta(days=1)).isoformat()
        if change == "extension":
            team = s.rows(contest)["Ann"]["team_id"]
            s.succeeded(cast.teacher.patch(f"{contest.path}/teams/{team}/exceptions", extension=until))
        else:
            contest.change(**{change: until if change == "deadline" else 0})
        assert s.points(contest)["Ann"] == 100


def test_late_uploads_are_marked_in_every_list(cast, contest, late):
    s.save(contest, s.report())
    contest.submit_off_by(cast.ann, 5, 5)
    with late(1.5):
        sent = contest.submit_off_by(cast.bob, 4, 4)
        s.succeeded(s.attach(contest, cast.bob))
        own = cast.bob.web.get(f"{contest.page}/submissions").text
        assert LATE in own[own.index('id="history"') :]
        for page in (
            "manage/submissions",
            "leaderboard",
            "projector",
            f"submissions/{sent['id']}",
        ):
            text = cast.teacher.web.get(f"{contest.page}/{page}").text
            assert text.count(f'deadline"{LATE}') == 1, page
    listed = cast.teacher.get(f"{contest.path}/all-submissions").json()["items"]
    assert [one["days_late"] for one in listed] == [2, 0, 0]
    for board in ("public", "private"):
        assert [row["days_late"] for row in contest.rows(board)] == [2, 0, 0]
        exported = body_of(cast.teacher.get(f"{contest.path}/leaderboard.csv", board=board))
        assert data.from_csv(exported).days_late.tolist() == [2, 0, 0]
    for route, name, days in [
        ("submissions.zip", "submissions.csv", [0, 0, 2]),
        ("grades/finals.zip", "files.csv", [0, 2, 2]),
    ]:
        archive = zipfile.ZipFile(io.BytesIO(body_of(cast.teacher.get(f"{contest.path}/{route}"))))
        assert data.from_csv(archive.read(name)).days_late.tolist() == days


@pytest.mark.parametrize("released", [False, True])
def test_an_upgrade_keeps_a_revealed_board_unless_it_costs_unreleased_points(cast, contest, late, released):
    for person in (cast.ann, cast.bob):
        contest.submit_off_by(person, 5, 5)
    with late():
        better, worse = (contest.submit_off_by(*sent, 1)["id"] for sent in [(cast.ann, 4), (cast.bob, 6)])
    with late(6):
        s.succeeded(cast.teacher.post(f"{contest.path}/reveal"))
        if released:
            s.succeeded(s.release(contest))
    migration = import_module("competition.leaderboards.migrations.0004_keep_revealed_late_picks")
    migration.keep_late_picks(apps, None)
    picked = set(Submission.objects.filter(is_picked=True).values_list("pk", flat=True))
    assert picked == ({better, worse} if released else {better})
