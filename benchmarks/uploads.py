"""From upload to visible score."""

import asyncio
import gzip
import io
import json
import statistics
import time

import pandas as pd

from benchmarks.load import Connection, multipart
from benchmarks.stage import Contest, Stage, spelled, timed
from benchmarks.yardsticks import plain_script, shuffled_predictions
from tests.support.data import to_csv


async def until_scored(connection: Connection, contest: Contest, body: bytes) -> float:
    start = time.perf_counter()
    submission = json.loads(await connection.ask(f"/api/v1{contest.path}/submissions", body))
    while submission["status"] == "pending":
        await asyncio.sleep(0.005)
        submission = json.loads(await connection.ask(f"/api/v1/submissions/{submission['id']}"))
    if submission["public_score"] is None:
        raise RuntimeError(submission)
    return time.perf_counter() - start


def median_until_scored(stage: Stage, contest: Contest, files: list[bytes]) -> float:
    async def one_by_one() -> list[float]:
        connection = await Connection.open(stage.site.port, contest.students[0].token)
        return [await until_scored(connection, contest, multipart(file)) for file in files]

    return statistics.median(asyncio.run(one_by_one()))


def files_for(contest: Contest, count: int) -> list[bytes]:
    return [to_csv(shuffled_predictions(contest.solution, seed)) for seed in range(count)]


def one_upload(stage: Stage) -> None:
    small = stage.contest(10_000, teams=1)
    stage.results.seconds(
        "10,000 rows from upload to score", median_until_scored(stage, small, files_for(small, 21)), 0.1
    )
    large = stage.contest(1_000_000, teams=1)
    files = files_for(large, 11)  # the first are slow, as each process loads the ids
    taken, script = (
        median_until_scored(stage, large, files),
        timed(lambda: plain_script(large.solution, files[0]), 3),
    )
    figure = f"{spelled(taken)}, {taken / script:.2f} of the script's time"
    stage.results.show("1M rows from upload to score", figure, "0.33", taken <= script / 3)


def _saved(table: pd.DataFrame, method: str) -> bytes:
    file = io.BytesIO()
    getattr(table, method)(file, **({"write_index": False} if method == "to_stata" else {"index": False}))
    return file.getvalue()


def other_files(stage: Stage) -> None:
    """Kinds of file that nothing was tuned to, at the usual size and at ten times that."""
    kinds = {
        "CSV with many ties": lambda table: to_csv(table.round(1)),
        "R's write.csv2": lambda table: table.to_csv(sep=";", decimal=",").encode(),
        "UTF-16 with a title": lambda table: ("My model\n\n" + table.to_csv(sep="\t", index=False)).encode(
            "utf-16"
        ),
        "gzip": lambda table: gzip.compress(to_csv(table), 1),
        "Parquet": lambda table: _saved(table, "to_parquet"),
        "Stata": lambda table: _saved(table, "to_stata"),
        "Excel": lambda table: _saved(table, "to_excel"),
    }
    contests = [stage.contest(rows, teams=1) for rows in (10_000, 100_000)]
    for name, save in kinds.items():
        taken = [
            median_until_scored(stage, contest, [save(shuffled_predictions(contest.solution))] * 3)
            for contest in contests
        ]
        stage.results.show(f"{name}, 10,000 and 100,000 rows, to score", " and ".join(map(spelled, taken)))
    refusals = []
    for contest in contests:
        spoiled = to_csv(shuffled_predictions(contest.solution).assign(y="#N/A"))
        refusals.append(
            timed(lambda path=contest.path, file=spoiled: stage.teacher.upload(path, file, expect=422), 3)
        )
    stage.results.show(
        "Refusing a file of errors, 10,000 and 100,000 rows", " and ".join(map(spelled, refusals))
    )


def rush(stage: Stage) -> None:
    contest = stage.contest(10_000, teams=200)
    bodies = [multipart(file) for file in files_for(contest, 200)]

    async def all_at_once() -> float:
        connections = [await Connection.open(stage.site.port, student.token) for student in contest.students]
        start = time.perf_counter()
        path = f"/api/v1{contest.path}"
        await asyncio.gather(
            *(own.ask(f"{path}/submissions", body) for own, body in zip(connections, bodies, strict=True))
        )
        while json.loads(await connections[0].ask(f"{path}/leaderboard?limit=0"))["total"] < 202:
            await asyncio.sleep(0.05)
        return time.perf_counter() - start

    stage.results.seconds("200 teams upload 10,000 rows at once, all ranked", asyncio.run(all_at_once()), 4)
