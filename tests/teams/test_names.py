"""No team passes for staff, a baseline or another team."""

import pytest

from competition.accounts.actions import rename_user
from competition.courses.access import course_access
from competition.people.roles import change_role
from competition.submissions.actions import show_on_board
from competition.team_rules.lookalikes import skeletons
from tests.support.cast import Person, as_file, error_codes
from tests.support.pages import form_values
from tests.support.teams import allow_teams, join, own_team, team_of, team_path


def rename(contest, person, name):
    return person.patch(f"{contest.path}/team", name=name)


@pytest.mark.parametrize(
    "name",
    [
        "JOSÉ  SMITH",
        "Jose Smith.",
        "JoséSmith",
        "Smith, José",
        "Prof. José Smith",
        "José Smith (instructor) ✔️",
        "J0se Sm1th",
        "J\u043es\u0435 Smith",  # Cyrillic o and e
        "\uff2aosé Smith",  # full width
        "Jo\u200dsé\u3164 Smith",
        "\u1d0a\u1d0f\ua731\u1d07 Smith",  # small capitals
    ],
)
def test_names_that_look_alike_share_a_skeleton(name):
    assert skeletons(name) & skeletons("José Smith")


def test_names_that_readers_tell_apart():
    names = [
        "José Smith",
        "Smith's Otters",
        "Team 12",
        "Team 1.2",
        "Team 2.1",
        "🐱",
        "🐶",
        "统计",
        "计量",
        "कम",
        "काम",
    ]
    assert sum(len(skeletons(name)) for name in names) == len(set().union(*map(skeletons, names)))


def test_no_route_gives_a_team_the_name_of_staff_or_a_baseline(cast, contest):
    allow_teams(contest)
    rename_user(cast.teacher.user, "José Smith")
    contest.submit(cast.teacher, description="Random forest", on_board=True)
    contest.submit(cast.teacher, description="Hidden")
    assert rename(contest, cast.bob, "Hidden").status_code == 200
    team = team_path(contest, cast.bob)
    for name in ("jose smith", "RandomForest", "Staff", "Student 2", "\u3164"):
        file = as_file(f"team,email\n{name},ann@example.org\n".encode())
        for response in (
            rename(contest, cast.ann, name),
            cast.assistant.patch(team, name=name),
            cast.assistant.send(f"{contest.path}/teams/from-file", file=file),
        ):
            assert error_codes(response) == ["name"]
    assert error_codes(rename(contest, cast.ann, "H\u0456dden")) == ["name"]
    assert rename(contest, cast.ann, "\u202ehtimS ésoJ").json()["name"] == "htimS ésoJ"


@pytest.mark.parametrize("how", ["renamed", "joined", "promoted", "uploaded", "shown"])
def test_a_team_is_marked_when_staff_or_a_baseline_get_its_name_later(cast, contest, how):
    hidden = contest.submit(cast.teacher, description="Cy")
    rename(contest, cast.ann, "CY")
    contest.submit(cast.ann)
    assert [row["team"] for row in contest.rows()] == ["CY"]
    {
        "renamed": lambda: rename_user(cast.teacher.user, "Cy"),
        "joined": lambda: Person("c.y", cast.course, "assistant"),
        "promoted": lambda: change_role(
            course_access(cast.teacher.user, cast.course.slug), cast.cy.user.pk, "assistant"
        ),
        "uploaded": lambda: contest.submit(cast.teacher, description="Cy", on_board=True),
        "shown": lambda: show_on_board(contest.access(cast.teacher), hidden["id"], True),
    }[how]()
    assert "CY (team)" in [row["team"] for row in contest.rows()]
    assert any("Renamed the team “CY”" in line for line in contest.log())


def test_a_student_with_the_instructors_name_is_marked_for_teammates(cast, contest):
    allow_teams(contest)
    join(contest, cast.ann, cast.bob)
    rename_user(cast.ann.user, "Teacher")
    assert [own_team(contest, one)["teammates"] for one in (cast.ann, cast.bob)] == [
        ["Bob"],
        ["Teacher (student)"],
    ]


@pytest.mark.parametrize("role", ["ann", "assistant"])
def test_a_stale_page_does_not_undo_a_new_name(cast, contest, role):
    rename(contest, cast.ann, "Otters")
    page = "team" if role == "ann" else f"manage/teams/{team_of(contest, cast.ann)['id']}"
    browser, address = getattr(cast, role).web, f"{contest.page}/{page}"
    typed = form_values(browser.get(address)) | {"rename": "", "name": "Wrens"}
    rename(contest, cast.ann, "Herons")
    refused = browser.post(address, typed)
    assert (refused.status_code, own_team(contest, cast.ann)["name"]) == (409, "Herons")
    browser.post(address, form_values(refused) | {"rename": ""})
    assert own_team(contest, cast.ann)["name"] == "Wrens"


def test_a_stale_page_does_not_undo_new_team_rules(cast, contest):
    address = f"{contest.page}/manage/teams"
    typed = form_values(cast.teacher.web.get(address)) | {"max_team_size": "4"}
    allow_teams(contest, max_team_size=5)
    refused = cast.teacher.web.post(address, typed)
    assert (refused.status_code, contest.competition.max_team_size) == (409, 5)
    cast.teacher.web.post(address, form_values(refused))
    assert (contest.competition.team_mode, contest.competition.max_team_size) == ("invited", 4)
