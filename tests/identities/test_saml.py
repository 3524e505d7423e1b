import base64
import re
import sys
import zlib
from datetime import UTC, datetime, timedelta
from urllib.parse import parse_qsl, urlsplit

import pytest
from cryptography.hazmat.primitives.asymmetric.padding import PKCS1v15
from cryptography.hazmat.primitives.hashes import SHA256
from django.contrib.sessions.models import Session
from django.test import Client

from competition.accounts.models import User
from tests.support.outside import Outside, give_site_its_keys, pair, private_key, signed_in_as

xmlsec = pytest.importorskip("xmlsec", reason="the saml extra is not installed")
etree = pytest.importorskip("lxml.etree")
saml_tools = pytest.importorskip("onelogin.saml2.utils").OneLogin_Saml2_Utils

SITE, ISSUER, SAML = "http://localhost:8000", "https://idp.example.edu/idp", "urn:oasis:names:tc:SAML:2.0"
METADATA = """<EntityDescriptor xmlns="{SAML}:metadata" entityID="{ISSUER}">
<IDPSSODescriptor protocolSupportEnumeration="{SAML}:protocol"><KeyDescriptor use="signing">
<KeyInfo xmlns="http://www.w3.org/2000/09/xmldsig#">
<X509Data><X509Certificate>{certificate}</X509Certificate></X509Data>
</KeyInfo>
</KeyDescriptor><SingleSignOnService Binding="{SAML}:bindings:HTTP-Redirect"
Location="{url}/sso"/>
</IDPSSODescriptor></EntityDescriptor>"""
ASSERTION = """<saml:Assertion xmlns:saml="{SAML}:assertion" ID="_a" Version="2.0" IssueInstant="{now}">
<saml:Issuer>{issuer}</saml:Issuer><saml:Subject>
<saml:NameID Format="{SAML}:nameid-format:{kind}">id-dee</saml:NameID>
<saml:SubjectConfirmation Method="{SAML}:cm:bearer">
<saml:SubjectConfirmationData {answering} {expiry} Recipient="{recipient}"/>
</saml:SubjectConfirmation></saml:Subject><saml:Conditions NotOnOrAfter="{until}">{audience}</saml:Conditions>
<saml:AuthnStatement AuthnInstant="{now}" {session}><saml:AuthnContext>
<saml:AuthnContextClassRef>{SAML}:ac:classes:Password</saml:AuthnContextClassRef>
</saml:AuthnContext></saml:AuthnStatement>
<saml:AttributeStatement><saml:Attribute Name="urn:oid:0.9.2342.19200300.100.1.3">
<saml:AttributeValue>dee@example.edu</saml:AttributeValue></saml:Attribute>
<saml:Attribute Name="urn:oid:2.5.4.42"><saml:AttributeValue>Dée</saml:AttributeValue></saml:Attribute>
</saml:AttributeStatement></saml:Assertion>"""
RESPONSE = """<samlp:Response xmlns:samlp="{SAML}:protocol" xmlns:saml="{SAML}:assertion" ID="_r"
Version="2.0" IssueInstant="{now}" InResponseTo="{request_id}">
<samlp:Status><samlp:StatusCode Value="{SAML}:status:Success"/>
</samlp:Status>{assertion}</samlp:Response>"""


def moment(minutes):
    return f"{datetime.now(UTC) + timedelta(minutes=minutes):%Y-%m-%dT%H:%M:%SZ}"


def audience(name):
    return f"<saml:AudienceRestriction><saml:Audience>{name}</saml:Audience></saml:AudienceRestriction>"


def encrypted(assertion):
    root = etree.fromstring(
        f'<saml:EncryptedAssertion xmlns:saml="{SAML}:assertion">{assertion}</saml:EncryptedAssertion>'
    )
    template, kinds = xmlsec.template, xmlsec.constants
    data = template.encrypted_data_create(
        root, kinds.TransformAes128Cbc, type=kinds.TypeEncElement, ns="xenc"
    )
    template.encrypted_data_ensure_cipher_value(data)
    key_info = template.encrypted_data_ensure_key_info(data, ns="dsig")
    template.encrypted_data_ensure_cipher_value(template.add_encrypted_key(key_info, kinds.TransformRsaOaep))
    manager = xmlsec.KeysManager()
    manager.add_key(xmlsec.Key.from_memory(pair("site")["certificate"], kinds.KeyDataFormatCertPem))
    context = xmlsec.EncryptionContext(manager)
    context.key = xmlsec.Key.generate(kinds.KeyDataAes, 128, kinds.KeyDataTypeSession)
    context.encrypt_xml(data, root[0])
    return etree.tostring(root, encoding="unicode")


def answer(client, key="outside", alter=str, **changes):
    query = urlsplit(client.get("/campus/sign-in").url).query
    asked, parts = dict(parse_qsl(query)), dict(part.split("=") for part in query.split("&"))
    covered = "&".join(f"{name}={parts[name]}" for name in ("SAMLRequest", "RelayState", "SigAlg"))
    private_key("site").public_key().verify(
        base64.b64decode(asked["Signature"]), covered.encode(), PKCS1v15(), SHA256()
    )
    assert len(asked["RelayState"]) <= 80
    request_id = re.search(
        r'\bID="([^"]+)"', zlib.decompress(base64.b64decode(asked["SAMLRequest"]), -15).decode()
    )[1]
    fields = {
        "SAML": SAML,
        "now": moment(0),
        "until": moment(5),
        "issuer": ISSUER,
        "kind": "persistent",
        "session": "",
        "answering": f'InResponseTo="{request_id}"',
        "expiry": f'NotOnOrAfter="{changes.get("until", moment(5))}"',
        "recipient": f"{SITE}/campus/saml",
        "audience": audience(f"{SITE}/campus/saml/metadata"),
    } | changes
    assertion = ASSERTION.format(**fields)
    if key:
        assertion = saml_tools.add_sign(
            assertion, pair(key)["private_key"], pair(key)["certificate"]
        ).decode()
    response = RESPONSE.format(assertion=alter(assertion), request_id=request_id, **fields)
    return {"SAMLResponse": base64.b64encode(response.encode()).decode(), "RelayState": asked["RelayState"]}


@pytest.fixture(autouse=True)
def campus(db, settings):
    provider = Outside()
    certificate = "".join(pair("outside")["certificate"].splitlines()[1:-1])
    provider.metadata = METADATA.format(SAML=SAML, ISSUER=ISSUER, certificate=certificate, url=provider.url)
    provider.route("/metadata", lambda: provider.metadata)
    settings.SITE_URL, settings.SAML_METADATA = SITE, f"{provider.url}/metadata"
    settings.CAMPUS_DOMAINS = ["example.edu"]
    give_site_its_keys()
    yield provider
    provider.stop()


@pytest.mark.parametrize("alter", [str, encrypted])
def test_a_signed_response_signs_in_once(alter):
    client = Client()
    form = answer(client, alter=alter)
    arrival = Client(enforce_csrf_checks=True).post("/campus/saml", form).url
    assert Client().post(arrival, {"choice": "create"}).status_code == 403
    client.post(arrival, {"choice": "create"})
    user = User.objects.get(pk=signed_in_as(client))
    assert (user.name, user.email, user.is_verified) == ("Dée", "dee@example.edu", True)
    assert "already used" in Client().post("/campus/saml", form).text
    assert (
        Client().post("/campus/saml", form | {"RelayState": answer(client)["RelayState"]}).status_code == 403
    )


@pytest.mark.parametrize(("limit", "lasts"), [(60, 60), (10**6, 14 * 24 * 60), (None, 14 * 24 * 60)])
def test_the_campus_can_shorten_a_session_but_not_lengthen_it(limit, lasts):
    client = Client()
    for minutes in (5, limit):  # the limit of an earlier sign-in doesn't linger
        form = answer(client, session=f'SessionNotOnOrAfter="{moment(minutes)}"' if minutes else "")
        client.post(client.post("/campus/saml", form).url, {"choice": "create"})
    assert signed_in_as(client)
    left = Session.objects.get().expire_date - datetime.now(UTC)
    assert left.total_seconds() / 60 == pytest.approx(lasts, abs=1)


def test_bad_responses_are_refused_with_their_cause():
    cases = [
        ({"until": moment(-10)}, "expired"),
        ({"audience": audience("https://another.example")}, "not a valid audience"),
        ({"audience": ""}, "names no audience"),
        ({"issuer": "https://elsewhere.example"}, "Invalid issuer"),
        ({"recipient": "https://another.example/acs"}, "SubjectConfirmation"),
        ({"recipient": ""}, "not addressed to this site"),
        ({"recipient": f"https://another.example/?next={SITE}/campus/saml"}, "not addressed to this site"),
        ({"session": f'SessionNotOnOrAfter="{moment(-1)}"'}, "SessionNotOnOrAfter"),
        ({"expiry": ""}, "has no expiry"),
        ({"answering": ""}, "another sign-in"),
        ({"key": None}, "No Signature"),
        ({"key": "site"}, "Signature validation failed"),
        ({"alter": lambda xml: xml.replace("id-dee", "id-ann")}, "Signature validation failed"),
        ({"alter": lambda xml: xml + xml}, "1 assertion"),
        ({"alter": lambda xml: "<"}, "not valid"),
        ({"kind": "transient"}, "no lasting id"),
    ]
    for changes, reason in cases:
        page = Client().post("/campus/saml", answer(Client(), **changes))
        assert (page.status_code, reason in page.text) == (403, True), reason


def test_metadata_in_both_directions(campus, settings, tmp_path):
    own = Client().get("/campus/saml/metadata").text
    assert f'Location="{SITE}/campus/saml"' in own
    assert 'use="encryption"' in own
    assert "validUntil" not in own
    settings.SAML_METADATA = str(file := tmp_path / "provider.xml")
    assert "gives no provider" in Client().get("/campus/sign-in").text
    file.write_text(campus.metadata)
    assert Client().get("/campus/sign-in").url.startswith(f"{campus.url}/sso?")


def test_without_the_extra_the_remedy_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "onelogin.saml2.auth", None)
    assert "podium-server[saml]" in Client().get("/campus/sign-in").text
