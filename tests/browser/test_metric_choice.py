"""A metric's parameter is out of sight until its metric is chosen."""

import pytest
from playwright.sync_api import expect

from tests.support import data
from tests.support.browser import look, press, sign_in_by_link, violations


@pytest.mark.thorough
def test_a_formula_is_typed_beside_its_metric_and_tried(new_page, embedded_site):
    (teacher,) = embedded_site.add_users("teacher", instructor=True)
    course = teacher.get(embedded_site.open_contest(teacher, []))["course"]
    page = sign_in_by_link(new_page(), teacher)
    page.goto(f"{embedded_site.url}/courses/{course}/new")
    file = {"name": "pay.csv", "mimeType": "text/csv", "buffer": data.to_csv(data.wages(seed=8))}
    page.get_by_label("Your table").set_input_files(file)
    press(page, "Continue")
    page.get_by_label("Target", exact=True).select_option("wage")
    shown, metric = page.locator("[data-parameter]:visible"), page.get_by_label("Metric", exact=True)
    expect(shown).to_have_count(0)
    metric.select_option("tweedie_deviance")
    expect(shown).to_have_attribute("name", "power")
    metric.select_option("formula")
    shown.fill("where(p < y, 3) * abs(p - y)")
    press(page, "Prepare and check")
    expect(page.get_by_text("The number of arguments to where must be 3.")).to_be_visible()
    look(page, "formula-form")
    assert violations(page) == []
    shown.fill("where(p < y, 3, 1) * abs(p - y)")
    press(page, "Prepare and check")
    expect(page.get_by_text("Your formula, tried on")).to_be_visible()
    look(page, "formula-trial")
