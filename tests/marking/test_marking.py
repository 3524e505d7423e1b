"""Marks by rubric, on the screen and from a sheet; markers; codes for names; the zip."""

import csv
import io
import re
import zipfile

import openpyxl
import pytest

from competition.core.storage import delete_stored
from competition.handins.models import HandIn, Version
from tests.grading import schemes as s
from tests.handins.desk import Desk
from tests.support.cast import as_file, body_of, error_codes
from tests.support.leagues import ok
from tests.support.pages import form_values

RUBRIC = "Method: 6\nWriting: 4"


class Marking(Desk):
    """Ann, Bob and Cy have each handed in a script."""

    def __init__(self, contest, **settings):
        super().__init__(contest, "Essay", **{"by_person": True, "rubric": RUBRIC} | settings)
        self.staff, self.root = self.cast.assistant, f"{contest.page}/manage/hand-ins/{self.id}/marking"
        for number, person in enumerate((self.cast.ann, self.cast.bob, self.cast.cy)):
            ok(self.send(person, f"lm(y ~ x{number})".encode(), f"{person.user.name}.R"))

    def marks(self):
        return {one["name"]: one for one in ok(self.staff.get(f"{self.path}/marks"))["items"]}

    def column(self, name):
        return [one[name] for one in self.marks().values()]

    def give(self, name, **body):
        return self.staff.put(f"{self.path}/marks/{self.marks()[name]['code']}", **body)

    def change(self, **settings):
        return self.cast.teacher.patch(self.path, **settings)

    def screen(self, name):
        return f"{self.root}/work/{self.marks()[name]['code']}"

    def typed(self, name, *points, **fields):
        values = form_values(self.staff.web.get(self.screen(name)))
        names = [name for name in values if name.startswith("points_")]
        return values | dict(zip(names, points, strict=False)) | fields

    def sheet(self):
        text = body_of(self.staff.get(f"{self.path}/marks.csv")).decode("utf-8-sig")
        return list(csv.reader(io.StringIO(text)))

    def upload(self, rows, encoding="utf-8", delimiter=",", **fields):
        csv.writer(text := io.StringIO(), delimiter=delimiter).writerows(rows)
        return self.staff.send(f"{self.path}/marks", file=as_file(text.getvalue().encode(encoding)), **fields)

    def archive(self):
        return zipfile.ZipFile(io.BytesIO(body_of(self.staff.get(f"{self.path}/files.zip"))))


@pytest.fixture
def desk(contest):
    return Marking(contest)


def messages(response):
    return [error["message"] for error in response.json()["errors"]]


def test_students_see_points_and_comment_on_release_and_not_before(contest, cast):
    desk = Marking(contest, days=None)
    s.save(contest, s.report(hand_in=desk.id))
    for name in ("Ann", "Bob", "Cy"):
        s.succeeded(desk.give(name, points={"Method": 4.5, "Writing": 4}, comment=f"Clear, {name}."))
    contest.reveal()
    assert "Clear" not in cast.ann.get(f"{contest.path}/grade").text + cast.ann.get(desk.path).text
    s.succeeded(s.release(contest))
    own = cast.ann.web.get(f"{contest.page}/grade").text
    assert "Clear, Ann." in own
    assert "Method: 4.5 of 6" in own
    assert "Clear, Bob" not in own
    assert s.points(contest)["Ann"] == 85


def test_points_and_rubrics_are_checked(desk):
    for points in ({"Method": 6}, {"Method": 7, "Writing": 0}, {"Method": 1, "Writing": 1, "Luck": 1}, {}):
        assert error_codes(desk.give("Ann", points=points)) == ["points"]
    assert error_codes(desk.give("Ann")) == ["share"]
    for rubric in ("Method", "Method: 0", "A: 1\na: 2", ": 3"):
        assert error_codes(desk.change(rubric=rubric)) == ["rubric"]


def test_a_mark_outlasts_rewording_but_not_other_points(contest, desk):
    s.save(contest, s.report(hand_in=desk.id))
    desk.give("Ann", points={"Method": 3, "Writing": 4})
    for rubric in ("Methods: 6\nWriting: 4", "Writing: 4\nMethods: 6"):
        ok(desk.change(rubric=rubric))
        assert desk.marks()["Ann"]["state"] == "marked"
    ok(desk.change(rubric="Writing: 4\nMethods: 16"))
    assert (desk.marks()["Ann"]["state"], s.points(contest)["Ann"]) == ("rubric_changed", None)
    assert [value for name, value in desk.typed("Ann").items() if name.startswith("points_")] == ["4", ""]


def test_moving_on_saves_and_a_refusal_keeps_what_was_typed(desk):
    web, ann = desk.staff.web, desk.screen("Ann")
    half = web.post(ann, desk.typed("Ann", 3, comment="So far", go="next"))
    assert (half.status_code, form_values(half)["comment"]) == (422, "So far")
    assert web.post(ann, desk.typed("Ann", 3, 2, go="next")).url == desk.screen("Bob")
    assert web.post(desk.screen("Bob"), desk.typed("Bob", go="previous")).url == ann
    assert web.post(desk.screen("Cy"), desk.typed("Cy", go="next")).url == desk.root
    assert desk.column("share") == [0.5, None, None]


def test_a_stale_screen_is_refused_once(desk, cast):
    web, ann = desk.staff.web, desk.screen("Ann")
    for meanwhile in (
        lambda: desk.give("Ann", points={"Method": 0, "Writing": 0}),
        lambda: desk.send(cast.ann, b"newer", "new.R"),
    ):
        typed = desk.typed("Ann", 6, 4, go="next")
        meanwhile()
        before = desk.marks()
        refused = web.post(ann, typed | {"comment": typed["comment"] + "!"})
        assert (refused.status_code, desk.marks()) == (409, before)
        assert web.post(ann, form_values(refused) | {"go": "next"}).status_code == 302
        assert (desk.marks()["Ann"]["share"], desk.marks()["Ann"]["state"]) == (1, "marked")
    typed = desk.typed("Ann", 99, 1, save=1)
    desk.send(cast.ann, b"newest", "new.R")
    assert web.post(ann, typed).text.count("Another version counts by now") == 1
    typed = desk.typed("Ann", 1, 1, save=1)
    desk.change(rubric="")
    assert web.post(ann, typed).status_code == 409


def test_paging_past_a_replaced_file_does_not_confirm_its_mark(desk, cast):
    desk.give("Ann", share=1 / 3)
    desk.send(cast.ann, b"newer", "new.R")
    assert "given to another version" in desk.staff.web.get(desk.screen("Ann")).text
    desk.staff.web.post(desk.screen("Ann"), desk.typed("Ann", go="next"))
    assert desk.marks()["Ann"]["state"] == "replaced"
    desk.staff.web.post(desk.screen("Ann"), desk.typed("Ann", save=1))
    assert (desk.marks()["Ann"]["state"], desk.marks()["Ann"]["share"]) == ("marked", 1 / 3)


def test_the_picks_scores_and_code_stand_beside_the_work(contest, desk, cast):
    contest.change(final_picks=2)
    code = Desk(contest, "Code", days=None, for_picks=True)
    picks = [contest.submit_off_by(cast.ann, off, off + 10)["id"] for off in (1, 2, 3)]
    for pick in reversed(picks):
        ok(code.send(cast.ann, f"fit({pick})".encode(), "fit.py", submission=pick))
    own = ok(desk.staff.get(f"{desk.path}/marks/{desk.marks()['Ann']['code']}"))
    assert [(one["public"], round(one["private"])) for one in own["scores"]] == [(1, 121), (4, 144)]
    assert [one["role"] for one in own["files"]] == ["", "Code, final pick 1", "Code, final pick 2"]
    second = f"files/{own['files'][2]['id']}"
    assert f"fit({picks[1]})" in desk.staff.web.get(f"{desk.screen('Ann')}/{second}").text
    assert desk.staff.web.get(f"{desk.screen('Bob')}/{second}").status_code == 404
    assert sum("/pick-" in name for name in desk.archive().namelist()) == 2

    def marked():
        return next(one for one in ok(desk.staff.get(f"{code.path}/marks"))["items"] if one["versions"])

    s.succeeded(desk.staff.put(f"{code.path}/marks/{marked()['code']}", share=1))
    assert marked()["state"] == "marked"
    s.succeeded(cast.ann.put(f"{contest.path}/finals", submissions=[picks[0], picks[2]]))
    assert marked()["state"] == "replaced"
    s.save(contest, s.report(title="Code"))
    without_code = contest.submit_off_by(cast.ann, 4, 4)["id"]
    s.succeeded(cast.ann.put(f"{contest.path}/finals", submissions=[without_code]))
    contest.change(final_picks=1)
    assert s.points(contest)["Ann"] is None


def test_without_names_none_is_shown(contest, cast):
    desk = Marking(contest, anonymous=True)
    desk.send(cast.ann, b"x", "by.ann")
    seen, archive = [str(desk.marks()), str(desk.sheet()), desk.staff.web.get(desk.root).text], desk.archive()
    for code in desk.marks():
        desk.give(code, share=1)
        seen += [desk.staff.web.get(desk.screen(code)).text, contest.log()[0]]
        for file in ok(desk.staff.get(f"{desk.path}/marks/{code}"))["files"]:
            address = f"{desk.screen(code)}/files/{file['id']}"
            seen += [desk.staff.web.get(address).text, str(desk.staff.web.get(f"{address}/download").headers)]
    text = " ".join([*seen, *archive.namelist()])
    assert not re.findall(r"\b(?:Ann|Bob|Cy)\b|\.ann|@example", text)
    assert desk.column("user_ids") == [[], [], []]
    assert len(archive.namelist()) == 5
    assert desk.upload([["email", "mark"], ["ann@example.org", 50]]).status_code == 422


def test_staff_divide_what_is_left(desk, cast):
    teacher, assistant = cast.teacher.user.pk, cast.assistant.user.pk
    divide = lambda *users: desk.staff.put(f"{desk.path}/markers", users=users)  # noqa: E731
    assert error_codes(divide(cast.ann.user.pk)) == ["markers"]
    divide(assistant)
    desk.give("Ann", share=1)
    divide(assistant, teacher)
    first = desk.column("marker_id")
    assert (first[0], set(first[1:])) == (assistant, {assistant, teacher})
    divide(teacher, assistant)
    assert desk.column("marker_id") == first
    other = "Bob" if first[1] == assistant else "Cy"
    moved = desk.staff.web.post(f"{desk.screen('Ann')}?marker={assistant}", desk.typed("Ann", go="next"))
    assert moved.url == f"{desk.screen(other)}?marker={assistant}"
    divide()
    assert desk.column("marker_id") == [None] * 3


def test_a_sheet_comes_back_as_people_save_it(desk):
    desk.give("Cy", points={"Method": 1, "Writing": 1}, comment="=1+1\nsecond line")
    head, ann, bob, cy = rows = desk.sheet()
    assert cy[-2].startswith("'=")
    assert ok(desk.upload(rows))["changes"] == []
    ann[-4:-1], cy[-4] = ["4,5", "4", "Très bien; merci"], "6"
    assert len(ok(desk.upload(rows, "cp1252", ";", preview=True))["changes"]) == 2
    assert desk.column("share") == [None, None, 0.2]
    ok(desk.upload(rows, "cp1252", ";"))
    assert desk.column("share") == [0.85, None, 0.7]
    assert desk.column("comment") == ["Très bien; merci", "", "=1+1\nsecond line"]

    book = openpyxl.Workbook()
    for row in (head, [*bob[:-4], 3, 0.5, None, bob[-1]]):
        book.active.append(row)
    book.save(file := io.BytesIO())
    preview = desk.staff.web.post(f"{desk.root}/sheet", {"file": as_file(file.getvalue(), "marks.xlsx")})
    assert desk.staff.web.post(f"{desk.root}/sheet", form_values(preview)).url == desk.root
    ok(desk.upload([["Email", "Mark"], ["ANN@example.org", "90%"]]))
    assert desk.column("share") == [0.9, 0.35, 0.7]
    assert desk.column("comment")[0] == "Très bien; merci"


def test_a_sheet_with_faults_saves_nothing_and_names_the_lines(desk):
    ann, bob, cy = desk.column("code")
    rows = [["code", "mark"], [ann, 80], [ann, 70], [bob, "=A1"], [cy, 0.85], ["W1", 5], [bob, 101]]
    assert [text[:7] for text in messages(desk.upload(rows))] == [f"Line {n}:" for n in range(3, 8)]
    assert "Writing (out of 4)" in messages(desk.upload([["code", "Method"], [ann, 1]]))[0]
    assert desk.column("share") == [None] * 3


def test_an_old_sheet_or_preview_undoes_nothing(desk, cast):
    desk.give("Cy", points={"Method": 1, "Writing": 1})
    _head, ann, bob, _cy = rows = desk.sheet()
    ann[-4:-2] = bob[-4:-2] = [1, 1]
    text = "\n".join(",".join(map(str, row)) for row in rows).encode()
    preview = desk.staff.web.post(f"{desk.root}/sheet", {"file": as_file(text)})
    desk.send(cast.ann)
    for name in ("Bob", "Cy"):
        desk.give(name, share=1)
    replaced, changed = messages(desk.upload(rows))
    assert "Another version by Ann" in replaced
    assert "The mark of Bob has changed" in changed
    assert (
        "since the preview"
        in desk.staff.web.post(f"{desk.root}/sheet", form_values(preview), follow=True).text
    )
    assert desk.column("share") == [None, 1, 1]


def test_the_zip_goes_on_past_a_damaged_file(desk, cast):
    desk.send(cast.cy, b"newer", "Cy.R")
    delete_stored(Version.objects.get(filename="Ann.R").file)
    (ann, bob, cy), archive = desk.column("code"), desk.archive()
    assert archive.namelist() == [
        "marks.csv",
        f"Ann-{ann}/Ann.R.DAMAGED.txt",
        f"Bob-{bob}/Bob.R",
        f"Cy-{cy}/Cy.R",
        f"Cy-{cy}/other-versions/Cy_2.R",
    ]
    assert archive.read(f"Cy-{cy}/Cy.R") == b"newer"
    assert "damaged or missing" in desk.staff.web.get(desk.screen("Ann")).text


def test_a_clone_has_the_rubric(contest, cast):
    Desk(contest, rubric=RUBRIC, anonymous=True)
    ok(cast.teacher.send(f"{contest.path}/clone", course=cast.course.slug, days=30))
    assert list(HandIn.objects.values_list("rubric", "anonymous")) == [(RUBRIC, True)] * 2
