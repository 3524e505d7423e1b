from datetime import datetime

from ninja import Field, Schema, Status

from competition.api.auth import Request, Router
from competition.api.schemas import Input, Items, Output
from competition.courses import actions, admission, queries
from competition.courses.access import CourseAccess, course_access
from competition.courses.admission import limiting_guesses
from competition.courses.models import Admission, LogEntry, Role

router = Router(tags=["Courses"])


class NewCourse(Input):
    name: str
    timezone: str


class CourseChanges(Input):
    name: str = ""
    timezone: str = ""
    joining_open: bool = True
    admission: Admission = Admission.ANYONE
    mail_domains: str = ""


class JoinCode(Input):
    code: str


class CourseOut(Schema):
    slug: str
    name: str
    timezone: str
    role: Role
    joining_open: bool
    admission: Admission
    mail_domains: str
    join_code: str | None


class CourseName(Schema):
    slug: str
    name: str


class Invitations(Schema):
    offered: list[CourseName] = Field(description="Courses that list your verified address")
    awaited: list[CourseName] = Field(description="Courses where you wait for approval")


class PersonalLink(Input):
    link: str = Field(description="The personal link, or its last part")


class LogLine(Output):
    at: datetime
    actor: str | None
    competition: str | None
    text: str


def course_out(access: CourseAccess) -> CourseOut:
    role, join_code = access.role or Role.STUDENT, access.course.join_code if access.is_staff else None
    return CourseOut.model_validate(vars(access.course) | {"role": role, "join_code": join_code})


@router.get("/me/places", response=Invitations)
def my_places(request: Request) -> object:
    offered = [place.course for place in queries.places_offered_to(request.auth)]
    return {"offered": offered, "awaited": queries.courses_awaited_by(request.auth)}


@router.get("/courses", response=Items[CourseOut])
def list_courses(request: Request) -> object:
    return {"items": [course_out(access) for access in queries.courses_of(request.auth)]}


@router.post("/courses", response={201: CourseOut})
def create_course(request: Request, body: NewCourse) -> CourseOut:
    course = actions.create_course(request.auth, body.name, body.timezone)
    return course_out(course_access(request.auth, course.slug))


@router.post("/courses/join", response={200: CourseOut, 202: CourseName})
def join_course(request: Request, body: JoinCode) -> Status[object]:
    """202 if you must wait for staff's approval."""
    with limiting_guesses(request, request.auth):
        course = actions.join_course(request.auth, body.code)
    if not queries.is_member(request.auth, course):
        return Status(202, course)
    return Status(200, course_out(course_access(request.auth, course.slug)))


@router.post("/places/take", response=CourseOut)
def take_place(request: Request, body: PersonalLink) -> CourseOut:
    course = admission.take_place(request.auth, body.link.strip().rpartition("/")[2])
    return course_out(course_access(request.auth, course.slug))


@router.post("/courses/{slug:slug}/take-place", response=CourseOut)
def take_offered_place(request: Request, slug: str) -> CourseOut:
    """Take the place that is listed under your verified address."""
    admission.take_offered_place(request.auth, slug)
    return course_out(course_access(request.auth, slug))


@router.post("/courses/{slug:slug}/join-code", response=CourseOut)
def replace_join_code(request: Request, access: CourseAccess) -> CourseOut:
    actions.replace_join_code(access)
    return course_out(access)


@router.get("/courses/{slug:slug}", response=CourseOut)
def get_course(request: Request, access: CourseAccess) -> CourseOut:
    return course_out(access)


@router.patch("/courses/{slug:slug}", response=CourseOut)
def change_course(request: Request, access: CourseAccess, body: CourseChanges) -> CourseOut:
    actions.change_course(access, **body.model_dump(mode="json", exclude_unset=True))
    return course_out(access)


@router.get("/courses/{slug:slug}/log", response=Items[LogLine])
def course_log(request: Request, access: CourseAccess) -> object:
    """What staff have changed, newest first."""
    return {"items": [log_line(entry) for entry in queries.log_entries(access)]}


def log_line(entry: LogEntry) -> LogLine:
    actor = (entry.actor.email or entry.actor.name) if entry.actor else None
    return LogLine(at=entry.at, actor=actor, competition=entry.competition_slug or None, text=entry.text)
