"""Marks from a spreadsheet: reading what it would change, and then changing all of that or nothing."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from django.conf import settings

from competition.core.downloads import unescape_formula
from competition.core.refusals import Invalid
from competition.courses.class_lists import line_fault, refuse_if_any
from competition.courses.list_columns import IDENTIFIER_NAMES, find_columns, read_rows
from competition.handins.folders import changing
from competition.handins.marks import checked_mark, record_mark
from competition.handins.rubrics import read_rubric
from competition.leagues.subjects import SubjectAccess
from competition.marking.queue import Queue, Work
from competition.marking.sheets import MARK_HEADING, Given, given_to, heading_of, mark_stamp, stamp_of
from competition.team_rules.team_files import StudentDirectory
from scoring.faults import Fault, Refusal, refusing
from scoring.language import _
from scoring.matching.labels import name_key
from scoring.reading.grid import Grid
from scoring.reading.pipeline import read_grid
from scoring.reading.wording import listing, quote

MAX_ROWS = 50_000
_NUMBER = re.compile(r"([0-9]{1,9}(?:[.,][0-9]{0,20})?|[.,][0-9]{1,20})\s*(%?)")
_MARK_KEYS = ("mark", "markpercent", "percent")
_COMMENT_KEYS = ("comment", "comments", "feedback")


class MarkChange(NamedTuple):
    line: int
    code: str
    name: str
    before: float | None
    share: float
    points: dict[str, float]
    comment: str
    stamp: str


class SheetPreview(NamedTuple):
    changes: list[MarkChange]
    unchanged: int
    notes: list[str]


def read_sheet(queue: Queue, content: bytes) -> SheetPreview:
    """What the sheet would change. A row that is empty or as it was downloaded changes nothing."""
    names = ("code", "email", "mark", MARK_HEADING, "comment")
    grid = read_grid(content, settings.LIMITS, names=names, rows=MAX_ROWS + 1, keep_faults=True)
    if len(grid) > MAX_ROWS:
        raise Invalid(_("The sheet has more than {most:,} rows.", most=MAX_ROWS), "file")
    with refusing(grid.faults):
        sheet, faults, unchanged = _Sheet(queue, grid), [], 0
        changes: dict[str, MarkChange] = {}
        for row, line in enumerate(grid.lines.tolist()):
            try:
                if not (change := sheet.change(row, line)):
                    unchanged += 1
                    continue
                first = changes.setdefault(change.code, change)
                if first[1:] != change[1:]:
                    raise Invalid(
                        _("Line {line} gives {name} another mark.", line=first.line, name=first.name)
                    )
            except Refusal as refusal:
                faults += [line_fault(line, fault.message) for fault in refusal.faults]
        refuse_if_any(faults)
    return SheetPreview(list(changes.values()), unchanged, list(grid.notes))


def apply_changes(access: SubjectAccess, hand_in_id: int, changes: Sequence[MarkChange]) -> None:
    """Saves a preview's changes, unless a file, a mark or the rubric has changed since."""
    access.require_staff()
    with changing(access, hand_in_id):
        queue, faults = Queue(access, hand_in_id), list[Fault]()
        done = set()
        for change in changes:
            try:
                work = queue.get(change.code)
                mark = checked_mark(queue.hand_in, change.points or change.share, change.comment)
                if stamp_of(work) != change.stamp or mark.share != change.share or work.code in done:
                    raise Invalid(
                        _("{name} has changed since the preview. Upload the sheet again.", name=work.name)
                    )
                done.add(work.code)
                record_mark(access, work.party, mark, work.name)
            except Refusal as refusal:
                faults += [line_fault(change.line, fault.message) for fault in refusal.faults]
        refuse_if_any(faults)


class _Sheet:
    def __init__(self, queue: Queue, grid: Grid) -> None:
        self.queue, self.grid, self.rubric = queue, grid, read_rubric(queue.hand_in.rubric)
        self.cells = [[cell or "" for cell in column.to_pylist()] for column in grid.columns]
        self.keys = list(map(name_key, grid.header))
        self.code, self.check = self._column("code", is_first=True), self._column("check")
        self.comment, self.mark = self._column(*_COMMENT_KEYS), self._column(*_MARK_KEYS)
        own = (self.code, self.check, self.comment, self.mark)
        self.criteria = {}
        for one in self.rubric:
            index = self._column(name_key(heading_of(one)))
            index = self._column(name_key(one.title)) if index is None else index
            if index is not None and index not in own:
                self.criteria[one.title] = index
        wanted = [heading_of(one) for one in self.rubric if one.title not in self.criteria]
        if wanted if self.criteria or (self.rubric and self.mark is None) else self.mark is None:
            raise self._lacking(wanted or [MARK_HEADING])
        self.students: list[list[tuple[str, str]]] = []
        if self.code is None:
            found = {} if queue.hand_in.anonymous else find_columns(grid)[1]
            taken = {*own, *self.criteria.values()}
            kinds = {kind: at for kind, at in found.items() if kind in IDENTIFIER_NAMES and at not in taken}
            if not kinds:
                raise self._lacking(["code"])
            self.directory = StudentDirectory(queue.access.course)
            self.students = [[(kind, row[kind]) for kind in kinds] for _line, row in read_rows(grid, kinds)]

    def _column(self, *keys: str, is_first: bool = False) -> int | None:
        found = [index for index, key in enumerate(self.keys) if key in keys]
        if len(found) > 1 and not is_first:
            twins = listing([self.grid.header[index] for index in found])
            raise Invalid(_("The columns {names} mean the same. Keep one.", names=twins), "file")
        return found[0] if found else None

    def _lacking(self, headings: list[str]) -> Invalid:
        message = _(
            "The sheet lacks {wanted}. It has {names}. Download a new one to see the columns.",
            wanted=listing(headings),
            names=listing(self.grid.header),
        )
        return Invalid(message, "file")

    def _cell(self, column: int | None, row: int) -> str:
        return "" if column is None else str(self.cells[column][row]).strip()

    def change(self, row: int, line: int) -> MarkChange | None:
        given, comment = self._given(row), unescape_formula(self._cell(self.comment, row))
        if given is None and not comment:
            return None
        work = self._work(row)
        old, current = work.party.mark, given_to(work)
        if self.comment is None and old:
            comment = old.comment
        if given is None and isinstance(current, float):  # a rubric's sheet has no column for a plain mark
            given = current
        files, _dash, was = self._cell(self.check, row).partition("-")
        files_now, _dash, is_now = stamp_of(work).partition("-")
        typed = mark_stamp(given, comment)
        if typed == was or (typed == is_now and not work.party.needs_marking):
            return None
        if given is None:
            raise Invalid(_("There is a comment, but no mark."))
        if files and files != files_now:
            raise Invalid(
                _(
                    "Another version by {name} counts since this sheet was downloaded. Read that one.",
                    name=work.name,
                )
            )
        if was and was != is_now:
            raise Invalid(
                _(
                    "The mark of {name} has changed since this sheet was downloaded. To replace it, empty "
                    "the row's “check” cell.",
                    name=work.name,
                )
            )
        # A cell that shows 85% holds 0.85.
        plain = self._cell(self.mark, row)
        if isinstance(given, float) and 0 < given <= 0.01 and plain and not plain.endswith("%"):
            raise Invalid(_("{cell} may be a share or a percentage. Write 85 for 85%.", cell=quote(plain)))
        mark = checked_mark(self.queue.hand_in, given, comment)
        points = dict(given) if isinstance(given, Mapping) else {}
        before = old.share if old else None
        return MarkChange(
            line, work.code, work.name, before, mark.share, points, mark.comment, stamp_of(work)
        )

    def _given(self, row: int) -> Given | None:
        typed = {title: cell for title, index in self.criteria.items() if (cell := self._cell(index, row))}
        if typed:
            return {title: _number(cell, may_be_percent=False) for title, cell in typed.items()}
        cell = self._cell(self.mark, row)
        return _number(cell, may_be_percent=True) / 100 if cell else None

    def _work(self, row: int) -> Work:
        if self.code is not None:
            if work := self.queue.find(code := self._cell(self.code, row)):
                return work
            raise Invalid(_("Nobody has the code {code} for this hand-in.", code=quote(code)))
        found = [self.queue.by_user.get(user.pk) for user in self.directory.find(self.students[row])]
        if len(found) != 1 or not found[0]:
            cells = listing([cell for _kind, cell in self.students[row]])
            raise Invalid(_("No single student of the course goes by {cells}.", cells=cells))
        return found[0]


def _number(cell: str, *, may_be_percent: bool) -> float:
    if not (found := _NUMBER.fullmatch(cell)) or (found[2] and not may_be_percent):
        raise Invalid(_("{cell} is not a plain number of 0 or more.", cell=quote(cell)))
    return float(found[1].replace(",", "."))
