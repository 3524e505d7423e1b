"""Reads a file of teams, as a spreadsheet or an LMS saves it, and finds the students that it means."""

import re
from collections import defaultdict
from collections.abc import Iterable

from django.conf import settings

from competition.accounts.models import User, normalised_email
from competition.core.refusals import Invalid
from competition.courses.class_lists import id_flaws, identifiers, line_fault, refuse_if_any
from competition.courses.list_columns import (
    HEADER_NAMES,
    IDENTIFIER_NAMES,
    find_columns,
    heading_key,
    read_rows,
)
from competition.courses.models import Course
from competition.courses.student_ids import plain_id
from scoring.faults import refusing
from scoring.language import _
from scoring.reading.grid import Grid
from scoring.reading.pipeline import read_grid
from scoring.reading.wording import listing, on_lines

# As `heading_key` spells them, likeliest first. Any other heading with such a word will do if it is alone.
_TEAM_HEADINGS = ("team", "teamname", "group", "groupname", "groups")
_TEAM_WORD = re.compile("team|group|gruppe|grupo|equip")


class StudentDirectory:
    """A course's students by address, student id, login and Canvas id."""

    def __init__(self, course: Course) -> None:
        self._known: dict[tuple[str, str], set[User]] = defaultdict(set)
        for student in course.memberships.students().select_related("user"):
            keys = identifiers(student.listed_email, student.student_id, student.lms_fields)
            if "login" not in dict(keys):
                keys.append(("mailbox", student.email.partition("@")[0]))
            keys.append(("unpadded", student.student_id.lstrip("0")))
            for key in [*keys, ("account", student.user.email)]:
                self._known[key].add(student.user)

    def find(self, cells: Iterable[tuple[str, str]]) -> set[User]:
        """Whom one row's identifiers, each with its kind, point to: several if they disagree."""
        given = [(kind, normalised_email(plain_id(cell))) for kind, cell in cells if plain_id(cell)]
        if found := list(filter(None, (self._listed(kind, value) for kind, value in given))):
            return set.intersection(*found) or set.union(*found)
        # What staff listed outranks an address that someone typed, and that a guess: from the part before @,
        # or from an id that lost its leading zeros.
        typed = {user for _kind, value in given for user in self._known["account", value]}
        guesses = {"login": "mailbox", "student_id": "unpadded", "email": "unpadded"}
        return typed or {user for kind, value in given for user in self._known[guesses.get(kind, ""), value]}

    def _listed(self, kind: str, value: str) -> set[User]:
        # One column may mix addresses and ids, but Canvas's own numbers would match other students' ids.
        others = ("email",) if kind != "email" else ("student_id", "login")
        return self._known[kind, value] or {user for other in others for user in self._known[other, value]}


def read_team_file(course: Course, content: bytes) -> tuple[list[tuple[str, list[User]]], list[str]]:
    """Each row's team and student, and notes that name every row that assigns nobody."""
    # The cells as typed: NA may be a team, and ids are not numbers.
    names = ("team", "group", "group_name", *HEADER_NAMES)
    grid = read_grid(content, settings.LIMITS, names=names, keep_faults=True)
    with refusing(grid.faults):
        return _assignments(course, grid)


def _assignments(course: Course, grid: Grid) -> tuple[list[tuple[str, list[User]]], list[str]]:
    _source, columns = find_columns(grid)
    team = _team_column(grid.header)
    kinds = sorted(columns.keys() & IDENTIFIER_NAMES, key=columns.__getitem__)
    if team is None or not kinds:
        raise Invalid(
            _(
                "The file needs a column “team”, and a column “email”, “student id” or “login”. "
                "It has {names}.",
                names=listing(grid.header),
            ),
            "file",
        )
    directory, assigned, faults, teamless, empty = StudentDirectory(course), [], [], [], []
    for line, row in read_rows(grid, columns | {"team": team}):
        cells = [(kind, row[kind]) for kind in kinds if row[kind]]
        names = [row[key] for key in ("name", "first", "last") if row[key]]
        if not row["team"]:
            teamless.append(line)
        elif not (cells or names):
            empty.append(line)
        elif len(found := directory.find(cells)) == 1:
            assigned.append((row["team"], list(found)))
        elif flaws := id_flaws(row):
            faults += [line_fault(line, text) for text in flaws]
        else:
            faults.append(
                line_fault(line, _why_unmatched([cell for _kind, cell in cells], names, len(found)))
            )
    refuse_if_any(faults)
    notes = list(grid.notes)
    if teamless:
        notes.append(_("No team is named on {lines}, so nobody there is assigned.", lines=on_lines(teamless)))
    if empty:
        notes.append(_("No student is named on {lines}, so nobody there is assigned.", lines=on_lines(empty)))
    return assigned, notes


def _team_column(header: list[str]) -> int | None:
    headings = [heading_key(name) for name in header]
    if known := [headings.index(heading) for heading in _TEAM_HEADINGS if heading in headings]:
        return known[0]
    found = [index for index, heading in enumerate(headings) if _TEAM_WORD.search(heading)]
    return found[0] if len(found) == 1 else None


def _why_unmatched(cells: list[str], names: list[str], found: int) -> str:
    if not cells:
        return _("{name} has neither an address nor an id. Add one, or delete the row.", name=listing(names))
    if found:
        return _("More than one student goes by {cells}. Correct it.", cells=listing(cells))
    return _(
        "No student of the course goes by {cells}. Correct it, or add them to the course first.",
        cells=listing(cells),
    )
