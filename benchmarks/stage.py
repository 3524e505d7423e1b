"""A running site to measure, and the table that results go into."""

import json
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd
import psutil

from benchmarks.yardsticks import binary_solution
from tests.support.cast import in_days
from tests.support.data import to_csv
from tests.support.services import wait_for
from tests.support.sites import ROOT, Remote, Site

# The goals are for a machine on which the reference serves this many requests a second.
NOMINAL_RATE = 4400


class Credentials(NamedTuple):
    """Request headers."""

    token: str
    cookie: str


@dataclass
class Contest:
    slug: str
    solution: pd.DataFrame
    students: list[Credentials]
    staff: Credentials

    @property
    def path(self) -> str:
        return f"/competitions/{self.slug}"


@dataclass
class Results:
    set_up: str
    reference_rate: float

    def show(self, work: str, figure: str, goal: str = "", met: bool | None = None) -> None:
        verdict = {True: "met", False: "MISSED", None: ""}[met]
        print(f"| {self.set_up} | {work} | {figure} | {goal} | {verdict} |", flush=True)

    def seconds(self, work: str, taken: float, goal: float | None = None) -> None:
        """A goal in seconds is scaled to this machine's reference rate."""
        allowed = goal and goal * NOMINAL_RATE / self.reference_rate
        self.show(
            work, spelled(taken), spelled(allowed) if allowed else "", taken <= allowed if allowed else None
        )

    def rate(self, work: str, rate: float, divisor: int) -> None:
        figure = f"{rate:,.0f}/s, 1/{self.reference_rate / rate:.1f} of the reference"
        self.show(work, figure, f"1/{divisor}", rate * divisor >= self.reference_rate)


class Stage:
    def __init__(self, site: Site, results: Results) -> None:
        self.site, self.results = site, results
        self.teacher: Remote = Remote(
            site, *site.run("adduser", "--admin", "teacher@example.org").stdout.split()
        )

    def draft(self, files: dict[str, bytes], **fields: Any) -> str:
        course = self.teacher.call(
            "POST", "/courses", 201, json={"name": "Class", "timezone": "Europe/Paris"}
        ).json()
        settings = {"course": course["slug"], "title": "Bench", "deadline": in_days(7), "daily_limit": 1000}
        named = {role: (f"{role}.csv", content) for role, content in files.items()}
        slug = self.teacher.call("POST", "/competitions", 201, data=settings | fields, files=named).json()[
            "slug"
        ]
        self.wait(lambda: self.teacher.get(f"/competitions/{slug}")["preparation"]["status"] != "pending")
        return str(slug)

    def published(self, solution: pd.DataFrame, metric: str, **seeding: int) -> Contest:
        train = pd.DataFrame({"id": range(500), "x": range(500), "y": solution["y"][:500]})
        test = solution[["id"]].assign(x=solution["id"] % 500)
        slug = self.draft(
            {"train": to_csv(train), "test": to_csv(test), "solution": to_csv(solution)}, metric=metric
        )
        self.teacher.call("POST", f"/competitions/{slug}/publish", 200)
        self.wait(
            lambda: len(self.teacher.get(f"/competitions/{slug}/leaderboard")["rows"]) == 2
        )  # the baselines
        seeded = self.seed(slug=slug, **{"teams": 1, "each": 0, "distinct": 0} | seeding)
        return Contest(
            slug, solution, [Credentials(*own) for own in seeded["students"]], Credentials(*seeded["staff"])
        )

    def contest(self, rows: int, teams: int, each: int = 0, distinct: int | None = None) -> Contest:
        """A binary competition ranked by AUC, whose teams have each made some submissions."""
        solution = binary_solution(rows)
        return self.published(solution, "auc", teams=teams, each=each, distinct=distinct or teams * each)

    def seed(self, **request: object) -> Any:
        command = [sys.executable, "-m", "benchmarks.seeding", json.dumps(request)]
        return json.loads(
            subprocess.run(
                command, env=self.site.environment, cwd=ROOT, stdout=subprocess.PIPE, check=True
            ).stdout
        )

    def wait(self, condition: Callable[[], object]) -> None:
        wait_for(condition, "the benchmark's work", seconds=600)

    def processes(self) -> list[psutil.Process]:
        parents = [psutil.Process(process.pid) for process in self.site.processes]
        return [*parents, *(child for parent in parents for child in parent.children(recursive=True))]

    def is_busy(self) -> bool:
        return any(queue["pending"] for queue in self.teacher.get("/status")["backlogs"])

    def megabytes(self) -> float:
        """Proportional set size: a page that processes share is counted once."""
        return float(sum(process.memory_full_info().pss for process in self.processes()) / 1e6)


def timed(call: Callable[[], object], repeats: int = 1) -> float:
    """The median, in seconds."""
    taken = []
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        taken.append(time.perf_counter() - start)
    return statistics.median(taken)


def spelled(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{seconds * 1000:.3g} ms"
