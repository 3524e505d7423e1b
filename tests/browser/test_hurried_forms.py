"""Pages that are pressed twice, left open, or sent after the sign-in has gone."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests
from playwright.sync_api import expect

from tests.support import data
from tests.support.browser import PASSWORD, choose_file, follow, look, press, sign_in_by_link, violations
from tests.support.pages import form_values


def test_taps_that_overlap_on_two_processes_join_once(two_process_site):
    (teacher,) = two_process_site.add_users("teacher", instructor=True)
    course = teacher.call("POST", "/courses", 201, json={"name": "Econometrics", "timezone": "UTC"}).json()
    address = f"{two_process_site.url}/join/{course['join_code']}"
    page = requests.get(address, timeout=30)
    typed = form_values(page) | {"name": "Di", "email": "di@example.org", "password": PASSWORD}

    def tap(_number):
        return requests.post(address, typed, cookies=page.cookies, timeout=60)

    with ThreadPoolExecutor(4) as taps:
        answers = list(taps.map(tap, range(4)))
    assert {(answer.status_code, answer.url) for answer in answers} == {
        (200, f"{two_process_site.url}/courses/{course['slug']}/")
    }


@pytest.mark.thorough
def test_ticks_follow_a_teammate_and_an_upload_outlasts_the_sign_in(new_page, embedded_site):
    (teacher,), (ann,) = embedded_site.add_users("teacher", instructor=True), embedded_site.add_users("ann")
    path = embedded_site.open_contest(teacher, [ann])
    solution = teacher.table(f"{path}/files/solution.csv")
    first, second = (
        ann.judged(ann.upload(path, data.off_by(solution, error, error)).json()["id"])["id"]
        for error in (2, 3)
    )
    page = sign_in_by_link(new_page(), ann)
    follow(page, "Submit predictions")
    page.wait_for_url("**/submissions")  # until its scripts have loaded

    def come_back():
        with page.expect_response("**/submissions"):
            page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")

    ann.call("PUT", f"{path}/finals", 200, json={"submissions": [second]})
    come_back()
    expect(page.locator(f"#pick-{second}")).to_be_checked()

    page.locator(f"#pick-{first}").check()
    ann.call("PUT", f"{path}/finals", 200, json={"submissions": []})
    come_back()
    expect(page.locator("#history")).not_to_contain_text("Picked")
    press(page, "Save final picks")
    expect(page.get_by_role("alert")).to_contain_text("changed while your page was open")
    expect(page.locator(f"#pick-{first}")).to_be_checked()
    look(page, "stale-picks")

    page.context.clear_cookies(name=re.compile("session"))
    better = data.off_by(solution, 1, 1)
    choose_file(page, "Your predictions", better, "better.csv")
    press(page, "Submit")
    expect(page.locator("main")).to_contain_text("nothing was saved")
    page.get_by_label("Email address").fill(ann.email)
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Sign in")
    choose_file(page, "Choose better.csv again", better, "better.csv")
    assert violations(page) == []
    look(page, "unsent")
    press(page, "Send it now")
    expect(page.locator("#verdict")).to_contain_text("1.0000")
