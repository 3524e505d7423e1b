"""LTI 1.3's messages, and a launch from first request to verified message (Security Framework, 5.1)."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

from django.http import HttpResponse
from pydantic import BaseModel, ConfigDict, Field

from competition.core.refusals import Invalid, NotFound
from competition.courses.models import Role
from competition.identities import handshakes
from competition.identities.models import Handshake
from competition.identities.profiles import ExternalUser, Id, Line, Profile
from competition.identities.remote import SecureUrl, with_query
from competition.identities.tokens import read_claims, refused, verified_claims
from competition.lms.models import CourseLink, Platform
from scoring.language import _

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


@dataclass(frozen=True)
class VerifiedLaunch:
    """A verified launch."""

    platform: Platform
    launch: Launch

    @classmethod
    def of(cls, handshake: Handshake) -> Self:
        return cls(_platform_of(handshake), Launch.model_validate(handshake.details["launch"]))

    @property
    def visitor(self) -> ExternalUser:
        return ExternalUser(
            provider=self.platform.provider,
            label=self.platform.name,
            subject=self.launch.sub,
            name=self.launch.full_name,
            email=self.launch.email,
            is_verified=self.platform.verifies_addresses,
        )

    @property
    def lms_course(self) -> dict[str, object]:
        return {
            "platform": self.platform,
            "deployment_id": self.launch.deployment_id,
            "context_id": self.launch.context.id,
        }

    def course_link(self) -> CourseLink | None:
        return CourseLink.objects.select_related("course", "platform").filter(**self.lms_course).first()


def platform_asking(request: Mapping[str, str]) -> Platform:
    issuer, client_id = request.get("iss", ""), request.get("client_id", "")
    if not (issuer and request.get("login_hint")) or "\0" in issuer + client_id:
        raise Invalid(
            _("This address is for an LMS to open. Follow the link to Podium in your course there.")
        )
    named = Platform.objects.filter(issuer=issuer)
    found = list(named.filter(client_id=client_id) if client_id else named)
    if len(found) != 1:
        raise NotFound(
            _(
                "This LMS is not registered here. Podium's administrator needs its issuer, “{issuer}”, and "
                "its client id, “{client_id}”.",
                issuer=issuer[:200],
                client_id=client_id[:200],
            )
        )
    return found[0]


def begin(platform: Platform, request: Mapping[str, str], return_url: str) -> HttpResponse:
    hints = {name: request[name] for name in ("login_hint", "lti_message_hint") if name in request}
    if sum(len(hint.encode()) for hint in hints.values()) > 4000:
        raise Invalid(_("The LMS sent hints that are too long to hand back."))

    def destination(handshake: Handshake) -> str:
        return with_query(
            platform.authentication_url,
            scope="openid",
            response_type="id_token",
            response_mode="form_post",
            prompt="none",
            client_id=platform.client_id,
            redirect_uri=return_url,
            state=handshake.state,
            nonce=handshake.nonce,
            **hints,
        )

    return handshakes.begin(PROTOCOL, destination, platform=platform.pk)


def receive(answer: Mapping[str, str]) -> tuple[VerifiedLaunch, str]:
    """The launch, and the ticket with which its browser can go on."""
    handshake = handshakes.awaiting(PROTOCOL, answer.get("state", ""))
    platform = _platform_of(handshake)
    if not answer.get("id_token"):
        reason = answer.get("error", _("no reason given"))[:100]
        raise refused(_("{platform} sent no token ({reason})", platform=platform, reason=reason))
    claims = verified_claims(
        answer["id_token"],
        issuer=platform.issuer,
        client_id=platform.client_id,
        keys_url=platform.keys_url,
        nonce=handshake.nonce,
        must_name_key=True,
    )
    launch = read_claims(claims, Launch)
    if launch.deployment_id not in platform.deployment_ids.split():
        raise refused(
            _(
                "the deployment id “{deployment_id}” is not registered for {platform}",
                deployment_id=launch.deployment_id,
                platform=platform,
            )
        )
    is_choosing = launch.kind == "LtiDeepLinkingRequest"
    if not (launch.linking if is_choosing else launch.resource_link and launch.target):
        raise refused(_("the message lacks a claim that its type requires"))
    stored = launch.model_dump(mode="json", by_alias=True, exclude={"linking"})
    return VerifiedLaunch(platform, launch), handshakes.accept(handshake, launch=stored)


def _platform_of(handshake: Handshake) -> Platform:
    if not (platform := Platform.objects.filter(pk=handshake.details["platform"]).first()):
        raise handshakes.spent()
    return platform
