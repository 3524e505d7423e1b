"""An instructor and two students, from an empty installation to the revealed board, in Chromium alone."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import mean_squared_error, roc_auc_score

from tests.support import data
from tests.support.browser import PASSWORD, choose_file, download, follow, look, press


@dataclass
class Story:
    file: str | None  # among the reference data; None for a generated table
    target: str
    metric: str
    score: object
    sides: tuple
    untick: tuple = ()
    leaks: tuple = ()


STORIES = {
    "wages": Story(None, "wage", "MSE", mean_squared_error, ("MAE",)),
    "claims": Story(
        "dataCar.csv",
        "clm",
        "AUC",
        roc_auc_score,
        ("Brier", "Calibration error"),
        ("X_OBSTAT_",),
        ("numclaims", "claimcst0"),
    ),
}


def sign_up(page, name, button):
    page.get_by_label("Full name").fill(name)
    page.get_by_label("Email address").fill(f"{name.split()[0]}@example.org")
    page.get_by_label("Password").fill(PASSWORD)
    press(page, button)


def number(text):
    return float(text.replace(",", ""))


def fit(story, train, test, columns):
    x = pd.get_dummies(pd.concat([train, test])[columns], drop_first=True).to_numpy(float)
    x_train, x_test, y = x[: len(train)], x[len(train) :], train[story.target]
    if story.metric == "AUC":
        values = LogisticRegression(max_iter=500).fit(x_train, y).predict_proba(x_test)[:, 1]
    else:
        values = LinearRegression().fit(x_train, y).predict(x_test)
    return pd.DataFrame({"id": test["id"], story.target: values}).sample(frac=1, random_state=0)


def set_up_course(page, site, shot):
    page.goto(site.url)
    shot(page, "sign-in")
    page.goto(re.search(r"http\S+/setup/\w+", site.output)[0])
    shot(page, "setup")
    sign_up(page, "Ida Instructor", "Create the account")
    page.get_by_label("Course name").fill("Econometrics II")
    expect(page.get_by_label("Time zone")).to_have_value("America/Chicago")
    shot(page, "new-course")
    press(page, "Create the course")
    shot(page, "course")
    return page.get_by_label("Join link").input_value()


def publish(page, story, path, shot):
    follow(page, "New competition")
    shot(page, "files")
    page.get_by_label("Your table").set_input_files(path)
    press(page, "Continue")
    page.get_by_label("Target", exact=True).select_option(story.target)
    page.get_by_label("Metric").select_option(label=story.metric)
    for column in story.untick:
        page.get_by_role("checkbox", name=column).check()
    page.get_by_label("Title").fill("The big one")
    page.get_by_label("Description").fill("Predict **well**. <script>alert(1)</script>")
    shot(page, "plan")
    press(page, "Prepare and check")
    expect(page.get_by_text("The split", exact=True)).to_be_visible()
    shot(page, "checkup")
    for column in story.leaks:
        press(page, f"Drop {column}")
        expect(page.get_by_text(f"Dropped “{column}”.")).to_be_visible()
    follow(page, "Preview as a student")
    expect(page.locator(".prose strong", has_text="well")).to_be_visible()
    expect(page.get_by_text("<script>alert(1)</script>")).to_be_visible()
    expect(page.get_by_role("link", name="Manage")).to_have_count(0)
    shot(page, "preview")
    follow(page, "Leave the preview")
    expect(page.get_by_role("button", name="Publish", exact=True)).to_be_hidden()
    page.get_by_text("Publish…").press("Enter")
    expect(page.get_by_text("Publishing can't be undone")).to_be_visible()
    shot(page, "publish")
    press(page, "Publish")
    expect(page.get_by_text("Published.")).to_be_visible()


def join(page, link, name, shot):
    page.goto(link)
    shot(page, "join")
    sign_up(page, name, "Join the course")
    follow(page, "The big one")
    shot(page, "overview")
    follow(page, "Data")
    shot(page, "data")
    expect(page.get_by_role("link", name="solution.csv")).to_have_count(0)
    files = [pd.read_csv(download(page, file)) for file in ("train.csv", "test.csv", "sample_submission.csv")]
    follow(page, "Submit")
    return files


def submit(page, predictions, description):
    """The public score, which must appear with no reload."""
    page.evaluate("window.notReloaded = true")
    choose_file(page, "Your predictions", predictions)
    page.get_by_label("Description").fill(description)
    press(page, "Submit")
    score = page.locator("#history tr", has_text=description).locator(".public strong").inner_text()
    assert page.evaluate("window.notReloaded")
    return number(score)


@pytest.mark.parametrize("name", ["wages", pytest.param("claims", marks=pytest.mark.thorough)])
def test_from_one_table_to_the_private_board(name, new_page, new_site, request, tmp_path):
    story = STORIES[name]
    if story.file:
        table = request.getfixturevalue("reference_data") / story.file
    else:
        (table := tmp_path / "wages.csv").write_bytes(data.to_csv(data.wages(5000)))
    site = new_site().serve()

    def shot(page, label):
        look(page, f"{name}-{label}")

    teacher, ann, bob = new_page(timezone_id="America/Chicago"), new_page(), new_page()
    link = set_up_course(teacher, site, shot)
    publish(teacher, story, table, shot)
    follow(teacher, "Data")
    solution = pd.read_csv(download(teacher, "solution.csv"))

    train, test, sample = join(ann, link, "Ann Archer", shot)
    join(bob, link, "Bob Baker", shot)
    features = list(test.columns.drop("id"))
    assert set(train.columns) == {"id", story.target, *features}
    assert not {story.target, *story.untick, *story.leaks} & set(features)
    files = {
        "full": fit(story, train, test, features),
        "small": fit(story, train, test, features[:1]),
        "sample": sample,
    }

    def expected(file, usage):
        return data.oracle(story.score, solution, files[file], usage)

    shot(ann, "submit")
    choose_file(ann, "Your predictions", files["full"].head(100))
    press(ann, "Submit")
    expect(ann.get_by_role("alert")).to_contain_text("no quota was used")
    shot(ann, "refused")
    choose_file(ann, "Your predictions", files["full"])
    press(ann, "Only check the file")
    expect(ann.get_by_text("The file is fine")).to_be_visible()
    for page, file in [(ann, "full"), (bob, "sample"), (bob, "small"), (bob, "full")]:
        assert submit(page, files[file], f"The {file} model") == float(f"{expected(file, 'Public'):.5g}")
    expect(ann.locator("#standing")).to_contain_text(re.compile(r"left today\s+4\s+resets"))

    bob.get_by_label("Pick The sample model").check()
    bob.get_by_label("Pick The small model").check()
    press(bob, "Save final picks")
    expect(bob.get_by_text("Picked", exact=True)).to_have_count(2)
    shot(bob, "history")
    follow(bob, "The full model")
    expect(bob.get_by_role("img", name=re.compile("Reliability"))).to_be_visible()
    shot(bob, "report")
    follow(bob, "Leaderboard")
    for side in story.sides:
        expect(bob.get_by_role("columnheader", name=side)).to_be_visible()
    expect(bob.locator("tr.mine td").first).to_have_text("1")
    shot(bob, "public")

    follow(teacher, "Manage")
    shot(teacher, "status")
    for tab in ("Settings", "Log", "Submissions"):
        follow(teacher, tab)
        shot(teacher, tab.lower())
    original = pd.read_csv(download(teacher, "Download"))  # the newest, which is Bob's copy of the full model
    assert np.array_equal(original, files["full"])
    follow(teacher, "Status")
    follow(teacher, "Close now…")
    press(teacher, "Close now")
    follow(teacher, "Reveal…")
    shot(teacher, "confirm")
    press(teacher, "Reveal")
    shot(teacher, "revealed")
    follow(teacher, "Leave the preview", "Leaderboard")
    shot(teacher, "private-staff")

    board = pd.read_csv(download(teacher, "Export as CSV"))
    scores = dict(zip(board.names, board.score, strict=True))
    assert scores["Ann Archer"] == pytest.approx(expected("full", "Private"), rel=1e-12)
    best = max if story.metric == "AUC" else min
    picked = best(expected("small", "Private"), expected("sample", "Private"))
    assert scores["Bob Baker"] == pytest.approx(picked, rel=1e-12)

    # Bob's open page turns into the private board by itself.
    expect(bob.locator("tr.mine td").first).to_have_text("2")
    assert number(bob.locator("tr.mine .score").inner_text()) == pytest.approx(picked, rel=1e-7)
    bob.reload()
    shot(bob, "private")
