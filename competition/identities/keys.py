"""The site's own key pairs, each made when it is first needed."""

import hashlib
from datetime import timedelta
from functools import cache
from typing import Any

from django.utils import timezone

from competition.identities.models import KeyPair

BITS = 3072


def key_pair(protocol: str) -> KeyPair:
    found = KeyPair.objects.filter(protocol=protocol).first()
    return found or KeyPair.objects.get_or_create(protocol=protocol, defaults=generate())[0]


def generate() -> dict[str, str]:
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes
    from cryptography.hazmat.primitives.asymmetric import rsa
    from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

    key, now = rsa.generate_private_key(65_537, BITS), timezone.now()
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "Podium")])
    certificate = x509.CertificateBuilder(
        name, name, key.public_key(), x509.random_serial_number(), now, now + timedelta(days=20 * 365)
    ).sign(key, hashes.SHA256())
    return {
        "private_key": key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()).decode(),
        "certificate": certificate.public_bytes(Encoding.PEM).decode(),
    }


def public_jwk(pair: KeyPair) -> dict[str, str]:
    from jwt.algorithms import RSAAlgorithm

    numbers = RSAAlgorithm.to_jwk(_loaded(pair.private_key).public_key(), as_dict=True)
    return {
        "kty": "RSA",
        "use": "sig",
        "alg": "RS256",
        "kid": _key_id(pair),
        "n": numbers["n"],
        "e": numbers["e"],
    }


def signed(pair: KeyPair, claims: dict[str, Any], lifetime: timedelta) -> str:
    import jwt

    now = timezone.now()
    dated = claims | {"iat": now, "exp": now + lifetime}
    return jwt.encode(dated, _loaded(pair.private_key), "RS256", {"kid": _key_id(pair)})


def _key_id(pair: KeyPair) -> str:
    return hashlib.sha256(pair.certificate.encode()).hexdigest()[:16]


@cache
def _loaded(private_key: str) -> Any:
    from cryptography.hazmat.primitives.serialization import load_pem_private_key

    return load_pem_private_key(private_key.encode(), None)
