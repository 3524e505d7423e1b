"""Class lists as LMSs, pandas, R, Stata and spreadsheets write them."""

from importlib import import_module
from types import SimpleNamespace

import pandas as pd
import pytest
from django.apps import apps
from django.db import connection

from competition.courses.class_lists import read_class_list
from competition.courses.models import Membership
from scoring.faults import Refusal
from tests.courses.office import Office
from tests.courses.test_class_lists import rows

LI = ("Li Na", "li@uni.edu", "20270001", "")


@pytest.mark.parametrize(
    "cell",
    [
        *("20270001.0", "20270001.00", "20270001,0", "2.0270001e+07", "2,0270001E+07", "2.027000100000e+07"),
        *(
            "20,270,001",
            "20.270.001",
            "20 270 001",
            "20,270,001.00",
            "#20270001",
            "'20270001",
            '=""20270001""',
        ),
    ],
)
def test_an_id_is_stored_as_it_was_issued(cell):
    [student] = read_class_list(f'Name,Email,Student ID\nLi Na,li@uni.edu,"{cell}"\n'.encode()).students
    assert student.student_id == student.lms_fields["ID number"] == "20270001"


@pytest.mark.parametrize(
    "cell", ["007", "12E345", "2027.15", "12-345-678", "12.345.678-9", "1234567890123456789"]
)
def test_other_ids_stay_as_typed(cell):
    assert rows(f"Name,Student ID\nLi Na,{cell}\n")[0][2] == cell


@pytest.mark.parametrize("cell", ["2.03e+07", "2.02700E+11", "1.2345678901234568e+18", "9007199254740992.0"])
def test_an_id_that_lost_digits_is_refused(cell):
    with pytest.raises(Refusal, match=r"Line 2: The student id .* has lost digits") as caught:
        rows(f"Name,Student ID\nLi Na,{cell}\n")
    assert cell in str(caught.value)


@pytest.mark.parametrize("writer", ["to_csv", "to_parquet", "to_stata", "to_excel"])
def test_ids_beside_a_gap_in_a_data_frame(writer, tmp_path):
    frame = pd.DataFrame(
        {"name": ["Li Na", "Bo"], "email": [LI[1], "bo@uni.edu"], "student_id": [20270001, None]}
    )
    getattr(frame, writer)(path := tmp_path / "list.xlsx")
    assert rows(path.read_bytes()) == [LI, ("Bo", "bo@uni.edu", "", "")]


def test_gaps_and_round_ids_from_r():
    text = '"","name","email","id"\n"1","A","a@u.edu",20270001\n"2","B",NA,2e+07\n"3","C","c@u.edu",NA\n'
    text += '"4","D","d@u.edu",NA\n'
    assert [row[1:3] for row in rows(text)] == [
        ("a@u.edu", "20270001"),
        ("", "20000000"),
        ("c@u.edu", ""),
        ("d@u.edu", ""),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "Name,Student ID,University Email\nLi Na,20270001,li@uni.edu\n",
        "Name,Student ID,Email,Kontakt\nLi Na,20270001,,mailto:li@uni.edu\n",
        "Name,Student #,Advisor,\nLi Na,20270001,prof@uni.edu,Li Na <li@uni.edu>\n",
        "Name,Banner ID,Phone No,Home Email,Campus Email\nLi Na,20270001,5550100,li@me.org,li@uni.edu\n",
        "Name;Matr.-Nr.;Courriel\nLi Na;20270001;li@uni.edu\n",
        "OrgDefinedId,Username,Last Name,First Name,Email,End-of-Line Indicator\n"
        "#20270001,#lna,Na,Li,li@uni.edu,#\n#1,#ZZDemo.Student,Student,Demo,,#\n",
        "Last Name,First Name,Org Defined ID,Email,Role\nNa,Li,20270001,li@uni.edu,Learner\n",
        '"Last Name"\t"First Name"\t"Username"\t"Student ID"\t"Quiz [Total Pts: 10 Score] |123"\n'
        '"Na"\t"Li"\t"li@uni.edu"\t"20270001"\t"9.00"\n"P_PreviewUser"\t"P"\t"p_previewuser"\t""\t""\n',
    ],
)
def test_addresses_and_ids_are_found_under_any_heading(text):
    assert rows(text) == [LI]


def test_brightspace_keeps_zeros_and_gives_logins():
    text = "OrgDefinedId,Username,End-of-Line Indicator\n#00973,#lna,#\n"
    assert rows(text, mail_domain="uni.edu") == [("", "lna@uni.edu", "00973", "")]


def test_doubtful_columns_are_named():
    with pytest.raises(Refusal, match="“Mail 1” and “Mail 2”"):
        rows("Name,Mail 1,Mail 2\nLi,li@a.org,li@b.org\n")
    assert "under “Card”" in read_class_list(b"Name,Email,Card\nLi,li@uni.edu,20270001\n").notes[-1]


@pytest.mark.parametrize(
    "text",
    [
        'Student,ID,Section,Quiz (881)\n    Points Possible,,,10\n"Na, Li",501,A,9\n"Student, Test",7,A,\n',
        'Student,ID,Section,Quiz (881)\n,,,Manual Posting\nPoints Possible,,,10\n"Na, Li",501.0,A,9\n',
        "LastName,FirstName,ID,Section,Sum\nPoints Possible,,,,10\nNa,Li,501,A,9\nStudent,Test,7,A,\n",
        'Student;ID;Section;Quiz (881)\n"Na, Li";501;A;9,5\n',
        'Student,ID,SIS User ID,Section\nPoints Possible,,,\n"Na, Li",501,,A\n',
    ],
)
def test_a_canvas_gradebook_without_sis_columns(text):
    [student] = read_class_list(text.encode()).students
    assert (student.name, student.student_id, student.lms_fields["ID"]) == ("Li Na", "", "501")


def test_a_spreadsheet_with_canvas_s_headings_keeps_its_ids():
    assert rows("Student,ID,Section\nLi Na,501,A\n") == [("Li Na", "", "501", "A")]


@pytest.mark.parametrize(
    ("stored", "typed", "kept"), [("21730392.0", "21730392", "21730392"), ("0097", "97", "0097")]
)
def test_a_student_is_known_again_in_another_spelling(cast, stored, typed, kept):
    office = Office(cast)
    office.enrol("Name,Student ID\nLi Na,1\n")
    Membership.objects.filter(student_id="1").update(student_id=stored)
    assert office.enrol(f"Name,Student ID\nLi Na,{typed}\n")["added"] == []
    assert office.person("Li Na")["student_id"] == kept


def test_ids_that_were_stored_as_floats_are_mended_unless_the_student_was_added_again(cast):
    stored = {cast.ann: "21730392.0", cast.bob: "555.0", cast.cy: "555"}
    for person, text in stored.items():
        Membership.objects.filter(user=person.user).update(student_id=text, lms_fields={"ID number": text})
    migration = import_module("competition.courses.migrations.0003_whole_student_ids")
    migration.drop_decimals(apps, SimpleNamespace(connection=connection))
    found = [Membership.objects.get(user=person.user) for person in stored]
    assert [member.student_id for member in found] == ["21730392", "555.0", "555"]
    assert found[0].lms_fields == {"ID number": "21730392"}
