"""Files of teams: every row is used, refused or named in a note."""

import pytest

from tests.courses.office import Office
from tests.support.cast import as_file
from tests.support.teams import allow_teams

CANVAS_HEADER = "name,canvas_user_id,user_id,login_id,sections,group_name,canvas_group_id,group_id\n"


@pytest.fixture
def send(cast, contest):
    allow_teams(contest, team_mode="assigned")
    Office(cast).enrol(
        "Student,ID,SIS User ID,SIS Login ID,Section\n"
        '"Dunn, Dee",101,007,ddunn,A\n"Eng, Ed",102,101,EEng,A\n"Fox, Flo",103,009,ffox,A\n'
    )
    return lambda text: cast.teacher.send(f"{contest.path}/teams/from-file", file=as_file(text.encode()))


def teams_in(response):
    assert response.status_code == 200, response.content
    return {team["name"]: sorted(one["name"] for one in team["members"]) for team in response.json()["items"]}


def test_a_row_needs_only_one_of_its_identifiers(send):
    response = send("team,email,student id\nNA,ann@example.org,\nNA,,007\n01,old@uni.edu,101\n")
    assert teams_in(response) == {"NA": ["Ann", "Dee Dunn"], "01": ["Ed Eng"]}


@pytest.mark.parametrize("ed", ["102,101,eeng", ",,eeng", "102,,", ",101,"])
def test_canvas_group_file_matches_by_any_of_its_ids(send, ed):
    response = send(
        f'{CANVAS_HEADER}"Dunn, Dee",101,,,A,Red,5,\n"Eng, Ed",{ed},A,Red,5,\n'
        '"Ann",104,,ann,A,Blue,6,\n"Bob",105,,bob@example.org,A,Blue,6,\n'
        '"Fox, Flo",103,009,ffox,A,,,\n,,,,,Green,7,\n'
    )
    assert teams_in(response) == {"Red": ["Dee Dunn", "Ed Eng"], "Blue": ["Ann", "Bob"]}
    assert response.json()["notes"][-2:] == [
        "No team is named on line 6, so nobody there is assigned.",
        "No student is named on line 7, so nobody there is assigned.",
    ]


def test_every_row_that_fits_no_one_student_is_refused_with_its_line(send, contest):
    response = send("team,name,login,student id\nA,,ddunn,009\nA,Gus,,\nA,,nobody,\nB,,eeng,\n")
    assert [error["message"].partition(".")[0] for error in response.json()["errors"]] == [
        "Line 2: More than one student goes by “ddunn” and “009”",
        "Line 3: “Gus” has neither an address nor an id",
        "Line 4: No student of the course goes by “nobody”",
    ]
    assert not contest.competition.teams.exists()


def test_a_login_is_not_guessed_from_an_address_that_two_students_could_have(cast, send):
    Office(cast).enrol("Name,Email\nAnn Other,ann@uni.edu\n")
    assert "More than one student" in send("team,login\nA,ann\n").json()["errors"][0]["message"]


@pytest.mark.parametrize(
    "text",
    [
        "team,student id\nRed,7.0\nRed,101.0\n",
        "OrgDefinedId,Username,Project Groups,End-of-Line Indicator\n#007,#ddunn,Red,#\n,#eeng,Red,#\n",
        "Group Code,User Name,Student Id\nRed,ddunn,NA\nRed,,101\n",
        'Student,ID,Section,Team #,Q (881)\nPoints Possible,,,,10\n"Dunn, Dee",101,A,Red,\nEd,102,A,Red,\n',
    ],
)
def test_columns_and_ids_are_read_as_in_a_class_list(send, text):
    assert teams_in(send(text)) == {"Red": ["Dee Dunn", "Ed Eng"]}


def test_a_column_of_addresses_needs_no_known_heading(send):
    assert teams_in(send("Team,Member\nRed,ann@example.org\nRed,bob@example.org\n")) == {
        "Red": ["Ann", "Bob"]
    }
