"""Campus sign-in by OpenID Connect: the authorisation code flow, with PKCE."""

import hashlib
import secrets
from collections.abc import Mapping
from typing import Annotated, Any
from urllib.parse import quote_plus

from django.conf import settings
from django.http import HttpResponse
from django.utils.http import urlsafe_base64_encode
from pydantic import BaseModel, StringConstraints

from competition.core.refusals import NotAllowed
from competition.identities import campus, handshakes
from competition.identities.models import Handshake
from competition.identities.profiles import ExternalUser, Id, Profile
from competition.identities.remote import (
    RemoteFault,
    SecureUrl,
    cached_document,
    call,
    require_as_secure,
    with_query,
)
from competition.identities.tokens import read_claims, refused, verified_claims
from scoring.language import _


class ProviderMetadata(BaseModel):
    issuer: str
    authorization_endpoint: SecureUrl
    token_endpoint: SecureUrl
    jwks_uri: SecureUrl
    userinfo_endpoint: SecureUrl | None = None
    token_endpoint_auth_methods_supported: list[str] = ["client_secret_basic"]


class TokenGrant(BaseModel):
    access_token: Annotated[str, StringConstraints(pattern=r"^[!-~]+$")]
    token_type: Annotated[str, StringConstraints(pattern=r"(?i)^bearer$")] = "Bearer"


class _Tokens(TokenGrant):
    id_token: str


class _Claims(Profile):
    sub: Id
    email_verified: bool | None = None


def provider() -> ProviderMetadata:
    issuer = settings.OIDC_ISSUER.rstrip("/")
    found = cached_document(
        f"{issuer}/.well-known/openid-configuration", lambda answer: answer.read_as(ProviderMetadata)
    )
    if found.issuer.rstrip("/") != issuer:
        raise RemoteFault(
            _("The provider calls itself {issuer}, which is not PODIUM_OIDC_ISSUER.", issuer=found.issuer)
        )
    endpoints = found.authorization_endpoint, found.token_endpoint, found.jwks_uri, found.userinfo_endpoint
    for url in filter(None, endpoints):
        require_as_secure(url, issuer)
    return found


def begin(return_url: str, **details: Any) -> HttpResponse:
    verifier = secrets.token_urlsafe(48)

    def destination(handshake: Handshake) -> str:
        return with_query(
            provider().authorization_endpoint,
            response_type="code",
            scope="openid email profile",
            client_id=settings.OIDC_CLIENT_ID,
            redirect_uri=return_url,
            state=handshake.state,
            nonce=handshake.nonce,
            code_challenge=urlsafe_base64_encode(hashlib.sha256(verifier.encode()).digest()),
            code_challenge_method="S256",
        )

    return handshakes.begin(campus.PROTOCOL, destination, verifier=verifier, return_url=return_url, **details)


def visitor_in(answer: Mapping[str, str], handshake: Handshake) -> ExternalUser:
    if not answer.get("code"):
        raise NotAllowed(_("The campus did not sign you in: you cancelled, or may not use this site."))
    known = provider()
    if answer.get("iss", known.issuer) != known.issuer:
        raise refused(_("the answer is from another issuer"))
    tokens = _exchange(known, answer["code"], handshake)
    signed = verified_claims(
        tokens.id_token,
        issuer=known.issuer,
        client_id=settings.OIDC_CLIENT_ID,
        keys_url=known.jwks_uri,
        nonce=handshake.nonce,
    )
    claims = read_claims(signed, _Claims)
    if not claims.email and known.userinfo_endpoint:
        bearer = {"Authorization": f"Bearer {tokens.access_token}"}
        claims = call("GET", known.userinfo_endpoint, headers=bearer).read_as(_Claims)
        if claims.sub != signed["sub"]:
            raise refused(_("the profile is of another person than the token"))
    return campus.visitor_from(f"oidc {known.issuer}", claims.sub, claims, claims.email_verified)


def _exchange(known: ProviderMetadata, code: str, handshake: Handshake) -> _Tokens:
    form = {
        "grant_type": "authorization_code",
        "code": code,
        "redirect_uri": handshake.details["return_url"],
        "code_verifier": handshake.details["verifier"],
    }
    client_id, secret, basic = settings.OIDC_CLIENT_ID, settings.OIDC_CLIENT_SECRET, None
    if secret and "client_secret_basic" in known.token_endpoint_auth_methods_supported:
        basic = quote_plus(client_id), quote_plus(secret)
    else:
        form |= {"client_id": client_id, "client_secret": secret or None}
    return call("POST", known.token_endpoint, data=form, auth=basic).read_as(_Tokens)
