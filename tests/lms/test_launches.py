import io
import zipfile
from datetime import timedelta
from html import unescape

import pytest
import time_machine
from django.apps import apps
from django.test import Client
from django.utils import timezone

from competition.accounts.models import User
from competition.courses.access import course_access
from competition.courses.people import add_person, drop
from competition.identities.models import Handshake, Identity
from competition.identities.tasks import delete_old_handshakes
from competition.lms.launches import course_role
from competition.lms.models import CourseLink, Platform
from competition.people.anonymising import anonymise_member
from tests.support.cast import body_of
from tests.support.lms import ASSISTANT, LIS, LTI, STUDENT, TEACHER
from tests.support.outside import BAD_TOKENS, signed_in_as

REQUIRED = ("version", "message_type", "roles", "deployment_id")
BAD_LAUNCHES = BAD_TOKENS | {
    "wrong deployment": ({f"{LTI}deployment_id": "17"}, {}, "deployment id “17” is not registered"),
    "old version": ({f"{LTI}version": "1.1"}, {}, "“version”"),
    "unknown message": ({f"{LTI}message_type": "LtiStartProctoring"}, {}, "“message_type”"),
    "no course": ({f"{LTI}context": None}, {}, "“context”"),
    "no link": ({f"{LTI}resource_link": None}, {}, "lacks a claim"),
    "no link id": ({f"{LTI}resource_link": {"title": "Podium"}}, {}, "“resource_link › id”"),
    "no target": ({f"{LTI}target_link_uri": None}, {}, "lacks a claim"),
    "no settings": ({f"{LTI}message_type": "LtiDeepLinkingRequest"}, {}, "lacks a claim"),
    "not an LTI message": ({f"{LTI}{claim}": None for claim in REQUIRED}, {}, "“version”"),
    "no key id": ({}, {"kid": ""}, "doesn't name its key"),
    **{f"no {claim}": ({f"{LTI}{claim}": None}, {}, f"“{claim}”") for claim in REQUIRED},
    "roles as text": ({f"{LTI}roles": "Instructor"}, {}, "“roles”"),
}


def membership(cast, page):
    return cast.course.memberships.get(user=signed_in_as(page.client))


def test_bad_tokens_are_refused_with_their_cause(tied):
    accounts = User.objects.count()
    for case, (claims, signing, reason) in BAD_LAUNCHES.items():
        page = tied.launch("dee", claims=claims, signing=signing)
        assert (page.status_code, reason in unescape(page.text)) == (403, True), case
    assert User.objects.count() == accounts
    assert tied.launch("dee", claims={"aud": ["podium-client"], "azp": "podium-client"}).status_code == 200


def test_a_launch_leads_to_the_course_whatever_its_target_and_unknown_claims(tied, cast):
    page = tied.launch(
        "dee", claims={f"{LTI}target_link_uri": f"{tied.url}/course", "https://x.example/y": 1}
    )
    assert page.redirect_chain == [(f"/courses/{cast.course.slug}/", 302)]


def test_an_issuer_has_one_key_set(lms, admin):
    second = lms.registration | {"client_id": "second"}
    refusal = admin.post("/lms/platforms", **second, keys_url=f"{lms.url}/other-keys")
    assert "another key set" in refusal.json()["errors"][0]["message"]
    assert admin.post("/lms/platforms", **second).status_code == 201


def test_a_launch_works_once_and_only_in_its_own_browser(tied):
    own, other = Client(), Client()
    tied.launch("dee")
    answer = tied.answer(own, "dee")
    arrival = Client().post("/lti/launch", answer).url
    assert "already used" in Client().post("/lti/launch", answer).text
    fresh_state = tied.answer(other, "dee")["state"]
    assert "another sign-in" in other.post("/lti/launch", answer | {"state": fresh_state}).text
    assert "another browser" in other.get(arrival).text
    assert own.get(f"/lms/arrival/{answer['state']}").status_code == 403
    assert not signed_in_as(other)
    assert not signed_in_as(own)
    assert own.get(arrival).status_code == 302
    assert signed_in_as(own)
    assert own.get(arrival).status_code == 403


def test_the_back_button_does_not_undo_signing_out(lms):
    page = lms.launch("prof", TEACHER)
    assert "Which course is this?" in page.text
    page.client.post("/sign-out")
    assert page.client.get(page.arrival).status_code == 403


def test_an_unanswered_launch_expires_and_is_forgotten(tied):
    answer = tied.answer(Client(), "dee")
    with time_machine.travel(timezone.now() + timedelta(minutes=16)):
        assert "has expired or was" in Client().post("/lti/launch", answer).text
        delete_old_handshakes()
    assert not Handshake.objects.exists()


def test_a_new_platform_key_is_fetched(tied):
    tied.key_name = "site"
    with time_machine.travel(timezone.now() + timedelta(seconds=11)):
        assert tied.launch("dee").status_code == 200


def test_bad_requests_get_a_page_that_a_frame_can_show(lms):
    good = lms.prepare("dee")
    for change in ({"iss": "https://other.example"}, {"iss": "\0"}, {"client_id": "x"}, {"login_hint": ""}):
        page = Client().post("/lti/login", good | change)
        assert page.status_code in (404, 422)
        assert "X-Frame-Options" not in page
    state = lms.answer(Client(), "dee")["state"]
    for answer in (
        {},
        {"state": "\0"},
        {"state": state, "error": "login_required"},
        {"state": state, "id_token": "é.\0."},
    ):
        assert Client().post("/lti/launch", answer).status_code == 403


def test_in_a_frame_it_offers_a_tab_and_shows_nothing_of_the_session(lms, cast):
    page = cast.ann.web.post("/lti/login", lms.prepare("ann"), headers={"Sec-Fetch-Dest": "iframe"})
    assert 'target="_blank"' in page.text
    assert "Ann" not in page.text
    assert not page.cookies
    assert "frame-ancestors" not in page["Content-Security-Policy"]


@pytest.mark.parametrize(
    ("roles", "expected"),
    [
        (STUDENT, "student"),
        (["Learner"], "student"),
        (TEACHER, "instructor"),
        (ASSISTANT, "assistant"),
        (TEACHER + STUDENT, "student"),
        ([f"{LIS}institution/person#Instructor", *STUDENT], "student"),
        ([f"{LIS}institution/person#Instructor", f"{LIS}system/person#Administrator"], None),
        ([f"{LIS}membership#Mentor"], None),
        ([], None),
    ],
)
def test_lms_roles_map_to_course_roles(roles, expected):
    assert course_role(roles) == expected


def test_a_launch_gives_an_account_and_a_role_in_that_course_only(tied, cast):
    boss = [*TEACHER, f"{LIS}system/person#Administrator", f"{LIS}institution/person#Administrator"]
    for name, roles, role in (
        ("dee", STUDENT, "student"),
        ("eve", ASSISTANT, "assistant"),
        ("fay", boss, "instructor"),
    ):
        member = membership(cast, tied.launch(name, roles))
        user = member.user
        assert (member.role, user.email, user.name) == (role, f"{name}@example.org", name.title())
        assert not (user.is_admin)
        assert not (user.is_instructor)
        assert not (user.is_verified)
        assert not (user.has_usable_password())
    again = tied.launch("dee", TEACHER, choice=None, claims={"email": "changed@example.org"})
    assert (membership(cast, again).user.email, membership(cast, again).role) == (
        "dee@example.org",
        "student",
    )
    assert tied.launch("gus", [f"{LIS}membership#Mentor"]).status_code == 403
    assert not User.objects.with_address("gus@example.org")


def test_a_dropped_student_stays_out(tied, cast):
    drop(course_access(cast.teacher.user, cast.course.slug), signed_in_as(tied.launch("dee").client))
    page = tied.launch("dee")
    assert "You were removed" in page.text
    Identity.objects.filter(subject="id-dee").delete()
    tied.launch("dee")
    assert cast.course.memberships.students().count() == 3


def test_export_and_anonymising_cover_the_lms_identity(tied, cast):
    page = tied.launch("dee")
    path = f"/courses/{cast.course.slug}/people/{signed_in_as(page.client)}"
    exported = zipfile.ZipFile(io.BytesIO(body_of(cast.teacher.post(f"{path}/data")))).read("data.json")
    assert b"id-dee" in exported
    anonymise_member(course_access(cast.teacher.user, cast.course.slug), signed_in_as(page.client))
    assert not any("id-dee" in str(list(model.objects.values())) for model in apps.get_models())


def test_over_https_no_other_host_can_set_the_cookie(lms, settings):
    settings.BEHIND_HTTPS_PROXY = True
    (cookie,) = Client().get("/lti/login", lms.prepare("dee") | {"own_tab": 1}).cookies.values()
    assert cookie.key.startswith("__Host-")
    assert [cookie[flag] for flag in ("secure", "httponly", "path", "domain")] == [True, True, "/", ""]


def test_a_lecture_hall_behind_one_address_gets_in(tied, cast):
    for number in range(35):
        tied.launch(f"s{number}", claims={"email": None})
    assert cast.course.memberships.students().count() == 3 + 35


def test_tying_takes_a_teacher_on_both_sides(lms, cast):
    assert "must open this link first" in lms.launch("teacher", STUDENT, client=cast.teacher.web).text
    assert "must open this link first" in lms.launch("teacher", ASSISTANT, client=cast.teacher.web).text
    for person in (cast.ann, cast.assistant, cast.colleague):
        page = lms.launch(person.user.name, TEACHER, client=person.web, choice="link")
        assert person.web.post(page.arrival, {"course": cast.course.slug}).status_code == 422
    assert not CourseLink.objects.exists()


def test_a_tie_is_for_one_course_in_one_deployment(tied, cast):
    for claims in ({f"{LTI}context": {"id": "other"}}, {f"{LTI}deployment_id": "1"}):
        assert "not set up yet" in tied.launch("dee", claims=claims).text
        assert "no course in Podium that is free" in tied.launch("teacher", TEACHER, claims=claims).text


def test_an_equal_address_opens_no_account(tied, cast):
    Platform.objects.update(verifies_addresses=True)
    page = tied.launch("ann", choice="link")
    assert "already an account with this address" in page.text
    assert not signed_in_as(page.client)
    page.client.force_login(cast.ann.user)
    assert page.client.post(page.arrival, {"choice": "link", "account": cast.bob.user.pk}).status_code == 200
    page.client.post(page.arrival, {"choice": "link", "account": cast.ann.user.pk})
    assert signed_in_as(tied.launch("ann", choice=None).client) == cast.ann.user.pk


def test_linking_needs_the_forms_token(tied, cast):
    page = tied.launch("dee", client=cast.ann.web, choice=None)
    page.client.handler.enforce_csrf_checks = True
    assert page.client.post(page.arrival, {"choice": "link", "account": cast.ann.user.pk}).status_code == 403


def test_two_people_cannot_share_one_place(tied, cast):
    tied.launch("ann", client=cast.ann.web, choice="link")
    page = tied.launch("dee", client=cast.ann.web, choice="link")
    assert "another person" in page.text
    assert [identity.subject for identity in cast.ann.user.identities.all()] == ["id-ann"]


@pytest.mark.parametrize(
    ("verifies", "student_id", "takes_it"), [(False, "S42", False), (True, "", True), (True, "S42", True)]
)
def test_a_listed_place_takes_proof(tied, cast, verifies, student_id, takes_it):
    Platform.objects.update(verifies_addresses=verifies)
    access = course_access(cast.teacher.user, cast.course.slug)
    place = add_person(access, name="Dee", email="dee@example.org", student_id="S42")
    email = "other@example.org" if verifies and student_id else "dee@example.org"
    page = tied.launch("dee", claims={f"{LTI}lis": {"person_sourcedid": student_id}, "email": email})
    assert (membership(cast, page).pk == place.pk) == takes_it
    assert cast.course.join_requests.exists() != takes_it
