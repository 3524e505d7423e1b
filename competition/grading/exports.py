"""Grades as files, for staff."""

from collections.abc import Iterable, Iterator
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


def finals_archive(access: Access) -> Download:
    """A folder for each team with its final picks, their code and its report, and a table of them all."""
    evidence, competition = GradingEvidence(access), access.competition
    finals = Submission.objects.only("team", "filename", "original", "received_at")
    files = [
        (team.id, "final pick", one.pk, one.filename, one.original, one.received_at, late)
        for one in finals.in_bulk(final_pick_ids(competition)).values()
        for team in [evidence.teams[one.team_id or 0]]
        for late in [days_late(one.received_at, team.deadline)]
    ]
    for hand_in in filter(None, [report_hand_in(competition), *competition.hand_ins.filter(for_picks=True)]):
        kind = hand_in.title if hand_in.for_picks else "report"
        files += [
            (party.team.id, kind, one.submission_id or 0, one.filename, one.file, one.received_at, late)
            for party in parties(hand_in)
            for one in (party.files if party.team.id else ())
            for late in [party.due.days_late(one)]
        ]
    people = evidence.students_by_team
    index: list[list[object]] = [
        ["team", "names", "emails", "kind", "submission", "received_at", "path", "days_late"]
    ]
    keys: dict[str, str] = {}
    for team_id, kind, submission_id, filename, key, received_at, late in sorted(files):
        team, members = evidence.teams[team_id], people.get(team_id, [])
        path = f"{slugify(team.name) or 'team'}-{team_id}/{slugify(kind)}-{submission_id}-{_plain(filename)}"
        if path in keys:  # a merged team may have two reports, or two titles one slug
            path = path.replace("/", f"/{len(keys)}-")
        keys[path] = key
        names, emails = "; ".join(one.name for one in members), "; ".join(one.email for one in members)
        when = received_at.astimezone(access.course.zone).isoformat(timespec="seconds")
        index.append([team.name, names, emails, kind, submission_id, when, path, late])
    stored = (stored_member(path, key) for path, key in keys.items())
    return Download.of_archive(
        f"{competition.slug}-finals.zip", chain([("files.csv", spreadsheet(index))], stored)
    )


def _plain(filename: str) -> str:
    return ".".join(slugify(piece)[:60] for piece in filename.rsplit(".", 2))
