from datetime import datetime

from ninja import Field, Schema
from pydantic import AliasPath

from competition.api.auth import Request, Router
from competition.api.schemas import Input, Items, Output
from competition.core.links import absolute_url
from competition.courses import actions, admission, invitations, people, queries
from competition.courses.access import CourseAccess
from competition.courses.models import Role
from competition.courses.queries import MemberGroup
from competition.people import matched_places, roles

router = Router(tags=["People"])

PERSON = "/courses/{slug:slug}/people/{int:user_id}"


class Member(Output):
    user_id: int = Field(description="It changes once, when a listed person joins")
    name: str
    email: str
    student_id: str
    section: str
    role: Role
    is_listed: bool
    is_anonymised: bool
    account_email: str | None = Field(validation_alias=AliasPath("user", "sign_in_address"))
    lms_fields: dict[str, str]
    invited_at: datetime | None
    joined_at: datetime | None
    dropped_at: datetime | None


class MemberDetails(Input):
    name: str = ""
    email: str = ""
    student_id: str = ""
    section: str = ""


class NewMember(MemberDetails):
    role: Role = Role.STUDENT


class RoleChange(Input):
    role: Role
    confirmed: bool = Field(False, description="Go ahead despite what a 409 warned of")


class PlaceChoice(Input):
    place: int = Field(description="The user_id of a listed student who has not joined")


class OneTimeLink(Schema):
    link: str


@router.get("/courses/{slug:slug}/people", response=Items[Member])
def list_people(
    request: Request,
    access: CourseAccess,
    show: MemberGroup = MemberGroup.EVERYONE,
    section: str = "",
    q: str = "",
) -> object:
    return {"items": queries.find_members(access, show, section, q[:200])}


@router.post("/courses/{slug:slug}/people", response={201: Member})
def add_person(request: Request, access: CourseAccess, body: NewMember) -> object:
    """Make a place for a student, assistant or instructor, who takes it by its personal link."""
    return queries.member(access, people.add_person(access, **body.model_dump(mode="json")).user_id)


@router.get(PERSON, response=Member)
def get_person(request: Request, access: CourseAccess, user_id: int) -> object:
    return queries.member(access, user_id)


@router.patch(PERSON, response=Member)
def change_person(request: Request, access: CourseAccess, user_id: int, body: MemberDetails) -> object:
    return people.change_person(access, user_id, **body.model_dump(exclude_unset=True))


@router.put(f"{PERSON}/role", response=Member)
def change_role(request: Request, access: CourseAccess, user_id: int, body: RoleChange) -> object:
    return roles.change_role(access, user_id, body.role.value, confirmed=body.confirmed)


@router.post(f"{PERSON}/drop", response=Member)
def drop_person(request: Request, access: CourseAccess, user_id: int) -> object:
    return people.drop(access, user_id)


@router.post(f"{PERSON}/restore", response=Member)
def restore_person(request: Request, access: CourseAccess, user_id: int) -> object:
    return people.restore(access, user_id)


@router.post(f"{PERSON}/reopen", response=Member)
def reopen_place(request: Request, access: CourseAccess, user_id: int) -> object:
    """Drop the account that wrongly took a listed place. The answer is the place, open again.

    Teammates, extensions, extra submissions and overrides stay with the place.
    """
    return queries.member(access, matched_places.reopen_place(access, user_id).user_id)


@router.post(f"{PERSON}/match", response=Member)
def match_to_place(request: Request, access: CourseAccess, user_id: int, body: PlaceChoice) -> object:
    """Give a listed place to an unlisted student, or to someone who waits for approval."""
    admission.match_to_place(access, user_id, body.place)
    return queries.member(access, user_id)


@router.post(f"{PERSON}/personal-link", response=OneTimeLink)
def personal_link(request: Request, access: CourseAccess, user_id: int, replace: bool = False) -> OneTimeLink:
    _, link = invitations.personal_link(access, user_id, replace=replace)
    return OneTimeLink(link=absolute_url(link, request))


@router.post(f"{PERSON}/mail-link", response={202: Member})
def mail_personal_link(request: Request, access: CourseAccess, user_id: int) -> object:
    invitations.mail_link(access, user_id)
    return queries.member(access, user_id)


@router.post(f"{PERSON}/password-link", response=OneTimeLink)
def password_link(request: Request, access: CourseAccess, user_id: int) -> OneTimeLink:
    _, link = actions.password_link_from_staff(access, user_id)
    return OneTimeLink(link=absolute_url(link, request))
