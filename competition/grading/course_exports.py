"""The course's grades as files, for staff."""

from competition.core.downloads import Download
from competition.core.refusals import NotReady
from competition.courses.access import CourseAccess
from competition.grading.course_grades import (
    OUT_OF,
    CourseGrade,
    CourseGradebook,
    course_gradebook,
    out_of_date,
)
from competition.grading.exports import LMS_TABLES, ExportFormat, LmsRow, Rows
from competition.grading.grace import grace_ledger
from competition.grading.queries import changed_since, gradebook, release_of
from scoring.language import _


def course_grades_csv(access: CourseAccess, layout: ExportFormat) -> Download:
    """The full table says what is missing; an LMS's file is refused until nothing is."""
    book, course = course_gradebook(access), access.course
    if layout is ExportFormat.FULL:
        name = "grades-provisional" if book.problems else "grades"
        return Download.of_rows(f"{course.slug}-{name}.csv", _full_table(access, book))
    # The gradebook learns of a change from the sweep, seconds later. A final file can't go by that.
    problems = book.problems or [
        out_of_date(item)
        for item in book.items
        if changed_since(release_of(item.subject), gradebook(item.access))
    ]
    if problems:
        raise NotReady(" ".join(problems), "incomplete")
    rows = (LmsRow(student, grade.total, _summary(book, grade)) for student, grade in book.rows)
    return Download.of_rows(
        f"{course.slug}-grades-{layout}.csv", LMS_TABLES[layout](course.name, OUT_OF, rows)
    )


def _summary(book: CourseGradebook, grade: CourseGrade) -> str:
    return " ".join(
        _(
            "{title}: {points:.2f} of {out_of:g}, dropped.",
            title=column.title,
            points=points,
            out_of=column.out_of,
        )
        if place in grade.dropped
        else _(
            "{title}: {points:.2f} of {out_of:g}.", title=column.title, points=points, out_of=column.out_of
        )
        for place, (column, points) in enumerate(zip(book.columns, grade.points, strict=True))
    )


def _full_table(access: CourseAccess, book: CourseGradebook) -> Rows:
    ledger, problems = grace_ledger(access.course), " ".join(book.problems)
    yield [
        *("name", "email", "student_id", "section", "points", "out_of"),
        *(f"{one.title} ({what})" for one in book.columns for what in ("points", "out_of", "weight")),
        *("dropped", "grace_days_used", "problems"),
    ]
    for student, grade in book.rows:
        own = zip(grade.points, book.columns, strict=True)
        yield [
            *(student.name, student.email, student.student_id, student.section, grade.total, OUT_OF),
            *(cell for points, column in own for cell in (points, column.out_of, column.weight)),
            "; ".join(book.columns[place].title for place in grade.dropped),
            sum(one.grace_days for one in ledger.of_student(student.user_id)),
            problems,
        ]
