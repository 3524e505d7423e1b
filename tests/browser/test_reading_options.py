"""A workbook that Podium can't read alone is settled on the second screen, without JavaScript."""

import pytest
from playwright.sync_api import expect

from tests.scoring.reading.files import workbook
from tests.support import data
from tests.support.browser import look, press, sign_in_by_link, violations


@pytest.mark.thorough
@pytest.mark.parametrize("has_scripts", [True, False])
def test_the_sheet_and_a_missing_code_are_chosen(new_page, embedded_site, has_scripts):
    (teacher,) = embedded_site.add_users(f"reader{has_scripts}", instructor=True)
    course = teacher.get(embedded_site.open_contest(teacher, []))["course"]
    table = data.wages(300, seed=3)
    table.loc[1, "experience"] = -99
    rows = [["Pay survey"], [], list(table), *table.to_numpy().tolist()]
    page = sign_in_by_link(new_page(java_script_enabled=has_scripts), teacher)
    page.goto(f"{embedded_site.url}/courses/{course}/new")
    book = workbook(Pilot=rows[:200], Survey=rows)
    page.get_by_label("Your table").set_input_files(
        {"name": "pay.xlsx", "mimeType": "text/csv", "buffer": book}
    )
    press(page, "Continue")

    expect(page.get_by_text("The file is kept.")).to_be_visible()
    look(page, "reading-refused")
    page.get_by_label("Sheet").select_option("Survey")
    press(page, "Read again")
    expect(page.get_by_role("cell", name="-99", exact=True)).to_be_visible()
    page.get_by_label("Missing-value codes").fill("-99")
    page.get_by_role("group", name="Columns to read as text").get_by_label("education").check()
    press(page, "Read again")
    expect(page.get_by_role("cell", name="-99", exact=True)).to_have_count(0)
    look(page, "reading-settled")
    assert not has_scripts or violations(page) == []

    page.get_by_label("Target", exact=True).select_option("wage")
    page.get_by_label("Title").press("Enter")
    expect(page.get_by_text("Publish…")).to_be_visible()
    page.goto(page.url.partition("/manage")[0] + "/manage/data")
    expect(page.get_by_label("Missing-value codes")).to_have_value("-99")

    page.goto(f"{embedded_site.url}/courses/{course}/new")
    page.get_by_label("Your table").set_input_files(
        {"name": "pay.csv", "mimeType": "text/csv", "buffer": data.to_csv(table)}
    )
    press(page, "Continue")
    expect(page.get_by_label("Target", exact=True)).to_be_visible()
    expect(page.get_by_label("Header row")).to_be_hidden()
    look(page, "reading-folded")
