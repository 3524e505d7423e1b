"""Finds what each column of a class list or team file holds, by its heading or else by its content."""

import re
from collections import defaultdict
from collections.abc import Collection

from django.db.models import TextChoices

from competition.core.refusals import Invalid
from competition.courses.student_ids import plain_ids
from scoring.language import _
from scoring.matching.labels import name_key
from scoring.reading.grid import PROBE, Grid
from scoring.reading.spelling import is_missing
from scoring.reading.wording import listing, quote


class Source(TextChoices):
    GRADEBOOK = "gradebook", _("a Canvas gradebook")
    REPORT = "report", _("a Canvas class roster report")
    SPREADSHEET = "spreadsheet", _("an export or a spreadsheet")


IDENTIFIER_NAMES = {
    "canvas_id": _("Canvas id"),
    "student_id": _("student id"),
    "email": _("address"),
    "login": _("login"),
}
# Cells that mark a row as the header.
HEADER_NAMES = ("id", "email", "email address", "student id", "username", "last name", "name")

# As `heading_key` spells them, likeliest first.
_HEADINGS = {
    "email": "emailaddress email mail studentemail emailadresse adressedecourriel direcciondecorreo",
    "name": "studentname fullname name student",
    "first": "firstname givenname givennames forename first preferredname vorname prenom nombre",
    "last": "lastname surname familyname last nachname nomdefamille nom apellidos",
    "student_id": "sisuserid studentsisid sisid orgdefinedid idnumber studentid studentnumber studentno "
    "matriculationnumber matrikelnummer idnummer numerodidentification numerodeid id userid",
    "login": "sisloginid loginid username login netid",
    "canvas_id": "canvasuserid",
    "section": "section sectionname sections groups group tutorial gruppen groupes grupos",
    "role": "role roles",
}
_ADDRESS = re.compile(r"(?:[^<>@]*<|mailto:)?([^\s<>@]+@[^\s<>@]+\.[^\s<>@]+)>?")
_CODE = re.compile(r"[A-Za-z]{0,3}[0-9]{5,}[A-Za-z]?")
_ID_HEADING = re.compile(r"(?:id|number|num|no|nr|nummer)$|^(?:matri|numero|uin$)")
_OWN = re.compile("student|uni|school|college|campus|institution")
_SOMEONE_ELSES = re.compile(
    "advis|tutor|teacher|instructor|supervis|parent|guardian|emergency|partner"
    "|phone|mobile|^tel|section|group|team|course|class"
)
# Canvas puts an assignment's number after its name.
_ASSIGNMENT = re.compile(r".* \([0-9]{3,}\)")


def heading_key(heading: str) -> str:
    """A heading's `name_key`. “Student #” is a number, and no name."""
    return name_key(heading.replace("#", "number"))


def find_columns(grid: Grid) -> tuple[Source, dict[str, int]]:
    """The kind of file, and the column that holds each thing."""
    names = {heading_key(name): index for index, name in reversed(list(enumerate(grid.header)))}
    source, columns = Source.SPREADSHEET, {}
    if "id" in names and _is_gradebook(grid, names):
        source, columns = Source.GRADEBOOK, {"canvas_id": names.pop("id")}
    elif {"studentid", "studentsisid"} <= names.keys():
        source, columns = Source.REPORT, {"canvas_id": names.pop("studentid")}
    for key, headings in _HEADINGS.items():
        if found := [names[heading] for heading in headings.split() if heading in names]:
            columns.setdefault(key, next((index for index in found if _filled(grid, index)), found[0]))
    # Such a first line is a student's, who would be lost as the header.
    if any(map(_ADDRESS.fullmatch, grid.header)):
        return source, columns

    def lacks(key: str) -> bool:
        return key not in columns or not _filled(grid, columns[key])

    if lacks("email") and (found := _holding(grid, _ADDRESS, [columns.get("login")])):
        columns["email"] = _the_address_column(grid, found)
        if columns.get("name") == columns["email"]:
            del columns["name"]
    if lacks("student_id") and source == Source.SPREADSHEET:
        found = _holding(grid, _CODE, columns.values())
        if len(found := [i for i in found if _ID_HEADING.search(heading_key(grid.header[i]))]) == 1:
            columns["student_id"] = found[0]
    return source, columns


def passed_over(grid: Grid, columns: dict[str, int]) -> list[str]:
    """A note on columns that look like ids, in a file that gave none."""
    if "student_id" in columns or not (found := _holding(grid, _CODE, columns.values())):
        return []
    note = _(
        "No student ids were read. If they are under {columns}, name that column “Student ID”.",
        columns=listing([grid.header[index] for index in found]),
    )
    return [note]


def read_rows(grid: Grid, columns: dict[str, int]) -> list[tuple[int, dict[str, str]]]:
    """Each row's line and its cells by what they hold, with "" for whatever it lacks."""
    texts = {key: _texts(grid, index) for key, index in columns.items()}
    for key in texts.keys() & IDENTIFIER_NAMES:
        # A login may well be “na” or “nan”.
        cells = ["" if is_missing(cell) and key != "login" else cell for cell in texts[key]]
        texts[key] = list(map(_bare_address, cells)) if key == "email" else plain_ids(cells)
    return [
        (line, defaultdict(str, {key: cells[row] for key, cells in texts.items()}))
        for row, line in enumerate(grid.lines.tolist())
    ]


def _is_gradebook(grid: Grid, names: Collection[str]) -> bool:
    """A teacher who may not see SIS data gets none of its columns, but the rest is as Canvas writes it."""
    if "sisloginid" in names or "sisuserid" in names:
        return True
    has_points = any("Points Possible" in cells[:3].to_pylist() for cells in grid.columns[:3])
    return has_points or ("section" in names and any(map(_ASSIGNMENT.fullmatch, grid.header)))


def _holding(grid: Grid, pattern: re.Pattern[str], taken: Collection[int | None]) -> list[int]:
    """The free columns whose cells mostly fit the pattern, and differ from student to student."""
    found = []
    for index, name in enumerate(grid.header):
        if index not in taken and not _SOMEONE_ELSES.search(heading_key(name)):
            cells = plain_ids(_filled(grid, index))
            fitting = list(filter(pattern.fullmatch, cells))
            found += [index] * (len(fitting) * 2 > len(cells) and len(set(fitting)) * 2 >= len(fitting))
    return found


def _the_address_column(grid: Grid, found: list[int]) -> int:
    own = [index for index in found if _OWN.search(heading_key(grid.header[index]))] or found
    if any(not grid.columns[index].equals(grid.columns[own[0]]) for index in own):
        message = _(
            "Several columns hold addresses: {columns}. Name the students' own {email}.",
            columns=listing([grid.header[index] for index in own]),
            email=quote("Email"),
        )
        raise Invalid(message, "several_addresses")
    return own[0]


def _texts(grid: Grid, index: int) -> list[str]:
    return [" ".join((cell or "").split()) for cell in grid.columns[index].to_pylist()]


def _filled(grid: Grid, index: int) -> list[str]:
    return [cell for cell in grid.columns[index].drop_null()[:PROBE].to_pylist() if not is_missing(cell)]


def _bare_address(cell: str) -> str:
    return found[1] if (found := _ADDRESS.fullmatch(cell)) else cell
