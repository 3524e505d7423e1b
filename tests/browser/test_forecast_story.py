"""From a history alone to the final ranks, with outcomes that come later."""

import pytest
from playwright.sync_api import expect

from tests.support import data
from tests.support.browser import choose_file, follow, look, press, sign_in_by_link, violations


@pytest.mark.thorough
def test_a_forecast_waits_for_its_outcomes(new_page, embedded_site):
    site, whole = embedded_site, data.panel(8, 24)[["firm", "year", "sales"]]
    history, future = whole[whole.year < 2021], whole[whole.year >= 2021]
    (teacher,), (ann,) = site.add_users("teacher", instructor=True), site.add_users("ann")
    course = teacher.call("POST", "/courses", 201, json={"name": "Forecasting", "timezone": "UTC"}).json()
    ann.call("POST", "/courses/join", 200, json={"code": course["join_code"]})
    staff, student = sign_in_by_link(new_page(), teacher), sign_in_by_link(new_page(), ann)

    def check(page, name):
        look(page, f"later-{name}")
        assert violations(page) == []

    staff.goto(f"{site.url}/courses/{course['slug']}/new")
    staff.get_by_text("Or your own train").click()
    choose_file(staff, "Train", history, "sales.csv")
    choose_file(staff, "Test", future[["firm", "year"]])
    press(staff, "Continue")
    expect(staff.get_by_label("Target", exact=True)).to_have_value("sales")
    check(staff, "plan")
    press(staff, "Prepare and check")
    expect(staff.get_by_text("Uploads are scored once the outcomes are known")).to_be_visible()
    check(staff, "draft")
    staff.get_by_text("Publish…").click()
    press(staff, "Publish")
    expect(staff.get_by_text("Submissions awaiting outcomes")).to_be_visible()

    student.goto(f"{site.url}/c/sales/")
    check(student, "overview")
    follow(student, "Leaderboard")
    check(student, "no-board")
    follow(student, "Submit")
    for name, error in (("first.csv", 1), ("second.csv", 2)):
        file = {
            "name": name,
            "mimeType": "text/csv",
            "buffer": data.to_csv(future.assign(sales=future.sales + error)),
        }
        student.locator("#id_file").set_input_files(file)
        press(student, "Submit")
        expect(student.locator("#counted")).to_contain_text(name)
    expect(student.locator("#verdict")).to_contain_text("second.csv is accepted")
    check(student, "accepted")
    staff.goto(f"{site.url}/c/sales/projector")
    check(staff, "projector")

    staff.goto(f"{site.url}/c/sales/manage/outcomes")
    check(staff, "no-outcomes")
    choose_file(staff, "New outcomes", whole[whole.year < 2023])
    press(staff, "Add the outcomes")
    expect(staff.get_by_role("heading", name="Rows with an outcome: 16 of 24")).to_be_visible()
    check(staff, "outcomes")
    follow(student, "Leaderboard")
    staff.wait_for_timeout(1500)  # the reveal waits for uploads that may be on their way
    staff.goto(f"{site.url}/c/sales/manage/reveal")
    press(staff, "Reveal")

    expect(student.locator("#mine")).to_contain_text("4.0000")
    expect(student.get_by_text("8 of the 24 test rows have no outcome")).to_be_visible()
    check(student, "board")
