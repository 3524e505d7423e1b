"""Everything that users can read from a site, for comparing before and after."""

import hashlib
from pathlib import Path

import pytest

from tests.support.sites import Remote

HERE = Path(__file__).parent

OF_A_COURSE = ["", "/log", "/people", "/labs"]
OF_A_COMPETITION = [
    *("", "/checkup", "/leaderboard", "/leaderboard?board=private", "/submissions", "/all-submissions"),
    *("/baselines", "/teams", "/corrections", "/announcements", "/questions", "/integrity", "/debrief"),
    *("/grades", "/grades/scheme", "/grade"),
    *(f"/files/{name}.csv" for name in ("train", "test", "sample_submission", "solution")),
]


def answer(remote, route):
    """None if it isn't there for this user."""
    response = remote.call("GET", route)
    assert response.status_code < 500, route
    if not response.ok:
        return None
    if "json" not in response.headers["Content-Type"]:
        return hashlib.sha256(response.content).hexdigest()
    found = response.json()
    found.pop("you", None)  # the quota moves with the clock
    return found


def assert_kept(then, now, where):
    """Later releases may add fields, but lose or change none. Only an interval may be better estimated."""
    if then and where.endswith(" interval"):
        assert now[0] <= sum(then) / 2 <= now[1], where
    elif where.endswith(" lesson"):  # the site's own wording, which is not stored
        assert bool(now) == bool(then), where
    elif isinstance(then, dict):
        for name in then:
            assert_kept(then[name], now[name], f"{where} {name}")
    elif isinstance(then, list):
        for before, after in zip(then, now, strict=True):
            assert_kept(before, after, where)
    else:
        assert now == (pytest.approx(then, rel=1e-9, abs=1e-12) if isinstance(then, float) else then), where


def read_everything(site, tokens):
    answers = {}
    for name, token in tokens.items():
        remote, routes = Remote(site, "", token, ""), []
        for course in remote.get("/courses")["items"]:
            routes += [f"/courses/{course['slug']}{route}" for route in OF_A_COURSE]
        for competition in remote.get("/competitions")["items"]:
            path = f"/competitions/{competition['slug']}"
            routes += [path + route for route in OF_A_COMPETITION]
            listed = answer(remote, f"{path}/all-submissions") or {"items": []}
            routes += [f"/submissions/{item['id']}/file" for item in listed["items"]]
        answers[name] = {route: found for route in routes if (found := answer(remote, route)) is not None}
    return answers
