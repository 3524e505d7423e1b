from datetime import datetime

from ninja import Field, Router, Schema, Status

from competition.api.auth import Request
from competition.api.errors import answers
from competition.api.schemas import Input, Output
from competition.courses.access import CourseAccess, course_access
from competition.hosting.access import competition_access
from competition.identities.actions import unlink
from competition.identities.models import Identity
from competition.lms import actions, platforms, queries
from competition.lms.models import Platform
from competition.lms.queries import Progress, Sending

router = Router(tags=["LMS and campus sign-in"])


class PlatformSettings(Input):
    name: str
    issuer: str
    client_id: str
    deployment_ids: str = Field(description="Separated by spaces")
    authentication_url: str = Field("", description="These three may be empty for hosted Canvas or Moodle")
    token_url: str = ""
    keys_url: str = ""
    verifies_addresses: bool = False


class RegisteredPlatform(PlatformSettings):
    id: int


class LmsCourse(Schema):
    platform: str
    title: str
    is_syncing: bool
    synced_at: datetime | None
    sync_summary: list[str]
    sync_failure: str


class RosterSync(Input):
    drop: bool = Field(False, description="Drop students who came from the LMS and are no longer in it")


class GradeSending(Input):
    everyone: bool = Field(False, description="Also the grades that the LMS already has")


class LmsGrade(Output):
    user_id: int
    name: str
    points: float
    out_of: float
    status: Progress
    message: str
    at: datetime | None = Field(description="When it was sent or given up, or will next be tried")


class LmsGrades(Schema):
    is_on: bool
    failure: str
    students: list[LmsGrade]


class LinkedIdentity(Schema):
    id: int
    label: str
    provider: str
    subject: str
    linked_at: datetime


@router.get("/lms/platforms", response=answers(200, list[RegisteredPlatform]))
def list_platforms(request: Request) -> list[Platform]:
    return list(platforms.platforms(request.auth))


@router.post("/lms/platforms", response=answers(201, RegisteredPlatform))
def register_platform(request: Request, body: PlatformSettings) -> Status[Platform]:
    return Status(201, platforms.save_platform(request.auth, **body.model_dump()))


@router.put("/lms/platforms/{int:platform_id}", response=answers(200, RegisteredPlatform))
def change_platform(request: Request, platform_id: int, body: PlatformSettings) -> Platform:
    return platforms.save_platform(request.auth, platform_id, **body.model_dump())


@router.delete("/lms/platforms/{int:platform_id}", response=answers(204))
def remove_platform(request: Request, platform_id: int) -> Status[None]:
    platforms.remove_platform(request.auth, platform_id)
    return Status(204, None)


def _described(access: CourseAccess) -> LmsCourse:
    tie = queries.required_tie(access)
    return LmsCourse(
        platform=tie.platform.name,
        title=tie.title,
        is_syncing=queries.is_syncing(tie),
        synced_at=tie.synced_at,
        sync_summary=tie.sync_summary,
        sync_failure=queries.failure_of(tie.sync_job),
    )


@router.get("/courses/{slug:slug}/lms", response=answers(200, LmsCourse))
def lms_course(request: Request, slug: str) -> LmsCourse:
    return _described(course_access(request.auth, slug))


@router.delete("/courses/{slug:slug}/lms", response=answers(204))
def untie_course(request: Request, slug: str) -> Status[None]:
    actions.untie(course_access(request.auth, slug))
    return Status(204, None)


@router.post("/courses/{slug:slug}/lms/sync", response=answers(202, LmsCourse))
def sync_lms_roster(request: Request, slug: str, body: RosterSync) -> Status[LmsCourse]:
    access = course_access(request.auth, slug)
    actions.sync_roster(access, body.drop)
    return Status(202, _described(access))


@router.get("/competitions/{slug:slug}/lms-grades", response=answers(200, LmsGrades))
def lms_grades(request: Request, slug: str) -> Sending:
    return queries.sending(competition_access(request.auth, slug))


@router.post("/competitions/{slug:slug}/lms-grades", response=answers(202, LmsGrades))
def send_lms_grades(request: Request, slug: str, body: GradeSending) -> Status[Sending]:
    """Sends released grades now and after each later release, and tries failed ones again."""
    access = competition_access(request.auth, slug)
    actions.send_grades(access, body.everyone)
    return Status(202, queries.sending(access))


@router.delete("/competitions/{slug:slug}/lms-grades", response=answers(204))
def stop_lms_grades(request: Request, slug: str) -> Status[None]:
    actions.stop_sending(competition_access(request.auth, slug))
    return Status(204, None)


@router.get("/me/identities", response=answers(200, list[LinkedIdentity]))
def list_identities(request: Request) -> list[Identity]:
    return list(request.auth.identities.order_by("pk"))


@router.delete("/me/identities/{int:identity_id}", response=answers(204))
def unlink_identity(request: Request, identity_id: int) -> Status[None]:
    unlink(request.auth, identity_id)
    return Status(204, None)
