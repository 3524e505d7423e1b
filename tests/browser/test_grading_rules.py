"""From a ready-made scheme to the course's export."""

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.support import data
from tests.support.browser import download, follow, look, press, sign_in_by_link, violations
from tests.support.cast import in_days


@pytest.mark.thorough
def test_a_curve_with_a_bonus_and_an_adjustment_reaches_the_course_s_export(new_page, embedded_site):
    (teacher,) = embedded_site.add_users("teacher", instructor=True)
    students = embedded_site.add_users(*(f"student{number}" for number in range(8)))
    path = embedded_site.open_contest(teacher, students)
    contest, solution = teacher.get(path), teacher.table(f"{path}/files/solution.csv")
    for number, student in enumerate(students):
        student.upload(path, data.noisy(solution, 1 + number / 10, seed=number))
    page = sign_in_by_link(new_page(), teacher)

    def see(name, viewer=page):
        look(viewer, f"grading-{name}")
        assert violations(viewer) == []

    page.goto(f"{embedded_site.url}/c/{contest['slug']}/manage/grades/scheme")
    see("presets")
    press(page, "On a curve")
    page.get_by_label("Kind of part").select_option("tiers")
    press(page, "Add a part")
    bonus = page.locator("fieldset.card").nth(1)
    bonus.get_by_label("Points", exact=True).fill("5")
    bonus.get_by_label("Baseline, row 1").select_option("")
    bonus.get_by_label("Or a score, row 1").fill("1000000")
    bonus.get_by_label("A bonus").check()
    page.get_by_text("A cap", exact=True).click()
    page.get_by_label("The most points").fill("102")
    page.get_by_label("Preview everyone's grade").check()
    expect(page.locator("#stability")).to_contain_text("of 8 grades would change", timeout=60_000)
    see("editor")
    press(page, "Save the scheme")

    teacher.call("PATCH", path, json={"deadline": in_days(-1)})
    teacher.call("POST", f"{path}/reveal")
    page.goto(f"{embedded_site.url}/c/{contest['slug']}/manage/grades?sort=points")
    best = page.locator(".gradebook tbody a").first.inner_text()
    follow(page, best, "Personal adjustment…")
    page.get_by_label("Change to the points").fill("-2")
    page.get_by_label("Why").fill("Missed the meetings.")
    see("adjustment")
    press(page, "Adjust the grade")
    expect(page.locator(".working")).to_contain_text("-2.10")
    see("working")
    follow(page, "← Gradebook", "Release…")
    press(page, "Release")

    page.goto(f"{embedded_site.url}/courses/{contest['course']}")
    follow(page, "Grades", "Weights and grace days")
    page.get_by_label("Weight of").fill("40")
    page.get_by_label("Grace days").fill("3")
    see("weights")
    press(page, "Save")
    see("course")
    exported = pd.read_csv(download(page, "For Moodle (CSV)")).iloc[:, 3]
    assert (exported.min(), exported.max(), len(exported)) == (65, 102, 8)

    own = sign_in_by_link(new_page(), students[0])
    own.goto(f"{embedded_site.url}/courses/{contest['course']}/grade")
    expect(own.locator("main")).to_contain_text("3 of 3 left")
    see("own", own)
