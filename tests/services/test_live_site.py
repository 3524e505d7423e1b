"""The real commands, embedded and with PostgreSQL, Redis and a worker."""

import socket
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from threading import Barrier

import pytest
import requests
from sklearn.metrics import mean_squared_error

from tests.support import data
from tests.support.cast import in_days
from tests.support.services import wait_for


def at_once(count, call):
    start = Barrier(count)

    def run(number):
        start.wait()
        return call(number)

    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(run, range(count)))


def test_a_competition_with_racing_uploads(site):
    (teacher,), (ann, bob) = site.add_users("teacher", instructor=True), site.add_users("ann", "bob")
    # Large enough to be prepared by a job, in a child process.
    path = site.open_contest(teacher, [ann, bob], data.wages(160_000), daily_limit=3, train_share=0.99)
    solution = teacher.table(f"{path}/files/solution.csv")
    files = [data.noisy(solution, 10 + number, seed=number) for number in range(12)]

    answers = at_once(12, lambda number: ann.upload(path, files[number]))
    assert sorted(answer.status_code for answer in answers) == [202] * 3 + [429] * 9
    retries = at_once(6, lambda _: bob.upload(path, files[0], expect=202, headers={"Idempotency-Key": "k"}))
    assert len({answer.json()["id"] for answer in retries}) == 1

    taken = {answer.json()["id"]: file for answer, file in zip(answers, files, strict=True) if answer.ok}
    for submission_id, file in taken.items():
        expected = data.oracle(mean_squared_error, solution, file, "Public")
        assert ann.judged(submission_id)["public_score"] == float(f"{expected:.5g}")

    teacher.call("PATCH", path, 200, json={"deadline": in_days(-1)})
    wait_for(lambda: teacher.call("PATCH", path, json={"reveal_at": in_days(1 / 86400)}).ok, "a time to come")
    wait_for(lambda: bob.call("GET", f"{path}/leaderboard?board=private").ok, "the sweep to reveal")
    teams = [row for row in bob.get(f"{path}/leaderboard", board="private")["rows"] if not row["baseline"]]
    assert sorted(row["entries"] for row in teams) == [1, 3]
    (own,) = (row for row in teams if row["mine"])
    assert own["score"] == pytest.approx(
        data.oracle(mean_squared_error, solution, files[0], "Private"), rel=1e-12
    )

    site.run("worker", "--check")
    for process in site.processes:
        process.terminate()
    assert [process.wait(60) for process in site.processes] == [0] * len(site.processes)
    assert "Traceback" not in site.output


def test_bodies_that_are_slow_cut_short_or_too_large(ready_site):
    site = ready_site(PODIUM_MAX_UPLOAD_MB="1").serve()
    (teacher,), (ann,) = site.add_users("teacher", instructor=True), site.add_users("ann")
    path = site.open_contest(teacher, [ann])
    file = data.to_csv(data.noisy(teacher.table(f"{path}/files/solution.csv"), 1))
    request = requests.Request("POST", site.url, files={"file": ("p.csv", file)}).prepare()

    def begin(length=len(request.body)):  # noqa: B008
        """An upload with all but its last bytes sent."""
        connection = socket.create_connection(("127.0.0.1", site.port), timeout=60)
        head = (
            f"POST /api/v1{path}/submissions HTTP/1.1\r\nHost: 127.0.0.1\r\n"
            f"Authorization: Bearer {ann.token}\r\n"
            f"Content-Type: {request.headers['Content-Type']}\r\nContent-Length: {length}\r\n\r\n"
        )
        connection.sendall(head.encode() + request.body[:-5])
        return connection

    stalled = [begin() for _ in range(20)]
    ann.upload(path, file, expect=202)  # stalled uploads hold no thread
    for connection in stalled:
        connection.close()

    with begin(length=10**10) as connection:
        assert b" 413 " in connection.recv(100)
    assert ann.upload(path, b"1" * 2_000_000).status_code == 413
    refused = ann.upload(path, b"1" * 30_000_000)
    assert refused.json()["errors"][0]["code"] == "too_large"
    assert "default-src 'self'" in refused.headers["Content-Security-Policy"]

    three_files = dict.fromkeys(("train", "test", "solution"), b"1" * 1900000)
    unread = teacher.call("POST", "/competitions", files=three_files)
    assert unread.status_code == 422  # they got through the gateway, and the form's fields are missing

    with begin() as connection:
        deadline = datetime.now(UTC) + timedelta(seconds=0.3)
        teacher.call("PATCH", path, 200, json={"deadline": deadline.isoformat()})
        time.sleep(0.4)
        connection.sendall(request.body[-5:])
        assert b" 403 " in connection.recv(100)
    assert len(ann.get(f"{path}/submissions")["items"]) == 1

    second = site.run("serve", "--port", str(site.port), check=False)
    assert (second.returncode, "--port" in second.stderr) == (1, True)

    teacher.call("PATCH", path, 200, json={"deadline": in_days(1)})
    with begin() as connection:  # a stop signal waits for an upload that is under way
        time.sleep(0.5)
        site.server.terminate()
        time.sleep(1)
        connection.sendall(request.body[-5:])
        assert b" 202 " in connection.recv(100)
    assert site.server.wait(60) == 0


def test_the_reveal_waits_for_uploads_that_are_still_queued(embedded_site):
    site = embedded_site
    (teacher,), (ann,) = site.add_users("teacher", instructor=True), site.add_users("ann")
    path = site.open_contest(teacher, [ann], data.wages(40_000), daily_limit=100, train_share=0.1)
    # Quoted cells and a title make the file slow to read, so that most uploads wait for a thread.
    file = (
        b"My model\n" + data.noisy(teacher.table(f"{path}/files/solution.csv"), 1).to_csv(quoting=1).encode()
    )
    with ThreadPoolExecutor(40) as pool:
        sent = [pool.submit(ann.upload, path, file) for _ in range(40)]
        wait_for(lambda: any(future.done() for future in sent), "the first answer")
        teacher.call("PATCH", path, 200, json={"deadline": in_days(-1)})
        wait_for(lambda: teacher.call("POST", f"{path}/reveal").ok, "the reveal")
        revealed = ann.get(f"{path}/leaderboard", board="private")["rows"]
    answers = [future.result() for future in sent]
    counted = sum(answer.ok and answer.json()["purpose"] == "entry" for answer in answers)
    assert [row["entries"] for row in revealed if row["mine"]] == [counted]
