"""Campus sign-in by SAML 2.0. It needs the `saml` extra, which is imported only when used."""

from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.http import HttpResponse
from django.urls import reverse
from pydantic import ValidationError

from competition.core.links import absolute_url
from competition.core.refusals import NotReady
from competition.identities import campus, handshakes
from competition.identities.keys import key_pair
from competition.identities.models import Handshake
from competition.identities.profiles import ExternalUser, Profile
from competition.identities.remote import RemoteFault, cached_document
from competition.identities.tokens import refused
from scoring.language import _

_CLAIMS = "http://schemas.xmlsoap.org/ws/2005/05/identity/claims"
_PROFILE = {
    "email": ["urn:oid:0.9.2342.19200300.100.1.3", f"{_CLAIMS}/emailaddress", "mail", "email"],
    "name": ["urn:oid:2.16.840.1.113730.3.1.241", "displayName"],
    "given_name": ["urn:oid:2.5.4.42", f"{_CLAIMS}/givenname", "givenName"],
    "family_name": ["urn:oid:2.5.4.4", f"{_CLAIMS}/surname", "sn"],
}
_LASTING_IDS = [
    "urn:oasis:names:tc:SAML:attribute:pairwise-id",
    "urn:oasis:names:tc:SAML:attribute:subject-id",
]
_PRINCIPAL_NAME = "urn:oid:1.3.6.1.4.1.5923.1.1.1.6"
_FORMATS = "urn:oasis:names:tc:SAML:2.0:nameid-format"


def own_metadata() -> str:
    metadata = _configuration(with_provider=False).get_sp_metadata()
    return metadata if isinstance(metadata, str) else bytes(metadata).decode()


def begin(**details: Any) -> HttpResponse:
    def destination(handshake: Handshake) -> str:
        client = _client()
        url = client.login(return_to=handshake.state, set_nameid_policy=False)
        handshake.nonce = client.get_last_request_id()
        return str(url)

    return handshakes.begin(campus.PROTOCOL, destination, **details)


def visitor_in(response: str, handshake: Handshake) -> ExternalUser:
    configuration = _configuration()
    from onelogin.saml2.response import OneLogin_Saml2_Response

    try:
        answer = OneLogin_Saml2_Response(configuration, response)
        answer.is_valid(_own_request(), handshake.nonce, raise_exceptions=True)
        attributes = {name: values[0] for name, values in answer.get_attributes().items() if values}
        name_id, session_ends_at = answer.get_nameid_data(), answer.get_session_not_on_or_after()
    except Exception as error:  # the library passes on whatever its XML parsers raise
        raise refused(_("the SAML response is not valid ({error})", error=str(error)[:200])) from None
    # The library lets each of these be absent, takes any recipient that merely contains this site's
    # address, and reads the request's id from a part that may be unsigned.
    confirmed = answer._query_assertion("/saml:Subject/saml:SubjectConfirmation/saml:SubjectConfirmationData")
    if {element.get("InResponseTo") for element in confirmed} != {handshake.nonce}:
        raise refused(_("the SAML response belongs to another sign-in"))
    if {element.get("Recipient") for element in confirmed} != {absolute_url(reverse("saml-return"))}:
        raise refused(_("the SAML response is not addressed to this site"))
    if not all(element.get("NotOnOrAfter") for element in confirmed):
        raise refused(_("the SAML response has no expiry"))
    if not answer.get_audiences():
        raise refused(_("the SAML response names no audience"))
    profile = Profile(**{field: _first(attributes, names) for field, names in _PROFILE.items()})
    lasting_name = name_id.get("Value") if name_id.get("Format") != f"{_FORMATS}:transient" else ""
    subject = _first(attributes, _LASTING_IDS) or lasting_name or _first(attributes, [_PRINCIPAL_NAME])
    provider = f"saml {configuration.get_idp_data()['entityId']}"
    try:
        return campus.visitor_from(provider, subject, profile, None, session_ends_at)
    except ValidationError:
        raise refused(_("the campus sent no lasting id, such as a persistent NameID")) from None


def _provider() -> dict[str, Any]:
    source = settings.SAML_METADATA
    if "://" in source:
        return cached_document(source, lambda answer: _provider_in(answer.body))
    return _provider_in(Path(source).read_bytes() if Path(source).is_file() else b"")


def _provider_in(metadata: bytes) -> dict[str, Any]:
    from onelogin.saml2.idp_metadata_parser import OneLogin_Saml2_IdPMetadataParser

    try:
        found = dict(OneLogin_Saml2_IdPMetadataParser.parse(metadata)["idp"])
    except (SyntaxError, ValueError, KeyError):
        found = {}
    if "singleSignOnService" not in found or not found.keys() & {"x509cert", "x509certMulti"}:
        raise RemoteFault(
            _("PODIUM_SAML_METADATA gives no provider with a certificate and a redirect binding.")
        )
    return found


def _first(attributes: dict[str, Any], names: list[str]) -> str:
    return next((attributes[name] for name in names if isinstance(attributes.get(name), str)), "")


def _require_extra() -> None:
    try:
        import onelogin.saml2.auth  # noqa: F401
    except ImportError:
        raise NotReady(_("SAML needs an extra on the server: pip install 'podium-server[saml]'.")) from None


def _client() -> Any:
    configuration = _configuration()
    from onelogin.saml2.auth import OneLogin_Saml2_Auth

    return OneLogin_Saml2_Auth(_own_request(), configuration)


def _own_request() -> dict[str, str]:
    url = urlsplit(absolute_url(reverse("saml-return")))
    return {
        "https": "on" if url.scheme == "https" else "off",
        "http_host": url.netloc,
        "script_name": url.path,
    }


def _configuration(with_provider: bool = True) -> Any:
    _require_extra()
    from onelogin.saml2.settings import OneLogin_Saml2_Settings

    pair = key_pair("saml")
    chosen = {
        "strict": True,
        "sp": {
            "entityId": absolute_url(reverse("saml-metadata")),
            "assertionConsumerService": {"url": absolute_url(reverse("saml-return"))},
            "NameIDFormat": f"{_FORMATS}:persistent",
            "x509cert": pair.certificate,
            "privateKey": pair.private_key,
        },
        "idp": _provider() if with_provider else {},
        "security": {
            "authnRequestsSigned": True,
            # Puts the encryption key in the site's metadata. An answer in the clear is taken too.
            "wantAssertionsEncrypted": not with_provider,
            "metadataValidUntil": "",
            # The default asks for a password, which shuts out a campus that uses a second factor.
            "requestedAuthnContext": False,
            "wantAttributeStatement": False,
            "wantNameId": False,
            "allowRepeatAttributeName": True,
            "allowSingleLabelDomains": True,
            "rejectDeprecatedAlgorithm": True,
        },
    }
    return OneLogin_Saml2_Settings(chosen, sp_validation_only=not with_provider)
