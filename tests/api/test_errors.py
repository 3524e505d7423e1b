"""Every error has one shape, and the API describes itself."""

import pytest
from django.test import Client

from competition.api import courses


@pytest.mark.parametrize(
    ("call", "status"),
    [
        (lambda cast: Client().get("/api/v1/courses"), 401),
        (lambda cast: Client(headers={"Authorization": "Bearer wrong"}).get("/api/v1/courses"), 401),
        (lambda cast: cast.ann.web.get("/api/v1/courses"), 401),
        (lambda cast: cast.ann.get("/nowhere"), 404),
        (lambda cast: cast.ann.get("/courses/"), 404),
        (lambda cast: cast.ann.get(f"/submissions/{10**40}"), 404),
        (lambda cast: cast.ann.post("/courses/join", code="WRONG"), 404),
        (lambda cast: cast.ann.post("/courses/join", code="WRONG\0"), 422),
        (lambda cast: cast.ann.delete("/courses"), 405),
        (lambda cast: cast.ann.post("/courses/join", code="x" * 3_000_000), 413),
        (lambda cast: cast.teacher.post("/courses", name="X", timezone="Mars/Olympus"), 422),
        (lambda cast: cast.teacher.post("/courses", name=" ", timezone="UTC"), 422),
        (lambda cast: cast.teacher.post("/courses", name="\ud800", timezone="UTC"), 422),
        (lambda cast: cast.teacher.api.post("/api/v1/courses", "{", "application/json"), 422),
        (lambda cast: cast.teacher.api.post("/api/v1/courses", "[]", "application/json"), 422),
        (lambda cast: cast.ann.send(f"{cast.contest().path}/submissions"), 422),
        (lambda cast: cast.ann.get(f"{cast.contest().path}/leaderboard", board="secret"), 422),
    ],
)
def test_every_error_has_a_code_and_a_message_and_nothing_else(cast, call, status):
    response = call(cast)
    assert response.status_code == status
    assert {tuple(error) for error in response.json()["errors"]} == {("code", "message")}


def test_a_crash_tells_nothing(cast, monkeypatch):
    monkeypatch.setattr(courses.queries, "courses_of", lambda user: {}["a secret"])
    cast.ann.api.raise_request_exception = False
    response = cast.ann.get("/courses")
    assert (response.status_code, response.json()["errors"][0]["code"]) == (500, "internal_server_error")
    assert "secret" not in response.text


def test_the_openapi_document_needs_no_token(db):
    document = Client().get("/api/v1/openapi.json").json()
    assert "202" in document["paths"]["/api/v1/competitions/{slug}/submissions"]["post"]["responses"]
