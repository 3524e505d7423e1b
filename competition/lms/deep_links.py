"""The links that a teacher can add to an LMS course (LTI Deep Linking 2.0)."""

import secrets
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from competition.core.refusals import Invalid, NotAllowed
from competition.courses.models import STAFF_ROLES
from competition.grading.queries import scheme_of
from competition.hosting.models import Competition
from competition.identities.keys import key_pair, signed
from competition.lms.launches import CORE, LINKING, PROTOCOL, LinkSettings, VerifiedLaunch
from competition.lms.services import line_item_for
from scoring.language import _

LIFETIME = timedelta(minutes=15)
# An LMS scales each grade to its column, so the column need not agree with a later scheme.
POINTS_WITHOUT_SCHEME = 100


@dataclass(frozen=True)
class DeepLink:
    """A choice with its signed responses, which the browser posts to the LMS, so choosing needs no cookie."""

    title: str
    link: str
    graded_link: str = ""


def choices(arrival: VerifiedLaunch, settings: LinkSettings, launch_url: str) -> list[DeepLink]:
    """The whole course, then each published competition."""
    if arrival.launch.role not in STAFF_ROLES:
        raise NotAllowed(_("Only the course's staff can add a link to Podium."))
    if "ltiResourceLink" not in settings.accept_types:
        raise Invalid(_("The LMS takes no link to a tool here. Add an assignment, activity or module item."))
    link = {"type": "ltiResourceLink", "url": launch_url, "window": {"targetName": "_blank"}}
    found = [DeepLink(_("The whole course"), response(arrival, settings, link | {"title": "Podium"}))]
    course_link = arrival.course_link()
    published = (
        Competition.objects.filter(course=course_link.course_id).exclude(published_at=None)
        if course_link
        else []
    )
    for competition in sorted(published, key=lambda one: -one.pk):
        item = link | {"title": competition.title, "custom": {"competition": competition.slug}}
        column = {
            "lineItem": line_item_for(competition, scheme_of(competition).out_of or POINTS_WITHOUT_SCHEME)
        }
        graded = response(arrival, settings, item | column) if settings.accept_lineitem else ""
        found.append(DeepLink(competition.title, response(arrival, settings, item), graded))
    return found


def response(arrival: VerifiedLaunch, settings: LinkSettings, *items: dict[str, Any]) -> str:
    claims: dict[str, Any] = {
        "iss": arrival.platform.client_id,
        "aud": arrival.platform.issuer,
        "nonce": secrets.token_hex(16),
        f"{CORE}/message_type": "LtiDeepLinkingResponse",
        f"{CORE}/version": "1.3.0",
        f"{CORE}/deployment_id": arrival.launch.deployment_id,
        f"{LINKING}/content_items": items,
    }
    if settings.data is not None:
        claims[f"{LINKING}/data"] = settings.data
    return signed(key_pair(PROTOCOL), claims, LIFETIME)
