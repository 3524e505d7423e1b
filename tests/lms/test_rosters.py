import pytest

from competition.accounts.models import User
from competition.courses.access import course_access
from competition.courses.admission import approve, take_place
from competition.courses.people import add_person
from competition.lms.models import Enrolment
from competition.people.matched_places import reopen_place
from tests.support.cast import drain
from tests.support.lms import TEACHER, member
from tests.support.outside import signed_in_as


@pytest.fixture
def sync(tied, cast):
    def run(*members, **options):
        tied.members, path = list(members), f"/courses/{cast.course.slug}/lms"
        assert cast.teacher.post(f"{path}/sync", **options).status_code == 202
        assert cast.teacher.post(f"{path}/sync").status_code == 409
        drain()
        status = cast.teacher.get(path).json()
        return status["sync_failure"] or "; ".join(status["sync_summary"])

    return run


def places(cast):
    return sorted(place.listed_name for place in cast.course.memberships.not_joined())


def test_every_page_is_read_and_only_active_students_are_listed(sync, cast):
    students = [member(f"s{n}", lis_person_sourcedid=100 + n) for n in range(8)]
    others = [member("teacher", TEACHER), member("left", status="Inactive"), member("x", [])]
    nameless = {"user_id": 9, "roles": ["Learner"]}
    assert sync(*others, *students, nameless, students[0]) == "9 added"
    assert places(cast) == [*(f"S{n}" for n in range(8)), "Student 9"]
    assert cast.course.memberships.get(student_id="107").listed_email == "s7@example.org"
    assert sync(*students, nameless) == "9 already known"


def test_a_synced_student_takes_their_place_whatever_their_address(sync, tied, cast):
    sync(member("dee"))
    page = tied.launch("dee", claims={"email": "private@example.com"})
    assert cast.course.memberships.get(listed_name="Dee").user_id == signed_in_as(page.client)


def test_an_account_under_anothers_address_gets_neither_place_nor_grade(sync, tied, cast):
    User.objects.filter(pk=cast.bob.user.pk).update(is_verified=True)
    assert sync(member("ann"), member("bob")).startswith(
        "1 matched to people already here; 1 joined under an"
    )
    assert not Enrolment.objects.filter(subject="id-ann")
    real = signed_in_as(tied.launch("ann").client)
    assert Enrolment.objects.get(subject="id-ann").membership.user_id == real != cast.ann.user.pk
    assert sync(member("ann"), member("bob")) == "2 already known"


def test_a_borrowed_address_takes_no_listed_place(sync, cast):
    place = add_person(
        course_access(cast.teacher.user, cast.course.slug), email="dee@example.org", student_id="1"
    )
    summary = sync(member("eve", email="dee@example.org"), member("dee", lis_person_sourcedid="1"))
    assert summary == "1 added; 1 matched to people already here"
    assert Enrolment.objects.get(membership=place).subject == "id-dee"


def test_a_place_that_another_account_took_can_be_reopened(sync, tied, cast):
    sync(member("dee"))
    take_place(cast.outsider.user, cast.course.memberships.get(listed_name="Dee").link_secret)
    page = tied.launch("dee")
    assert "already taken your place" in page.text
    assert not signed_in_as(page.client)
    reopen_place(course_access(cast.teacher.user, cast.course.slug), cast.outsider.user.pk)
    assert sync(member("dee")) == "1 matched to people already here"
    dee = signed_in_as(tied.launch("dee").client)
    assert cast.course.memberships.get(listed_name="Dee").user_id == dee


def test_only_those_who_came_from_the_lms_are_dropped_and_only_on_request(sync, cast):
    sync(member("dee"), member("eve"))
    assert sync(member("dee")) == "1 already known; 1 no longer in the LMS, and kept"
    assert places(cast) == ["Dee", "Eve"]
    sync(member("dee"), drop=True)
    assert places(cast) == ["Dee"]
    assert cast.course.memberships.students().count() == 4
    assert "1 dropped here but enrolled there" in sync(member("dee"), member("eve"))


def test_a_list_that_does_not_arrive_whole_changes_nothing(sync, tied, cast):
    sync(member("dee"))
    students = [member(f"s{n}") for n in range(7)]
    tied.faults[2] = [500]
    assert "answered 500" in sync(*students, drop=True)
    assert "no active student" in sync(drop=True)
    assert "unusable “members › 0 › user_id”" in sync({"roles": []}, drop=True)
    for url in (f"{tied.url}/members", tied.url.replace("127.0.0.1", "localhost") + "/members?Page=2"):
        tied.page_url = lambda page, url=url: url
        assert "never end, or lead to another host" in sync(*students, drop=True)
    assert places(cast) == ["Dee"]
    assert "changed nothing" in cast.assistant.web.get(f"/courses/{cast.course.slug}/lms").text


def test_someone_who_came_in_beside_their_listed_place_can_still_be_given_it(sync, tied, cast):
    access = course_access(cast.teacher.user, cast.course.slug)
    add_person(access, name="Dee Day", email="dee@example.org")
    dee = signed_in_as(tied.launch("dee").client)
    assert "match the two" in sync(member("dee"))
    approve(access, [dee])
    assert Enrolment.objects.get(subject="id-dee").membership.listed_name == "Dee Day"
    assert sync(member("dee")) == "1 already known"


def test_a_sync_leaves_out_whoever_was_anonymised(sync, cast):
    sync(member("dee"), member("eve"))
    dee = cast.course.memberships.get(listed_name="Dee")
    cast.teacher.post(f"/courses/{cast.course.slug}/people/{dee.user_id}/anonymise")
    summary = sync(member("dee", email="new@example.org"), member("eve"))
    assert (summary, places(cast)) == ("1 already known; 1 left out, as they were anonymised here", ["Eve"])


def test_restoring_the_wrong_account_does_not_give_it_the_place_s_row_in_the_lms(sync, cast):
    sync(member("dee"))
    take_place(cast.outsider.user, cast.course.memberships.get(listed_name="Dee").link_secret)
    for step in ("reopen", "restore"):
        cast.teacher.post(f"/courses/{cast.course.slug}/people/{cast.outsider.user.pk}/{step}")
    sync(member("dee"))
    assert Enrolment.objects.get(subject="id-dee").membership.is_open


def test_two_people_of_the_lms_are_never_merged(sync, tied, cast):
    eve = signed_in_as(tied.launch("eve").client)
    sync(member("dee"))
    place = cast.course.memberships.get(listed_name="Dee")
    answer = cast.teacher.post(f"/courses/{cast.course.slug}/people/{eve}/match", place=place.user_id)
    assert answer.status_code == 403
    assert Enrolment.objects.get(subject="id-dee").membership == place
