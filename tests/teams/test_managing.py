"""Assigning, exceptions and disqualifying."""

from datetime import datetime, timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from competition.accounts.models import User
from competition.courses.models import Membership
from competition.teams.models import Team, TeamMember
from tests.support.cast import as_file, error_codes, in_days
from tests.support.pages import form_values
from tests.support.teams import allow_teams, grant, history, invite, join, remaining, team_of, team_path


def assign(contest, beyond_quota=False, **teams):
    groups = [
        {"name": name, "students": [person.user.email for person in people]} for name, people in teams.items()
    ]
    return contest.cast.teacher.post(f"{contest.path}/teams", teams=groups, beyond_quota=beyond_quota)


def names_by_team(response):
    assert response.status_code == 200, response.content
    return {team["name"]: sorted(one["name"] for one in team["members"]) for team in response.json()["items"]}


def test_assigning_by_hand_adds_moves_and_swaps(cast, contest):
    assert error_codes(assign(contest, Red=[cast.ann])) == ["solo"]
    allow_teams(contest, team_mode="assigned", max_team_size=2)
    di = cast.student("di")
    assign(contest, Red=[cast.ann], Blue=[cast.cy, di])
    assert names_by_team(assign(contest, red=[cast.bob]))["red"] == ["Ann", "Bob"]
    swapped = assign(contest, Red=[cast.cy], Blue=[cast.ann])
    assert names_by_team(swapped) == {"Red": ["Bob", "Cy"], "Blue": ["Ann", "Di"]}


def test_a_refused_assignment_changes_nothing(cast, contest):
    allow_teams(contest, max_team_size=2)
    contest.change(daily_limit=1)
    contest.upload(cast.ann), contest.upload(cast.bob)
    before = cast.teacher.get(f"{contest.path}/teams").json()
    for teams, code in [
        ({"A": [cast.cy], "B": [cast.ann, cast.bob]}, "over_quota"),
        ({"A": [cast.ann, cast.cy, cast.student("di")]}, "team_too_large"),
        ({"A": [cast.ann], "B": [cast.ann]}, "students"),
        ({"A": [cast.outsider]}, "students"),
        ({"x" * 61: [cast.ann]}, "name"),
    ]:
        assert error_codes(assign(contest, **teams)) == [code]
        assert cast.teacher.get(f"{contest.path}/teams").json()["items"] == before["items"]
    assert names_by_team(assign(contest, True, B=[cast.ann, cast.bob])) == {"B": ["Ann", "Bob"]}
    assert error_codes(assign(contest, C=[cast.ann, cast.cy])) == ["would_split"]
    cast.teacher.delete(f"{team_path(contest, cast.ann)}/members/{cast.ann.user.pk}")
    assert (len(history(contest, cast.ann)), len(history(contest, cast.bob))) == (0, 2)


def test_assigning_from_a_file_by_address_or_student_id_twice_changes_nothing(cast, contest):
    allow_teams(contest, team_mode="assigned")
    Membership.objects.filter(user=cast.cy.user).update(student_id="s17")
    grant(contest, cast.bob, extra_quota=2)
    file = b"Email;Group\nANN@example.org;Red\nbob@example.org;Red\ns17;Blue\n"
    for _ in range(2):
        response = cast.teacher.send(f"{contest.path}/teams/from-file", file=as_file(file))
        assert names_by_team(response) == {"Blue": ["Cy"], "Red": ["Ann", "Bob"]}
    assert team_of(contest, cast.ann)["extra_quota"] == 2
    wrong = cast.teacher.send(f"{contest.path}/teams/from-file", file=as_file(b"who,what\na,b\n"))
    assert error_codes(wrong) == ["file"]


def test_random_teams_are_even_keep_to_sections_and_leave_formed_teams_alone(cast, contest):
    allow_teams(contest)
    join(contest, cast.ann, cast.bob)
    for number in range(9):
        section = "Monday" if number < 7 else ""
        Membership.objects.filter(user=cast.student(f"{section}{number}").user).update(section=section)
    teams = names_by_team(cast.teacher.post(f"{contest.path}/teams/at-random", size=3, by_section=True))
    assert ["Ann", "Bob"] in teams.values()
    assert ["7", "8", "Cy"] in teams.values()
    assert sorted(len(names) for names in teams.values() if names[0].startswith("Monday")) == [2, 2, 3]


def test_an_extension_needs_no_team_holds_the_reveal_and_shortening_voids_nothing(
    cast, contest, time_machine
):
    assert error_codes(grant(contest, cast.ann, extension=in_days(6))) == ["extension"]
    assert not Team.objects.exists()
    assert grant(contest, cast.ann, extension=in_days(10)).status_code == 200
    time_machine.shift(timedelta(days=8))
    assert contest.upload(cast.bob).status_code == 403
    taken = contest.submit(cast.ann)
    assert error_codes(cast.teacher.post(f"{contest.path}/reveal")) == ["still_open"]
    time_machine.shift(timedelta(hours=1))
    ends = datetime.fromisoformat(grant(contest, cast.ann, extension=None).json()["extension"])
    assert abs(ends - datetime.fromisoformat(taken["received_at"])) <= timedelta(milliseconds=1)
    team = Team.objects.get()
    assert team.submissions.get().received_at < team.extension
    assert contest.upload(cast.ann).status_code == 403
    assert cast.teacher.post(f"{contest.path}/reveal").status_code == 200
    assert len(contest.rows("private")) == 1


def test_extra_quota_granted_after_a_merge_is_all_there(cast, contest, time_machine):
    allow_teams(contest)
    contest.change(daily_limit=1)
    contest.upload(cast.ann), contest.upload(cast.bob)
    time_machine.shift(timedelta(days=1))
    join(contest, cast.ann, cast.bob)
    grant(contest, cast.ann, extra_quota=2)
    assert [contest.upload(cast.bob).status_code for _ in range(3)] == [202, 202, 429]
    time_machine.shift(timedelta(days=1))
    assert remaining(contest, cast.ann) == 1


def test_nothing_about_teams_changes_after_the_reveal(cast, contest):
    allow_teams(contest)
    join(contest, cast.ann, cast.bob)
    waiting = invite(contest, cast.ann, cast.cy)
    contest.reveal()
    for response in (
        cast.cy.post(f"{contest.path}/team/invitations/{waiting}/accept"),
        cast.bob.post(f"{contest.path}/team/leave"),
        assign(contest, A=[cast.cy]),
        cast.teacher.delete(f"{team_path(contest, cast.ann)}/members/{cast.ann.user.pk}"),
        cast.teacher.patch(f"{contest.path}/team-rules", max_team_size=9),
        grant(contest, cast.cy, extension=in_days(1)),
    ):
        assert response.status_code == 403
    assert Team.objects.count() == 1


def test_disqualifying_and_undoing_it(cast, contest):
    contest.submit_off_by(cast.ann, 1, 1), contest.submit_off_by(cast.bob, 2, 2)
    before, path = [contest.rows(board) for board in ("public", "private")], team_path(contest, cast.ann)
    assert cast.teacher.post(f"{path}/disqualify", reason=" ").status_code == 422
    cast.teacher.post(f"{path}/disqualify", reason="Shared code")
    for board in ("public", "private"):
        assert [(row["rank"], round(row["score"])) for row in contest.rows(board)] == [(1, 4)]
    assert error_codes(contest.upload(cast.ann)) == ["disqualified"]
    assert "Shared code" in cast.ann.web.get(f"{contest.page}/team").text
    cast.teacher.post(f"{path}/reinstate")
    assert [contest.rows(board) for board in ("public", "private")] == before
    assert sum("the team" in line for line in contest.log()) == 2


@pytest.mark.parametrize(
    ("role", "staff", "instructor"),
    [("teacher", 200, 200), ("assistant", 200, 403), ("bob", 403, 403), ("colleague", 404, 404)],
)
def test_who_may_manage_teams(cast, contest, role, staff, instructor):
    allow_teams(contest)
    join(contest, cast.ann, cast.cy)
    person, team, pages = getattr(cast, role), team_path(contest, cast.ann), f"{contest.page}/manage"
    assert {
        response.status_code
        for response in (
            person.get(f"{contest.path}/teams"),
            person.patch(team, name="Fine"),
            person.patch(f"{team}/exceptions", extra_quota=1),
            person.patch(f"{contest.path}/students/{cast.bob.user.pk}/exceptions", extra_quota=1),
            person.delete(f"{team}/members/{cast.cy.user.pk}"),
            person.post(f"{contest.path}/teams/at-random", size=2),
            person.web.get(f"{pages}/teams"),
            person.web.get(f"{pages}/teams/assign"),
            person.web.get(f"{pages}/teams/{team_of(contest, cast.ann)['id']}"),
            person.web.get(f"{pages}/corrections"),
        )
    } == {staff}
    team = team_path(contest, cast.ann)
    assert {
        response.status_code
        for response in (
            person.patch(f"{contest.path}/team-rules", max_team_size=4),
            person.post(f"{team}/disqualify", reason="No"),
            person.post(f"{team}/reinstate"),
        )
    } == {instructor}


def test_bad_input_and_other_competitions_ids_are_refused(cast, contest, binary_contest):
    binary_contest.upload(cast.ann)
    for team_id in (team_of(binary_contest, cast.ann)["id"], 10**30):
        assert cast.teacher.patch(f"{contest.path}/teams/{team_id}/exceptions").status_code == 404
    assert grant(contest, cast.outsider, extra_quota=1).status_code == 404
    for bad in ({"extra_quota": -1}, {"extra_quota": 10**30}, {"extension": "9999-12-31T23:00:00-12:00"}):
        assert grant(contest, cast.ann, **bad).status_code == 422
    for bad in (
        {"max_team_size": 10**30},
        {"team_mode": "pairs"},
        {"merge_closes_at": "0001-01-01T00:00:00Z"},
    ):
        assert cast.teacher.patch(f"{contest.path}/team-rules", **bad).status_code == 422


def test_the_pages_take_a_class_from_rules_to_a_merge_and_keep_names_as_text(cast, contest):
    staff, teams, own = cast.teacher.web, f"{contest.page}/manage/teams", f"{contest.page}/team"
    assert staff.post(teams, form_values(staff.get(teams)) | {"team_mode": "invited"}).status_code == 302
    cast.ann.web.post(own, {"rename": "", "name": "<script>x</script>"})
    refused = cast.ann.web.post(own, {"invite": "", "addressee": "Nobody Here"})
    assert (refused.status_code, form_values(refused)["addressee"]) == (422, "Nobody Here")
    cast.ann.web.post(own, {"invite": "", "addressee": "bob@example.org"})
    accepting = f"{own}/invitations/{cast.bob.get(f'{contest.path}/team').json()['received'][0]['id']}/accept"
    one = f"{teams}/{team_of(contest, cast.ann)['id']}"
    for page in (cast.bob.web.get(own), cast.bob.web.get(accepting), staff.get(teams), staff.get(one)):
        assert "&lt;script&gt;x" in page.text
        assert "<script>x" not in page.text
    assert "You work with Ann" in cast.bob.web.post(accepting, follow=True).text
    staff.post(one, form_values(staff.get(one)) | {"exceptions": "", "extension": "2031-03-20T17:00"})
    assert team_of(contest, cast.bob)["extension"] == "2031-03-20T16:00:00Z"
    student = f"{teams}/student/{cast.cy.user.pk}"
    staff.post(student, form_values(staff.get(student)) | {"extra_quota": "3"})
    assert remaining(contest, cast.cy) == 8
    staff.post(
        f"{teams}/assign", {"confirmed": "", "name": "<script>x</script>", "students": "cy@example.org"}
    )
    assert len(team_of(contest, cast.cy)["members"]) == 3
    assert staff.get(f"{own}?preview").status_code == 200


def test_staff_pages_make_as_many_queries_for_1000_students_as_for_30(cast, contest):
    def queries(first, last):
        users = User.objects.bulk_create(User(email=f"{n}@example.org") for n in range(first, last))
        Membership.objects.bulk_create(Membership(course=cast.course, user=user) for user in users)
        competition = contest.competition
        teams = Team.objects.bulk_create(Team(competition=competition, name=user.email) for user in users[5:])
        TeamMember.objects.bulk_create(
            TeamMember(competition=competition, team=team, user=user)
            for team, user in zip(teams, users, strict=False)
        )
        with CaptureQueriesContext(connection) as made:
            for page in ("teams", f"teams/{teams[0].pk}", "corrections"):
                assert cast.teacher.web.get(f"{contest.page}/manage/{page}").status_code == 200
            assert len(cast.teacher.get(f"{contest.path}/teams").json()["items"]) > last - 11
        return len(made)

    cast.teacher.web.get(contest.page + "/")
    assert queries(0, 30) == queries(30, 1000)
