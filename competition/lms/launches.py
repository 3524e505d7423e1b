"""A launch, from the LMS's first request to a verified message (1EdTech Security Framework, 5.1)."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from django.http import HttpResponse

from competition.core.refusals import Invalid, NotFound
from competition.identities import handshakes
from competition.identities.models import Handshake
from competition.identities.profiles import ExternalUser
from competition.identities.remote import with_query
from competition.identities.tokens import read_claims, refused, verified_claims
from competition.lms.claims import PROTOCOL, Launch
from competition.lms.models import CourseLink, Platform
from scoring.language import _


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
