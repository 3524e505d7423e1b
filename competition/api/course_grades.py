"""A course's weights, grace days and gradebook."""

from django.http import FileResponse
from ninja import Field

from competition.api.auth import Request, Router
from competition.api.schemas import FILE_ANSWER, AsObject, Output
from competition.courses.access import CourseAccess
from competition.grading.course_exports import course_grades_csv
from competition.grading.course_grades import OUT_OF, Column, CourseGrade, course_gradebook, own_course_grade
from competition.grading.course_scheme import CourseRules, course_rules, save_course_rules
from competition.grading.exports import ExportFormat
from competition.grading.grace import Spending

router = Router(tags=["Grades"])

_COURSE = "/courses/{slug:slug}"


class CourseRowOut(Output):
    user_id: int
    name: str
    email: str
    student_id: str
    section: str
    grade: CourseGrade


class CourseGradebookOut(Output):
    out_of: float
    columns: list[Column]
    problems: list[str] = Field(description="What stands in the way of a file for an LMS")
    notes: list[str]
    rows: list[CourseRowOut]


class OwnCourseGradeOut(Output):
    columns: list[Column]
    grade: CourseGrade
    is_weighted: bool = Field(description="An instructor has set the weights. Until then there is no total")
    drop_lowest: int
    grace_days: int
    grace_days_left: int
    late_work: list[AsObject[Spending]] = Field(description="In the order in which grace days are spent")


@router.get(f"{_COURSE}/grades", response=CourseGradebookOut)
def get_gradebook(request: Request, access: CourseAccess) -> object:
    """For staff: everyone's released grades, and their weighted mean."""
    book = course_gradebook(access)
    rows = [student._asdict() | {"grade": grade} for student, grade in book.rows]
    return vars(book) | {"out_of": OUT_OF, "rows": rows}


@router.get(f"{_COURSE}/grades/scheme", response=CourseRules)
def get_scheme(request: Request, access: CourseAccess) -> CourseRules:
    access.require_staff()
    return course_rules(access)


@router.put(f"{_COURSE}/grades/scheme", response=CourseRules)
def save_scheme(request: Request, access: CourseAccess, body: CourseRules) -> CourseRules:
    return save_course_rules(access, body)


@router.get(f"{_COURSE}/grades.csv", openapi_extra=FILE_ANSWER)
def export_grades(
    request: Request, access: CourseAccess, layout: ExportFormat = ExportFormat.FULL
) -> FileResponse:
    return course_grades_csv(access, layout).response()


@router.get(f"{_COURSE}/grade", response=OwnCourseGradeOut)
def get_own_grade(request: Request, access: CourseAccess) -> object:
    """For a student: your released grades, and your grace days."""
    return own_course_grade(access)
