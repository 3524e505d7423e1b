import csv
import io
import json
import zipfile

import pytest
from django.utils import timezone

from competition.accounts.models import User
from competition.courses.models import Membership
from competition.grading.queries import released_grades
from competition.grading.tasks import notice_outdated_releases
from scoring import language
from tests.grading import schemes as s
from tests.support.cast import as_file, body_of, error_codes

FORMULA = '=HYPERLINK("http://127.0.0.1/","<script>alert(1)</script>")'


@pytest.fixture
def graded(cast, contest):
    """Ann has 100 points, Bob 20 and Cy none."""
    s.add_baseline(contest)
    contest.submit_off_by(cast.ann, 9, 8)
    contest.submit_off_by(cast.bob, 12, 13)
    s.save(contest, s.line())
    return contest


def override(contest, person, points, reason="Illness"):
    return contest.cast.teacher.put(
        f"{contest.path}/grades/overrides/{person.user.pk}", points=points, reason=reason
    )


def export(contest, layout):
    return contest.cast.assistant.get(f"{contest.path}/grades.csv", layout=layout)


def table(contest, layout):
    return list(csv.reader(io.StringIO(body_of(s.succeeded(export(contest, layout))).decode())))


def test_nothing_final_before_the_reveal(cast, graded):
    for response in (s.release(graded), export(graded, "canvas"), export(graded, "moodle")):
        assert error_codes(response) == ["not_revealed"]
    assert "provisional" in export(graded, "full")["Content-Disposition"]
    assert released_grades(graded.competition) == []


def test_before_the_release_every_student_sees_the_same(cast, graded):
    override(graded, cast.ann, 77)
    before = s.own(graded, cast.ann)
    graded.reveal()
    assert before == s.own(graded, cast.ann) == s.own(graded, cast.bob)
    assert before["grade"] is None
    assert "“OLS”" in before["rules"][0]["text"]


def test_a_student_sees_their_working_and_no_classmate(cast, graded):
    graded.reveal()
    s.succeeded(s.release(graded))
    seen = s.own(graded, cast.bob)
    assert seen["grade"]["points"] == 20
    assert (
        "scored 169 on the private rows. That is worse than “OLS” (100)"
        in seen["grade"]["parts"][0]["working"]
    )
    page = cast.bob.web.get(f"{graded.page}/grade").text
    assert "20 out of 100" in page
    for secret in ("Ann", s.rows(graded)["Ann"]["team"]):
        assert secret not in page + json.dumps(seen)


def test_changes_reach_students_only_with_the_next_release(cast, graded):
    graded.reveal()
    s.release(graded)
    notice_outdated_releases()
    seen = s.own(graded, cast.bob)
    assert not s.book(graded)["out_of_date"]
    override(graded, cast.bob, 55.555)
    s.save(graded, s.line(title="Renamed", points=60))
    assert s.own(graded, cast.bob) == seen
    assert [points for _, points, _ in released_grades(graded.competition)] == [100, 20, 0]
    assert s.book(graded)["out_of_date"]
    assert "out of date" in cast.assistant.web.get(f"{graded.page}/manage/grades").text
    assert error_codes(export(graded, "canvas")) == ["out_of_date"]
    s.succeeded(s.release(graded))
    grade = s.own(graded, cast.bob)["grade"]
    assert (grade["points"], grade["before_override"], grade["override_reason"]) == (55.56, 12, "Illness")
    assert released_grades(graded.competition)[1] == (cast.bob.user.pk, 55.56, 60)
    s.succeeded(cast.teacher.delete(f"{graded.path}/grades/release"))
    assert s.own(graded, cast.bob)["grade"] is None
    for words in ("Saved the grading scheme", "Set the grade of Bob to 55.56", "again, with 3", "Withdrew"):
        assert any(words in line for line in graded.log())


def test_the_log_says_once_that_a_correction_outdated_the_release(cast, graded):
    def told():
        notice_outdated_releases()
        return sum("out of date" in line for line in graded.log())

    graded.reveal()
    s.release(graded)
    graded.submit(cast.ann)
    assert told() == 0
    entry = cast.ann.get(f"{graded.path}/submissions").json()["items"][-1]
    cast.teacher.post(f"/submissions/{entry['id']}/invalidate", reason="Copied")
    assert told() == 1
    override(graded, cast.cy, 1)
    assert told() == 1
    assert [name for name, row in s.rows(graded).items() if row["changed"]] == ["Ann", "Cy"]


def test_enrolment_after_the_release(cast, graded):
    graded.reveal()
    s.release(graded)
    newcomer = cast.student("di")
    Membership.objects.filter(user=cast.cy.user).update(dropped_at=timezone.now())
    assert s.own(graded, newcomer)["grade"] is None
    assert s.book(graded)["out_of_date"]
    assert [grade.user_id for grade in released_grades(graded.competition)] == [
        cast.ann.user.pk,
        cast.bob.user.pk,
    ]


def test_a_listed_student_finds_their_grade_on_joining(cast, graded):
    listed = as_file(b"Name,Email\nDi Dunn,di@example.org\n", "class.csv")
    s.succeeded(cast.teacher.send(f"/courses/{cast.course.slug}/roster", file=listed))
    place = Membership.objects.not_joined().get()
    s.succeeded(override(graded, place, 12))
    graded.reveal()
    s.succeeded(s.release(graded))
    s.succeeded(cast.outsider.post("/places/take", link=place.link_secret))
    assert s.own(graded, cast.outsider)["grade"]["points"] == s.points(graded)["Di Dunn"] == 12
    assert not s.book(graded)["out_of_date"]


@pytest.mark.parametrize(
    ("points", "reason"), [(-1, "x"), (101, "x"), (float("nan"), "x"), (5, " "), (5, "a\0"), (5, "x" * 501)]
)
def test_an_override_with_bad_points_or_a_bad_reason_is_refused(cast, contest, points, reason):
    s.save(contest, s.report())
    assert override(contest, cast.ann, points, reason).status_code == 422


def test_an_override_is_for_a_student_and_within_the_scheme(cast, graded):
    assert {override(graded, person, 1).status_code for person in (cast.assistant, cast.outsider)} == {404}
    override(graded, cast.cy, 90)
    s.save(graded, s.line(points=50))
    assert s.points(graded)["Cy"] is None
    cast.teacher.delete(f"{graded.path}/grades/overrides/{cast.cy.user.pk}")
    assert s.points(graded)["Cy"] == 0


def test_files_for_canvas_and_moodle(cast, graded):
    fields = {
        "Student": "Archer, Ann",
        "ID": "71",
        "SIS User ID": "007",
        "SIS Login ID": "aa",
        "Section": "A",
    }
    moodle = {"ID number": "m-1", "Email address": "Ann@Example.org"}
    Membership.objects.filter(user=cast.ann.user).update(lms_fields=fields | moodle)
    Membership.objects.filter(user=cast.bob.user).update(student_id="0042", listed_name="Bob Baker")
    User.objects.filter(pk=cast.cy.user.pk).update(name="Points Possible")
    graded.reveal()
    assert table(graded, "canvas") == [
        [*fields, "Wages"],
        ["Points Possible", "", "", "", "", "100.0"],
        [*fields.values(), "100.0"],
        ["Bob Baker", "", "0042", "bob@example.org", "", "20.0"],
        ["Points possible", "", "", "cy@example.org", "", "0.0"],
    ]
    assert table(graded, "moodle")[:3] == [
        ["Full name", *moodle, "Wages", "Feedback"],
        ["Ann", *moodle.values(), "100.0", "Score: 100.00 of 100."],
        ["Bob Baker", "0042", "bob@example.org", "20.0", "Score: 20.00 of 100."],
    ]


def test_formulas_and_markup_stay_text(cast, graded):
    User.objects.filter(pk=cast.ann.user.pk).update(name=FORMULA)
    s.save(graded, s.line(title=FORMULA), s.report())
    s.attach(graded, cast.ann, name="=1+1<script>.html")
    s.mark(graded, FORMULA, 1, comment=FORMULA)
    override(graded, cast.ann, 5, FORMULA)
    graded.reveal()
    s.succeeded(s.release(graded))
    archive = zipfile.ZipFile(io.BytesIO(body_of(cast.teacher.get(f"{graded.path}/grades/finals.zip"))))
    tables = [table(graded, layout) for layout in ("full", "canvas", "moodle")]
    for rows in [*tables, list(csv.reader(io.StringIO(archive.read("files.csv").decode())))]:
        cells = [cell for row in rows for cell in row]
        assert f"'{FORMULA}" in cells
        assert not [cell for cell in cells if cell.startswith("=")]
    staff_pages = ["", "/scheme", f"/students/{cast.ann.user.pk}"]
    pages = [cast.teacher.web.get(f"{graded.page}/manage/grades{path}") for path in staff_pages]
    for page in [*pages, cast.ann.web.get(f"{graded.page}/grade")]:
        assert "&lt;script&gt;alert(1)" in page.text
        assert "<script>" not in page.text


def test_only_figures_and_the_staff_s_own_words_put_a_release_out_of_date(cast, graded, monkeypatch):
    s.save(graded, s.line(), s.report())
    s.attach(graded, cast.ann)
    s.mark(graded, "Ann", 1, comment="Clear.")
    override(graded, cast.bob, 50, "Ill")
    graded.reveal()
    s.succeeded(s.release(graded))
    with monkeypatch.context() as reworded:
        reworded.setattr(language._catalogue, "gettext", "«{}»".format)
        assert s.rows(graded)["Ann"]["grade"]["parts"][1]["working"] == "«Marked 100%.» Clear."
        assert not s.book(graded)["out_of_date"]
        assert export(graded, "canvas").status_code == 200
    for name, change in [
        ("Ann", lambda: s.mark(graded, "Ann", 1, comment="Very clear.")),
        ("Bob", lambda: override(graded, cast.bob, 50, "Away")),
        ("Bob", lambda: override(graded, cast.bob, 51, "Away")),
    ]:
        change()
        assert [name for name, row in s.rows(graded).items() if row["changed"]] == [name]
        s.succeeded(s.release(graded))


def test_removing_an_override_asks_first(cast, graded):
    s.save(graded, s.report())
    override(graded, cast.bob, 50)
    page = f"{graded.page}/manage/grades/students/{cast.bob.user.pk}/remove-override"
    assert "<h1>Remove the" in cast.teacher.web.get(page).text
    assert s.points(graded)["Bob"] == 50
    cast.teacher.web.post(page)
    assert s.points(graded)["Bob"] == 0


def test_translation_changes_no_heading_that_a_program_reads(graded, monkeypatch):
    graded.reveal()
    layouts = ("canvas", "moodle", "full")
    before = {layout: table(graded, layout) for layout in layouts}
    monkeypatch.setattr(language._catalogue, "gettext", "«{}»".format)
    after = {layout: table(graded, layout) for layout in layouts}
    assert after["canvas"] == before["canvas"]
    assert [after[layout][0] for layout in layouts] == [before[layout][0] for layout in layouts]
    assert after["moodle"][1] == [*before["moodle"][1][:-1], "«Score: 100.00 of 100.»"]
