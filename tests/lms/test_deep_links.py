import re

import requests
from django.test import Client

from tests.support.lms import LINKING, LTI, TEACHER


def press(lms, page, label):
    token = re.search(rf'value="([^"]+)"[^>]*{label}', page.text)[1]
    assert requests.post(re.search(r'action="([^"]+)"', page.text)[1], {"JWT": token}, timeout=10).ok
    return lms.linked[-1]


def test_a_chosen_link_leads_to_its_competition(tied, cast, contest):
    cast.draft(title="Secret plan")
    page = tied.launch("teacher", TEACHER, claims=tied.choosing())
    assert "Secret plan" not in page.text
    assert not page.cookies
    assert f"form-action {tied.url}" in page["Content-Security-Policy"]
    response = press(tied, page, "Add a graded link: Wages")
    assert response[f"{LTI}message_type"] == "LtiDeepLinkingResponse"
    assert (response[f"{LTI}deployment_id"], response[f"{LINKING}data"]) == ("7", "opaque")
    (item,) = response[f"{LINKING}content_items"]
    assert (item["type"], item["title"], item["lineItem"]["scoreMaximum"]) == (
        "ltiResourceLink",
        "Wages",
        100,
    )
    assert "lineItem" not in press(tied, page, "Add a link: Wages")[f"{LINKING}content_items"][0]
    assert press(tied, page, ">Cancel")[f"{LINKING}content_items"] == []
    landed = tied.launch("dee", competition=item["custom"]["competition"])
    assert landed.request["PATH_INFO"].rstrip("/") == contest.page


def test_choosing_stays_in_the_frame(lms):
    asked = lms.prepare("teacher", TEACHER, claims=lms.choosing())
    assert Client().post("/lti/login", asked, headers={"Sec-Fetch-Dest": "iframe"}).url.startswith(lms.url)


def test_what_is_offered(tied, contest):
    def offered(*roles, other=None, **settings):
        return tied.launch("x", *roles, claims=tied.choosing(**settings) | (other or {}))

    assert offered().status_code == 403
    assert offered(TEACHER, accept_types=["file"]).status_code == 422
    assert offered(TEACHER, deep_link_return_url="javascript:alert(1)").status_code == 403
    assert "Add a graded" not in offered(TEACHER, accept_lineitem=False).text
    untied = offered(TEACHER, other={f"{LTI}context": {"id": "other"}}).text
    assert "The whole course" in untied
    assert "Wages" not in untied


def test_a_link_to_a_draft_or_another_course_leads_to_the_course(tied, cast):
    for slug in (cast.draft().slug, "last-terms"):
        page = tied.launch("dee", competition=slug)
        assert page.request["PATH_INFO"] == f"/courses/{cast.course.slug}/"
        assert "not published" in page.text
