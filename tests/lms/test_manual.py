"""The steps of docs/lms.md in Chromium. The LMS is on another site, and shows Podium in a frame."""

import re
from urllib.parse import urlencode

import requests
from playwright.sync_api import expect

from tests.grading.schemes import taking_part
from tests.support.browser import look, sign_in_by_link
from tests.support.cast import in_days
from tests.support.lms import LINKING, TEACHER, Lms, member
from tests.support.services import wait_for
from tests.support.sites import Remote


def open_in_lms(profile, lms, *who, **options):
    page = profile.context.new_page()
    page.goto(f"{lms.url}/course?{urlencode(lms.prepare(*who, **options))}")
    return page


def in_new_tab(page):
    with page.context.expect_page() as opened:
        page.frame_locator("iframe").get_by_role("link", name="Open Podium in a new tab").click()
    return opened.value


def test_from_registration_to_the_gradebook(embedded_site, new_page, request):
    site, lms = embedded_site, Lms("localhost")
    request.addfinalizer(lms.stop)
    teacher = Remote(site, *site.run("adduser", "--admin", "teacher@example.org").stdout.split())
    path = site.open_contest(teacher, [])
    staff = sign_in_by_link(new_page(), teacher)

    staff.get_by_role("link", name="LMS").click()
    labels = {"login": "Initiate login URL", "choose": "Content selection URL", "launch": "Tool URL"}
    lms.tool = {name: staff.get_by_label(label).input_value() for name, label in labels.items()}
    lms.tool_keys = requests.get(staff.get_by_label("Public keyset").input_value(), timeout=60).json()
    for label, value in zip(
        ("Name", "Issuer", "Client id", "Deployment ids"), lms.registration.values(), strict=True
    ):
        staff.get_by_label(label, exact=True).fill(value)
    staff.get_by_role("button", name="Register").click()
    expect(staff.get_by_text("Teachers can now open Podium from Moodle")).to_be_visible()
    look(staff, "lms-register")

    tab = in_new_tab(open_in_lms(staff, lms, "teacher", TEACHER))
    tab.get_by_role("button", name="That is me").click()
    tab.get_by_label("Econometrics").check()
    look(tab, "lms-tie")
    tab.get_by_role("button", name="Tie the courses").click()
    lms.members = [member(name) for name in ("ann", "bob", "cy", "dee")]
    tab.get_by_role("button", name="Sync the class list").click()
    expect(tab.get_by_text("4 added")).to_be_visible()
    look(tab, "lms-course")

    dialogue = open_in_lms(staff, lms, "teacher", TEACHER, claims=lms.choosing())
    expect(
        graded := dialogue.frame_locator("iframe").get_by_label("Add a graded link: Wages")
    ).to_be_visible()
    look(dialogue, "lms-choose")
    graded.click()
    expect(dialogue.frame_locator("iframe").get_by_text("Link added")).to_be_visible()
    (link,) = lms.linked[0][f"{LINKING}content_items"]
    column = lms.add_line_item(**link["lineItem"])["id"]

    student = in_new_tab(open_in_lms(new_page(), lms, "ann", line_item=column, **link["custom"]))
    expect(create := student.get_by_role("button", name="make my account")).to_be_visible()
    look(student, "lms-first-visit")
    create.click()
    expect(student).to_have_url(re.compile("/c/wages"))

    lms.faults["id-bob"] = [503]
    teacher.call("PUT", f"{path}/grades/scheme", 200, json={"parts": [taking_part((in_days(-2), 1))]})
    teacher.call("PATCH", path, 200, json={"deadline": in_days(-1)})
    teacher.call("POST", f"{path}/reveal", 200)
    wait_for(lambda: teacher.call("POST", f"{path}/grades/release").ok, "the release")
    wait_for(lambda: len(lms.scores) == 3, "the grades")
    tab.get_by_role("link", name="Wages").click()
    expect(tab.get_by_text("answered 503")).to_be_visible()
    look(tab, "lms-grades")
    tab.get_by_role("button", name="Try unsent grades now").click()
    wait_for(lambda: len(lms.gradebook) == 4, "the last grade")
    assert {score["item"] for score in lms.scores} == {column}
