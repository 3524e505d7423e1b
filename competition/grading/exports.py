"""Grades as files, for staff."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from enum import StrEnum
from itertools import chain
from typing import NamedTuple

from django.utils.text import slugify

from competition.core.downloads import Download, spreadsheet, stored_member
from competition.core.refusals import NotReady
from competition.grading.evidence import GradedStudent, GradingEvidence
from competition.grading.gradebook import Grade, Gradebook
from competition.grading.queries import changed_since, gradebook, release_of, require_final
from competition.grading.reports import report_hand_in
from competition.handins.parties import parties
from competition.hosting.access import Access
from competition.hosting.timeline import days_late
from competition.leaderboards.records import final_pick_ids
from competition.leagues.subjects import (
    SubjectAccess,
    subject_of,
)
from competition.submissions.models import Submission
from scoring.language import _

Rows = Iterator[list[object]]


class ExportFormat(StrEnum):
    FULL = "full"
    CANVAS = "canvas"
    MOODLE = "moodle"


class LmsRow(NamedTuple):
    student: GradedStudent
    points: float | None
    feedback: str


def grades_csv(access: SubjectAccess, layout: ExportFormat) -> Download:
    """The grades as CSV. The full table says what is missing; an LMS's file is refused until nothing is."""
    book, subject = gradebook(access), subject_of(access)
    if layout is ExportFormat.FULL:
        name = "grades" if access.is_revealed and not book.problems else "grades-provisional"
        return Download.of_rows(f"{subject.slug}-{name}.csv", _full_table(access, book))
    require_final(access, book)
    if changed_since(release_of(subject), book):
        raise NotReady(
            _(
                "Grades have changed since the release. Release them again first, so that the file agrees "
                "with what students see."
            ),
            "out_of_date",
        )
    rows = (LmsRow(row.student, row.grade.points, _summary(row.grade)) for row in book.rows)
    return Download.of_rows(
        f"{subject.slug}-grades-{layout}.csv", LMS_TABLES[layout](subject.title, book.scheme.out_of, rows)
    )


def _canvas_table(title: str, out_of: float, rows: Iterable[LmsRow]) -> Rows:
    """Canvas's layout. It wants these columns in this order, and tries each identifier in turn."""
    yield ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", title]
    yield ["Points Possible", "", "", "", "", out_of]
    for student, points, _feedback in rows:
        known = {
            "Student": student.name,
            "ID": "",
            "SIS User ID": student.student_id,
            "SIS Login ID": student.email,
            "Section": student.section,
        }
        name, *identifiers = (student.lms_fields.get(column, ours) for column, ours in known.items())
        # Canvas takes any row with these words in its first cell as setting the points possible.
        yield [name.replace("Points Possible", "Points possible"), *identifiers, points]


def _moodle_table(title: str, out_of: float, rows: Iterable[LmsRow]) -> Rows:
    yield ["Full name", "ID number", "Email address", title, "Feedback"]
    for student, points, feedback in rows:
        id_number = student.lms_fields.get("ID number", student.student_id)
        email = student.lms_fields.get("Email address", student.email)
        yield [student.name, id_number, email, points, feedback]


LMS_TABLES = {ExportFormat.CANVAS: _canvas_table, ExportFormat.MOODLE: _moodle_table}


def _summary(grade: Grade) -> str:
    parts = [
        _("{title}: {points:.2f} of {out_of:g}.", title=part.title, points=part.points, out_of=part.out_of)
        for part in grade.parts
        if part.points is not None
    ]
    steps = [
        (grade.days_late, _("Days late: {days_late}.", days_late=grade.days_late)),
        (grade.grace_days, _("Grace days: {days}.", days=grade.grace_days)),
        (grade.adjustment, _("Personal adjustment: {points:+.2f}.", points=grade.adjustment)),
        (grade.over_cap, _("Above the cap: {points:.2f}.", points=grade.over_cap)),
    ]
    parts += [text for applies, text in steps if applies]
    return _("Set by your instructor.") if grade.override_reason else " ".join(parts)


def _full_table(access: SubjectAccess, book: Gradebook) -> Rows:
    titles = [part.title for part in book.scheme.parts]
    general = book.class_problems + ([] if access.is_revealed else [_("Provisional until the reveal.")])
    yield [
        *("name", "email", "student_id", "section", "team", "points", "out_of"),
        *(f"{title} (points)" for title in titles),
        *("days_late", "late_share", "before_override", "override_reason", "problems"),
        *(f"{title} (working)" for title in titles),
        *("grace_days", "adjustment", "adjustment_reason", "over_cap"),
    ]
    for student, grade, problems, _grounds in book.rows:
        yield [
            *(student.name, student.email, student.student_id, student.section),
            *(student.team.name if student.team else "", grade.points, grade.out_of),
            *(part.points for part in grade.parts),
            *(grade.days_late, grade.late_share, grade.before_override, grade.override_reason),
            " ".join(dict.fromkeys(problems + general)),
            *(part.working for part in grade.parts),
            *(grade.grace_days, grade.adjustment, grade.adjustment_reason, grade.over_cap),
        ]


class _Final(NamedTuple):
    team_id: int  # 0 for a student who has none
    kind: str
    submission_id: int
    filename: str
    key: str
    received_at: datetime
    days_late: int
    user_ids: list[int]


def _finals(evidence: GradingEvidence) -> Iterator[_Final]:
    """Every final pick, and of every hand-in the files that count."""
    competition = evidence.access.competition
    picks = Submission.objects.only("team", "filename", "original", "received_at")
    for pick in picks.in_bulk(final_pick_ids(competition)).values():
        team = evidence.teams[pick.team_id or 0]
        users = [one.user_id for one in evidence.students_by_team.get(team.id, [])]
        facts = pick.pk, pick.filename, pick.original, pick.received_at
        yield _Final(team.id, "final pick", *facts, days_late(pick.received_at, team.deadline), users)
    report = report_hand_in(competition)
    for hand_in in competition.hand_ins.all():
        kind = "report" if hand_in == report and hand_in.made_by_scheme else hand_in.title
        for party in parties(hand_in):
            for one in party.files:
                facts = one.submission_id or 0, one.filename, one.file, one.received_at
                yield _Final(party.team.id, kind, *facts, party.due.days_late(one), party.user_ids)


def finals_archive(access: Access) -> Download:
    """A folder for each team with its final picks and its hand-ins, and a table of them all."""
    evidence, competition = GradingEvidence(access), access.competition
    students = {one.user_id: one for one in evidence.students}
    index: list[list[object]] = [
        ["team", "names", "emails", "kind", "submission", "received_at", "path", "days_late"]
    ]
    keys: dict[str, str] = {}
    for team_id, kind, submission_id, filename, key, received_at, late, users in sorted(_finals(evidence)):
        team = evidence.teams[team_id].name if team_id in evidence.teams else ""
        members = sorted((students[user] for user in users if user in students), key=lambda one: one.name)
        path = f"{slugify(team) or 'team'}-{team_id}/{slugify(kind)}-{submission_id}-{_plain(filename)}"
        if path in keys:  # teammates may each have a file, or two titles one slug
            path = path.replace("/", f"/{len(keys)}-")
        keys[path] = key
        names, emails = "; ".join(one.name for one in members), "; ".join(one.email for one in members)
        when = received_at.astimezone(access.course.zone).isoformat(timespec="seconds")
        index.append([team, names, emails, kind, submission_id, when, path, late])
    stored = (stored_member(path, key) for path, key in keys.items())
    return Download.of_archive(
        f"{competition.slug}-finals.zip", chain([("files.csv", spreadsheet(index))], stored)
    )


def _plain(filename: str) -> str:
    return ".".join(slugify(piece)[:60] for piece in filename.rsplit(".", 2))
