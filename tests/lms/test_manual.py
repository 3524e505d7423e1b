"""The manual's steps for an LMS, in Chromium. The LMS is on another site, and shows Podium in a frame."""

import re
import threading
from contextlib import closing
from types import SimpleNamespace
from urllib.parse import urlencode

import pytest
import requests
from django.conf import settings
from django.core.handlers.wsgi import WSGIHandler
from django.core.signals import request_finished, request_started
from django.db import close_old_connections, connections
from playwright.sync_api import expect
from werkzeug.serving import make_server

from competition.accounts.actions import issue_token
from competition.accounts.models import User
from competition.lms.tasks import start_due_deliveries
from tests.grading.schemes import taking_part
from tests.support.browser import look
from tests.support.cast import drain, in_days
from tests.support.lms import LINKING, TEACHER, Lms, forget_baselines, member
from tests.support.outside import give_site_its_keys
from tests.support.services import wait_for
from tests.support.sites import Remote


@pytest.fixture
def served(cast, contest):
    """The site in this process. Requests take turns on the test's transaction, and do any waiting work."""
    forget_baselines()
    give_site_its_keys()
    User.objects.filter(pk=cast.teacher.user.pk).update(is_admin=True)
    site, turn, shared = WSGIHandler(), threading.Lock(), connections["default"]

    def application(*exchange):
        with turn:
            connections["default"] = shared
            with closing(site(*exchange)) as response:
                content = list(response)
            start_due_deliveries()
            drain()
        return content

    shared.inc_thread_sharing()
    for signal in (request_started, request_finished):
        signal.disconnect(close_old_connections)
    server = make_server("127.0.0.1", 0, application, threaded=True)
    threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
    url, name = f"http://127.0.0.1:{server.port}", settings.SESSION_COOKIE_NAME
    yield SimpleNamespace(
        url=url,
        cookie={"name": name, "value": cast.teacher.web.cookies[name].value, "url": url},
        teacher=Remote(SimpleNamespace(url=url), "", issue_token(cast.teacher.user, "test"), ""),
    )
    server.shutdown()
    with turn:
        shared.dec_thread_sharing()
    for signal in (request_started, request_finished):
        signal.connect(close_old_connections)


def open_in_lms(profile, lms, *who, **options):
    page = profile.context.new_page()
    page.goto(f"{lms.url}/course?{urlencode(lms.prepare(*who, **options))}")
    return page


def in_new_tab(page):
    with page.context.expect_page() as opened:
        page.frame_locator("iframe").get_by_role("link", name="Open Podium in a new tab").click()
    return opened.value


@pytest.mark.thorough
def test_from_registration_to_the_gradebook(served, contest, new_page, request):
    teacher, path = served.teacher, contest.path
    lms = Lms("localhost")
    request.addfinalizer(lms.stop)
    staff = new_page()
    staff.context.add_cookies([served.cookie])
    staff.goto(served.url)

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
    lms.members = [member(name) for name in ("dee", "eve", "fay", "gus")]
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

    student = in_new_tab(open_in_lms(new_page(), lms, "dee", line_item=column, **link["custom"]))
    expect(create := student.get_by_role("button", name="make my account")).to_be_visible()
    look(student, "lms-first-visit")
    create.click()
    expect(student).to_have_url(re.compile("/c/wages"))

    lms.faults["id-eve"] = [503]
    teacher.call("PUT", f"{path}/grades/scheme", 200, json={"parts": [taking_part((in_days(-2), 1))]})
    teacher.call("PATCH", path, 200, json={"deadline": in_days(-1)})
    teacher.call("POST", f"{path}/reveal", 200)
    teacher.call("POST", f"{path}/grades/release").raise_for_status()
    assert len(lms.scores) == 3
    tab.get_by_role("link", name="Wages").click()
    expect(tab.get_by_text("answered 503")).to_be_visible()
    look(tab, "lms-grades")
    tab.get_by_role("button", name="Try unsent grades now").click()
    wait_for(lambda: len(lms.gradebook) == 4, "the last grade")
    assert {score["item"] for score in lms.scores} == {column}
