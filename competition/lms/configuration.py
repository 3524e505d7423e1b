"""What an LMS's administrator needs to know of Podium."""

from typing import Any
from urllib.parse import urlsplit

from django.http import HttpRequest
from django.urls import reverse

from competition.core.links import absolute_url
from competition.lms import claims
from scoring.language import _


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
        "scopes": [claims.LINE_ITEM_SCOPE, claims.SCORE_SCOPE, claims.MEMBERS_SCOPE],
        "extensions": [
            {
                "platform": "canvas.instructure.com",
                "domain": urlsplit(urls["launch"]).netloc,
                "privacy_level": "public",
                "settings": {"text": "Podium", "placements": placements},
            }
        ],
    }
