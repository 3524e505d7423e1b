"""Teams and exceptions that were given to a listed student who had not joined."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from competition.accounts.actions import rename_user
from competition.grading.models import Override
from tests.courses.office import Office
from tests.support.cast import Person, body_of, error_codes, in_days
from tests.support.teams import allow_teams, grant, history, join, leave, remaining, team_of, team_path


@pytest.fixture
def office(cast, contest):
    allow_teams(contest)
    office = Office(cast)
    office.enrol("Name,Email,Student ID\nDee Dunn,dee@uni.edu,d1\n")
    return office


def assign(contest, *students):
    response = contest.cast.teacher.post(
        f"{contest.path}/teams", teams=[{"name": "Red", "students": students}]
    )
    assert response.status_code < 300, response.content


def take_place(office, person):
    assert person.post("/places/take", link=office.link("Dee Dunn")).status_code == 200


def names(contest, person):
    return sorted(member["name"] for member in team_of(contest, person)["members"])


@pytest.mark.parametrize("has_submitted", [False, True])
def test_exceptions_reach_whoever_takes_the_place(cast, contest, office, has_submitted):
    dee = Person("dee", cast.course if has_submitted else None)
    if has_submitted:
        contest.submit(dee)
    place = f"{contest.path}/students/{office.person('Dee Dunn')['user_id']}/exceptions"
    cast.teacher.patch(place, extension=in_days(9), extra_quota=3)
    take_place(office, dee)
    assert remaining(contest, dee) == 8 - has_submitted
    contest.close()
    assert contest.upload(dee).status_code == 202
    assert contest.competition.teams.get().regrouped_at is None  # their solo period goes on


def test_an_unlisted_account_joins_the_team_of_its_place_with_its_submissions(cast, contest, office):
    assign(contest, "bob@example.org", "d1")
    sent = [contest.submit(person)["id"] for person in (cast.ann, cast.bob)]
    take_place(office, cast.ann)
    assert names(contest, cast.ann) == ["Bob", "Dee Dunn"]
    assert [one["id"] for one in history(contest, cast.ann)] == sent
    assert (remaining(contest, cast.ann), [row["team"] for row in contest.rows()]) == (3, ["Red"])


@pytest.mark.parametrize("obstacle", ["quota", "teammate", "reveal", "disqualified"])
def test_taking_a_place_gains_no_quota_and_carries_no_score(cast, contest, office, obstacle):
    assign(contest, "bob@example.org", "d1")
    contest.submit(cast.ann)
    contest.submit(cast.bob)
    {
        "quota": lambda: contest.change(daily_limit=1),
        "teammate": lambda: join(contest, cast.ann, cast.cy),
        "reveal": contest.reveal,
        "disqualified": lambda: contest.competition.teams.exclude(name="Red").update(disqualified_reason="x"),
    }[obstacle]()
    take_place(office, cast.ann)
    assert (names(contest, cast.bob), len(history(contest, cast.bob))) == (["Bob"], 1)
    assert any("Dee Dunn was listed in the team “Red”, but stays" in line for line in contest.log())


def test_taking_a_place_ends_no_disqualification(cast, contest, office):
    assign(contest, "bob@example.org", "d1")
    contest.upload(cast.ann)
    cast.teacher.post(f"{team_path(contest, cast.bob)}/disqualify", reason="Copied")
    assert error_codes(cast.ann.post("/places/take", link=office.link("Dee Dunn"))) == ["disqualified"]
    assert names(contest, cast.bob) == ["Bob", "Dee Dunn"]


def test_an_assignment_goes_to_the_place_and_not_to_whoever_typed_its_address(cast, contest, office):
    office.enrol("Name,Email\nAnn Abbot,ann@example.org\n")
    assign(contest, "bob@example.org", "ann@example.org")
    assert cast.ann.get(f"{contest.path}/team").json()["name"] is None
    cast.teacher.post(f"{office.path}/requests/approve", users=[cast.ann.user.pk])
    assert names(contest, cast.ann) == ["Ann Abbot", "Bob"]


def test_staff_see_the_listed_name_whatever_the_student_calls_themselves(cast, contest, office):
    take_place(office, cast.ann)
    rename_user(cast.ann.user, "Somebody Else")
    contest.submit(cast.ann)
    join(contest, cast.ann, cast.bob)
    table = body_of(cast.teacher.get(f"{contest.path}/leaderboard.csv")).decode()
    board = cast.teacher.web.get(f"{contest.page}/leaderboard").text
    leave(contest, cast.ann)
    assert "Dee Dunn; Bob,dee@uni.edu; bob@example.org" in table
    for text in (board, contest.log()[0]):
        assert "Dee Dunn" in text
        assert "Somebody Else" not in text


def test_a_class_is_assigned_in_a_few_queries(cast, contest, office):
    office.enrol("Email\n" + "".join(f"s{n}@uni.edu\n" for n in range(300)))
    teams = [{"name": f"T{n}", "students": [f"s{n + k}@uni.edu" for k in (0, 100, 200)]} for n in range(100)]
    with CaptureQueriesContext(connection) as queries:
        cast.teacher.post(f"{contest.path}/teams", teams=teams)
    assert len(queries) < 40
    made = cast.teacher.get(f"{contest.path}/teams").json()["items"]
    assert {team["name"]: [one["email"] for one in team["members"]] for team in made if team["name"]} == {
        team["name"]: team["students"] for team in teams
    }


def reopen(office):
    assert office.teacher.post(office.url("Dee Dunn", "/reopen")).status_code == 200


@pytest.mark.parametrize("has_submitted", [False, True])
@pytest.mark.parametrize("teammates", [[], ["Bob"]])
def test_a_reopened_place_keeps_its_team_and_exceptions(cast, contest, office, teammates, has_submitted):
    assign(contest, "d1", *(f"{name}@example.org" for name in teammates))
    wrong, dee = cast.outsider, Person("dee")
    take_place(office, wrong)
    grant(contest, wrong, extension=in_days(9), extra_quota=3)
    Override.objects.create(competition=contest.competition, user=wrong.user, points=5, reason="Ill")
    if has_submitted:
        contest.submit(wrong)
    reopen(office)
    take_place(office, dee)
    is_shared = bool(has_submitted and teammates)
    assert names(contest, dee) == [*teammates, "Dee Dunn"]
    assert (len(history(contest, dee)), remaining(contest, dee)) == (is_shared, 8 - is_shared)
    assert any("keeps 1 submission by outsider@" in line for line in contest.log()) == is_shared
    assert Override.objects.get().user == dee.user
    cast.teacher.post(f"{office.path}/people/{wrong.user.pk}/restore")
    assert remaining(contest, wrong) == 5 - has_submitted
    contest.close()
    assert (contest.upload(dee).status_code, contest.upload(wrong).status_code) == (202, 403)


def test_of_two_overrides_the_account_s_stays_and_staff_are_told(cast, contest, office):
    for user_id, points in ((cast.ann.user.pk, 7), (office.person("Dee Dunn")["user_id"], 5)):
        Override.objects.create(competition=contest.competition, user_id=user_id, points=points, reason="Ill")
    take_place(office, cast.ann)
    assert Override.objects.get().points == 7
    assert "The listed place's gave 5 points." in office.log()[1]
