"""The site's routes, the table of who may use each, and a way to call any of them as anyone."""

import json
import re
from dataclasses import dataclass
from functools import cache
from http.cookies import SimpleCookie
from pathlib import Path

from django.db import connection
from django.test import Client
from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart
from django.urls import URLResolver, get_resolver

from competition.api.routes import api
from tests.leaks.world import chance, undone
from tests.support.cast import as_file, body_of, in_days

API = "/api/v1/"
STAFF, STUDENTS = {"assistant", "instructor"}, {"student", "classmate"}
SIGNED_IN = STAFF | STUDENTS | {"dropped", "colleague", "administrator"}
ROLES = SIGNED_IN | {"stranger"}
GROUPS = {
    "anyone": ROLES,
    "signed-in": SIGNED_IN,
    "members": STAFF | STUDENTS,
    "students": STUDENTS,
    "staff": STAFF,
    "nobody": set(),
} | {role: {role} for role in ROLES}

_PARAMETER = re.compile(r"<(?:\w+:)?(\w+)>")
_WRITE = re.compile(r'(?:INSERT (?:OR IGNORE )?INTO|UPDATE|DELETE FROM) "(\w+)"')
# For a form's fields and those that an API route needs, unless the world or the table has a value.
_SAMPLES = {
    **dict.fromkeys(("name", "title", "text", "reason", "link", "client_id", "deployment_ids"), "Words"),
    **dict.fromkeys(("points", "share", "hours", "days"), 1),
    **dict.fromkeys(("submissions", "users", "teams"), ()),
    **dict.fromkeys(("email", "to"), "eve@example.org"),
    **dict.fromkeys(("shown", "on_board", "automatic"), True),
    "timezone": "UTC",
    "issuer": "https://127.0.0.1",
    "metric": "mse",
    "role": "assistant",
    "size": 2,
}


@dataclass(frozen=True)
class Call:
    method: str
    route: str
    query: str
    given: tuple
    admitted: frozenset

    def __str__(self):
        query = self.query and f"?{self.query}"
        return " ".join([self.method, self.route + query, *map("=".join, self.given)])


@dataclass(frozen=True)
class Answer:
    status: int
    headers: dict
    cookies: str
    body: bytes
    tables_written: frozenset

    @property
    def is_refusal(self):
        is_kaggle_refusal = self.status == 400 and self.body.startswith(b'{"code"')
        asks_to_sign_in = self.headers.get("Location", "").startswith("/sign-in?next=")
        return self.status in (401, 403, 404, 405) or is_kaggle_refusal or asks_to_sign_in

    @property
    def seen(self):
        return self.status, self.headers, self.cookies, self.body


def views(patterns=None, prefix="/"):
    """Each route of the URL configuration, with its view."""
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        route = prefix + _PARAMETER.sub(r"<\1>", str(pattern.pattern))
        if isinstance(pattern, URLResolver):
            yield from views(pattern.url_patterns, route)
        else:
            yield route.replace(r"^[\w.]+Service/\w+$", "AnyOtherService/Method"), pattern.callback


@cache
def operations():
    """Those of the API, by method and route."""
    return {
        (method.upper(), path.replace("{", "<").replace("}", ">")): operation
        for path, methods in _document()["paths"].items()
        for method, operation in methods.items()
    }


@cache
def table():
    calls = []
    for line in Path(__file__).with_name("roles.txt").read_text("utf-8").splitlines():
        if line and not line.startswith("#"):
            address, *words = line.split()
            route, _, query = address.partition("?")
            given = tuple(tuple(word.split("=")) for word in words if "=" in word)
            for methods, who in (word.split(":") for word in words if "=" not in word):
                admitted = frozenset().union(*(GROUPS[name] for name in who.split("+")))
                calls += [Call(method, route, query, given, admitted) for method in methods.split(",")]
    return calls


class Caller:
    def __init__(self, world, **options):
        self.world, self.client = world, Client(**options)

    def __call__(self, call, role, cookie_only=False, **headers):
        """Whatever the call changes is undone."""
        cookies, bearer = self.world.credentials[role]
        uses_token = call.route.startswith((API, "/metrics")) and not cookie_only
        self.client.cookies = SimpleCookie({} if uses_token else cookies | {"podium_csrf": "c" * 32})
        values, written = self._values(call), set()
        savepoints = {}
        address = _PARAMETER.sub(lambda found: str(values[found[1]]), f"{call.route}?{call.query}")
        body = () if call.method == "GET" else self._body(call, values)

        def note_writes(execute, sql, parameters, many, context):
            result = execute(sql, parameters, many, context)
            if sql.startswith("SAVEPOINT"):
                savepoints[sql.split()[-1]] = set(written)
            elif sql.startswith("ROLLBACK TO"):  # as a preview does
                written.intersection_update(savepoints[sql.split()[-1]])
            elif sql.startswith("INSERT") or context["cursor"].rowcount:
                written.update(_WRITE.findall(sql))
            return result

        chance.seed(1)
        with undone(), connection.execute_wrapper(note_writes):
            extra = (bearer if uses_token else {}) | headers
            response = self.client.generic(call.method, address, *body, **extra)
            content = body_of(response)
        cookies = response.cookies.output()
        return Answer(response.status_code, dict(response.headers), cookies, content, frozenset(written))

    def _values(self, call):
        things = self.world.things
        values = _SAMPLES | things | {"deadline": in_days(3), "file": "predictions"}
        if call.route.removeprefix("/api/v1").startswith("/courses/"):
            values["slug"] = things["course"]
        elif call.route.startswith(("/l/", f"{API}leagues/")):
            values["slug"] = things["league"]
        return values | {name: things.get(value, value) for name, value in call.given}

    def _body(self, call, values):
        given = [name for name, _ in call.given if f"<{name}>" not in call.route]
        content = self.world.files[values["file"]]
        if "/kaggle/uploads/" in call.route:
            return content, "application/octet-stream"
        if "Service/" in call.route:
            fields = {"competitionName": values["slug"], "fileName": "test.csv"}
            fields |= dict.fromkeys(("ref", "submissionId"), values["submission_id"])
            return json.dumps(fields | {name: values[name] for name in given}), "application/json"
        kind, names = _wanted(call) if call.route.startswith(API) else ("form", [*_SAMPLES, "file"])
        fields = {name: values.get(name) for name in [*names, *given]}
        if kind == "application/json":
            return json.dumps(fields), kind
        files = {name: as_file(content) for name in {"file", "definition"} & fields.keys()}
        return encode_multipart(BOUNDARY, fields | files), MULTIPART_CONTENT


def _wanted(call):
    """The content type of an API route's body, and the fields that it must have."""
    operation = operations().get((call.method, call.route), {})
    for kind, content in operation.get("requestBody", {}).get("content", {}).items():
        name = content["schema"].get("$ref", "").rpartition("/")[2]
        return kind, _document()["components"]["schemas"].get(name, content["schema"]).get("required", [])
    return "application/json", []


@cache
def _document():
    return api.get_openapi_schema()
