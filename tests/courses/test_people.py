import pytest

from competition.accounts.actions import set_verified
from competition.courses.models import Membership, Role
from tests.courses.office import set_password, sign_up
from tests.support.cast import error_codes

STAFF, INSTRUCTORS = {"teacher", "assistant"}, {"teacher"}


@pytest.mark.parametrize(
    ("method", "route", "body", "allowed"),
    [
        ("get", "/people", {}, STAFF),
        ("get", "/people/{bob}", {}, STAFF),
        ("get", "/requests", {}, STAFF),
        ("post", "/requests/approve", {"users": []}, STAFF),
        ("post", "/requests/decline", {"users": []}, STAFF),
        ("post", "/roster/links", {}, INSTRUCTORS),
        ("post", "/roster/mail", {}, STAFF),
        ("post", "/people/{dee}/personal-link", {}, INSTRUCTORS),
        ("post", "/people/{dee}/mail-link", {}, STAFF),
        ("post", "/people/{bob}/password-link", {}, INSTRUCTORS),
        ("post", "/people/{guest}/personal-link", {}, INSTRUCTORS),
        ("post", "/people", {"name": "New"}, INSTRUCTORS),
        ("post", "/join-code", {}, INSTRUCTORS),
        ("patch", "/people/{bob}", {"section": "B"}, INSTRUCTORS),
        ("put", "/people/{bob}/role", {"role": "assistant"}, INSTRUCTORS),
        ("post", "/people/{bob}/drop", {}, INSTRUCTORS),
        ("post", "/people/{bob}/restore", {}, INSTRUCTORS),
        ("post", "/people/{bob}/reopen", {}, INSTRUCTORS),
    ],
)
def test_each_route_about_people_admits_only_its_roles(cast, office, outbox, method, route, body, allowed):
    set_verified(cast.bob.user, True)
    office.enrol("Name,Email\nDee,dee@uni.edu\nBob,bob@example.org\n")
    cast.teacher.post(f"{office.path}/people", name="Guest", role="instructor")
    url = office.path + route.format(
        **{person["name"].lower(): person["user_id"] for person in office.people()}
    )
    for who in ("colleague", "ann", "assistant", "teacher"):
        status = getattr(getattr(cast, who), method)(url, **body).status_code
        assert status < 300 if who in allowed else status == (404 if who == "colleague" else 403), who


def test_pages_are_for_staff_and_for_this_course_only(cast, office):
    bob = f"/people/{cast.bob.user.pk}"
    for page, allowed in {
        **dict.fromkeys(["/people", bob, "/people/requests", f"{bob}/match"], STAFF),
        **dict.fromkeys(
            ["/people/import", "/people/add", f"{bob}/drop", f"{bob}/role?role=assistant"], INSTRUCTORS
        ),
    }.items():
        found = {
            who
            for who in (*STAFF, "ann")
            if getattr(cast, who).web.get(office.path + page).status_code == 200
        }
        assert found == allowed, page
    for stranger in (cast.colleague.user.pk, 10**30):
        assert cast.teacher.web.post(f"{office.path}/people/{stranger}/drop").status_code == 404
    assert cast.assistant.web.post(office.path + bob, {"section": "B"}).status_code == 403


def test_a_dropped_student_loses_access_and_keeps_history(cast, contest, office):
    submission = f"/submissions/{contest.submit(cast.ann)['id']}"
    board = contest.rows()
    cast.teacher.web.post(office.url("Ann", "/drop"))
    assert cast.ann.get(submission).status_code == contest.upload(cast.ann).status_code == 404
    assert cast.ann.post("/courses/join", code=cast.course.join_code).status_code == 403
    assert contest.rows() == board
    cast.teacher.web.post(office.url("Ann", "/restore"))
    assert cast.ann.get(submission).status_code == 200
    assert office.log()[:2] == ["Restored Ann.", "Dropped Ann."]


def test_a_course_always_keeps_an_instructor_who_has_joined(cast, office):
    cast.teacher.post(f"{office.path}/people", name="Guest", role="instructor")
    me = office.url("Teacher")
    assert error_codes(cast.teacher.post(f"{me}/drop")) == ["last_instructor"]
    assert error_codes(cast.teacher.put(f"{me}/role", role="assistant")) == ["last_instructor"]
    guest, _ = sign_up(office.link("Guest"), "guest@uni.edu")
    assert guest.get(f"{office.path}/settings").status_code == 200
    assert cast.teacher.web.post(f"{me}/drop").url == "/"


@pytest.mark.parametrize(
    ("name", "role", "warning"),
    [
        ("Ann", "assistant", "will see the solution of “Wages”"),
        ("Assistant", "student", "could see the solution"),
    ],
)
def test_crossing_between_student_and_staff_must_be_confirmed(cast, contest, office, name, role, warning):
    contest.submit(cast.ann)
    url = office.url(name, "/role")
    refused = cast.teacher.put(url, role=role)
    assert (refused.status_code, error_codes(refused)) == (409, ["needs_confirming"])
    assert warning in cast.teacher.web.get(url, {"role": role}).text
    assert office.person(name)["role"] != role
    assert cast.teacher.put(url, role=role, confirmed=True).json()["role"] == role
    assert warning in office.log()[0]


def test_a_promoted_place_gets_a_link_that_assistants_have_not_seen(cast, office, client):
    cast.teacher.post(f"{office.path}/people", name="Guest")
    seen = office.link("Guest")
    cast.teacher.put(office.url("Guest", "/role"), role="instructor")
    assert client.get(seen).status_code == 404


@pytest.mark.parametrize(
    ("details", "code"),
    [
        ({}, "name"),
        ({"email": "nonsense"}, "email"),
        ({"email": "ANN@example.org"}, "email"),
        ({"name": "Twin", "student_id": "d1"}, "student_id"),
        ({"name": "Long", "section": "x" * 121}, "section"),
    ],
)
def test_a_person_with_bad_details_is_not_added(cast, office, details, code):
    office.enrol("Name,Student ID\nDee,d1\n")
    assert error_codes(cast.teacher.post(f"{office.path}/people", **details)) == [code]


def test_a_corrected_id_reaches_the_gradebook_fields(cast, office):
    office.enrol("Name,Email,ID number\nDee,dee@uni.edu,d1\n")
    changed = cast.teacher.patch(office.url("Dee"), student_id="d2").json()
    assert changed["lms_fields"] == {"Email address": "dee@uni.edu", "ID number": "d2"}
    assert office.log()[0] == "Changed the details of Dee: student id “d2”."


@pytest.mark.parametrize("tie", ["assisted", "staff", "asked"])
def test_a_password_link_opens_no_course_that_its_maker_is_not_an_instructor_of(cast, office, tie):
    other = cast.other_course
    if tie == "asked":
        other.join_requests.create(user=cast.ann.user)
    else:
        mine, hers = (
            (Role.ASSISTANT, Role.STUDENT) if tie == "assisted" else (Role.INSTRUCTOR, Role.ASSISTANT)
        )
        Membership.objects.create(course=other, user=cast.teacher.user, role=mine)
        Membership.objects.create(course=other, user=cast.ann.user, role=hers)
    assert cast.teacher.post(office.url("Ann", "/password-link")).status_code == 403


def test_a_password_link_ends_with_its_maker_s_role(cast, office):
    cast.teacher.put(office.url("Assistant", "/role"), role="instructor")
    link = cast.assistant.post(office.url("Ann", "/password-link")).json()["link"]
    cast.teacher.put(office.url("Assistant", "/role"), role="assistant")
    assert not set_password(link)


def test_assistants_are_offered_no_link_that_they_can_t_have(cast, office):
    office.enrol("Name,Email\nDee,dee@uni.edu\n")
    for url, route in {
        office.url("Ann"): "password-link",
        office.url("Dee"): "personal-link",
        f"{office.path}/people": "Download the links",
    }.items():
        assert [route in who.web.get(url).text for who in (cast.teacher, cast.assistant)] == [True, False]


def test_a_stale_role_form_does_not_undo_a_colleague_s_change(cast, office):
    assert 'name="initial-role" value="student"' in cast.teacher.web.get(office.url("Ann")).text
    url = office.url("Ann", "/role?role=assistant&initial-role=student")
    assert cast.teacher.web.get(url).status_code == 200
    cast.teacher.put(office.url("Ann", "/role"), role="instructor")
    for page in (cast.teacher.web.get(url), cast.teacher.web.post(url)):
        assert (page.status_code, "It is now: Instructor" in page.text) == (409, True)
        assert 'name="initial-role" value="instructor"' in page.text
    assert office.person("Ann")["role"] == "instructor"
    cast.teacher.web.post(url.replace("=student", "=instructor"))
    assert office.person("Ann")["role"] == "assistant"
