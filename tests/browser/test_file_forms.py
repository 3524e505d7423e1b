"""A refused form keeps its files, so that only what was wrong is done again."""

import pytest
from playwright.sync_api import expect

from tests.support import data
from tests.support.browser import follow, look, press, sign_in_by_link, violations


@pytest.mark.thorough
def test_a_refused_form_keeps_its_files_and_words(new_page, embedded_site, tmp_path):
    (teacher,) = embedded_site.add_users("teacher", instructor=True)
    path = embedded_site.open_contest(teacher, [])
    page = sign_in_by_link(new_page(), teacher)
    page.goto(f"{embedded_site.url}/c/{path.split('/')[-1]}/manage/")
    follow(page, "Clone")
    table = tmp_path / "incomes.csv"
    table.write_bytes(data.to_csv(data.wages().rename(columns={"wage": "income"})))
    page.get_by_label("Title").fill("Incomes")
    page.get_by_label("Use new data").check()
    page.get_by_text("Files for new data").click()
    page.get_by_label("Your table").set_input_files(table)
    page.get_by_label("Train", exact=True).set_input_files(table)

    press(page, "Make the draft")
    expect(page.get_by_role("alert")).to_contain_text("Send one table")
    expect(page.get_by_role("alert")).to_be_focused()
    assert violations(page) == []
    page.get_by_role("button", name="Remove").last.click()
    press(page, "Make the draft")
    expect(page.get_by_text("There is no column")).to_be_visible()
    page.get_by_label("Target").fill("income")
    press(page, "Make the draft")

    expect(page.get_by_text("The clone is a draft.")).to_be_visible()
    expect(page.get_by_role("heading", level=1)).to_contain_text("Incomes")
    expect(page.get_by_text("Students predict income")).to_be_visible()


@pytest.mark.thorough
def test_own_files_that_do_not_match_are_mended_where_they_were_chosen(new_page, embedded_site):
    (teacher,) = embedded_site.add_users("teacher", instructor=True)
    course = teacher.get(embedded_site.open_contest(teacher, []))["course"]
    page, files = sign_in_by_link(new_page(), teacher), data.own_files()
    page.goto(f"{embedded_site.url}/courses/{course}/new")
    page.get_by_text("Or your own train, test and solution files").click()

    def choose(role, table):
        file = {"name": f"{role}.csv", "mimeType": "text/csv", "buffer": data.to_csv(table)}
        page.get_by_label(role.title(), exact=True).set_input_files(file)

    for role, table in (files | {"solution": files["solution"][1:]}).items():
        choose(role, table)
    press(page, "Continue")
    expect(page.get_by_role("alert")).to_contain_text("lacks 1 id")
    choose("solution", files["solution"])
    press(page, "Continue")
    page.get_by_text("Split, horizon, later outcomes, targets, classes, weights and disguise").click()
    page.get_by_label("Column to split by").select_option("region")
    press(page, "Prepare and check")
    expect(page.get_by_text("Only a split by group or by time uses")).to_be_visible()
    look(page, "own-files")
