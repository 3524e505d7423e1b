"""A hand-in, from its form to a late version that a student chooses."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import choose_file, follow, look, press, sign_in_by_link, violations
from tests.support.cast import in_days


@pytest.mark.thorough
def test_a_late_version_counts_only_once_it_is_chosen(new_page, embedded_site):
    (teacher,), (ann,) = embedded_site.add_users("teacher", instructor=True), embedded_site.add_users("ann")
    path = embedded_site.open_contest(teacher, [ann])
    address = f"{embedded_site.url}/c/{path.rpartition('/')[2]}/"
    staff, page = sign_in_by_link(new_page(), teacher), sign_in_by_link(new_page(), ann)

    staff.goto(f"{address}manage/hand-ins")
    follow(staff, "New hand-in")
    staff.get_by_label("Title").fill("Proposal")
    staff.locator("[name=deadline]").fill(in_days(3)[:16])
    staff.get_by_label("Late period in days").fill("2")
    staff.get_by_label("Kinds of file").fill("pdf")
    press(staff, "Add the hand-in")

    page.goto(address)
    look(page, "hand-ins-overview")
    follow(page, "Proposal")
    choose_file(page, "Your file", b"words", "draft.docx")
    press(page, "Hand in")
    expect(page.get_by_text("takes only these kinds of file")).to_be_visible()
    choose_file(page, "Your file", b"%PDF 1", "first.pdf")
    press(page, "Hand in")
    expect(page.get_by_text("first.pdf is handed in.")).to_be_visible()

    teacher.call(
        "PATCH", f"{path}/hand-ins/{page.url.rpartition('/')[2]}", 200, json={"deadline": in_days(-0.1)}
    )
    page.reload()
    choose_file(page, "Your file", b"%PDF 2", "second.pdf")
    press(page, "Hand in")
    expect(page.get_by_text("second.pdf is kept, but does not count now.")).to_be_visible()
    look(page, "hand-ins-late")
    assert violations(page) == []
    press(page, "Count it, for 10% off")
    expect(page.get_by_role("row", name="second.pdf")).to_contain_text("Counts")
    follow(staff, "Proposal")
    expect(staff.get_by_role("row", name="second.pdf")).to_contain_text("1 day late")
