"""Reads a class list as an LMS or a spreadsheet saves it, and tells its students apart."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from operator import attrgetter

from django.core.exceptions import ValidationError
from django.core.validators import validate_email

from competition.accounts.models import normalised_email
from competition.core.links import keyed_hash
from competition.core.refusals import Invalid
from competition.courses.list_columns import (
    HEADER_NAMES,
    IDENTIFIER_NAMES,
    Source,
    find_columns,
    passed_over,
    read_rows,
)
from competition.courses.models import AnonymisedIdentifier, Course
from competition.courses.student_ids import has_lost_digits, plain_id
from scoring.faults import Fault, Refusal, refusing
from scoring.language import _, ngettext
from scoring.limits import MEGABYTE, TOO_LARGE, Limits
from scoring.reading.grid import Grid
from scoring.reading.pipeline import read_grid
from scoring.reading.wording import listing, quote

MAX_STUDENTS = 10_000
_LIMITS = Limits(upload_bytes=20 * MEGABYTE, unpacked_bytes=50 * MEGABYTE, rows=2 * MAX_STUDENTS)
_MAX_FAULTS = 30
_MAX_LENGTH = {"name": 150, "email": 254, "student_id": 64, "login": 254, "canvas_id": 64}
_STAFF_ROLE = re.compile(r"teach|instructor|lecturer|assistant|manager|observer|designer|^ta$", re.IGNORECASE)
_TEST_STUDENT_LOGIN = re.compile(r"[0-9a-f]{40}")
# Blackboard's and Brightspace's stand-ins for a student.
_PREVIEW_LOGIN = re.compile(r".*_previewuser|zz(demo|student)\b.*", re.IGNORECASE)


@dataclass(frozen=True)
class ListedStudent:
    line: int
    name: str
    email: str
    student_id: str
    section: str
    lms_fields: dict[str, str]

    def __str__(self) -> str:
        return self.name or self.email

    @property
    def identifiers(self) -> list[tuple[str, str]]:
        return identifiers(self.email, self.student_id, self.lms_fields)


@dataclass(frozen=True)
class ClassList:
    students: list[ListedStudent]
    notes: list[str] = field(default_factory=list)


def identifiers(email: str, student_id: str, lms_fields: dict[str, str]) -> list[tuple[str, str]]:
    """What tells one student from another, each with its kind."""
    kinds = {
        "canvas_id": lms_fields.get("ID", ""),
        "student_id": student_id,
        "email": email,
        "login": lms_fields.get("SIS Login ID", ""),
    }
    return [(kind, plain_id(value).lower()) for kind, value in kinds.items() if value]


def read_class_list(content: bytes, mail_domain: str = "") -> ClassList:
    """Parses a class list. With `mail_domain`, a student with only a login gets login@mail_domain."""
    # The cells as typed: Na is a surname, ids are not numbers, and what the marks look like doesn't matter.
    grid = read_grid(content, _LIMITS, names=HEADER_NAMES, bare_na_is_missing=True, keep_faults=True)
    with refusing(grid.faults):
        return _class_list(grid, mail_domain)


def _class_list(grid: Grid, mail_domain: str) -> ClassList:
    source, columns = _columns(grid)
    used = ", ".join(quote(grid.header[index]) for index in sorted(columns.values()))
    notes = [
        _("Read as {source}, from the columns {used}.", source=source.label, used=used),
        *grid.notes,
        *passed_over(grid, columns),
    ]
    students, faults, skipped = [], [], []
    for line, cells in read_rows(grid, columns):
        if _is_student(source, cells):
            students.append(student := _listed(line, source, cells, mail_domain.strip().lstrip("@")))
            faults += [line_fault(line, text) for text in _flaws(student, cells)]
        elif label := cells["name"] or cells["last"] or cells["email"]:
            skipped.append(label)
    students, repeats = _without_repeats(students)
    refuse_if_any([*faults, *repeats])
    if not students:
        raise Invalid(_("The file lists no students."), "no_students")
    if len(students) > MAX_STUDENTS:
        raise Invalid(
            _(
                "A class list can hold {most_students:,} students at most. Split the file.",
                most_students=MAX_STUDENTS,
            ),
            TOO_LARGE,
        )
    if skipped:
        notes.append(_("Left out, as not students: {skipped}.", skipped=listing(skipped)))
    return ClassList(students, notes)


def line_fault(line: int, text: str) -> Fault:
    return Fault("bad_line", _("Line {line}: {text}", line=line, text=text))


def refuse_if_any(faults: list[Fault]) -> None:
    if more := faults[_MAX_FAULTS:]:
        rest = ngettext("The file has {count} more fault.", "The file has {count:,} more faults.", len(more))
        faults = [*faults[:_MAX_FAULTS], Fault("bad_line", rest)]
    if faults:
        raise Refusal(*faults)


def id_flaws(cells: dict[str, str]) -> list[str]:
    return [
        _(
            "The {kind} {cell} has lost digits by being stored as a number. Export the list again, and keep "
            "that column as text.",
            kind=name,
            cell=quote(cells[key]),
        )
        for key, name in IDENTIFIER_NAMES.items()
        if has_lost_digits(cells[key])
    ]


def _columns(grid: Grid) -> tuple[Source, dict[str, int]]:
    source, columns = find_columns(grid)
    if not columns.keys() & IDENTIFIER_NAMES:
        raise Invalid(
            _(
                "No column tells the students apart: the header has {header}. The first row must name a "
                "column “Email” or “Student ID”.",
                header=listing(grid.header),
            ),
            "no_identifier",
        )
    return source, columns


def _is_student(source: Source, cells: dict[str, str]) -> bool:
    if source != Source.GRADEBOOK:
        is_other = _STAFF_ROLE.search(cells["role"]) or _PREVIEW_LOGIN.fullmatch(cells["login"])
        return any(cells.values()) and not is_other
    # The rows of points and of posting rules have no id. The test student's login is a random digest.
    is_test = not cells["student_id"] and (
        _TEST_STUDENT_LOGIN.fullmatch(cells["login"]) or _name(source, cells) == "Test Student"
    )
    return bool(cells["canvas_id"] or cells["student_id"] or cells["login"]) and not is_test


def _name(source: Source, cells: dict[str, str]) -> str:
    if source == Source.GRADEBOOK and "," in cells["name"]:
        last, first, *suffixes = (part.strip() for part in cells["name"].split(","))
        return " ".join([first, last, *suffixes]).strip()
    if cells["name"] and not (cells["first"] or cells["last"]):
        return cells["name"]
    # Beside a column of first or last names, “Name” may hold the other half, or the whole.
    first, last = cells["first"], cells["last"]
    if not (first and last) and (first or last) in cells["name"].split():
        return cells["name"]
    return f"{first or cells['name']} {last or cells['name']}".strip()


def _listed(line: int, source: Source, cells: dict[str, str], mail_domain: str) -> ListedStudent:
    login = cells["login"]
    from_login = login if "@" in login else f"{login}@{mail_domain}" if login and mail_domain else ""
    lms_fields = {"Email address": cells["email"], "SIS Login ID": login}
    if source == Source.SPREADSHEET:
        lms_fields["ID number"] = cells["student_id"]
    else:
        lms_fields |= {
            "ID": cells["canvas_id"],
            "SIS User ID": cells["student_id"],
            "Section": cells["section"],
        }
    if source == Source.GRADEBOOK:
        lms_fields["Student"] = cells["name"] or f"{cells['last']}, {cells['first']}"
    email = normalised_email(cells["email"] or from_login)
    # A place needs something to be called by.
    name = _name(source, cells) or ("" if email else cells["student_id"] or login or cells["canvas_id"])
    kept = {heading: cell for heading, cell in lms_fields.items() if cell}
    return ListedStudent(line, name, email, cells["student_id"], cells["section"][:120], kept)


def _flaws(student: ListedStudent, cells: dict[str, str]) -> list[str]:
    values = cells | {"name": student.name, "email": student.email}
    flaws = [
        _("{cell} is too long: the limit is {most} characters.", cell=quote(values[key]), most=most)
        for key, most in _MAX_LENGTH.items()
        if len(values.get(key, "")) > most
    ]
    flaws += id_flaws(cells)
    if any("\0" in value for value in values.values()):
        flaws.append(_("A cell holds a NUL character. Type it again."))
    if not student.identifiers:
        flaws.append(
            _(
                "{name} has neither an address nor an id. Add one, or delete the row.",
                name=quote(student.name),
            )
        )
    try:
        if student.email:
            validate_email(student.email)
    except ValidationError:
        flaws.append(_("{email} is not an email address.", email=quote(student.email)))
    return flaws


def _without_repeats(students: list[ListedStudent]) -> tuple[list[ListedStudent], list[Fault]]:
    """Joins the rows of someone who is in two sections, and faults different people who share an
    identifier."""
    kept: dict[int, ListedStudent] = {}
    first_lines: dict[tuple[str, str], int] = {}
    faults, who = [], attrgetter("name", "email", "student_id")
    for student in students:
        if not (shared := next((key for key in student.identifiers if key in first_lines), None)):
            kept[student.line] = student
            first_lines |= dict.fromkeys(student.identifiers, student.line)
            continue
        earlier = kept[first_lines[shared]]
        if who(earlier) != who(student):
            text = _(
                "The {kind} {value} is also on line {line}. Each needs their own.",
                kind=IDENTIFIER_NAMES[shared[0]],
                value=quote(shared[1]),
                line=earlier.line,
            )
            faults.append(line_fault(student.line, text))
        elif student.section not in ("", *earlier.section.split(", ")):
            both = ", ".join(filter(None, [earlier.section, student.section]))
            kept[earlier.line] = replace(earlier, section=both[:120])
    return list(kept.values()), faults


# A shorter number may be only a row's, and stand for someone else in the next file.
MIN_ID_DIGITS = 5


class AnonymisedStudents:
    """Knows anonymised students again by keyed hashes of their `identifiers`, which are not kept."""

    def __init__(self, course: Course) -> None:
        self.course = course
        self.digests = set(AnonymisedIdentifier.objects.filter(course=course).values_list("pk", flat=True))

    def add(self, identifiers: Iterable[tuple[str, str]]) -> None:
        new = self._digests(identifiers) - self.digests
        AnonymisedIdentifier.objects.bulk_create(
            AnonymisedIdentifier(digest, self.course.pk) for digest in new
        )
        self.digests |= new

    def include(self, identifiers: Iterable[tuple[str, str]]) -> bool:
        # Release 0.1.0 kept an id as a program had spelled it.
        spellings = (
            (kind, form.format(value))
            for kind, value in identifiers
            for form in (("{}", "{}.0", "#{}") if len(value) >= MIN_ID_DIGITS else ("{}",))
        )
        return bool(self.digests and self.digests & self._digests(spellings))

    def _digests(self, identifiers: Iterable[tuple[str, str]]) -> set[str]:
        return {
            keyed_hash(f"anonymised {self.course.pk} {kind}", value)
            for kind, value in identifiers
            if not (kind == "student_id" and value.isdigit() and len(value) < MIN_ID_DIGITS)
        }
