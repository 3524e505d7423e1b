import io
import re
import zipfile
from dataclasses import replace

import pytest

from competition.grading.models import ReleasedGrade
from competition.handins.intake import MAX_VERSIONS
from competition.hosting.locking import locked
from competition.team_rules.merging import merge
from competition.teams.queries import team_of
from tests.grading import schemes as s
from tests.support import data
from tests.support.cast import body_of, error_codes


@pytest.fixture
def pick(cast, contest):
    s.save(contest, s.report())
    return contest.submit_off_by(cast.ann, 5, 5)


def test_a_report_is_attached_replaced_and_marked(cast, contest, pick):
    first = s.succeeded(s.attach(contest, cast.ann, b"one")).json()
    assert first["submission_id"] == pick["id"]
    assert s.points(contest) == {"Ann": None, "Bob": 0, "Cy": 0}
    s.mark(contest, "Ann", 0.7)
    assert s.points(contest)["Ann"] == 70
    s.attach(contest, cast.ann, b"<script>alert(1)</script>", "notebook.html")
    assert (
        "replaced after it was marked. Mark it again. This concerns “Ann”" in s.book(contest)["problems"][0]
    )
    assert error_codes(s.mark(contest, "Ann", 0.7, report_id=first["id"])) == ["replaced"]
    contest.reveal()
    assert error_codes(s.release(contest)) == ["incomplete"]
    assert error_codes(cast.teacher.get(f"{contest.path}/grades.csv", layout="moodle")) == ["incomplete"]
    s.mark(contest, "Ann", 0.9, comment="Clear.")
    s.release(contest)
    assert s.own(contest, cast.ann)["grade"]["parts"][0]["working"] == "Marked 90%. Clear."
    file = cast.ann.get(f"{contest.path}/grade/report")
    assert body_of(file) == b"<script>alert(1)</script>"
    assert (file["Content-Type"], file["Content-Disposition"][:10]) == (
        "application/octet-stream",
        "attachment",
    )
    assert cast.bob.get(f"{contest.path}/grade/report").status_code == 404


def test_what_is_refused(cast, contest, pick, settings):
    others = contest.submit(cast.bob)
    contest.submit_off_by(cast.ann, 4, 4)
    worst = contest.submit_off_by(cast.ann, 9, 9)
    for submission in (others["id"], worst["id"], 10**30):
        assert error_codes(s.attach(contest, cast.ann, submission=submission)) == ["submission"]
    assert error_codes(s.attach(contest, cast.ann, b"")) == ["file"]
    assert s.attach(contest, cast.cy).status_code == 409
    assert s.attach(contest, cast.ann, b"x" * 25_000_001).status_code == 413
    for share in (-0.1, 1.1, float("nan")):
        assert s.mark(contest, "Ann", share).status_code == 422
    assert s.mark(contest, "Ann", 1, comment="\0").status_code == 422
    settings.LIMITS = replace(settings.LIMITS, upload_bytes=3)
    assert s.attach(contest, cast.ann, b"four").status_code == 413
    contest.close()
    assert error_codes(s.attach(contest, cast.ann, b"x")) == ["closed"]
    assert s.own(contest, cast.ann)["report"] is None


def test_replacing_has_a_limit(cast, contest, pick):
    statuses = [s.attach(contest, cast.ann).status_code for _ in range(MAX_VERSIONS + 1)]
    assert statuses == [201] * MAX_VERSIONS + [429]


def test_a_report_survives_a_merge(cast, contest, pick):
    contest.submit(cast.bob)
    s.attach(contest, cast.ann, b"Ann's")
    access = contest.access(cast.teacher)
    with locked(access.competition):
        merge(access, *(team_of(access.competition, one.user) for one in (cast.bob, cast.ann)))
    assert body_of(cast.bob.get(f"{contest.path}/grade/report")) == b"Ann's"


def test_the_archive_has_final_picks_and_the_last_report(cast, contest, pick):
    contest.submit_off_by(cast.ann, 9, 9)
    best = contest.submit_off_by(cast.ann, 4, 4)
    s.attach(contest, cast.ann, b"old")
    s.attach(contest, cast.ann, b"new", "My Report.v2.Rmd")
    archive = zipfile.ZipFile(io.BytesIO(body_of(cast.assistant.get(f"{contest.path}/grades/finals.zip"))))
    index = data.from_csv(archive.read("files.csv"))
    assert list(index.submission) == [pick["id"], best["id"], best["id"]]
    assert sorted(archive.namelist()) == sorted(["files.csv", *index.path])
    assert index.path[2].endswith("my-report.v2.rmd")
    files = [data.to_csv(data.off_by(contest.solution, error, error)) for error in (5, 4)]
    assert [archive.read(path) for path in index.path] == [*files, b"new"]


def test_a_disqualified_team_s_report_is_not_to_be_marked(cast, contest, pick):
    contest.submit(cast.bob)
    for person in (cast.ann, cast.bob):
        s.attach(contest, person)
    ann, bob = (s.rows(contest)[name]["team_id"] for name in ("Ann", "Bob"))
    s.succeeded(cast.teacher.post(f"{contest.path}/teams/{ann}/disqualify", reason="Copied"))
    listed = cast.assistant.get(f"{contest.path}/grades/reports").json()["items"]
    assert {item["team_id"]: item["is_due"] for item in listed} == {ann: False, bob: True}


@pytest.mark.parametrize(("worth", "share", "shown"), [(17.5, 0.75, "13.13"), (10.125, 1, "10.13")])
def test_points_are_rounded_alike_everywhere(cast, contest, pick, worth, share, shown):
    s.save(contest, s.report(points=worth))
    s.attach(contest, cast.ann)
    s.mark(contest, "Ann", share)
    contest.reveal()
    s.succeeded(s.release(contest))
    assert s.book(contest)["out_of"] >= float(shown)
    answers = [
        cast.ann.web.get(f"{contest.page}/grade"),
        cast.ann.get(f"{contest.path}/grade"),
        *(cast.teacher.web.get(f"{contest.page}/manage/grades{page}") for page in ("", "/scheme")),
        cast.teacher.get(f"{contest.path}/grades"),
        *(cast.teacher.get(f"{contest.path}/grades.csv", layout=name) for name in ("full", "moodle")),
    ]
    for answer in answers:
        text = body_of(answer).decode()
        assert shown in text
        assert not re.search(rf"[\s>,]{shown[:-1]}2", re.sub("(?s)<figure.*</figure>", "", text))

    for released in ReleasedGrade.objects.filter(user=cast.ann.user):  # as 0.1.0 stored it
        released.working["parts"][0] |= {"points": worth * share, "out_of": worth}
        released.working["out_of"] = worth
        released.save()
    assert not s.book(contest)["out_of_date"]
    assert s.own(contest, cast.ann)["grade"]["parts"][0]["points"] == worth * share
    assert shown in cast.ann.web.get(f"{contest.page}/grade").text
