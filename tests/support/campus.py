"""An OpenID Connect provider on loopback."""

import base64
import hashlib
import secrets
from urllib.parse import unquote_plus, urlencode

import requests
from django.test import Client
from flask import abort, redirect, request

from competition.accounts.models import User
from tests.support.outside import Outside, path_of, signed_in_as
from tests.support.pages import form_values


class Campus(Outside):
    secret, token_type = "s3cret: +/%", "bearer"

    def __init__(self):
        super().__init__()
        self.codes, self.profile, self.described = {}, {}, {}
        self.route("/.well-known/openid-configuration", self.describe)
        self.route("/keys", self.key_set)
        self.route("/authorize", self.authorise)
        self.route("/token", self.grant, "POST")
        self.route(
            "/userinfo", lambda: self.profile if request.authorization.token == "access" else abort(401)
        )

    def describe(self):
        paths = {
            "authorization_endpoint": "authorize",
            "token_endpoint": "token",
            "jwks_uri": "keys",
            "userinfo_endpoint": "userinfo",
        }
        return (
            {"issuer": self.url} | {key: f"{self.url}/{path}" for key, path in paths.items()} | self.described
        )

    def authorise(self):
        asked = request.args
        assert (asked["response_type"], asked["code_challenge_method"]) == ("code", "S256")
        assert "openid" in asked["scope"].split()
        assert asked["client_id"] == "podium-client"
        self.codes[code := secrets.token_hex(8)] = asked, self.claims, self.signing
        return redirect(f"{asked['redirect_uri']}?{urlencode({'code': code, 'state': asked['state']})}")

    def grant(self):
        form, basic = request.form, request.authorization
        assert bool(basic) != ("token_endpoint_auth_methods_supported" in self.described)
        if (unquote_plus(basic.password) if basic else form["client_secret"]) != self.secret:
            return {"error": "invalid_client"}, 401
        asked, claims, signing = self.codes.pop(form["code"])
        challenge = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest())
        assert (challenge.decode().rstrip("="), form["redirect_uri"]) == (
            asked["code_challenge"],
            asked["redirect_uri"],
        )
        return {
            "access_token": "access",
            "token_type": self.token_type,
            "id_token": self.sign({"nonce": asked["nonce"]} | claims, **signing),
        }

    def answer(self, client, name, query="", signing=None, **claims):
        person = {
            "sub": f"id-{name}",
            "name": name.title(),
            "email": f"{name}@example.org",
            "email_verified": True,
        }
        self.claims, self.signing = person | claims, signing or {}
        asked = client.get(f"/campus/sign-in?{query}")
        return path_of(requests.get(asked.url, allow_redirects=False, timeout=10).headers["Location"])

    def sign_in(self, name, client=None, choice="create", **options):
        client = client or Client()
        page = client.get(self.answer(client, name, **options), follow=True)
        if choice and "which account is yours" in page.text:
            page = client.post(page.request["PATH_INFO"], form_values(page) | {"choice": choice}, follow=True)
        page.user = User.objects.filter(pk=signed_in_as(client)).first()
        return page
