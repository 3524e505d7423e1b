"""The check-up has the remedy for columns that give labels away."""

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.support import data
from tests.support.browser import look, press, sign_in_by_link, violations


@pytest.mark.thorough
def test_one_column_is_kept_and_the_others_go_on_one_button(new_page, embedded_site):
    (teacher,) = embedded_site.add_users("teacher", instructor=True)
    course = teacher.get(embedded_site.open_contest(teacher, []))["course"]
    table = data.wages(seed=7)
    table = table.assign(lwage=np.log(table.wage).round(4), wage_1=table.wage.shift(), monthly=4 * table.wage)
    page = sign_in_by_link(new_page(), teacher)
    page.goto(f"{embedded_site.url}/courses/{course}/new")
    file = {"name": "pay.csv", "mimeType": "text/csv", "buffer": data.to_csv(table)}
    page.get_by_label("Your table").set_input_files(file)
    press(page, "Continue")
    page.get_by_label("Target", exact=True).select_option("wage")
    press(page, "Prepare and check")

    expect(page.get_by_role("button", name="Publish")).to_be_disabled()
    look(page, "giveaways")
    assert violations(page) == []
    press(page, "Keep wage_1")
    expect(page.get_by_text("You chose to keep it.")).to_be_visible()
    press(page, "Drop all 2")
    expect(page.get_by_text("Publish…")).to_be_visible()
