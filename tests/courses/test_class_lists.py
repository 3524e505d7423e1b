import io

import pytest
from openpyxl import Workbook

from competition.courses.class_lists import read_class_list
from scoring.faults import Refusal

CANVAS = f"""Student,ID,SIS User ID,SIS Login ID,Section,Quiz 1 (881),Current Score
,,,,,Manual Posting,
    Points Possible,,,,,10.00,(read only)
"Núñez, José",501,0012345,jnunez,ECON 301-A,9.50,95.00
"King, Mo, Jr.",502,0012346,MKing@uni.edu,ECON 301-A and ECON 301-B,EX,
"Student, Test",777,,{"3fa9" * 10},ECON 301-A,,
"""


def rows(content, **options):
    students = read_class_list(
        content if isinstance(content, bytes) else content.encode(), **options
    ).students
    return [(s.name, s.email, s.student_id, s.section) for s in students]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
def test_a_canvas_gradebook_gives_its_real_students(encoding):
    assert rows(CANVAS.encode(encoding)) == [
        ("José Núñez", "", "0012345", "ECON 301-A"),
        ("Mo King Jr.", "mking@uni.edu", "0012346", "ECON 301-A and ECON 301-B"),
    ]


def test_what_canvas_needs_back_is_kept_as_it_was_spelt_and_marks_are_not():
    assert read_class_list(CANVAS.encode()).students[0].lms_fields == {
        "Student": "Núñez, José",
        "ID": "501",
        "SIS User ID": "0012345",
        "SIS Login ID": "jnunez",
        "Section": "ECON 301-A",
    }


def test_a_mail_domain_turns_only_bare_logins_into_addresses():
    assert [row[1] for row in rows(CANVAS, mail_domain="@x.edu")] == ["jnunez@x.edu", "mking@uni.edu"]


@pytest.mark.parametrize(
    ("text", "student_id", "section"),
    [
        (
            "Student Name,Student ID,Student SIS ID,Email,Section Name\nLi Na,501,007,li@uni.edu,A\n",
            "007",
            "A",
        ),
        ('"First name","Last name","Email address",Groups\nLi,Na,li@uni.edu,"A, G1"\n', "", "A, G1"),
        (
            '"First name",Surname,"ID number",Institution,Department,"Email address","Course total (Real)"\n'
            "Li,Na,s7,,,li@uni.edu,-\n",
            "s7",
            "",
        ),
        (
            "Vorname;Nachname;Matrikelnummer;E-Mail-Adresse\r\nLi;Na;1234567890123456789;li@uni.edu\r\n",
            "1234567890123456789",
            "",
        ),
        ("E-mail\tFull name\tstudent_id\n LI@uni.edu \tLi  Na\t7\n\t\t\n", "7", ""),
        ("Name,Surname,Email\nLi,Na,li@uni.edu\n", "", ""),
        ("Name,Email,Role\nLi Na,li@uni.edu,Student\nProf,prof@uni.edu,Non-editing teacher\n", "", ""),
        ("Name,Email,Section\nLi Na,li@uni.edu,A\nLi Na,li@uni.edu,B\nLi Na,li@uni.edu,A\n", "", "A, B"),
        (
            "LastName,FirstName,ID,SIS Login ID,Section\n    Points Possible,,,,\nNa,Li,501,li@uni.edu,A\n",
            "",
            "A",
        ),
    ],
)
def test_each_kind_of_file(text, student_id, section):
    assert rows(text) == [("Li Na", "li@uni.edu", student_id, section)]


def test_a_class_list_is_read_from_a_workbook():
    book, file = Workbook(), io.BytesIO()
    for row in (["Name", "Email", "Student ID"], ["Li Na", "li@uni.edu", 20270001]):
        book.active.append(row)
    book.save(file)
    assert rows(file.getvalue()) == [("Li Na", "li@uni.edu", "20270001", "")]


def test_every_fault_is_given_with_its_line():
    text = "Name,Email,Student ID\nA,a@uni.edu,a1\nB,b at uni,b1\nC,,\nD,A@uni.edu,d1\n"
    text += f"{'E' * 151},e@uni.edu,e1\n"
    with pytest.raises(Refusal) as caught:
        rows(text)
    found = sorted(fault.message for fault in caught.value.faults)
    expected = {
        3: "not an email address",
        4: "neither an address nor an id",
        5: "also on line 2",
        6: "too long",
    }
    assert len(found) == len(expected)
    for message, (line, cause) in zip(found, expected.items(), strict=True):
        assert message.startswith(f"Line {line}:")
        assert cause in message


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("Name,Mark\nLi,3\n", "no_identifier"),
        ("a@uni.edu\nb@uni.edu\n", "no_identifier"),
        ("Name,Email,Role\nProf,prof@uni.edu,Teacher\n", "no_students"),
        ("Email\n" + "".join(f"s{n}@uni.edu\n" for n in range(10_001)), "too_large"),
    ],
    ids=["no id", "no header", "only staff", "too many"],
)
def test_a_file_that_is_no_class_list(text, code):
    with pytest.raises(Refusal) as caught:
        rows(text)
    assert [fault.code for fault in caught.value.faults] == [code]
