"""LMS platforms, a course's link to one, sending grades, and one's linked identities."""

from datetime import datetime

from ninja import Field, Schema

from competition.api.auth import Request, Router
from competition.api.schemas import Input
from competition.courses.access import CourseAccess
from competition.hosting.access import Access
from competition.identities.actions import unlink
from competition.identities.models import Identity
from competition.lms import actions, platforms, queries
from competition.lms.models import Platform
from competition.lms.queries import GradeReturn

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
    platform: str = Field(validation_alias="platform.name")
    title: str
    is_syncing: bool
    synced_at: datetime | None
    sync_summary: list[str]
    sync_failure: str


class RosterSync(Input):
    drop: bool = Field(False, description="Drop students who came from the LMS and are no longer in it")


class GradeSending(Input):
    everyone: bool = Field(False, description="Also the grades that the LMS already has")


class LinkedIdentity(Schema):
    id: int
    label: str
    provider: str
    subject: str
    linked_at: datetime


@router.get("/lms/platforms", response=list[RegisteredPlatform])
def list_platforms(request: Request) -> list[Platform]:
    return list(platforms.platforms(request.auth))


@router.post("/lms/platforms", response={201: RegisteredPlatform})
def register_platform(request: Request, body: PlatformSettings) -> Platform:
    return platforms.save_platform(request.auth, **body.model_dump())


@router.put("/lms/platforms/{int:platform_id}", response=RegisteredPlatform)
def change_platform(request: Request, platform_id: int, body: PlatformSettings) -> Platform:
    return platforms.save_platform(request.auth, platform_id, **body.model_dump())


@router.delete("/lms/platforms/{int:platform_id}", response={204: None})
def remove_platform(request: Request, platform_id: int) -> None:
    platforms.remove_platform(request.auth, platform_id)


@router.get("/courses/{slug:slug}/lms", response=LmsCourse)
def lms_course(request: Request, access: CourseAccess) -> object:
    return queries.required_course_link(access)


@router.delete("/courses/{slug:slug}/lms", response={204: None})
def untie_course(request: Request, access: CourseAccess) -> None:
    actions.unlink_course(access)


@router.post("/courses/{slug:slug}/lms/sync", response={202: LmsCourse})
def sync_lms_roster(request: Request, access: CourseAccess, body: RosterSync) -> object:
    actions.sync_roster(access, body.drop)
    return queries.required_course_link(access)


@router.get("/competitions/{slug:slug}/lms-grades", response=GradeReturn)
def lms_grades(request: Request, access: Access) -> GradeReturn:
    return queries.sending(access)


@router.post("/competitions/{slug:slug}/lms-grades", response={202: GradeReturn})
def send_lms_grades(request: Request, access: Access, body: GradeSending) -> GradeReturn:
    """Sends released grades now and after each later release, and tries failed ones again."""
    actions.send_grades(access, body.everyone)
    return queries.sending(access)


@router.delete("/competitions/{slug:slug}/lms-grades", response={204: None})
def stop_lms_grades(request: Request, access: Access) -> None:
    actions.stop_sending(access)


@router.get("/me/identities", response=list[LinkedIdentity])
def list_identities(request: Request) -> list[Identity]:
    return list(request.auth.identities.order_by("pk"))


@router.delete("/me/identities/{int:identity_id}", response={204: None})
def unlink_identity(request: Request, identity_id: int) -> None:
    unlink(request.auth, identity_id)
