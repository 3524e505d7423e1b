"""A term of four hand-ins, extensions, a league and curves, against a calculation that shares no code."""

import re

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.browser.test_class_to_gradebook import (
    FORMULA,
    NAMES,
    SCRIPT,
    Uploads,
    import_class,
    join,
    merge,
    publish,
    read_export,
    shows,
)
from tests.support import data
from tests.support.browser import choose_file, download, follow, look, press, sign_in_by_link
from tests.support.cast import in_days
from tests.support.services import wait_for

CLASS = range(12)
LEADER, MATE, EXTENDED, TWICE_LATE, ONCE_LATE, REVISER, IDLE = 0, 1, 2, 3, 4, 5, 11
TEAMS = [student for student in CLASS if student not in (MATE, IDLE)]
WAGES = "/competitions/wages"
HAND_INS = {
    "Proposal": {"deadline": 2, "late_days": 3},
    "Code": {"for_picks": True},
    "Report": {"rubric": "Method: 6\nWriting: 4"},
    "Reflection": {"deadline": 60, "late_days": 2, "by_person": True},
}
CHANCE = np.random.default_rng(0)
MARKS = pd.DataFrame(CHANCE.integers(10, 21, (len(CLASS), 4)) / 20, columns=list(HAND_INS))
ERRORS = pd.DataFrame(CHANCE.uniform(1, 9, (len(CLASS), 3)), columns=["Wages", 0, 1])


class Term:
    """Two students use the pages, and the others the API."""

    def __init__(self, site, new_page):
        (self.staff,) = site.add_users("teacher", instructor=True)
        self.url, self.teacher, self.paths = site.url, sign_in_by_link(new_page(), self.staff), {}
        links = import_class(self.teacher, len(CLASS))
        *_, self.truth = publish(self.teacher)
        self.course = self.staff.get(WAGES)["course"]
        self.pages = {student: join(new_page(), links[student]) for student in (LEADER, MATE)}
        others = [student for student in CLASS if student not in self.pages]
        self.remotes = dict(zip(others, site.add_users(*(f"s{n}" for n in others)), strict=True))
        for student, remote in self.remotes.items():
            remote.call("POST", "/places/take", 200, json={"link": links[student]})

    def visit(self, path, *links):
        self.teacher.goto(self.url + path)
        follow(self.teacher, *links)
        return self.teacher

    def add_hand_in(self, title, deadline=None, **settings):
        page = self.visit("/c/wages/manage/hand-ins", "New hand-in")
        settings |= {"title": title, "deadline": in_days(deadline)[:16] if deadline else ""}
        for name, value in settings.items():
            field = page.locator(f"main [name={name}]")
            if value is True:
                field.check()
            else:
                field.fill(str(value))
        press(page, "Add the hand-in")
        (added,) = (one for one in self.staff.get(f"{WAGES}/hand-ins")["items"] if one["title"] == title)
        self.paths[title] = f"{WAGES}/hand-ins/{added['id']}"

    def hand_in(self, title, *students, status=201):
        for student in students:
            content = f"# {title} of {student}\n\n{SCRIPT}".encode()
            if page := self.pages.get(student):
                follow(page, "Hand-ins", title)
                choose_file(page, "Your file", content, "work.md")
                press(page, "Hand in")
                shows(page, "work.md is handed in.")
            else:
                file = {"file": ("work.md", content)}
                self.remotes[student].call("POST", f"{self.paths[title]}/file", status, files=file)

    def let_pass(self, title, days):
        """Its deadline went by so long ago, but for the student who gets an extension."""
        self.staff.call("PATCH", self.paths[title], 200, json={"deadline": in_days(-days)})
        self.extend("/c/wages/manage/hand-ins", title, button="Save")

    def extend(self, path, *links, button):
        page = self.visit(path, *links)
        page.locator("tr", has_text=NAMES[EXTENDED]).get_by_role("link").first.click()
        page.get_by_label("Own deadline").fill(in_days(50)[:16])
        press(page, button)
        expect(page.locator(".notice.success")).to_be_visible()

    def mark(self):
        page = self.visit("/c/wages/manage/hand-ins", "Report", "Mark")
        page.locator("tr", has_text=FORMULA).get_by_role("link").first.click()
        shows(page, f"Report of {MATE}", SCRIPT)
        for criterion, most in (("Method", 6), ("Writing", 4)):
            page.get_by_label(criterion).fill(f"{most * MARKS.Report[LEADER]:g}")
        look(page, "term-marking")
        press(page, "Back to the list")
        rows = self.staff.get(f"/courses/{self.course}/grades")["rows"]
        number = {row["user_id"]: int(row["student_id"]) for row in rows}
        for title, path in self.paths.items():
            for work in self.staff.get(f"{path}/marks")["items"]:
                if work["state"] != "marked":  # a 0 for nothing, or the release waits for the late period
                    first = min(number[user] for user in work["user_ids"])
                    share = MARKS[title][first] if work["versions"] else 0
                    self.staff.call("PUT", f"{path}/marks/{work['code']}", 204, json={"share": share})

    def choose_scheme(self, path, preset):
        press(self.visit(path, "Build the scheme"), preset)
        press(self.teacher, "Save the scheme")

    def release(self, path, name):
        press(self.visit(path, "Release…"), "Release")
        shows(self.teacher, "Each student sees their own grade")
        look(self.teacher, name)


def play_wages(term):
    """Each team's private mean squared error."""
    for title, settings in HAND_INS.items():
        term.add_hand_in(title, **settings)
    term.choose_scheme("/c/wages/manage/grades", "Score and hand-ins")
    merge(term.pages[LEADER], term.pages[MATE])

    term.hand_in("Proposal", *(one for one in TEAMS if one not in (EXTENDED, TWICE_LATE)))
    term.let_pass("Proposal", days=1.5)
    term.hand_in("Proposal", EXTENDED, TWICE_LATE, REVISER)

    uploads, errors = Uploads(term.truth, WAGES, term.pages, term.remotes), {}

    def finish(team):
        uploads.send(team, predictions := data.noisy(term.truth, 20 * ERRORS.Wages[team], seed=team))
        errors[team] = ((predictions.wage - term.truth.wage)[term.truth.Usage == "Private"] ** 2).mean()
        if remote := term.remotes.get(team):
            remote.judged(remote.get(f"{WAGES}/submissions")["items"][0]["id"])
        term.hand_in("Code", team)
        term.hand_in("Report", MATE if team == LEADER else team)

    for team in sorted({*TEAMS} - {EXTENDED}):
        finish(team)
    follow(term.pages[LEADER], "Hand-ins")
    look(term.pages[LEADER], "term-hand-ins")
    term.extend("/c/wages/manage", "Teams", button="Save the exceptions")
    press(term.visit("/c/wages/manage", "Close now…"), "Close now")
    term.hand_in("Report", IDLE, status=403)
    finish(EXTENDED)
    page = term.visit("/c/wages/manage", "Teams")
    page.locator("tr", has_text=NAMES[EXTENDED]).get_by_role("link").first.click()
    page.get_by_label("Own deadline").fill("")
    press(page, "Save the exceptions")
    press(term.visit("/c/wages/manage", "Reveal…"), "Reveal")

    late = (EXTENDED, TWICE_LATE, ONCE_LATE)
    term.hand_in("Reflection", *(one for one in CLASS if one not in (*late, IDLE)))
    term.let_pass("Reflection", days=0)
    term.hand_in("Reflection", *late)
    return pd.Series(errors)


def play_league(term):
    """Its page, and each student's mean skill over two rounds, of which one student misses the second."""
    staff, table = term.staff, data.panel(firms=12, years=10)
    fields = {"course": term.course, "title": "Sales", "target": "sales", "metric": "mae"}
    fields |= {"unit_column": "firm", "time_column": "year", "deadline": in_days(7)}
    draft = staff.call(
        "POST", "/competitions", 201, data=fields, files={"data": ("t.csv", data.to_csv(table))}
    )
    slug = draft.json()["slug"]
    staff.call("DELETE", f"/competitions/{slug}/baselines/linear", 204)
    league = staff.call("POST", "/leagues", 201, json={"rounds": [slug], "rolling": {"rounds": 2}}).json()
    skill = pd.DataFrame(-1.0, [one for one in CLASS if one != IDLE], [0, 1])
    for number, one in enumerate(league["rounds"]):
        path = f"/competitions/{one['slug']}"
        wait_for(lambda path=path: staff.call("POST", f"{path}/publish").ok, "the round")
        truth, test = (staff.table(f"{path}/files/{name}.csv") for name in ("solution", "test"))
        rows = truth[truth.Usage == "Private"].merge(test)
        last_year = table[table.year == 2007 + number].set_index("firm").sales
        naive = (rows.sales - rows.firm.map(last_year)).abs().mean()
        for page in term.pages.values():
            page.goto(f"{term.url}/c/{one['slug']}/")
        uploads = Uploads(truth, path, term.pages, term.remotes)
        for student in skill.index.drop([ONCE_LATE] * number):
            uploads.send(student, data.off_by(truth, 1, error := ERRORS[number][student] / 3))
            skill.loc[student, number] = max(-1, 1 - error / naive)
        staff.call("PATCH", path, 200, json={"deadline": in_days(0)})
        wait_for(lambda path=path: staff.call("POST", f"{path}/reveal").ok, "the reveal")
    return f"/l/{league['slug']}", skill.mean(axis=1)


def curve(scores):
    """60% to 100%. Of up to eleven, the 10th and 90th percentiles are the second worst and second best."""
    scores = scores.map(lambda score: float(f"{score:.5g}"))
    _, low, *_, high, _ = sorted(scores)
    return 0.6 + 0.4 * ((scores - low) / (high - low)).clip(0, 1)


def plain_grades(errors, skill):
    shares = MARKS.assign(Score=curve(-errors))
    shares.loc[MATE, shares.columns != "Reflection"] = shares.loc[LEADER].drop("Reflection")
    shares.loc[IDLE] = 0
    # Everyone has one grace day. It covers one of a proposal's two days, or else a reflection's one.
    shares.loc[TWICE_LATE, ["Proposal", "Reflection"]] *= 0.9
    wages = 36 * shares.Score + 16 * shares[list(HAND_INS)].sum(axis=1)
    league = 100 * curve(skill).reindex(CLASS, fill_value=0)
    return 0.7 * wages.round(2) + 0.3 * league.round(2)


@pytest.mark.thorough
def test_a_term_reaches_the_course_s_export(embedded_site, new_page):
    term = Term(embedded_site, new_page)
    errors = play_wages(term)
    league, skill = play_league(term)
    term.choose_scheme(f"{league}/grades", "On a curve")
    term.mark()

    page = term.visit(f"/courses/{term.course}", "Grades", "Weights and grace days")
    page.get_by_label("Weight of Wages", exact=True).fill("70")
    page.locator("tr", has=page.get_by_text("League", exact=True)).get_by_label("Weight of").fill("30")
    page.get_by_label("Grace days").fill("1")
    press(page, "Save")
    shows(page, "once the grades are final")
    term.release("/c/wages/manage/grades", "term-gradebook")
    term.release(f"{league}/grades", "term-league")

    look(term.visit(f"/courses/{term.course}", "Grades"), "term-course")
    expected = plain_grades(errors, skill)
    for name, key, column in [
        ("For Canvas", "SIS User ID", "Econometrics"),
        ("For Moodle", "ID number", "Econometrics"),
        ("Every grade", "student_id", "points"),
    ]:
        table = read_export(download(page, f"{name} (CSV)")).sort_values(key)
        grades = table[table[key] != ""][column].astype(float)
        assert list(grades) == pytest.approx(list(expected), abs=0.00501)
    for student, own in term.pages.items():
        own.goto(f"{term.url}/courses/{term.course}/grade")
        shown = re.search(r"([\d.]+) / 100", own.locator("tfoot").inner_text())
        assert float(shown[1]) == pytest.approx(expected[student], abs=0.00501)
    look(own, "term-own-grade")
