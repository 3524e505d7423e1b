import pytest

from competition.accounts.actions import ensure_user, set_verified
from competition.accounts.models import User
from competition.courses.actions import join_course
from competition.courses.models import Membership
from competition.teams.actions import ensure_team
from competition.teams.queries import team_of
from tests.courses.office import Office, account, link_in, set_password, sign_up
from tests.support.cast import Person, drain, error_codes

DEE = "Name,Email,Student ID\nDee Dunn,dee@example.org,d1\n"


def join(person, course):
    return person.post("/courses/join", code=course.join_code)


def holder(course):
    return course.memberships.get(student_id="d1")


def test_a_personal_link_makes_one_account_under_the_listed_name_and_works_once(cast, office):
    office.enrol(DEE)
    cast.teacher.patch(office.path, joining_open=False)
    link = office.link("Dee Dunn")
    browser, _ = sign_up(link, "dee@example.org", name="Someone Else")
    assert browser.get(f"{office.path}/").status_code == 200
    assert holder(cast.course).user == User.objects.get(email="dee@example.org")
    assert account("dee@example.org").name == "Dee Dunn"
    assert sign_up(link, "thief@example.org")[1].status_code == 404
    assert office.log()[0] == "Took the place listed for Dee Dunn by its personal link, as dee@example.org."


def test_an_existing_account_takes_over_the_team_that_waited_for_it(cast, contest, office):
    office.enrol(DEE)
    team = ensure_team(contest.competition, holder(cast.course).user)
    assert cast.outsider.post("/places/take", link=office.link("Dee Dunn")).status_code == 200
    assert team_of(contest.competition, cast.outsider.user) == team
    assert not User.objects.filter(is_placeholder=True).exists()


def test_an_unlisted_student_keeps_their_own_team_and_ends_with_one_row(cast, contest, office):
    submission = contest.submit(cast.ann)
    office.enrol(DEE)
    ensure_team(contest.competition, holder(cast.course).user)
    response = cast.assistant.post(office.url("Ann", "/match"), place=holder(cast.course).user_id)
    assert (response.json()["name"], response.json()["account_email"]) == ("Dee Dunn", "ann@example.org")
    assert cast.course.memberships.students().count() == 3
    assert cast.ann.get(f"/submissions/{submission['id']}").status_code == 200


@pytest.mark.parametrize("who", ["teacher", "assistant", "ann", "bob"])
def test_nobody_takes_a_second_place_or_returns_by_a_link_after_being_dropped(cast, office, who):
    set_verified(cast.ann.user, True)
    office.enrol(DEE + "Ann,ann@example.org,a1\n")
    cast.teacher.post(office.url("Bob", "/drop"))
    assert getattr(cast, who).post("/places/take", link=office.link("Dee Dunn")).status_code == 403
    assert holder(cast.course).is_open


def test_listing_an_address_neither_opens_nor_reveals_its_account(cast):
    theirs = Office(cast, cast.colleague, cast.other_course)
    set_verified(cast.ann.user, True)
    theirs.enrol("Name,Email\nGuess,ann@example.org\nOther,nobody@example.org\n")
    real, unreal = theirs.person("Guess"), theirs.person("Other")
    differing = {key for key in real if real[key] != unreal[key]}
    assert differing == {"user_id", "name", "email", "lms_fields"}
    assert real["user_id"] == unreal["user_id"] - 1
    assert cast.colleague.post(theirs.url("Guess", "/password-link")).status_code == 403
    browser, response = sign_up(theirs.link("Guess"), "ann@example.org")
    assert (response.status_code, "_auth_user_id" in browser.session) == (422, False)

    # Even once she has accepted, her account holds a course that is none of his.
    assert [course["name"] for course in cast.ann.get("/me/places").json()["offered"]] == ["Statistics"]
    assert cast.ann.post(f"{theirs.path}/take-place").status_code == 200
    assert cast.colleague.post(theirs.url("Guess", "/password-link")).status_code == 403


def test_a_password_link_from_staff_undoes_verification_and_dies_with_a_new_course_or_role(cast, office):
    def link():
        return cast.teacher.post(office.url("Ann", "/password-link")).json()["link"]

    set_verified(cast.ann.user, True)
    assert not set_password(link().replace("/staff_", "/mailed_"))
    assert set_password(link())
    assert not account("ann@example.org").is_verified
    early = link()
    cast.teacher.put(office.url("Ann", "/role"), role="instructor")
    assert not set_password(early)


def test_by_default_anyone_gets_in_at_once_but_not_into_a_listed_place(cast, office):
    office.enrol(DEE)
    squatter = Person("dee")
    assert [join(person, cast.course).status_code for person in (cast.outsider, squatter)] == [200, 200]
    assert holder(cast.course).is_open
    assert squatter.get("/me/places").json()["offered"] == []
    assert squatter.post(f"{office.path}/take-place").status_code == 404
    (request,) = office.waiting()
    assert (request["is_member"], request["place"]["name"]) == (True, "Dee Dunn")
    cast.assistant.post(f"{office.path}/requests/approve", users=[squatter.user.pk])
    assert holder(cast.course).user == squatter.user
    assert cast.course.memberships.students().count() == 5


def test_an_account_from_the_administrator_joins_straight_into_its_place(cast, office):
    office.enrol(DEE)
    join_course(ensure_user("dee@example.org"), cast.course.join_code)
    assert holder(cast.course).user == account("dee@example.org")


@pytest.mark.parametrize(
    ("admission", "address", "verified", "status"),
    [
        ("roster", "dee@example.org", True, 200),
        ("roster", "dee@example.org", False, 202),
        ("roster", "zed@uni.edu", True, 202),
        ("domain", "zed@uni.edu", True, 200),
        ("domain", "zed@students.uni.edu", True, 200),
        ("domain", "zed@uni.edu", False, 202),
        ("domain", "zed@notuni.edu", True, 403),
        ("domain", "zed@uni.edu.example.org", True, 403),
        ("domain", "dee@example.org", True, 200),
        ("domain", "dee@example.org", False, 403),
    ],
)
def test_limited_joining_admits_queues_or_refuses_by_address(
    cast, office, admission, address, verified, status
):
    office.enrol(DEE)
    office.limit(admission, mail_domains="@Uni.edu, other.edu")
    person = Person("someone", email=address, is_verified=verified)
    assert join(person, cast.course).status_code == status
    assert person.get(office.path).status_code == (200 if status == 200 else 404)
    assert len(office.waiting()) == (status == 202)


@pytest.mark.parametrize("domains", ["", " , ", "not a domain!"])
def test_a_domain_limit_needs_a_domain(cast, office, domains):
    assert "mail_domains" in error_codes(
        cast.teacher.patch(office.path, admission="domain", mail_domains=domains)
    )
    assert cast.teacher.get(office.path).json()["admission"] == "anyone"


def test_staff_approve_and_decline_in_the_browser(cast, office):
    office.limit("roster")
    browsers = [sign_up(f"/join/{cast.course.join_code}", f"{name}@x.org")[0] for name in ("yes", "no")]
    assert "You have asked to join" in browsers[0].get("/").text
    for email, button in (("yes@x.org", {}), ("no@x.org", {"decline": ""})):
        ticked = {"user": (pk := account(email).pk), f"email-{pk}": email}
        cast.assistant.web.post(f"{office.path}/people/requests", ticked | button)
    assert [browser.get(f"{office.path}/").status_code for browser in browsers] == [200, 404]
    assert office.waiting() == []
    assert (
        cast.teacher.post(f"{office.path}/requests/approve", users=[cast.outsider.user.pk]).status_code == 404
    )


def test_approval_never_gives_a_staff_place(cast, office):
    cast.teacher.post(f"{office.path}/people", email="outsider@example.org", role="instructor")
    office.limit("roster")
    join(cast.outsider, cast.course)
    cast.assistant.post(f"{office.path}/requests/approve", users=[cast.outsider.user.pk])
    assert cast.outsider.get(office.path).json()["role"] == "student"


def test_verifying_the_address_lets_a_waiting_student_in_and_needs_their_own_account(cast, office, outbox):
    office.enrol(DEE)
    office.limit("roster")
    browser, _ = sign_up(f"/join/{cast.course.join_code}", "dee@example.org")
    drain()
    link = link_in(outbox[0])
    assert cast.ann.web.post(link).status_code == 404
    browser.get(link)
    assert holder(cast.course).is_open
    browser.post(link)
    assert holder(cast.course).user == account("dee@example.org")
    assert office.waiting() == []


def test_the_owner_of_an_address_takes_it_back_from_a_squatter_by_mail(cast, office, outbox, client):
    squatter = Person("dee")
    assert (squatter.get("/me").status_code, squatter.web.get("/").status_code) == (200, 200)
    client.post("/password/forgot", {"email": "dee@example.org"})
    drain()
    owner = set_password(link_in(outbox[0]))
    assert (squatter.get("/me").status_code, squatter.web.get("/").status_code) == (401, 302)
    office.enrol(DEE)
    assert "Take your place" in owner.get("/").text


def test_a_place_that_a_squatter_got_can_be_reopened(cast, contest, office):
    squatter = Person("dee", cast.course)
    contest.submit(squatter)
    office.enrol(DEE)
    cast.assistant.post(f"{office.path}/requests/approve", users=[squatter.user.pk])
    assert cast.teacher.post(office.url("Dee Dunn", "/reopen")).json()["joined_at"] is None
    sign_up(office.link("Dee Dunn"), "dee.dunn@example.net")
    office.enrol(DEE)
    assert join(squatter, cast.course).status_code == 403
    place = holder(cast.course)
    assert (place.email, place.user.email) == ("dee@example.org", "dee.dunn@example.net")
    assert team_of(contest.competition, place.user) is None
    assert Membership.objects.get(user=squatter.user).dropped_at


@pytest.mark.parametrize("owner_came", [False, True])
def test_declining_a_false_claim_puts_the_account_out(cast, office, owner_came):
    office.enrol(DEE)
    squatter = Person("dee")
    join(squatter, cast.course)
    if owner_came:
        sign_up(office.link("Dee Dunn"), "dee.dunn@example.net")
    cast.assistant.post(f"{office.path}/requests/decline", users=[squatter.user.pk])
    assert (squatter.get(office.path).status_code, join(squatter, cast.course).status_code) == (404, 403)
    assert (office.log()[0], holder(cast.course).dropped_at) == ("Dropped Dee.", None)


@pytest.mark.parametrize("by_import", [False, True])
def test_correcting_a_listed_address_moves_the_claim_but_gives_nobody_the_place(cast, office, by_import):
    office.enrol(DEE.replace("dee@", "bob@"))
    assert [one["email"] for one in office.waiting()] == ["bob@example.org"]
    if by_import:
        office.enrol(DEE.replace("dee@", "ann@"))
    else:
        cast.teacher.patch(office.url("Dee Dunn"), email="ann@example.org")
    assert [one["email"] for one in office.waiting()] == ["ann@example.org"]
    assert holder(cast.course).is_open
