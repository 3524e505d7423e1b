"""Several targets, from the creation form to a student's report."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import choose_file, follow, look, press, sign_in_by_link, violations
from tests.support.cast import in_days
from tests.support.sites import wait_for
from tests.support.targets import METRICS, TARGETS, guesses, patients


@pytest.mark.thorough
def test_each_target_gets_a_metric_and_a_column_on_the_board(new_page, embedded_site):
    (teacher,), (ann,) = embedded_site.add_users("teacher", instructor=True), embedded_site.add_users("ann")
    course = teacher.get(embedded_site.open_contest(teacher, [ann]))["course"]
    page = sign_in_by_link(new_page(), teacher)

    def check(name):
        look(page, f"targets-{name}")
        assert violations(page) == []

    page.goto(f"{embedded_site.url}/courses/{course}/new")
    choose_file(page, "Your table", patients(3000).drop(columns="oxygen"), "patients.csv")
    press(page, "Continue")
    further = page.get_by_role("group", name="Further targets")
    expect(further).to_be_hidden()
    page.get_by_label("Target", exact=True).select_option(TARGETS[0])
    page.locator("#split-fields summary").click()
    for name in TARGETS[1:]:
        further.get_by_label(name).check()
    press(page, "Prepare and check")
    expect(page.get_by_text("“pulse” makes up")).to_be_visible()
    check("draft")
    follow(page, "Choose each target's metric and weight")
    for name, metric in zip(TARGETS, METRICS, strict=True):
        page.get_by_label(f"Metric for {name}").select_option(metric)
    page.get_by_label("Weight of sepsis").fill("2")
    check("form")
    press(page, "Prepare and check again")
    expect(page.get_by_role("row", name="sepsis The probability of yes AUC 0.5")).to_be_visible()

    slug = page.url.split("/")[4]
    path, address = f"/competitions/{slug}", f"{embedded_site.url}/c/{slug}"
    teacher.call("POST", f"{path}/publish", 200)
    sent = ann.judged(ann.upload(path, guesses(ann.table(f"{path}/files/test.csv"))).json()["id"])
    page = sign_in_by_link(new_page(), ann)
    page.goto(address)
    check("overview")
    page.goto(f"{address}/leaderboard")
    expect(page.get_by_role("columnheader", name="R² of pulse")).to_be_visible()
    check("board")
    teacher.call("PATCH", path, 200, json={"deadline": in_days(-1)})
    wait_for(lambda: teacher.call("POST", f"{path}/reveal").status_code == 200, "the reveal")
    page.goto(f"{address}/submissions/{sent['id']}")
    follow(page, "pulse")
    expect(page.get_by_text("Predicted against observed").first).to_be_visible()
    check("report")
