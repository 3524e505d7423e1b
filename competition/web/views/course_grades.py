"""The course's gradebook and its weights, and a student's own page of grades."""

from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path

from competition.charts.distributions import grade_distribution
from competition.core.refusals import NotFound
from competition.courses.access import CourseAccess
from competition.grading.course_exports import course_grades_csv
from competition.grading.course_grades import OUT_OF, CourseGrade, course_gradebook, own_course_grade
from competition.grading.course_scheme import course_items, course_rules, save_course_rules
from competition.grading.exports import ExportFormat
from competition.grading.grace import grace_ledger
from competition.grading.wording import grace_rule
from competition.web.decorators import course_page
from competition.web.forms.course_grades import CourseRulesForm
from competition.web.pages import done, page_of, render_course, search_text
from scoring.language import _


def _cells(grade: CourseGrade) -> list[str]:
    """Written here, as a template takes too long over so many. A dropped grade is in brackets."""
    shown = ("–" if points is None else f"{points:.2f}" for points in grade.points)
    return [f"({text})" if place in grade.dropped else text for place, text in enumerate(shown)]


@course_page
def gradebook(request: HttpRequest, access: CourseAccess) -> HttpResponse:
    book, search = course_gradebook(access), search_text(request)
    rows = [row for row in book.rows if row.student.matches(search)]
    page, ledger = page_of(request, rows), grace_ledger(access.course)
    table = [
        (
            student,
            _cells(grade),
            grade.total,
            sum(one.grace_days for one in ledger.of_student(student.user_id)),
        )
        for student, grade in page
    ]
    chart = grade_distribution(book.totals, OUT_OF) if book.totals else None
    return render_course(
        request, access, "grades/course.html", book=book, page=page, table=table, chart=chart, search=search
    )


@course_page
def edit_rules(request: HttpRequest, access: CourseAccess) -> HttpResponse:
    access.require_instructor()
    rules = course_rules(access)
    form = CourseRulesForm.of(request, items=course_items(access, rules), rules=rules)
    if form.is_valid():
        with form.showing_refusals():
            save_course_rules(access, form.rules())
            return done(request, _("Saved."), "course-grades", access.course.slug)
    return render_course(request, access, "grades/course_scheme.html", form=form)


@course_page
def export(request: HttpRequest, access: CourseAccess, layout: str) -> FileResponse:
    if layout not in tuple(ExportFormat):
        raise NotFound(_("Grades can be exported as full, canvas or moodle."))
    return course_grades_csv(access, ExportFormat(layout)).response()


@course_page
def own_grades(request: HttpRequest, access: CourseAccess) -> HttpResponse:
    if access.is_staff:
        return redirect("course-grades", access.course.slug)
    own = own_course_grade(access)
    rows = list(zip(own.columns, own.grade.points, strict=True))
    grace = grace_rule(own.grace_days)
    return render_course(request, access, "grades/course_own.html", own=own, rows=rows, grace_rule=grace)


urlpatterns = [
    path("courses/<slug:slug>/grade", own_grades, name="course-grade"),
    path("courses/<slug:slug>/grades", gradebook, name="course-grades"),
    path("courses/<slug:slug>/grades/scheme", edit_rules, name="course-scheme"),
    path("courses/<slug:slug>/grades/<slug:layout>.csv", export, name="export-course-grades"),
]
