"""Routes declare that they take files, and the gateway goes by that alone."""

import asyncio
import re
from dataclasses import replace

import pytest
from django.http import HttpResponse
from django.urls import resolve
from django.utils import timezone

from competition.api.routes import api
from competition.config.gateway import FORM_ALLOWANCE, Gateway
from competition.core.arrivals import may_have_uploads_from_before
from competition.core.uploads import take_upload, upload_rule
from tests.support.cast import as_file

MULTIPART, JSON = b"multipart/form-data; boundary=x", b"application/json"
LARGEST_FILE = 1000


def through_the_gateway(method, path, content_type, size):
    """The status, and whether a reveal would have waited while the view ran."""
    gateway, sent, waits = Gateway(), [], []

    def respond(*_):
        waits.append(may_have_uploads_from_before(timezone.now()))
        return HttpResponse()

    async def receive():
        return {"type": "http.request", "body": bytes(size)}

    async def send(message):
        sent.append(message)

    gateway._respond = respond
    headers = [(b"content-type", content_type), (b"content-length", str(size).encode())]
    asyncio.run(gateway({"type": "http", "method": method, "path": path, "headers": headers}, receive, send))
    return sent[0]["status"], any(waits)


@pytest.mark.parametrize(
    ("method", "path", "content_type", "files", "reveal_waits"),
    [
        ("POST", "/c/wages/submissions", MULTIPART, 1, True),
        ("POST", "/api/v1/competitions/wages/submissions", MULTIPART, 1, True),
        ("PUT", "/api/v1/kaggle/uploads/ticket", b"", 1, True),
        ("POST", "/api/v1/competitions/wages/check", MULTIPART, 1, False),
        ("POST", "/api/v1/competitions/wages/grade/report", MULTIPART, 1, True),
        ("POST", "/api/v1/competitions/wages/hand-ins/1/file", MULTIPART, 1, True),
        ("POST", "/api/v1/leagues/wages/hand-ins/1/file", MULTIPART, 1, True),
        ("POST", "/l/wages/hand-ins/1", MULTIPART, 1, True),
        ("POST", "/api/v1/competitions", MULTIPART, 3, False),
        ("POST", "/api/v1/competition-files", MULTIPART, 5, False),
        ("POST", "/api/v1/competitions/wages/submissions", JSON, 0, False),
        ("PUT", "/api/v1/competitions/wages/finals", MULTIPART, 0, False),
        ("POST", "/sign-in", MULTIPART, 0, False),
        ("POST", "/nowhere/submissions", MULTIPART, 0, False),
        ("PUT", "/nowhere/kaggle/uploads/ticket", b"", 0, False),
    ],
)
def test_a_body_gets_the_room_that_its_route_declares(
    settings, method, path, content_type, files, reveal_waits
):
    settings.LIMITS = replace(settings.LIMITS, upload_bytes=LARGEST_FILE)
    room = FORM_ALLOWANCE + files * LARGEST_FILE
    assert through_the_gateway(method, path, content_type, room) == (200, reveal_waits)
    assert through_the_gateway(method, path, content_type, room + 1) == (413, False)


def test_the_api_routes_that_declare_uploads_are_those_with_a_file_field():
    declared, with_files = set(), set()
    for path, methods in api.get_openapi_schema()["paths"].items():
        if upload_rule(resolve(re.sub(r"{\w+}", "1", path)).func):
            declared.add(path)
        if any("'binary'" in str(operation.get("requestBody")) for operation in methods.values()):
            with_files.add(path)
    assert "/api/v1/competitions" in declared
    assert declared == with_files


def test_a_view_that_has_not_declared_uploads_cannot_take_one(rf):
    request = rf.post("/sign-in")
    request.resolver_match = resolve("/sign-in")
    with pytest.raises(RuntimeError, match="takes_uploads"):
        take_upload(request, as_file(b"1"))
