"""An LMS on loopback. It is written from the specifications, and checks what Podium sends it."""

import secrets
import time
from collections import defaultdict
from datetime import datetime
from html import escape
from urllib.parse import urlencode

import jwt
import requests
from django.test import Client
from flask import abort, jsonify, request

from competition.baselines.models import Fit
from competition.core.models import Job
from tests.support.outside import Outside, path_of
from tests.support.pages import form_values

LTI = "https://purl.imsglobal.org/spec/lti/claim/"
LINKING = "https://purl.imsglobal.org/spec/lti-dl/claim/"
AGS = "https://purl.imsglobal.org/spec/lti-ags/"
NRPS = "https://purl.imsglobal.org/spec/lti-nrps/"
LIS = "http://purl.imsglobal.org/vocab/lis/v2/"
STUDENT, TEACHER = [f"{LIS}membership#Learner"], [f"{LIS}membership#Instructor"]
ASSISTANT = [*TEACHER, f"{LIS}membership/Instructor#TeachingAssistant"]
PAGE = 3


def member(name, roles=STUDENT, **fields):
    person = {"user_id": f"id-{name}", "name": name.title(), "email": f"{name}@example.org", "roles": roles}
    return person | fields


def forget_baselines():
    """Those that publishing queued, which the next `drain()` would spend time on."""
    Fit.objects.all().delete()
    Job.objects.all().delete()


class Lms(Outside):
    def __init__(self, host="127.0.0.1"):
        super().__init__(host)
        self.launches, self.tokens, self.members, self.line_items = {}, {}, [], {}
        self.scores, self.linked, self.tool_keys, self.tool = [], [], None, {}
        # By user id, page or "token": a status to answer with, or seconds to stall, for each call.
        self.faults = defaultdict(list)
        self.route("/mod/lti/certs.php", self.key_set)
        self.route("/mod/lti/auth.php", self.authenticate)
        self.route("/mod/lti/token.php", self.grant, "POST")
        self.route("/members", self.list_members)
        self.route("/items", self.items, "GET", "POST")
        self.route("/items/<number>", self.item)
        self.route("/items/<number>/scores", self.score, "POST")
        self.route("/linked", self.take_link, "POST")
        self.route("/course", self.course_page)

    @property
    def registration(self):
        return {"name": "Moodle", "issuer": self.url, "client_id": "podium-client", "deployment_ids": "1 7"}

    @property
    def gradebook(self):
        return {score["userId"]: (score["scoreGiven"], score["scoreMaximum"]) for score in self.scores}

    def prepare(self, name, roles=STUDENT, claims=None, signing=None, competition=None, line_item=""):
        """The parameters that begin a launch."""
        grades = {
            "scope": [f"{AGS}scope/lineitem", f"{AGS}scope/score"],
            "lineitems": f"{self.url}/items?type=1",
        }
        message = {
            "sub": f"id-{name}",
            "name": name.title(),
            "email": f"{name}@example.org",
            f"{LTI}version": "1.3.0",
            f"{LTI}message_type": "LtiResourceLinkRequest",
            f"{LTI}deployment_id": "7",
            f"{LTI}roles": roles,
            f"{LTI}context": {"id": "econ-101", "title": "Econ 101"},
            f"{LTI}resource_link": {"id": "link-1"},
            f"{LTI}target_link_uri": self.tool.get("launch", "http://testserver/lti/launch"),
            f"{LTI}custom": {"competition": competition} if competition else [],
            f"{AGS}claim/endpoint": grades | {"lineitem": line_item},
            f"{NRPS}claim/namesroleservice": {"context_memberships_url": f"{self.url}/members"},
        }
        self.launches[hint := secrets.token_hex(4)] = message | (claims or {}), signing or {}
        target = "choose" if f"{LINKING}deep_linking_settings" in (claims or {}) else "launch"
        return {
            "iss": self.url,
            "client_id": "podium-client",
            "login_hint": name,
            "lti_message_hint": hint,
            "target_link_uri": self.tool.get(target, f"http://testserver/lti/{target}"),
        }

    def choosing(self, **settings):
        wanted = {
            "deep_link_return_url": f"{self.url}/linked",
            "accept_types": ["ltiResourceLink"],
            "data": "opaque",
        }
        return {
            f"{LTI}message_type": "LtiDeepLinkingRequest",
            f"{LTI}resource_link": None,
            f"{LINKING}deep_linking_settings": wanted | settings,
        }

    def answer(self, client, name, *roles, **options):
        """The form that the LMS has the browser post to Podium."""
        asked = client.post(
            "/lti/login", self.prepare(name, *roles, **options), headers={"Sec-Fetch-Dest": "document"}
        )
        return form_values(requests.get(asked.url, timeout=10))

    def launch(self, name, *roles, client=None, choice="create", **options):
        """The page that the launch ends on, having answered the question of a first visit with `choice`."""
        client = client or Client()
        # The cross-site POST carries no cookie.
        page = Client().post("/lti/launch", self.answer(client, name, *roles, **options))
        if page.status_code == 303:
            page = client.get(arrival := page.url, follow=True)
            if choice and "which account is yours" in page.text:
                page = client.post(arrival, form_values(page) | {"choice": choice}, follow=True)
            page.arrival = arrival
        return page

    def course_page(self):
        url = f"{self.tool['login']}?{urlencode(request.args)}"
        return f'<iframe title="Tool" width="800" height="500" src="{escape(url)}"></iframe>'

    def authenticate(self):
        asked = request.args.to_dict()
        fixed = {
            "scope": "openid",
            "response_type": "id_token",
            "response_mode": "form_post",
            "prompt": "none",
        }
        assert fixed.items() <= asked.items()
        assert asked["client_id"] == "podium-client"
        assert path_of(asked["redirect_uri"]) == "/lti/launch"
        assert asked["login_hint"]
        claims, signing = self.launches.pop(asked["lti_message_hint"])
        token = self.sign({"nonce": asked["nonce"]} | claims, **signing)
        return (
            f'<form method="post" action="{asked["redirect_uri"]}">'
            f'<input type="hidden" name="id_token" value="{token}">'
            f'<input type="hidden" name="state" value="{asked["state"]}"></form>'
            "<script>document.forms[0].submit()</script>"
        )

    def verified(self, token, audience):
        key = jwt.PyJWKSet.from_dict(self.tool_keys)[jwt.get_unverified_header(token)["kid"]]
        required = {"require": ["exp", "iat"]}
        return jwt.decode(token, key, ["RS256"], required, audience=audience, issuer="podium-client")

    def take_link(self):
        self.linked.append(self.verified(request.form["JWT"], self.url))
        return "<p>Link added</p>"

    def grant(self):
        self.misbehave("token")
        assert request.form["grant_type"] == "client_credentials"
        assert (
            request.form["client_assertion_type"] == "urn:ietf:params:oauth:client-assertion-type:jwt-bearer"
        )
        claims = self.verified(request.form["client_assertion"], request.base_url)
        assert claims["sub"] == "podium-client"
        assert claims["jti"] not in self.tokens
        self.tokens[claims["jti"]] = request.form["scope"].split()
        return {"access_token": claims["jti"], "token_type": "Bearer", "expires_in": 3600}

    def require(self, scope):
        if scope not in self.tokens.get(request.authorization.token, []):
            abort(401)

    def misbehave(self, key):
        if self.faults[key]:
            if isinstance(fault := self.faults[key].pop(0), float):
                time.sleep(fault)
                fault = 504
            response = jsonify(message="Not today")
            response.status_code = fault
            abort(response)

    def list_members(self):
        self.require(f"{NRPS}scope/contextmembership.readonly")
        assert request.headers["Accept"] == "application/vnd.ims.lti-nrps.v2.membershipcontainer+json"
        self.misbehave(page := int(request.args.get("Page", 0)))
        more = len(self.members) > (page + 1) * PAGE
        links = f'<{self.url}/members>; rel="first"' + (
            f', <{self.page_url(page + 1)}>; rel="next"' if more else ""
        )
        body = {"context": {"id": "econ-101"}, "members": self.members[page * PAGE :][:PAGE]}
        return body, {"Link": links}

    def page_url(self, page):
        return f"{self.url}/members?Page={page}"

    def add_line_item(self, **fields):
        number = secrets.token_hex(3)
        self.line_items[number] = fields | {"id": f"{self.url}/items/{number}?type=1"}
        return self.line_items[number]

    def items(self):
        self.require(f"{AGS}scope/lineitem")
        assert request.args["type"] == "1"
        if request.method == "GET":
            return list(self.line_items.values())
        assert request.content_type == "application/vnd.ims.lis.v2.lineitem+json"
        assert request.json["label"]
        assert request.json["scoreMaximum"] > 0
        return self.add_line_item(**request.json), 201

    def item(self, number):
        self.require(f"{AGS}scope/lineitem")
        return self.line_items.get(number) or abort(404)

    def score(self, number):
        self.require(f"{AGS}scope/score")
        score = request.json
        assert request.content_type == "application/vnd.ims.lis.v1.score+json"
        assert request.args["type"] == "1"
        assert (score["activityProgress"], score["gradingProgress"]) == ("Completed", "FullyGraded")
        assert datetime.fromisoformat(score["timestamp"]).tzinfo
        assert "." in score["timestamp"]
        self.misbehave(score["userId"])
        self.scores.append(score | {"item": (self.line_items.get(number) or abort(404))["id"]})
        return "", 204
