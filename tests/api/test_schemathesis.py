"""Generated requests to every route: no crash, and no answer outside the OpenAPI document.

PODIUM_FUZZ_EXAMPLES sets how many are drawn for each route, and PODIUM_FUZZ_ROUTES is a pattern to keep some.
"""

import os
import random
import re
import socket
import traceback

import pytest
import schemathesis
from django.core.handlers.wsgi import WSGIHandler
from django.core.signals import got_request_exception
from django.db import connection, transaction
from hypothesis import HealthCheck, Phase, given
from hypothesis import settings as hypothesis_settings
from hypothesis.errors import Unsatisfiable
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.errors import FailureGroup
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from competition.accounts.actions import issue_token
from tests.api.fuzzing import needed_fields, real_values, scenes

EXAMPLES = int(os.environ.get("PODIUM_FUZZ_EXAMPLES", 2))
ROUTES = os.environ.get("PODIUM_FUZZ_ROUTES", "")
CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]
HUGE = 10**30
# What chance seldom draws.
EDGES = {
    int: [-1, 0, 2**31, 2**63, -HUGE],
    float: [-1.0, 0.0, 5e-324, 1e308],
    str: ["", " ", "\0", "é" * 60_000, "nan"],
    bytes: [b"", b"\0", b"id\n1\n"],
    list: [[], [HUGE], [""]],
}
EDGE_TIMES = ["0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59-23:59", "2999-12-31T23:59:59Z"]


@pytest.fixture
def crashes(db, monkeypatch):
    """Keeps the test's transaction open across requests, and a generated address from being called."""

    def refuse(*arguments, **options):
        raise OSError("This test has no network")

    def note(**arguments):
        found.append(traceback.format_exc(limit=-4))

    found = []
    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setattr(socket.socket, "connect", refuse)
    monkeypatch.setattr(connection, "close_if_unusable_or_obsolete", lambda: None)
    got_request_exception.connect(note)
    yield found
    got_request_exception.disconnect(note)


def drawn(operation, mode, count):
    cases = []

    @hypothesis_settings(
        max_examples=count,
        derandomize=True,
        deadline=None,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(operation.as_strategy(generation_mode=mode))
    def keep(case):
        cases.append(case)

    try:
        keep()
    except (Unsatisfiable, pytest.skip.Exception, schemathesis.core.control.SkipTest):
        assert mode is GenerationMode.NEGATIVE  # some routes take nothing that could be wrong
    return cases


def cases_for(operation):
    takes_input = bool(list(operation.body) or list(operation.query))
    valid = drawn(operation, GenerationMode.POSITIVE, EXAMPLES if takes_input else 1)
    if takes_input and EXAMPLES > 2:
        return valid + drawn(operation, GenerationMode.NEGATIVE, EXAMPLES // 2)
    return valid


def workable(case, scene):
    """The case, with real values wherever the scene has one."""
    operation, body = case.operation, case.body
    in_path, real = real_values(operation, scene)
    if isinstance(body, dict):
        body = {name: real.get(name, body.get(name)) for name in (*body, *needed_fields(operation))}
    return {
        "path_parameters": {name: in_path.get(name, 1) for name in case.path_parameters or ()},
        "query": {name: real.get(name, value) for name, value in (case.query or {}).items()},
        "body": body,
        "media_type": case.media_type,
    }


def varied(request, case, chance):
    """A few generated fields in a workable request get further than a whole generated body."""
    body = case.body
    if isinstance(body, dict) and isinstance(request["body"], dict) and chance.random() < 0.8:
        body = request["body"] | {name: body[name] for name in chance.sample(sorted(body), min(len(body), 2))}
    return request | {"body": body, "query": case.query, "media_type": case.media_type}


def with_huge_numbers(request):
    for part in ("path_parameters", "query", "body"):
        for name, value in request[part].items() if isinstance(request[part], dict) else ():
            if type(value) is int:
                yield request | {part: request[part] | {name: HUGE}}


def at_the_edges(request, cases):
    """Each field that was ever drawn, one at a time."""
    for part in ("query", "body"):
        edges = {
            name: EDGE_TIMES if re.match(r"\d{4}-\d\d-\d\dT", str(value)) else EDGES[type(value)]
            for case in cases
            if isinstance(fields := getattr(case, part), dict) and case.meta.generation.mode.is_positive
            for name, value in fields.items()
            if type(value) in EDGES
        }
        for name, values in edges.items() if isinstance(request[part], dict) else ():
            yield from (request | {part: request[part] | {name: value}} for value in values)


def requests_for(operation, all_scenes, tokens):
    """The simplest request in every scene as each person, then with huge numbers, then varied."""
    chance = random.Random(operation.label)
    simplest, *others = cases_for(operation)
    by_scene = "/competitions/" in operation.path or "/submissions/" in operation.path
    plain = [workable(simplest, scene) for scene in (all_scenes if by_scene else all_scenes[:1])]
    for token in tokens:
        generated = (varied(chance.choice(plain), case, chance) for case in others)
        for request in (*plain, *with_huge_numbers(plain[0]), *generated):
            yield request, token
        if EXAMPLES > 2:
            for request in plain:
                yield from ((edge, token) for edge in at_the_edges(request, [simplest, *others]))


@pytest.mark.thorough
def test_every_route_keeps_to_the_document(cast, crashes, settings):
    settings.EMAIL_HOST, settings.SITE_URL = "127.0.0.1", "http://localhost"
    all_scenes = scenes(cast)
    tokens = [issue_token(person.user, "generated") for person in (cast.teacher, cast.ann)]
    schema = schemathesis.openapi.from_wsgi("/api/v1/openapi.json", WSGIHandler())
    operations = [each.ok() for each in schema.get_all_operations() if re.search(ROUTES, each.ok().label)]
    faults, succeeded, refusals, sent = {}, set(), {}, 0
    for operation in operations:
        for parts, token in requests_for(operation, all_scenes, tokens):
            case, sent = operation.Case(**parts), sent + 1
            with transaction.atomic():
                response = case.call(headers={"Authorization": f"Bearer {token}"})
                transaction.set_rollback(True)
            if response.status_code < 300:
                succeeded.add(operation.label)
            elif response.status_code < 500:
                refusals.setdefault(operation.label, set()).add(response.json()["errors"][0]["code"])
            try:
                case.validate_response(response, checks=CHECKS)
            except FailureGroup as group:
                cause = crashes.pop() if crashes else str(group.exceptions[0])[:700]
                faults.setdefault(
                    (operation.label, cause[-60:]), f"{operation.label} {parts!s:.400}\n{cause}"
                )
    missed = [f"{label} {text}" for label, text in refusals.items() if label not in succeeded]
    print(f"{sent} requests to {len(operations)} routes. Only refusals from:", *missed, sep="\n")
    assert not faults, "\n\n".join(faults.values())
    assert len(succeeded) > 0.8 * len(operations)
