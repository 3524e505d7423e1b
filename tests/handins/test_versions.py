"""Handing in, and which version counts."""

import io
import zipfile
from datetime import timedelta

from django.utils import timezone

from competition.core.uploads import Upload
from competition.handins.intake import hand_in_file
from competition.handins.marks import give_mark
from competition.handins.models import Version
from tests.grading import schemes as s
from tests.handins.desk import Desk
from tests.support import data
from tests.support.cast import as_file, body_of, error_codes, in_days
from tests.support.leagues import ok
from tests.support.pages import form_values
from tests.support.teams import allow_teams, join


def test_the_last_on_time_counts_until_a_late_one_is_chosen(cast, contest, wait):
    desk, ann = Desk(contest, late_days=3, late_penalty=0.2), cast.ann
    s.save(contest, s.report(hand_in="Proposal"))
    assert desk.counted(ann) is None
    for content in (b"1", b"2"):
        assert desk.send(ann, content).status_code == 201
    wait(1.5)
    late = ok(desk.send(ann, b"3"))
    assert (late["counts"], late["late_share"], desk.counted(ann)) == (False, 0.2, b"2")
    ok(ann.post(f"{desk.path}/versions/{late['id']}/choose"))
    for person, content in ((ann, b"4"), (cast.bob, b"only")):
        desk.send(person, content)  # no later in days
    wait(1)
    for person in (ann, cast.bob):
        desk.send(person, b"dearer")
    assert (desk.counted(ann), desk.counted(cast.bob)) == (b"4", b"only")
    give_mark(contest.access(cast.assistant), desk.id, ann.user.pk, 0.9)
    assert s.points(contest) == {"Ann": 72, "Bob": None, "Cy": 0}
    ok(desk.extend(ann, 1))
    assert desk.counted(ann) == b"dearer"
    assert s.points(contest)["Ann"] is None  # another file counts than the one that was marked
    assert cast.bob.get(f"{desk.path}/versions/{late['id']}/file").status_code == 404
    assert Version.objects.count() == 7


def test_a_retry_is_one_version_and_the_last_byte_decides(cast, contest, wait):
    desk, arrived = Desk(contest), timezone.now()
    first = ok(desk.send(cast.ann, key="k"))
    wait(2)
    assert ok(desk.send(cast.ann, key="k")) == first
    assert desk.send(cast.ann).status_code == desk.send(cast.ann, b"other", key="k").status_code == 403
    hand_in_file(contest.access(cast.ann), desk.id, Upload("a.pdf", b"slow", arrived + timedelta(hours=2)))
    hand_in_file(contest.access(cast.ann), desk.id, Upload("a.pdf", b"slower", arrived + timedelta(hours=1)))
    assert desk.counted(cast.ann) == b"slow"
    ok(cast.teacher.patch(desk.path, deadline=in_days(-9), late_days=1))
    assert desk.own(cast.ann)["days_late"] == 0


def test_what_is_refused(cast, contest):
    desk = Desk(contest, file_types="PDF, *.tar.gz", max_megabytes=0.001)
    assert (
        error_codes(desk.send(cast.ann, name="a.docx")) == error_codes(desk.send(cast.ann, b"")) == ["file"]
    )
    assert desk.send(cast.ann, b"x" * 1001).status_code == 413
    assert desk.send(cast.teacher).status_code == 403
    assert desk.send(cast.ann, b"x" * 1000, "A.Tar.GZ").status_code == 201
    for settings in (
        {"by_person": True},
        {"title": " "},
        {"deadline": None, "late_days": 1},
        {"late_penalty": 2},
    ):
        assert cast.teacher.patch(desk.path, **settings).status_code == 422, settings
    assert error_codes(cast.teacher.post(f"{contest.path}/hand-ins", title="proposal")) == ["title"]
    assert error_codes(cast.teacher.delete(desk.path)) == ["has_work"]
    s.save(contest, s.report(hand_in=(empty := Desk(contest, "Empty")).id))
    assert error_codes(cast.teacher.delete(empty.path)) == ["graded"]
    assert error_codes(desk.extend(cast.ann, 0.5)) == ["extension"]


def test_a_reflection_after_the_reveal_is_personal_and_holds_up_the_release(cast, contest):
    allow_teams(contest)
    join(contest, cast.ann, cast.bob)
    desk = Desk(contest, "Reflection", 30, by_person=True)
    s.save(contest, s.report(title="Reflection"))
    contest.reveal()
    ok(desk.send(cast.ann))
    give_mark(contest.access(cast.teacher), desk.id, cast.ann.user.pk, 0.5, "Secret")
    assert desk.counted(cast.bob) is None
    assert "Secret" not in cast.ann.web.get(desk.page).text + cast.ann.get(desk.path).text
    assert "can still be handed in" in s.release(contest).text
    ok(cast.teacher.patch(desk.path, deadline=in_days(-1)))
    ok(s.release(contest))
    assert s.points(contest) == {"Ann": 50, "Bob": 0, "Cy": 0}


def test_code_is_asked_for_each_final_pick_and_costs_no_prediction(cast, contest):
    desk, ann = Desk(contest, "Code", None, for_picks=True), cast.ann
    assert desk.send(ann).status_code == 409
    first, second = (contest.submit_off_by(ann, error, error)["id"] for error in (5, 4))
    assert [ok(desk.send(ann, code))["submission_id"] for code in (b"second", b"first")] == [second, first]
    assert desk.own(ann)["state"] == "handed_in"
    best = contest.submit_off_by(ann, 1, 1)["id"]
    assert (desk.own(ann)["missing_picks"], desk.counted(ann, submission=second)) == ([best], b"second")
    assert f"Final pick no. {best} has no file" in ann.web.get(f"{contest.page}/submissions").text
    assert contest.rows("private")[0]["score"] == 1
    contest.submit(cast.bob)
    assert error_codes(desk.send(cast.bob, submission=best)) == ["submission"]


def test_the_page_keeps_a_file_once_and_tells_of_a_teammates(cast, contest):
    allow_teams(contest)
    join(contest, cast.ann, cast.bob)
    desk, web = Desk(contest), cast.ann.web
    pages = (f"/courses/{cast.course.slug}/", f"{contest.page}/")
    assert all(desk.page in web.get(page).text for page in pages)
    stale = form_values(web.get(desk.page))
    desk.send(cast.bob, b"his", "bob.pdf")
    for _ in range(2):
        answer = web.post(desk.page, stale | {"file": as_file(b"hers", "ann.pdf")}, follow=True)
        assert "A teammate sent bob.pdf" in answer.text
    assert (Version.objects.count(), desk.counted(cast.bob)) == (2, b"hers")
    assert not any(desk.page in web.get(page).text for page in pages)


def test_the_gradebooks_zip_has_every_hand_in(cast, contest):
    allow_teams(contest)
    join(contest, cast.ann, cast.bob)
    proposal, report = Desk(contest), Desk(contest, "Report")
    reflection = Desk(contest, "Reflection", by_person=True)
    s.save(contest, s.report(title="Proposal"), s.report())
    sent = [
        (proposal, cast.ann),
        *((reflection, one) for one in (cast.ann, cast.bob, cast.cy)),
        (report, cast.bob),
    ]
    for number, (desk, person) in enumerate(sent):
        ok(desk.send(person, b"%d" % number))
    archive = zipfile.ZipFile(io.BytesIO(body_of(cast.teacher.get(f"{contest.path}/grades/finals.zip"))))
    index = data.from_csv(archive.read("files.csv"))
    assert sorted((archive.read(row.path), row.kind, row.names) for row in index.itertuples()) == [
        (b"0", "Proposal", "Ann; Bob"),
        (b"1", "Reflection", "Ann"),
        (b"2", "Reflection", "Bob"),
        (b"3", "Reflection", "Cy"),
        (b"4", "Report", "Ann; Bob"),
    ]
