"""Checks an ID token. LTI launches and OpenID Connect share the rules of OpenID Connect Core, 3.1.3.7."""

from typing import Any

from pydantic import BaseModel, ValidationError

from competition.core.refusals import NotAllowed
from competition.identities.remote import Schema, cached_document, first_fault
from scoring.language import _

CLOCK_SKEW_SECONDS = 60
KEY_REFRESH_SECONDS = 10
_ALGORITHMS = ["RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512"]


class KeySet(BaseModel):
    keys: list[dict[str, Any]]


def refused(reason: str) -> NotAllowed:
    return NotAllowed(
        _(
            "The sign-in was refused: {reason}. Start again, and tell this site's administrator if it "
            "recurs.",
            reason=reason,
        ),
        "bad_token",
    )


def verified_claims(
    token: str, *, issuer: str, client_id: str, keys_url: str, nonce: str, must_name_key: bool = False
) -> dict[str, Any]:
    import jwt

    try:
        header = jwt.get_unverified_header(token)
        if header.get("alg") not in _ALGORITHMS:
            raise refused(_("the token is not signed with a public-key algorithm"))
        if must_name_key and not header.get("kid"):
            raise refused(_("the token doesn't name its key"))
        claims = jwt.decode(
            token,
            jwt.PyJWK(_key_named(header.get("kid"), keys_url), header["alg"]),
            _ALGORITHMS,
            {"require": ["iss", "aud", "exp", "iat", "sub"]},
            audience=client_id,
            issuer=issuer,
            leeway=CLOCK_SKEW_SECONDS,
        )
    except jwt.MissingRequiredClaimError as error:
        raise refused(_("the token has no “{claim}”", claim=error.claim)) from None
    except jwt.PyJWTError as error:
        reasons: dict[type, str] = {
            jwt.ExpiredSignatureError: _("the token has expired"),
            jwt.ImmatureSignatureError: _("the token is dated in the future, so one server's clock is wrong"),
            jwt.InvalidAudienceError: _("the token is meant for another client id"),
            jwt.InvalidIssuerError: _("the token is from another issuer"),
            jwt.InvalidSignatureError: _("the token's signature is wrong"),
        }
        raise refused(reasons.get(type(error), _("the token or its key is malformed"))) from None
    if claims["aud"] not in (client_id, [client_id]) or claims.get("azp", client_id) != client_id:
        raise refused(_("the token is meant for another client id too"))
    if claims.get("nonce") != nonce:
        raise refused(_("the token belongs to another sign-in"))
    return claims


def read_claims(claims: dict[str, Any], schema: type[Schema]) -> Schema:
    try:
        return schema.model_validate(claims)
    except ValidationError as error:
        raise refused(_("it came with {fault}", fault=first_fault(error))) from None


def _key_named(key_id: str | None, keys_url: str) -> dict[str, Any]:
    # An unknown name may mean that the keys were changed since they were fetched.
    for max_age in (3600, KEY_REFRESH_SECONDS):
        key_set = cached_document(keys_url, lambda answer: answer.read_as(KeySet), max_age)
        keys = [key for key in key_set.keys if key.get("use") != "enc"]
        if found := [key for key in keys if key.get("kid") == key_id or (key_id is None and len(keys) == 1)]:
            return found[0]
    raise refused(_("the token's key is not among those that its issuer publishes"))
