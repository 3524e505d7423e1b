"""The messages of LTI 1.3, as far as Podium reads them."""

from collections.abc import Collection
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from competition.courses.models import Role
from competition.identities.profiles import Id, Line, Profile
from competition.identities.remote import SecureUrl

PROTOCOL = "lti"

CORE = "https://purl.imsglobal.org/spec/lti/claim"
LINKING = "https://purl.imsglobal.org/spec/lti-dl/claim"
GRADES = "https://purl.imsglobal.org/spec/lti-ags"
ROSTER = "https://purl.imsglobal.org/spec/lti-nrps"
LINE_ITEM_SCOPE, SCORE_SCOPE = f"{GRADES}/scope/lineitem", f"{GRADES}/scope/score"
MEMBERS_SCOPE = f"{ROSTER}/scope/contextmembership.readonly"

_MEMBERSHIP = "http://purl.imsglobal.org/vocab/lis/v2/membership"
TEST_USER = "http://purl.imsglobal.org/vocab/lti/system/person#TestUser"


def course_role(roles: Collection[str]) -> Role | None:
    """The least of their roles in the course, as staff see solutions. Roles beyond the course count for
    nothing. Canvas calls an assistant an instructor too."""
    names = {role.removeprefix(_MEMBERSHIP).lstrip("#/") for role in roles}
    if any(name.partition("#")[0] == "Learner" for name in names):
        return Role.STUDENT
    if any(name.startswith("Instructor#TeachingAssistant") for name in names):
        return Role.ASSISTANT
    return Role.INSTRUCTOR if "Instructor" in names else None


class _Claim(BaseModel):
    # Moodle sends some ids as numbers.
    model_config = ConfigDict(coerce_numbers_to_str=True)


class ContextClaim(_Claim):
    id: Id
    title: Line = ""


class ResourceLink(_Claim):
    id: Id


class RecordsClaim(_Claim):
    person_sourcedid: Line = ""


class GradeService(_Claim):
    scope: list[Id] = []
    lineitems: SecureUrl | Literal[""] | None = None
    lineitem: SecureUrl | Literal[""] | None = None


class RosterService(_Claim):
    context_memberships_url: SecureUrl


class LinkSettings(_Claim):
    deep_link_return_url: SecureUrl
    accept_types: list[str]
    accept_lineitem: bool = True
    data: Any = None


class CustomClaim(_Claim):
    competition: Line = ""


class Launch(Profile, _Claim):
    sub: Id
    version: Annotated[Literal["1.3.0"], Field(alias=f"{CORE}/version")]
    kind: Annotated[
        Literal["LtiResourceLinkRequest", "LtiDeepLinkingRequest"], Field(alias=f"{CORE}/message_type")
    ]
    deployment_id: Annotated[Id, Field(alias=f"{CORE}/deployment_id")]
    roles: Annotated[list[Line], Field(alias=f"{CORE}/roles")]
    context: Annotated[ContextClaim, Field(alias=f"{CORE}/context")]
    resource_link: Annotated[ResourceLink | None, Field(alias=f"{CORE}/resource_link")] = None
    # Required, but never followed: every link leads to the tied course.
    target: Annotated[Line, Field(alias=f"{CORE}/target_link_uri")] = ""
    records: Annotated[RecordsClaim | None, Field(alias=f"{CORE}/lis")] = None
    # PHP writes an empty object as an empty list.
    custom: Annotated[CustomClaim | tuple[()] | None, Field(alias=f"{CORE}/custom")] = None
    grades: Annotated[GradeService | None, Field(alias=f"{GRADES}/claim/endpoint")] = None
    roster: Annotated[RosterService | None, Field(alias=f"{ROSTER}/claim/namesroleservice")] = None
    linking: Annotated[LinkSettings | None, Field(alias=f"{LINKING}/deep_linking_settings")] = None

    @property
    def role(self) -> Role | None:
        return course_role(self.roles)

    @property
    def student_id(self) -> str:
        return self.records.person_sourcedid if self.records else ""

    @property
    def competition_slug(self) -> str:
        return self.custom.competition if self.custom else ""


class LmsMember(Profile, _Claim):
    user_id: Id
    roles: list[Line]
    status: Line = "Active"
    lis_person_sourcedid: Line = ""

    @property
    def is_student(self) -> bool:
        is_active = self.status in ("Active", "")
        return is_active and TEST_USER not in self.roles and course_role(self.roles) == Role.STUDENT


class MemberPage(_Claim):
    context: ContextClaim
    members: list[LmsMember]


class LineItem(_Claim):
    id: SecureUrl
    resource_id: str | None = Field(None, alias="resourceId")
