"""The administrator's register of LMSs, and what each LMS needs to know of Podium."""

from typing import Any
from urllib.parse import urlsplit

from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import reverse

from competition.accounts.actions import require_admin
from competition.accounts.models import User
from competition.core.links import absolute_url
from competition.core.refusals import Invalid, or_not_found, validate
from competition.courses.models import LogEntry
from competition.lms import launches
from competition.lms.models import Platform
from scoring.language import _

CANVAS_ISSUER = "https://canvas.instructure.com"
_ENDPOINTS = ("authentication_url", "token_url", "keys_url")
_CANVAS_PATHS = ("/api/lti/authorize_redirect", "/login/oauth2/token", "/api/lti/security/jwks")
_MOODLE_PATHS = ("/mod/lti/auth.php", "/mod/lti/token.php", "/mod/lti/certs.php")


def platforms(admin: User) -> QuerySet[Platform]:
    require_admin(admin)
    return Platform.objects.order_by("pk")


def platform_with_id(admin: User, platform_id: int) -> Platform:
    return or_not_found(platforms(admin).filter(pk=platform_id).first(), _("There is no such LMS."))


def save_platform(admin: User, platform_id: int | None = None, **fields: Any) -> Platform:
    """Registers or edits an LMS. An empty endpoint is hosted Canvas's for Canvas's issuer, or else
    Moodle's."""
    require_admin(admin)
    platform = Platform() if platform_id is None else platform_with_id(admin, platform_id)
    is_new_issuer = fields["issuer"].strip() != platform.issuer
    if platform.pk and is_new_issuer and platform.course_links.exists():
        raise Invalid(_("Courses are tied under the present issuer. Register the other one anew."), "issuer")
    for name, value in fields.items():
        setattr(platform, name, value.strip() if isinstance(value, str) else value)
    platform.deployment_ids = " ".join(platform.deployment_ids.split())
    validate(platform, exclude=_ENDPOINTS)
    is_canvas = platform.issuer == CANVAS_ISSUER
    host = "https://sso.canvaslms.com" if is_canvas else platform.issuer.rstrip("/")
    for name, path in zip(_ENDPOINTS, _CANVAS_PATHS if is_canvas else _MOODLE_PATHS, strict=True):
        setattr(platform, name, getattr(platform, name) or host + path)
    validate(platform)
    if is_new_issuer:
        _require_same_keys(platform)
    try:
        with transaction.atomic():
            platform.save()
    except IntegrityError:
        raise Invalid(_("This issuer and client id are registered already."), "client_id") from None
    return platform


def _require_same_keys(platform: Platform) -> None:
    """Refuses a known issuer with other keys. People are known by issuer and id, and a self-hosted Canvas may
    call itself by hosted Canvas's name."""
    if other := Platform.objects.filter(issuer=platform.issuer).exclude(keys_url=platform.keys_url).first():
        raise Invalid(
            _(
                "{other} has this issuer with another key set, so each could sign in as the other's people. "
                "If they are one LMS, give {keys_url}. If not, this one needs an issuer of its own.",
                other=other,
                keys_url=other.keys_url,
            ),
            "keys_url",
        )


@transaction.atomic
def remove_platform(admin: User, platform_id: int) -> None:
    platform = platform_with_id(admin, platform_id)
    for link in platform.course_links.all():
        text = _("Removed {platform} from the site, which untied the course.", platform=platform)
        LogEntry.objects.create(course_id=link.course_id, actor=admin, text=text)
    platform.delete()


def tool_urls(request: HttpRequest) -> dict[str, str]:
    names = ("login", "launch", "choose", "keys", "canvas")
    return {name: absolute_url(reverse(f"lti-{name}"), request) for name in names}


def canvas_configuration(request: HttpRequest) -> dict[str, Any]:
    urls = tool_urls(request)
    opening = {"message_type": "LtiResourceLinkRequest", "windowTarget": "_blank"}
    choosing = {"message_type": "LtiDeepLinkingRequest", "target_link_uri": urls["choose"]}
    size = {"selection_width": 700, "selection_height": 500}
    placements = [
        {"placement": "course_navigation", "default": "disabled", **opening},
        {"placement": "assignment_selection", **choosing, **size},
        {"placement": "link_selection", **choosing, **size},
    ]
    return {
        "title": "Podium",
        "description": _("Prediction competitions"),
        "oidc_initiation_url": urls["login"],
        "target_link_uri": urls["launch"],
        "public_jwk_url": urls["keys"],
        "scopes": [launches.LINE_ITEM_SCOPE, launches.SCORE_SCOPE, launches.MEMBERS_SCOPE],
        "extensions": [
            {
                "platform": "canvas.instructure.com",
                "domain": urlsplit(urls["launch"]).netloc,
                "privacy_level": "public",
                "settings": {"text": "Podium", "placements": placements},
            }
        ],
    }
