"""Outcomes that come later, on PostgreSQL with Redis and a worker, and through the client."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from competition.client.competitions import connect
from tests.support import data
from tests.support.cast import in_days
from tests.support.services import wait_for


@pytest.mark.thorough
def test_parts_that_race_each_other_and_uploads_all_count(scaled_site, tmp_path):
    site, table = scaled_site, data.wages(60_000)
    (teacher,), students = (
        site.add_users("teacher", instructor=True),
        site.add_users("ann", "bob", "cy", "dee"),
    )
    hidden = table.assign(wage=table.wage.mask(table.index >= 10_000))
    path = site.open_contest(teacher, students, hidden, outcomes="later", daily_limit=50)
    address = f"{site.url}/c/{path.split('/')[-1]}/"
    truth = teacher.table(f"{path}/files/test.csv")[["id"]].assign(wage=table.wage[10_000:].to_numpy())
    errors = np.repeat([1, 2, 3, 4], len(truth) // 4)

    def forecast(place, rounds):
        for _ in range(rounds):
            students[place].upload(path, truth.assign(wage=truth.wage + (place + 1) * errors), expect=202)

    result = connect(address, students[0].token).submit(truth)
    assert (result.status, result.is_final) == ("awaiting_outcomes", True)
    assert "It counts" in str(result)
    for place in range(4):
        forecast(place, 5)
    assert teacher.get(f"{path}/status")["pending"] == 0
    assert site.run("doctor").returncode == 0
    site.run("backup", str(tmp_path / "waiting.zip"))

    supply = connect(address, teacher.token).supply_outcomes
    with ThreadPoolExecutor(8) as pool:
        running = [pool.submit(supply, truth[part::4]) for part in range(4)]
        running += [pool.submit(forecast, place, 3) for place in range(4)]
        for each in running:
            each.result()
    teacher.call("PATCH", path, 200, json={"deadline": in_days(-1)})
    wait_for(lambda: teacher.call("POST", f"{path}/reveal").ok, "the reveal")

    assert teacher.get(f"{path}/solution")["known_rows"] == len(truth)
    rows = connect(address, students[0].token).leaderboard()
    assert [row["score"] for row in rows] == pytest.approx([7.5, 30, 67.5, 120])
    assert "Traceback" not in site.output
