"""Sixty students from a Canvas class list to the gradebook, against a calculation that shares no code."""

import re
import zipfile
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from sklearn.linear_model import LinearRegression
from sklearn.metrics import mean_squared_error

from tests.support import data
from tests.support.browser import PASSWORD, choose_file, download, follow, look, press, sign_in_by_link

FORMULA, SCRIPT = '=HYPERLINK("http://127.0.0.1/")', "<script>alert(1)</script>"
NAMES = [FORMULA, SCRIPT, *(f"Student {number:02}" for number in range(2, 60))]
INVITER, INVITED, EXTENDED = IN_BROWSER = (0, 1, 2)
SOURCE, COPIER, IDLE, ABSENT = 5, 50, 58, 59
MARKS = {INVITER: 85, 3: 70, 40: 92.5}
OVERRIDE = 41.5
BANDS = {10: 100, 34: 80}


def read_export(file):
    """In which no cell may start a formula."""
    table = pd.read_csv(file, dtype=str, keep_default_na=False)
    assert not table.map(lambda cell: cell.startswith(("=", "+", "@"))).any(axis=None)
    return table


def shows(page, *texts):
    """As text. A script that got through would also break the page's policy, which fails the test."""
    for text in texts:
        expect(page.locator("main")).to_contain_text(text)
    expect(page.locator("main script:not([src^='/static/'])")).to_have_count(0)


def class_list(size=60):
    rows = [["    Points Possible", "", "", "", ""]]
    rows += [[name, 900 + n, f"{n:05}", f"s{n}@example.org", "AB"[n % 2]] for n, name in enumerate(NAMES)]
    return pd.DataFrame(rows[: size + 1], columns=["Student", "ID", "SIS User ID", "SIS Login ID", "Section"])


def import_class(page, size=60):
    """The personal links, by student number."""
    page.get_by_role("link", name=re.compile("(New|Create).* course")).first.click()
    page.get_by_label("Course name").fill("Econometrics")
    page.get_by_label("Time zone").select_option("UTC")
    press(page, "Create the course")
    follow(page, "People", "Import the class list")
    page.locator("input[type=file]").set_input_files(
        {"name": "canvas.csv", "mimeType": "text/csv", "buffer": data.to_csv(class_list(size))}
    )
    press(page, "Preview")
    shows(page, f"Added ({size})", FORMULA, SCRIPT)
    press(page, "Import")
    shows(page, f"{size} listed students have not joined", FORMULA, SCRIPT)
    links = read_export(download(page, "Download the links for a mail merge (CSV)", "button"))
    return dict(zip(links.student_id.astype(int), links.link, strict=True))


def publish(page):
    follow(page, "Competitions", "New competition")
    choose_file(page, "Your table", data.wages(3000))
    press(page, "Continue")
    page.get_by_label("Target", exact=True).select_option("wage")
    page.get_by_label("Metric").select_option(label="MSE")
    page.get_by_label("Title").fill("Wages")
    press(page, "Prepare and check")
    page.get_by_text("Publish…").click()
    press(page, "Publish")
    follow(page, "Teams")
    page.get_by_text("Change the team rules").click()
    page.get_by_label("Teams", exact=True).select_option("invited")
    press(page, "Save")
    follow(page, "Data")
    return [pd.read_csv(download(page, name)) for name in ("train.csv", "test.csv", "solution.csv")]


def build_scheme(page):
    follow(page, "Manage", "Grades", "Build the scheme")
    for number, kind in enumerate(("tiers", "line", "bands", "solo_line", "taking_part", "report")):
        page.get_by_label("Kind of part").select_option(kind)
        press(page, "Add a part")
        expect(page.locator("fieldset.card")).to_have_count(number + 1)
    tiers, line, bands, solo, dates, report = page.locator("fieldset.card").all()

    def choose_baseline(select, title):
        select.select_option(select.locator("option", has_text=title).first.get_attribute("value"))

    for part, points in [(tiers, 15), (line, 30), (bands, 15), (solo, 10), (dates, 10), (report, 20)]:
        part.get_by_label("Points").fill(str(points))
    tiers.get_by_label("Scores").select_option("public")
    for row, (title, share) in enumerate([("Constant", 70), ("OLS", 100)], 1):
        choose_baseline(tiers.get_by_label(f"Baseline, row {row}"), title)
        tiers.get_by_label(f"Earns (%), row {row}").fill(str(share))
    choose_baseline(line.get_by_label("Baseline", exact=True), "OLS")
    choose_baseline(solo.get_by_label("Baseline", exact=True), "Constant")
    bands.get_by_label("percentage of the teams").uncheck()
    bands.get_by_label("joins that band").check()
    for row, (rank, share) in enumerate([*BANDS.items(), ("", "")], 1):
        bands.get_by_label(re.compile(f"Down to.*row {row}")).fill(str(rank))
        bands.get_by_label(f"Earns (%), row {row}").fill(str(share))
    dates.get_by_label("Submissions, row 1").fill("2")
    page.get_by_label("Preview everyone's grade").check()
    expect(page.locator("#preview")).to_contain_text("60 of 60")
    shows(page, "The grade is out of 100", FORMULA, SCRIPT)
    press(page, "Save the scheme")


def join(page, link):
    page.goto(link)
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Take your place")
    follow(page, "Wages")
    return page


class Uploads:
    """Sends files, and keeps what the independent calculation needs."""

    def __init__(self, truth, path, pages, remotes):
        self.truth, self.path, self.pages, self.remotes = truth, path, pages, remotes
        self.sent = []

    def predictions(self, error, seed):
        """Sorted by board, so that each board's errors are the same however the table was split."""
        return data.noisy(self.truth.sort_values("Usage", kind="stable"), error, seed)

    def send(self, author, predictions, alone=True):
        if page := self.pages.get(author):
            follow(page, "Submit")
            choose_file(page, "Your predictions", predictions)
            page.get_by_label("Description").fill(description := f"Attempt {len(self.sent)}")
            press(page, "Submit")
            expect(
                page.locator("#history tr", has_text=description).locator(".public strong")
            ).to_be_visible()
        else:
            self.remotes[author].upload(self.path, predictions, expect=202)
        self.sent.append(SimpleNamespace(author=author, alone=alone, predictions=predictions))


def error_of(student):
    return 60 if student < 12 else 80 if student < 36 else 120


def merge(inviter, invited):
    follow(inviter, "Team")
    inviter.get_by_label("Team name", exact=True).fill(SCRIPT)
    press(inviter, "Save the name")
    inviter.get_by_label("Team name or email address").fill(f"s{INVITED}@example.org")
    press(inviter, "Invite")
    shows(inviter, "Waiting for an answer")
    follow(invited, "Team", "Accept…")
    shows(invited, f"Join {SCRIPT}?")
    press(invited, "Join the team")
    shows(invited, f"You work with {FORMULA}")


def set_own_deadline(page, student, moment):
    follow(page, "Manage", "Teams")
    shows(page, FORMULA, SCRIPT)
    page.locator("tr", has_text=NAMES[student]).get_by_role("link").first.click()
    page.get_by_label("Own deadline").fill(f"{moment:%Y-%m-%dT%H:%M}" if moment else "")
    press(page, "Save the exceptions")
    expect(page.locator(".notice.success")).to_be_visible()


def correct_solution(page, truth):
    follow(page, "Corrections")
    choose_file(page, "Corrected solution", truth[["id", "wage"]])
    press(page, "Rescore and preview")
    shows(page, "Labels that change: 40", SCRIPT)
    follow(page, "Switch…")
    press(page, "Switch")
    shows(page, "The correction is in force")


def invalidate_the_copy(page):
    follow(page, "Integrity")
    press(page, "Run the check")
    finding = page.locator("section.entry", has_text=NAMES[SOURCE]).filter(has_text=NAMES[COPIER])
    expect(finding).to_have_count(1)
    look(page, "class-integrity")
    finding.locator("tr", has_text=NAMES[COPIER]).get_by_role("link").click()
    follow(page, "Invalidate…")
    page.get_by_label("Reason").fill("Copied")
    press(page, "Invalidate")


def mark_and_override(page):
    follow(page, "Manage", "Grades")
    shows(page, "“Report” has not been marked")
    expect(page.get_by_role("link", name="For Canvas (CSV)")).to_have_count(0)
    for student, mark in MARKS.items():
        follow(page, "Grades", "Mark hand-ins", "Report", "Mark")
        page.locator("tr", has_text=NAMES[student]).get_by_role("link").first.click()
        page.get_by_label("Mark (%)").fill(str(mark))
        page.get_by_label("Comment").fill(SCRIPT)
        press(page, "Back to the list")
    follow(page, "Grades", NAMES[IDLE])
    page.get_by_label("Points").fill(str(OVERRIDE))
    page.get_by_label("Reason").fill(FORMULA)
    press(page, "Set the grade")


def five_digits(score):
    return float(f"{score:.5g}")


def on_a_line(scores, baseline):
    behind = scores.map(five_digits) - five_digits(baseline)
    line = 0.6 + 0.4 * (baseline - scores) / (baseline - scores.min())
    return line.mask(behind == 0, 0.6).mask(behind > 0, 0.3)


def band_shares(finals):
    """A paired t statistic under 1.96 is a tie for any method, and one over Bonferroni's 3.4 for none."""
    finals = finals.sort_values("private")
    ranks = np.arange(1, len(finals) + 1)
    bands = np.searchsorted(list(BANDS), ranks)
    lifted = np.zeros(len(finals), dtype=int)
    for index in np.flatnonzero(bands):
        gaps = finals.losses.iloc[index] - finals.losses.iloc[list(BANDS)[bands[index] - 1] - 1]
        t = gaps.mean() / gaps.sem()
        assert not 1.96 < t < 3.4, "The class must leave no doubt about which teams tie"
        follows_one_left_behind = bands[index - 1] == bands[index] and not lifted[index - 1]
        lifted[index] = t < 2 and not follows_one_left_behind
    assert 0 < lifted.sum() < np.count_nonzero(bands)
    return pd.Series(np.array([*BANDS.values(), 50])[bands - lifted] / 100, finals.index)


def independent_grades(sent, train, test, truth):
    def score(predictions, usage):
        return data.oracle(mean_squared_error, truth, predictions, usage)

    def losses(predictions):
        private = truth[truth.Usage == "Private"].set_index("id").wage
        return (predictions.set_index("id").wage[private.index] - private) ** 2

    x_train, x_test = (pd.get_dummies(part[["education", "experience", "region"]]) for part in (train, test))
    ols = test[["id"]].assign(wage=LinearRegression().fit(x_train, train.wage).predict(x_test))
    constant = test[["id"]].assign(wage=train.wage.mean())
    team_of = pd.Series(range(60)).replace(INVITED, INVITER)
    entries = pd.DataFrame(
        {
            "author": one.author,
            "team": team_of[one.author],
            "alone": one.alone,
            "public": five_digits(score(one.predictions, "Public")),
            "private": score(one.predictions, "Private"),
            "losses": losses(one.predictions),
        }
        for one in sent
    ).sort_values("public", kind="stable")
    finals = entries.groupby("team").head(2).sort_values("private").groupby("team").head(1).set_index("team")
    public = entries.groupby("team").public.min()
    beats = [public < five_digits(score(baseline, "Public")) for baseline in (ols, constant)]
    by_team = (
        15 * pd.Series(np.select(beats, [1, 0.7], 0.5), public.index)
        + 30 * on_a_line(finals.private, score(ols, "Private"))
        + 15 * band_shares(finals)
        + 10 * (entries.groupby("team").size() >= 2)
    ).add(20 * pd.Series(MARKS) / 100, fill_value=0)
    solo = entries[entries.alone].groupby("author").private.first()
    grades = team_of.map(by_team).add(10 * on_a_line(solo, score(constant, "Private")), fill_value=0)
    return grades.fillna(0).mask(grades.index == IDLE, OVERRIDE)


@pytest.mark.thorough
def test_from_the_class_list_to_the_gradebook(embedded_site, new_page):
    (instructor,) = embedded_site.add_users("teacher", instructor=True)
    teacher = sign_in_by_link(new_page(), instructor)
    links = import_class(teacher)
    train, test, truth = publish(teacher)
    truth.loc[::15, "wage"] += 250  # these 40 labels were wrong in the table
    build_scheme(teacher)

    pages = {student: join(new_page(), links[student]) for student in IN_BROWSER}
    others = range(len(IN_BROWSER), ABSENT)
    remotes = dict(zip(others, embedded_site.add_users(*(f"s{n}" for n in others)), strict=True))
    for student, remote in remotes.items():
        remote.call("POST", "/places/take", 200, json={"link": links[student]})
    uploads = Uploads(truth, "/competitions/wages", pages, remotes)
    for student in range(IDLE):
        if student % 2 == 0:
            uploads.send(student, uploads.predictions(1.5 * error_of(student), seed=100 + student))
        if student != EXTENDED:
            uploads.send(student, uploads.predictions(error_of(student), seed=student))
    original = uploads.predictions(error_of(SOURCE), seed=SOURCE)
    remotes[COPIER].upload(uploads.path, original.assign(wage=original.wage.round(1) + 0.01), expect=202)

    merge(pages[INVITER], pages[INVITED])
    uploads.send(INVITED, uploads.predictions(45, seed=200), alone=False)
    follow(pages[INVITER], "Hand-ins", "Report")
    choose_file(pages[INVITER], "Your file", SCRIPT.encode(), "notebook.html")
    press(pages[INVITER], "Hand in")
    shows(pages[INVITER], "notebook.html")
    for student in MARKS.keys() - {INVITER}:
        remotes[student].judged(remotes[student].get(f"{uploads.path}/submissions")["items"][0]["id"])
        remotes[student].call("POST", f"{uploads.path}/grade/report", 201, files={"file": ("a.pdf", b"%PDF")})

    set_own_deadline(teacher, EXTENDED, datetime.now(UTC) + timedelta(days=60))
    follow(teacher, "Status", "Close now…")
    press(teacher, "Close now")
    shows(teacher, "Uploads are still open, for a team with an extension")
    remotes[IDLE].upload(uploads.path, original, expect=403)
    uploads.send(EXTENDED, uploads.predictions(error_of(EXTENDED), seed=EXTENDED))
    set_own_deadline(teacher, EXTENDED, None)

    correct_solution(teacher, truth)
    invalidate_the_copy(teacher)
    follow(teacher, "Manage", "Reveal…")
    press(teacher, "Reveal")
    follow(teacher, "Leave the preview", "Leaderboard")
    shows(teacher, FORMULA, SCRIPT)
    mark_and_override(teacher)
    follow(teacher, "Release…")
    press(teacher, "Release")
    shows(teacher, "Each student sees their own grade", FORMULA, SCRIPT)
    look(teacher, "class-gradebook")

    expected = independent_grades(uploads.sent, train, test, truth)
    assert expected[ABSENT] == 0
    assert expected[INVITER] != expected[INVITED]
    canvas, moodle, full = (
        read_export(download(teacher, f"{name} (CSV)")) for name in ("For Canvas", "For Moodle", "Every part")
    )
    assert list(canvas.iloc[0]) == ["Points Possible", "", "", "", "", "100.0"]
    canvas = canvas[1:].sort_values("ID")
    listed = class_list()[1:].astype(str).replace(FORMULA, f"'{FORMULA}")
    assert np.array_equal(canvas[listed.columns], listed)
    for table, key, column in [
        (canvas, "SIS User ID", "Wages"),
        (moodle, "ID number", "Wages"),
        (full, "student_id", "points"),
    ]:
        assert list(table.sort_values(key)[column].astype(float)) == pytest.approx(
            list(expected), abs=0.00501
        )
    with zipfile.ZipFile(download(teacher, "Final files and reports (zip)")) as archive:
        files = read_export(archive.open("files.csv"))
        assert list(files[files.team == SCRIPT].kind) == ["final pick", "final pick", "report"]
        assert archive.read(files[files.team == SCRIPT].path.iloc[-1]) == SCRIPT.encode()

    for student, page in pages.items():
        follow(page, "Grade")
        shown = re.search(
            r"Your grade: ([\d.]+) out of 100", page.locator("h2", has_text="Your grade").inner_text()
        )
        assert float(shown[1]) == pytest.approx(expected[student], abs=0.00501)
        expect(page.locator("main")).not_to_contain_text("Student 0")
    shows(pages[INVITED], f"Marked 85%. {SCRIPT}")
    look(pages[INVITED], "class-own-grade")
    follow(teacher, "Log")
    shows(teacher, "Released 60 grades", FORMULA, SCRIPT)
