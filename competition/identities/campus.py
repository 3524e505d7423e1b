"""What OpenID Connect and SAML share: the campus's name, and which of its addresses count as verified."""

from django.conf import settings
from django.http import HttpRequest

from competition.identities.profiles import ExternalUser, Profile

PROTOCOL = "campus"


def campus_name() -> str:
    """The name on the sign-in button, which is empty if the site has no campus sign-in."""
    return str(settings.CAMPUS_NAME) if settings.OIDC_ISSUER or settings.SAML_METADATA else ""


def template_context(request: HttpRequest) -> dict[str, str]:
    return {"campus_name": campus_name()}


def visitor_from(
    provider: str,
    subject: str,
    profile: Profile,
    says_verified: bool | None,
    session_ends_at: float | None = None,
) -> ExternalUser:
    at_campus = profile.email.rpartition("@")[2] in settings.CAMPUS_DOMAINS
    return ExternalUser(
        provider=provider,
        label=campus_name(),
        subject=subject,
        name=profile.full_name,
        email=profile.email,
        is_verified=at_campus if says_verified is None else says_verified,
        session_ends_at=session_ends_at,
    )
