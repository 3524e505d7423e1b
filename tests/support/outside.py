"""What a stand-in LMS and a stand-in campus share: a server on loopback, and keys that really sign."""

import logging
import threading
import time
from functools import cache
from unittest import mock
from urllib.parse import urlsplit

import flask
import jwt
from cryptography.hazmat.primitives.serialization import load_pem_private_key
from werkzeug.serving import make_server

from competition.identities import keys, remote
from competition.identities.models import KeyPair


@cache
def pair(name):
    with mock.patch.object(keys, "BITS", 2048):
        return keys.generate()


@cache
def private_key(name):
    return load_pem_private_key(pair(name)["private_key"].encode(), None, unsafe_skip_rsa_key_validation=True)


def give_site_its_keys():
    """The same ones in every test, as making them is slow."""
    KeyPair.objects.bulk_create(KeyPair(protocol=protocol, **pair("site")) for protocol in ("lti", "saml"))


def path_of(url):
    return urlsplit(url)._replace(scheme="", netloc="").geturl()


def signed_in_as(client):
    user_id = client.session.get("_auth_user_id")
    return user_id and int(user_id)


class Outside:
    def __init__(self, host="127.0.0.1"):
        logging.getLogger("werkzeug").setLevel(logging.ERROR)
        remote._documents.clear()
        self.app, self.key_name = flask.Flask(__name__), "outside"
        self.app.testing = True
        self.server = make_server("127.0.0.1", 0, self.app, threaded=True)
        self.url = f"http://{host}:{self.server.port}"
        threading.Thread(target=self.server.serve_forever, args=[0.01], daemon=True).start()

    def route(self, rule, view, *methods):
        self.app.add_url_rule(rule, rule, view, methods=methods or ["GET"])

    def key_set(self):
        public = jwt.algorithms.RSAAlgorithm.to_jwk(private_key(self.key_name).public_key(), as_dict=True)
        return {"keys": [public | {"kid": self.key_name}]}

    def sign(self, claims, key=None, kid=None, algorithm="RS256"):
        """A claim of None is left out, and so is an empty `kid`."""
        now = int(time.time())
        claims = {"iss": self.url, "aud": "podium-client", "iat": now, "exp": now + 300} | claims
        secret = {"none": None, "HS256": "s" * 32}.get(algorithm, private_key(key or self.key_name))
        kept = {name: value for name, value in claims.items() if value is not None}
        return jwt.encode(kept, secret, algorithm, {} if kid == "" else {"kid": kid or self.key_name})

    def stop(self):
        self.server.shutdown()
        self.server.server_close()


# Changes to a good token's claims, changes to its signing, and what the refusal says.
BAD_TOKENS = {
    "expired": ({"exp": 1_600_000_000}, {}, "has expired"),
    "never expiring": ({"exp": None}, {}, "has no “exp”"),
    "expiring in a list": ({"exp": [4_000_000_000]}, {}, "malformed"),
    "undated": ({"iat": None}, {}, "has no “iat”"),
    "from the future": ({"iat": 4_000_000_000, "exp": 4_000_000_300}, {}, "in the future"),
    "wrong audience": ({"aud": "another"}, {}, "another client id"),
    "further audience": ({"aud": ["podium-client", "another"]}, {}, "another client id too"),
    "wrong party": ({"azp": "another"}, {}, "another client id too"),
    "wrong issuer": ({"iss": "https://elsewhere.example"}, {}, "another issuer"),
    "wrong nonce": ({"nonce": "0" * 48}, {}, "another sign-in"),
    "no nonce": ({"nonce": None}, {}, "another sign-in"),
    "nobody": ({"sub": None}, {}, "has no “sub”"),
    "empty subject": ({"sub": ""}, {}, "unusable “sub”"),
    "subject with NUL": ({"sub": "a\0"}, {}, "unusable “sub”"),
    "wrong key": ({}, {"key": "site"}, "signature is wrong"),
    "unknown key": ({}, {"key": "site", "kid": "site"}, "not among those"),
    "unsigned": ({}, {"algorithm": "none"}, "public-key algorithm"),
    "shared secret": ({}, {"algorithm": "HS256"}, "public-key algorithm"),
}
