"""Hand-ins through merges, splits, rounds, clones and reminders."""

import io
import zipfile
from datetime import timedelta

from django.core import mail

from competition.core.storage import read_stored
from competition.handins.models import HandIn, Version
from competition.notices.calendar import calendar_of
from competition.notices.sending import queue_reminders
from tests.grading import schemes as s
from tests.handins.desk import Desk
from tests.support.cast import as_file, body_of, drain
from tests.support.leagues import Season, ok
from tests.support.teams import allow_teams, join, leave


def test_a_hand_in_follows_the_team_only_until_its_deadline(cast, contest, wait):
    allow_teams(contest)
    past, ahead, people = Desk(contest), Desk(contest, "Report", 4), (cast.ann, cast.bob, cast.cy)
    for desk in (past, ahead):
        for person, content in ((cast.ann, b"a"), (cast.bob, b"b")):
            ok(desk.send(person, content))
    ok(ahead.extend(cast.bob, 9))
    wait(2)
    for person in people[1:]:
        ok(join(contest, cast.ann, person))
    assert [past.counted(one) for one in people] == [b"a", b"b", b"a"]
    assert [ahead.counted(one) for one in people] == [b"b"] * 3
    assert ahead.own(cast.ann)["deadline"] == ok(cast.teacher.get(ahead.path))["deadline"]
    leave(contest, cast.ann)
    assert [past.counted(one) for one in people] == [b"a", b"b", None]
    assert [ahead.counted(one) for one in people] == [None, b"b", b"b"]
    groups = [item["user_ids"] for item in ok(cast.teacher.get(f"{past.path}/students"))["items"]]
    assert groups == [[one.user.pk] for one in people]


def test_passing_through_a_team_after_the_deadline_gains_no_share(cast, contest, wait):
    allow_teams(contest)
    desk, people = Desk(contest), (cast.ann, cast.bob, cast.cy)
    ok(join(contest, cast.ann, cast.bob))
    ok(desk.send(cast.ann, b"ours"))
    wait(2)
    ok(join(contest, cast.ann, cast.cy))
    assert desk.counted(cast.cy) == b"ours"
    for leaver in (cast.cy, cast.bob):
        leave(contest, leaver)
    assert [desk.counted(one) for one in people] == [b"ours", b"ours", None]


def test_an_extension_in_a_draft_round_goes_to_the_team_that_carries_over(cast):
    season = Season(cast, rounds=2)
    for contest in season.rounds:
        allow_teams(contest)
    ok(join(season.rounds[0], cast.ann, cast.bob))
    desk = Desk(season.rounds[1], days=30)
    ok(desk.extend(cast.bob, 35))
    season.play(1, ann=1)
    deadline = ok(cast.teacher.get(desk.path))["deadline"]
    assert desk.own(cast.ann)["deadline"] == desk.own(cast.bob)["deadline"] > deadline


def test_a_leagues_hand_in_goes_on_with_the_teams(cast):
    season = Season(cast, rounds=2)
    allow_teams(season.rounds[0])
    allow_teams(season.rounds[1])
    desk = Desk(season, "Essay", 40)
    ok(join(season.rounds[0], cast.ann, cast.bob))
    ok(desk.send(cast.ann, b"ours"))
    season.play(1, ann=1)
    ok(join(season.rounds[1], cast.ann, cast.cy))
    assert [desk.counted(one) for one in (cast.ann, cast.bob, cast.cy)] == [b"ours"] * 3
    ok(cast.teacher.put(f"{season.path}/grades/scheme", parts=[s.report(title="Essay")]))
    assert "“Essay” has not been marked" in " ".join(
        ok(cast.teacher.get(f"{season.path}/grades"))["problems"]
    )
    assert cast.teacher.delete(season.path).status_code == 403
    clone = ok(cast.teacher.post(f"{season.path}/clone", days=364))["slug"]
    assert HandIn.objects.get(league__slug=clone).folders.count() == 0


def test_clones_and_files_have_the_settings_and_no_work(cast, contest):
    desk = Desk(contest, by_person=True, late_days=2, file_types="pdf", instructions="One page")
    s.save(contest, s.report(title="Idea", hand_in=desk.id), s.report())
    ok(desk.send(cast.ann))
    ok(cast.teacher.send(f"{contest.path}/clone", days=364))
    archive = zipfile.ZipFile(io.BytesIO(body_of(cast.teacher.get(f"{contest.path}/export"))))
    files = {
        "definition" if name.endswith(".toml") else "data": as_file(archive.read(name), name)
        for name in archive.namelist()
    }
    ok(cast.teacher.send("/competition-files", shift_days=364, **files))
    old, *copies = HandIn.objects.filter(title="Proposal").order_by("pk")
    assert len(copies) == 2
    for new in copies:
        assert new.deadline - old.deadline == timedelta(days=364)
        assert (new.by_person, new.late_days, new.instructions, new.folders.count()) == (
            True,
            2,
            "One page",
            0,
        )
        parts = ok(cast.teacher.get(f"/competitions/{new.competition.slug}/grades/scheme"))["parts"]
        assert [part["hand_in"] for part in parts] == [
            one.pk for one in new.competition.hand_ins.order_by("pk")
        ]


def test_reminders_and_the_calendar_go_by_ones_own_deadline(cast, contest, settings):
    settings.EMAIL_HOST = "127.0.0.1"  # pytest-django keeps mail in memory
    desk = Desk(contest, days=0.5)
    desk.send(cast.ann)
    ok(desk.extend(cast.bob, 5))
    for _ in range(2):
        queue_reminders()
        drain()
    assert [(one.to, desk.page in one.body) for one in mail.outbox] == [([cast.cy.user.email], True)]
    calendar = calendar_of(cast.course.memberships.get(user=cast.bob.user), "").decode()
    assert desk.own(cast.bob)["deadline"][:19].replace("-", "").replace(":", "") in calendar


def test_anonymising_removes_a_personal_file_and_keeps_a_shared_one(cast, contest):
    allow_teams(contest)
    join(contest, cast.ann, cast.bob)
    for desk in (Desk(contest), Desk(contest, "Reflection", by_person=True)):
        ok(desk.send(cast.ann))
    ok(cast.teacher.post(f"/courses/{cast.course.slug}/people/{cast.ann.user.pk}/anonymise"))
    assert [read_stored(one.file) for one in Version.objects.order_by("pk")] == [b"work", b"(removed)"]
