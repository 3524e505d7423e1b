"""Reads a file of teams, as a spreadsheet or Canvas saves it, and finds the students that it means."""

from collections import defaultdict
from collections.abc import Iterable

from django.conf import settings

from competition.accounts.models import User, normalised_email
from competition.core.refusals import Invalid
from competition.courses.class_lists import heading_key, identifiers, line_fault, refuse_if_any
from competition.courses.models import Course
from scoring.language import _
from scoring.reading.pipeline import read_grid
from scoring.reading.wording import listing, on_lines

# In lower case with only letters and digits, likeliest first.
_TEAM_HEADINGS = ("team", "teamname", "group", "groupname", "groups")
_STUDENT_HEADINGS = {
    "email": ("email", "emailaddress", "mail"),
    "student_id": ("studentid", "idnumber", "studentnumber", "sisuserid", "userid"),
    "login": ("loginid", "sisloginid", "login", "username"),
    "canvas_id": ("canvasuserid",),
}
_NAME_HEADINGS = ("name", "student", "studentname", "fullname", "firstname", "lastname", "surname")


class StudentDirectory:
    """A course's students by address, student id, login and Canvas id."""

    def __init__(self, course: Course) -> None:
        self._known: dict[tuple[str, str], set[User]] = defaultdict(set)
        for student in course.memberships.students().select_related("user"):
            keys = identifiers(student.listed_email, student.student_id, student.lms_fields)
            if "login" not in dict(keys):
                keys.append(("mailbox", student.email.partition("@")[0]))
            for key in [*keys, ("account", student.user.email)]:
                self._known[key].add(student.user)

    def find(self, cells: Iterable[tuple[str, str]]) -> set[User]:
        """Whom one row's identifiers, each with its kind, point to: several if they disagree."""
        given = [(kind, normalised_email(cell)) for kind, cell in cells]
        if found := list(filter(None, (self._listed(kind, value) for kind, value in given))):
            return set.intersection(*found) or set.union(*found)
        # What staff listed outranks an address that someone typed, and that a guess from the part before @.
        typed = {user for _kind, value in given for user in self._known["account", value]}
        return typed or {
            user for kind, value in given if kind == "login" for user in self._known["mailbox", value]
        }

    def _listed(self, kind: str, value: str) -> set[User]:
        # One column may mix addresses and ids, but Canvas's own numbers would match other students' ids.
        others = ("email",) if kind != "email" else ("student_id", "login")
        return self._known[kind, value] or {user for other in others for user in self._known[other, value]}


def read_team_file(course: Course, content: bytes) -> tuple[list[tuple[str, list[User]]], list[str]]:
    """Each row's team and student, and notes that name every row that assigns nobody."""
    # The cells as typed: NA may be a team, and ids are not numbers.
    grid = read_grid(content, settings.LIMITS, names=("team", "group", "email", "student id", "group_name"))
    headings = [heading_key(name) for name in grid.header]
    team = next((headings.index(heading) for heading in _TEAM_HEADINGS if heading in headings), None)
    kinds = {heading: kind for kind, known in _STUDENT_HEADINGS.items() for heading in known}
    if team is None or not kinds.keys() & headings:
        raise Invalid(
            _(
                "The file needs a column “team”, and a column “email”, “student id” or “login”. "
                "It has {names}.",
                names=listing(grid.header),
            ),
            "file",
        )
    directory, assigned, faults, teamless, empty = StudentDirectory(course), [], [], [], []
    for line, *row in zip(grid.lines.tolist(), *(cells.to_pylist() for cells in grid.columns), strict=True):
        filled = [(heading, cell) for heading, cell in zip(headings, row, strict=True) if cell]
        cells = [(kinds[heading], cell) for heading, cell in filled if heading in kinds]
        names = [cell for heading, cell in filled if heading in _NAME_HEADINGS]
        if not row[team]:
            teamless += [line] if filled else []
        elif not (cells or names):
            empty.append(line)
        elif len(found := directory.find(cells)) == 1:
            assigned.append((row[team], list(found)))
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


def _why_unmatched(cells: list[str], names: list[str], found: int) -> str:
    if not cells:
        return _("{name} has neither an address nor an id. Add one, or delete the row.", name=listing(names))
    if found:
        return _("More than one student goes by {cells}. Correct it.", cells=listing(cells))
    return _(
        "No student of the course goes by {cells}. Correct it, or add them to the course first.",
        cells=listing(cells),
    )
