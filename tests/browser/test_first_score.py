"""A student on a phone whose clock is a year slow: countdown, a dropped file, its faults, and a score."""

import re
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from tests.support import data
from tests.support.browser import follow, press, sign_in_by_link, violations

DROP = """text => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], "dropped.csv"));
    document.querySelector("h1").dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""
CLEAR_OF_THE_BAR = """() => {
    const bar = document.getElementById("standing").getBoundingClientRect();
    return bar.top >= 0 && document.activeElement.getBoundingClientRect().top >= bar.bottom;
}"""


@pytest.mark.thorough
def test_from_a_dropped_file_to_a_verdict(new_page, embedded_site):
    (teacher,), (ann,) = embedded_site.add_users("teacher", instructor=True), embedded_site.add_users("ann")
    now = datetime.now(UTC)
    path = embedded_site.open_contest(teacher, [ann], deadline=(now + timedelta(hours=53.5)).isoformat())
    file = data.off_by(teacher.table(f"{path}/files/solution.csv"), 2, 3)
    page = new_page(viewport={"width": 390, "height": 600})
    page.clock.set_system_time(now - timedelta(days=365))
    follow(sign_in_by_link(page, ann), "Submit predictions")
    expect(page.get_by_role("timer")).to_have_text(re.compile(r"in 2 days 5 hrs?"))

    page.evaluate(DROP, data.to_csv(file.assign(wage=file.wage.mask(file.index == 1))).decode())
    press(page, "Submit")
    expect(page.locator(".fault tbody tr")).to_have_text(re.compile(rf"3\s+{file.id[1]}\s*At fault: empty"))
    expect(page.locator("#feedback")).to_be_focused()
    assert violations(page) == []

    page.evaluate(DROP, data.to_csv(file).decode())
    press(page, "Submit")
    expect(page.locator("#verdict")).to_contain_text(re.compile(r"4\.0000\s+Your first score"))
    expect(page.locator("#verdict")).to_be_in_viewport(ratio=1)
    expect(page.locator("#standing")).to_contain_text(re.compile(r"left today\s+4\s"))
    assert violations(page) == []
    for _ in range(6):
        page.keyboard.press("Shift+Tab")
        assert page.evaluate(CLEAR_OF_THE_BAR)

    # The clock is put right while the page is open.
    page.clock.set_system_time(now)
    with page.expect_response("**/standing"):
        page.clock.run_for(1000)
    expect(page.get_by_role("timer")).to_have_text(re.compile(r"in 2 days 5 hrs?"))
