from datetime import datetime

from ninja import Router, Schema, Status

from competition.api.auth import Request
from competition.api.errors import answers
from competition.api.schemas import Input
from competition.courses import actions, queries
from competition.courses.access import CourseAccess, course_access
from competition.courses.models import Role

router = Router(tags=["Courses"])


class Me(Schema):
    email: str
    name: str
    can_create_courses: bool


class NewCourse(Input):
    name: str
    timezone: str


class CourseChanges(Input):
    name: str = ""
    timezone: str = ""
    joining_open: bool = True


class JoinCode(Input):
    code: str


class CourseOut(Schema):
    slug: str
    name: str
    timezone: str
    role: Role
    joining_open: bool
    join_code: str | None


class Courses(Schema):
    items: list[CourseOut]


class LogLine(Schema):
    at: datetime
    actor: str | None
    competition: str | None
    text: str


class Log(Schema):
    items: list[LogLine]


def course_out(access: CourseAccess) -> CourseOut:
    course = access.course
    return CourseOut(
        slug=course.slug,
        name=course.name,
        timezone=course.timezone,
        role=access.role or Role.STUDENT,
        joining_open=course.joining_open,
        join_code=course.join_code if access.is_staff else None,
    )


@router.get("/me", response=answers(200, Me))
def me(request: Request) -> object:
    """Whose token this is."""
    return request.auth


@router.get("/courses", response=answers(200, Courses))
def list_courses(request: Request) -> Courses:
    return Courses(items=[course_out(access) for access in queries.courses_of(request.auth)])


@router.post("/courses", response=answers(201, CourseOut))
def create_course(request: Request, body: NewCourse) -> Status[CourseOut]:
    course = actions.create_course(request.auth, body.name, body.timezone)
    return Status(201, course_out(course_access(request.auth, course.slug)))


@router.post("/courses/join", response=answers(200, CourseOut))
def join_course(request: Request, body: JoinCode) -> CourseOut:
    return course_out(course_access(request.auth, actions.join_course(request.auth, body.code).slug))


@router.get("/courses/{slug:slug}", response=answers(200, CourseOut))
def get_course(request: Request, slug: str) -> CourseOut:
    return course_out(course_access(request.auth, slug))


@router.patch("/courses/{slug:slug}", response=answers(200, CourseOut))
def change_course(request: Request, slug: str, body: CourseChanges) -> CourseOut:
    access = course_access(request.auth, slug)
    actions.change_course(access, **body.model_dump(exclude_unset=True))
    return course_out(access)


@router.get("/courses/{slug:slug}/log", response=answers(200, Log))
def course_log(request: Request, slug: str) -> Log:
    """What staff have changed, newest first."""
    return Log(
        items=[
            LogLine(
                at=entry.at,
                actor=entry.actor.email if entry.actor else None,
                competition=entry.competition_slug or None,
                text=entry.text,
            )
            for entry in queries.log_entries(course_access(request.auth, slug))
        ]
    )
