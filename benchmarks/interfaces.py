"""Every other page and route in a course of 1,000, and one upload through each interface."""

import json
import re
import time
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import requests
from django.urls import get_resolver

from benchmarks.stage import Contest, Credentials, Stage, spelled, timed
from benchmarks.uploads import median_until_scored
from benchmarks.yardsticks import binary_solution, shuffled_predictions
from tests.support.cast import in_days
from tests.support.data import to_csv

KAGGLE = "/api/v1/competitions.CompetitionApiService"
# Whole archives grow with the class, so only the start of the largest is timed.
ARCHIVE = re.compile(r"\.zip$|/export$|/me/data$")


def _patterns(patterns: list[Any], prefix: str = "/") -> Iterator[str]:
    for pattern in patterns:
        route = prefix + str(pattern.pattern)
        yield from _patterns(pattern.url_patterns, route) if hasattr(pattern, "url_patterns") else [route]


def _addresses(stage: Stage, contest: Contest) -> list[str]:
    known = {
        "<int:submission_id>": _session(contest.students[0])
        .get(f"{stage.site.url}/api/v1{contest.path}/submissions")
        .json()["items"][0]["id"],
        "courses/<slug:slug>": f"courses/{stage.teacher.get(contest.path)['course']}",
        "<slug:slug>": contest.slug,
    }
    routes = set(_patterns(get_resolver().url_patterns))
    for placeholder, value in known.items():
        routes = {route.replace(placeholder, str(value)) for route in routes}
    # The API's description is for programmers, and has been drawn by the time that anyone waits on it.
    return sorted(route for route in routes if not re.search(r"[<^]|openapi", route))


def _session(credentials: Credentials) -> requests.Session:
    session = requests.Session()
    session.headers.update(header.split(": ", 1) for header in credentials)
    return session


def pages(stage: Stage) -> None:
    contest = stage.contest(10_000, teams=1000, each=5, distinct=1000)
    line = {"kind": "line", "title": "Score", "points": 70, "baseline": {"title": "Constant"}}
    bands = {"kind": "bands", "title": "Rank", "points": 30, "bands": [{"up_to": 100, "share": 1}]}
    scheme = {"parts": [line, bands]}
    stage.teacher.call("PUT", f"{contest.path}/grades/scheme", 200, json=scheme)
    taken: dict[str, float] = {}

    def visit_all(phase: str) -> None:
        for who, credentials in (("student", contest.students[0]), ("staff", contest.staff)):
            session = _session(credentials)
            for address in _addresses(stage, contest):
                url = stage.site.url + address
                if not ARCHIVE.search(address) and session.get(url, allow_redirects=False).status_code == 200:
                    taken[f"`{address}` ({who}, {phase})"] = timed(
                        lambda url=url, get=session.get: get(url), 3
                    )

    visit_all("open")
    stage.teacher.call("PATCH", contest.path, 200, json={"deadline": in_days(-1)})
    stage.teacher.call("POST", f"{contest.path}/reveal", 200)
    stage.wait(lambda: stage.teacher.call("GET", f"{contest.path}/debrief").ok and not stage.is_busy())
    visit_all("revealed")
    others = sorted(taken, key=taken.__getitem__, reverse=True)
    stage.results.seconds(
        f"Median of {len(others)} pages and routes, 1,000 students", taken[others[len(others) // 2]], 0.15
    )
    for name in others[:5]:
        stage.results.seconds(f"Among the slowest: {name}", taken[name], 0.15)
    archive = f"{contest.path}/submissions.zip"
    first_bytes = timed(lambda: stage.teacher.call("GET", archive, stream=True).close())
    stage.results.seconds("The zip of all 5,000 submissions starts to arrive", first_bytes)


def _tasks(rows: int) -> Iterator[tuple[str, str, pd.DataFrame, pd.DataFrame]]:
    """Each kind of task, with a metric, a solution and shuffled predictions."""
    binary, rng = binary_solution(rows), np.random.default_rng(0)
    yield "binary", "auc", binary, shuffled_predictions(binary)
    amounts = binary.assign(y=rng.lognormal(size=rows))
    yield "regression", "mse", amounts, amounts[["id"]].assign(y=rng.lognormal(size=rows)).sample(frac=1)
    names = ["bus", "car", "cycle", "train", "walk"]
    chances = pd.DataFrame(rng.dirichlet([1] * len(names), rows), columns=names).assign(id=binary["id"])
    yield "five classes", "log_loss", binary.assign(y=rng.choice(names, rows)), chances.sample(frac=1)


def each_interface(stage: Stage) -> None:
    for rows in (10_000, 100_000):
        for task, metric, solution, predictions in _tasks(rows):
            contest = stage.published(solution, metric)
            taken = _through_each_interface(stage, contest, to_csv(predictions))
            stage.results.show(
                f"{rows:,} rows, {task}, to visible score",
                "; ".join(f"{name} {spelled(seconds)}" for name, seconds in taken.items()),
            )
    stage.results.seconds(
        "`podium leaderboard`", timed(lambda: stage.site.run("leaderboard", contest.slug), 5), 0.3
    )


def _through_each_interface(stage: Stage, contest: Contest, file: bytes) -> dict[str, float]:
    site, student = stage.site, contest.students[0]
    site.environment |= {
        "PODIUM_SITE": site.url,
        "PODIUM_TOKEN": student.token.split()[-1],
        "PODIUM_CONFIG_DIR": str(site.folder),
    }
    (site.folder / "mine.csv").write_bytes(file)
    over_http = _session(student), site.url, contest.slug, file
    return {
        "API": median_until_scored(stage, contest, [file] * 5),
        "page": timed(lambda: _by_page(*over_http), 5),
        "Kaggle routes": timed(lambda: _by_kaggle(*over_http), 5),
        "`podium submit`": timed(lambda: site.run("submit", contest.slug, "mine.csv"), 5),
    }


def _by_page(session: requests.Session, url: str, slug: str, file: bytes) -> None:
    page = f"{url}/c/{slug}/submissions"
    answer = session.post(
        page, {"csrfmiddlewaretoken": "x" * 32}, files={"file": file}, allow_redirects=False
    )
    if answer.status_code != 302:
        raise RuntimeError(answer.text)
    while "Pending" in session.get(page).text:
        time.sleep(0.005)


def _by_kaggle(session: requests.Session, url: str, slug: str, file: bytes) -> None:
    def call(method: str, **fields: object) -> Any:
        return json.loads(
            session.post(f"{url}{KAGGLE}/{method}", json={"competitionName": slug, **fields}).text
        )

    ticket = call("StartSubmissionUpload", fileName="mine.csv", contentLength=len(file))
    session.put(ticket["createUrl"], file).raise_for_status()
    reference = call("CreateSubmission", blobFileTokens=ticket["token"])["ref"]
    while call("GetSubmission", ref=reference)["status"] == "PENDING":
        time.sleep(0.005)
