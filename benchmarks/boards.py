"""Reading the leaderboard."""

import asyncio
import os
import random
import re
import statistics
import time
from html import unescape

from benchmarks.load import Connection, multipart, requests_per_second
from benchmarks.stage import Contest, Stage
from benchmarks.uploads import files_for, until_scored

WATCH_SECONDS = int(os.environ.get("BENCH_WATCH_SECONDS", 300))
# As often as the page asks.
POLL_SECONDS = 5


def reading(stage: Stage) -> None:
    for teams, each in ((200, 20), (2000, 25)):
        contest = stage.contest(1000, teams, each, distinct=1999)
        student, size = contest.students[teams // 2], f"{teams:,} teams × {each}"
        api, page = (
            f"{stage.site.url}/api/v1{contest.path}/leaderboard",
            f"{stage.site.url}/c/{contest.slug}/leaderboard",
        )
        requests_per_second(api, student.token, seconds=2)
        stage.results.rate(f"JSON board, {size}", requests_per_second(api, student.token), 8)
        stage.results.rate(f"HTML board, {size}", requests_per_second(page, student.cookie), 20)
    stage.results.seconds(
        f"First read after a new score, {size}", asyncio.run(_first_read(stage, contest)), 0.05
    )


async def _first_read(stage: Stage, contest: Contest) -> float:
    connection, taken = await Connection.open(stage.site.port, contest.students[0].token), []
    for sent, file in enumerate(files_for(contest, 9), 26):
        await until_scored(connection, contest, multipart(file))
        start = time.perf_counter()
        board = await connection.ask(f"/api/v1{contest.path}/leaderboard")
        taken.append(time.perf_counter() - start)
        if f'"entries":{sent},'.encode() not in board:
            raise RuntimeError("The board is stale")
    return statistics.median(taken)


def watching(stage: Stage) -> None:
    contest = stage.contest(10_000, teams=1000, each=1)
    bodies, waits, memory = [multipart(file) for file in files_for(contest, 50)], [], []

    async def ask(connection: Connection, path: str, body: bytes = b"") -> bytes:
        start = time.perf_counter()
        answer = await connection.ask(path, body)
        waits.append(time.perf_counter() - start)
        return answer

    async def watch(cookie: str, delay: float) -> None:
        await asyncio.sleep(delay)
        connection, path = await Connection.open(stage.site.port, cookie), f"/c/{contest.slug}/leaderboard"
        for _ in range(WATCH_SECONDS // POLL_SECONDS):
            next_turn = asyncio.create_task(asyncio.sleep(POLL_SECONDS))
            if poll := re.search(rb'id="board" hx-get="([^"]+)"', await ask(connection, path)):
                path = unescape(poll[1].decode())
                connection.credentials = f"{cookie}\r\nHX-Request: true"
            await next_turn

    async def upload(number: int) -> None:
        await asyncio.sleep(number / 10)
        connection = await Connection.open(stage.site.port, contest.students[number % 1000].token)
        await ask(connection, f"/api/v1{contest.path}/submissions", bodies[number % len(bodies)])
        connection.writer.close()

    async def weigh() -> None:
        for _ in range(2):
            await asyncio.sleep(WATCH_SECONDS * 0.49)
            memory.append(await asyncio.to_thread(stage.megabytes))

    async def everyone() -> None:
        rng = random.Random(0)
        watchers = [watch(student.cookie, rng.uniform(0, POLL_SECONDS)) for student in contest.students]
        await asyncio.gather(*watchers, *map(upload, range(10 * WATCH_SECONDS)), weigh())

    asyncio.run(everyone())
    work = f"1,000 watch the page, with 10 uploads a second, for {WATCH_SECONDS} s"
    stage.results.seconds(f"{work}: 95th percentile", statistics.quantiles(waits, n=20)[-1], 0.25)
    growth = f"{memory[0]:.0f} MB half-way, {memory[1]:.0f} MB at the end"
    stage.results.show("The same: memory", growth, "flat", memory[1] < 1.05 * memory[0])
