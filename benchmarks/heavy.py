"""What staff wait on: preparing, rescoring, revealing and checking."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import psutil
import requests

from benchmarks.stage import Stage, spelled, timed
from benchmarks.uploads import files_for, median_until_scored
from tests.support.cast import in_days
from tests.support.data import to_csv
from tests.support.mail import mail_server
from tests.support.pages import form_values
from tests.support.sites import Remote


def rescoring(stage: Stage) -> None:
    contest, teacher = stage.contest(10_000, teams=200, each=20), stage.teacher
    corrected = contest.solution.assign(y=contest.solution.y.mask(contest.solution.index < 500, 1))
    files, route, start = files_for(contest, 7), f"{contest.path}/corrections", time.perf_counter()
    teacher.call(
        "POST", route, data={"switch": True}, files={"solution": to_csv(corrected)}
    ).raise_for_status()
    stage.wait(lambda: teacher.get(route)["in_hand"]["progress"] > 0)
    meanwhile = median_until_scored(stage, contest, files)
    stage.wait(lambda: teacher.get(route)["items"])
    stage.results.seconds("Rescore 4,000 submissions of 10,000 rows", time.perf_counter() - start, 20)
    stage.results.seconds("A new upload during that, to score", meanwhile)


def revealing(stage: Stage) -> None:
    contest, teacher = stage.contest(100_000, teams=200, each=1), stage.teacher

    def check_copies() -> None:
        teacher.call("POST", f"{contest.path}/integrity").raise_for_status()
        stage.wait(lambda: teacher.get(f"{contest.path}/integrity")["result"])

    def reveal() -> None:
        teacher.call("POST", f"{contest.path}/reveal", 200)
        stage.wait(
            lambda: any(
                row["plausible_ranks"]
                for row in teacher.get(f"{contest.path}/leaderboard", board="private", limit=3)["rows"]
            )
        )

    stage.results.seconds("Copy check, 200 teams × 100,000 rows", timed(check_copies), 30)
    teacher.call("PATCH", contest.path, 200, json={"deadline": in_days(-1)})
    stage.results.seconds("Reveal with plausible ranks, the same class", timed(reveal), 5)


def behind_baselines(stage: Stage) -> None:
    """How long quicker work waits while slow baselines are queued."""
    site, teacher, rng = stage.site, stage.teacher, np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(160_000, 8)).round(3)).add_prefix("x")
    table = table.assign(y=(table.x0 * table.x1 + rng.normal(size=len(table))).round(3))
    large = to_csv(table)
    with mail_server() as inbox, requests.Session() as visitor:
        for process in list(site.processes):
            site.kill(process)
        site.environment |= inbox.environment
        if "REDIS_URL" in site.environment:
            site.start_worker()
        site.serve()
        contest = stage.contest(50_000, teams=1, each=1)
        student = Remote(site, "", contest.students[0].token.split()[-1], "")
        report = f"/submissions/{student.get(f'{contest.path}/submissions')['items'][0]['id']}/report"
        slug = stage.draft({"data": to_csv(table[:50_000])}, target="y", metric="mse")
        teacher.call("PATCH", contest.path, 200, json={"deadline": in_days(-1)})
        slow = {"names": ["forest", "boosting", "svm", "network"], "seconds": 60}
        teacher.call("POST", f"/competitions/{slug}/baselines", 202, json=slow)

        def mail() -> None:
            form = form_values(visitor.get(forgot := f"{site.url}/password/forgot"))
            visitor.post(forgot, form | {"email": teacher.email})
            stage.wait(lambda: inbox.messages)

        def reveal_and_report() -> None:
            teacher.call("POST", f"{contest.path}/reveal", 200)
            stage.wait(lambda: student.call("GET", report).ok)

        waits = {
            "a password mail": mail,
            "a student's report on 50,000 rows, from the reveal": reveal_and_report,
            "a draft from 160,000 rows": lambda: stage.draft({"data": large}, target="y", metric="mse"),
        }
        time.sleep(2)
        with ThreadPoolExecutor(len(waits)) as threads:
            for work, taken in zip(waits, threads.map(timed, waits.values()), strict=True):
                stage.results.seconds(f"With four slow baselines queued: {work}", taken)


def creating(stage: Stage) -> None:
    rng, rows = np.random.default_rng(0), 1_000_000
    table = pd.DataFrame(rng.normal(size=(rows, 15)).round(5)).add_prefix("x")
    table = table.assign(
        **{f"kind{n}": rng.choice(["north", "south", "east", "west"], rows) for n in range(4)}
    )
    file = to_csv(table.assign(y=(table.x0 + rng.normal(size=rows)).round(4)))
    at_rest, weights, finished = _resident(stage), [], threading.Event()

    def weigh() -> None:
        while not finished.wait(0.1):
            weights.append(_resident(stage))

    scales = threading.Thread(target=weigh)
    scales.start()
    taken = timed(lambda: stage.draft({"data": file}, target="y", metric="mse"))
    finished.set()
    scales.join()
    stage.results.seconds(
        f"Create a competition from 1M rows × 20 columns ({len(file) / 1e6:.0f} MB)", taken, 15
    )
    times = (max(weights) - at_rest) / len(file)
    stage.results.show("The same: peak memory above rest", f"{times:.1f}× the file", "4×", times <= 4)


def _resident(stage: Stage) -> int:
    total = 0
    for process in stage.processes():
        try:
            total += process.memory_info().rss
        except psutil.NoSuchProcess:  # a job that has just ended
            continue
    return total


def second_worker(stage: Stage) -> None:
    """How fast a backlog is worked off. The embedded site has no separate workers to add."""
    if "REDIS_URL" not in stage.site.environment:
        return
    rates, count = [], 400
    for workers in (1, 2):
        contest = stage.contest(200_000, teams=1)
        if workers == 2:
            stage.site.start_worker()
            time.sleep(5)
        stage.seed(slug=contest.slug, teams=count, each=1, distinct=20, pending=True)

        def scored(path: str = contest.path) -> int:
            time.sleep(0.1)
            return int(stage.teacher.get(f"{path}/leaderboard", limit=0)["total"]) - 2

        stage.wait(lambda: scored() > count / 10)
        before = scored()
        rates.append((count - before) / timed(lambda: stage.wait(lambda: scored() == count)))
    figure = f"{spelled(1 / rates[0])} each, then {rates[1] / rates[0]:.2f}× as fast"
    stage.results.show(
        "A second worker, on files of 200,000 rows", figure, "nearly 2×", rates[1] / rates[0] >= 1.7
    )
