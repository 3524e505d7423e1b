"""Every route, as every role: who gets in, and what every answer must be like."""

from functools import cache

import pytest
from django.test import Client

from competition.web.filters import markdown
from tests.leaks.labels import Wages
from tests.leaks.markup import NO_TOKEN, faults_in
from tests.leaks.routes import API, ROLES, Call, Caller, operations, table, views
from tests.leaks.world import MARKDOWN, fresh_world

POLICY = (
    "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; "
    "form-action 'self'; frame-ancestors 'none'"
)
# An LMS shows these pages in a frame, so they get no script at all.
FRAMED = {"/lti/login", "/lti/launch", "/lti/choose"}
# Other sites and mail programs post to these. Each acts on a signed message or a secret, never on a cookie.
WITHOUT_CSRF_TOKEN = FRAMED | {"/campus/saml", "/no-mail/<membership_id>/<secret>"}
# Sessions, rate limits, files to sweep, and what is worked out on demand from other rows.
HARMLESS_TABLES = {
    *("django_session", "core_ratelimitcounter", "core_job", "leaderboards_analysis"),
    *("submissions_publicresult", "submissions_privateresult", "core_filereview"),
}
SHOWN_TYPES = ("text/html", "text/plain", "text/calendar", "application/json")


def test_the_table_has_every_route_and_every_method_of_the_api():
    listed = {(call.method, call.route) for call in table()}
    assert {route for _, route in listed} == set(dict(views()))
    assert set(operations()) - listed == set()


@pytest.mark.long
def test_every_role_on_every_route(db):
    with fresh_world(Wages()) as world:
        send = Caller(world)
        faults = [
            f"{call} as {role}: {fault}"
            for call in table()
            for role in sorted(ROLES)
            for fault in faults_of(call, role, send(call, role))
        ]
        faults += [
            f"{call} is not in the table" for call in unlisted() if send(call, "instructor").status != 405
        ]
        faults += forgeries(Caller(world, enforce_csrf_checks=True))
    assert not faults, "\n".join(faults)


def faults_of(call, role, answer):
    if answer.is_refusal == (role in call.admitted) or answer.status >= 500:
        yield f"answered {answer.status}"
    if (call.method == "GET" or answer.is_refusal) and (written := answer.tables_written - HARMLESS_TABLES):
        yield f"wrote to {written}"
    yield from header_faults(call.route, answer.headers)
    kind = answer.headers.get("Content-Type", "")
    is_file = call.route.endswith(("/file", ".csv", ".zip")) or not kind.startswith(SHOWN_TYPES)
    if answer.status == 200 and is_file:
        is_attachment = answer.headers.get("Content-Disposition", "").startswith("attachment;")
        if not is_attachment or kind not in ("text/csv", "application/octet-stream", "image/png"):
            yield f"a browser might open this {kind}"
    if kind.startswith("text/html"):
        excused = {NO_TOKEN} if call.route in WITHOUT_CSRF_TOKEN else set()
        yield from page_faults(answer.body) - excused


def header_faults(route, headers):
    policy = headers.get("Content-Security-Policy", "")
    if policy != POLICY and not (
        route in FRAMED and policy.startswith("default-src 'none'; style-src 'self';")
    ):
        yield f"the policy is “{policy}”"
    if headers.get("X-Content-Type-Options") != "nosniff":
        yield "a browser may guess the type"
    if not {"private", "no-store"} & set(headers.get("Cache-Control", "").split(", ")):
        yield "a proxy may keep it"


@cache
def page_faults(body):
    return set(faults_in(body.decode()))


def unlisted():
    """A page's method that the table leaves out must not be answered."""
    listed = {(call.method, call.route) for call in table()}
    for call in table():
        other = "POST" if call.method == "GET" else "GET"
        if not call.route.startswith(API) and (other, call.route) not in listed:
            yield Call(other, call.route, call.query, call.given, frozenset())


def forgeries(send):
    """What another site can make a signed-in browser send: its cookies, and no token."""
    for call in table():
        if call.route.startswith(API):
            if "stranger" not in call.admitted and send(call, "instructor", cookie_only=True).status < 400:
                yield f"{call} takes a cookie for a token"
        elif call.method == "POST":
            answer = send(call, "instructor")
            is_stopped = answer.status == 403 and b"This form has expired" in answer.body
            if is_stopped == (call.route in WITHOUT_CSRF_TOKEN):
                yield f"{call} without a CSRF token answered {answer.status}"


@pytest.mark.parametrize("path", ["/static/podium/icon.svg", "/no-such-page", "/api/v1/no-such-route"])
def test_the_policy_holds_outside_the_routes(db, path):
    assert Client().get(path)["Content-Security-Policy"] == POLICY


@pytest.mark.parametrize(
    "text",
    [
        MARKDOWN,
        "[a](JaVaScRiPt:run()) [b](&#106;avascript:run()) <javascript:run()> [c](vbscript:run)",
        '[a](https://example.org "\\" onclick=\\"run()") ![" onerror="run()](x)',
        "[a]\n\n[a]: javascript:run()",
        "<svg onload=run()><style>*{}</style><iframe src=x></iframe><form method=post></form>",
        '```"><script>run()</script>\n</code><script>run()</script>\n```',
        "| a |\n|:-:|\n| <b onclick=run()> |",
    ],
)
def test_markdown_runs_nothing(text):
    assert faults_in(markdown(f"*Kept*\n\n{text}")) == []
    assert "<em>Kept</em>" in markdown(f"*Kept*\n\n{text}")


def test_the_reader_of_pages_sees_each_kind_of_fault():
    page = '<img onerror=a><p style=a><script>a</script><a href=" JavaScript:a"><form method=POST></form>'
    assert len(faults_in(page)) == 5
