"""Corrections and timed reveals with real processes: embedded, and with PostgreSQL, Redis and a worker."""

import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests
from sklearn.metrics import mean_absolute_error

from tests.support import data
from tests.support.cast import in_days
from tests.support.services import free_port, wait_for

pytestmark = pytest.mark.thorough

LONGER_THAN_A_BUSY_MOMENT = 13


def set_soon(teacher, path, *names):
    """Sets times to a few seconds from now, and tries again if they had passed on arrival."""

    def is_taken():
        return teacher.call("PATCH", path, json=dict.fromkeys(names, in_days(4 / 86400))).ok

    wait_for(is_taken, "the new times")


def private_scores(student, path):
    wait_for(lambda: student.call("GET", f"{path}/leaderboard?board=private").ok, "the reveal")
    return [row["score"] for row in student.get(f"{path}/leaderboard", board="private")["rows"]]


def hold(teacher, path):
    return wait_for(lambda: teacher.get(f"{path}/status")["reveal_hold"], "the reveal to be held")


def test_a_correction_amid_uploads_and_the_timed_reveal_after_it(site):
    (teacher,), students = site.add_users("teacher", instructor=True), site.add_users("ann", "bob", "cy")
    path = site.open_contest(
        teacher, students, data.wages(20_000), train_share=0.5, daily_limit=100, final_picks=1
    )
    solution = teacher.table(f"{path}/files/solution.csv")
    corrected = solution.assign(wage=solution.wage + 1)
    files = [data.noisy(solution, 1 + number / 10, seed=number) for number in range(90)]

    def upload(number):
        return students[number % 3].upload(path, files[number], expect=202).json()["id"]

    ids = [upload(number) for number in range(75)]
    students[2].judged(ids[-1])
    fields = {"data": {"metric": "mae"}, "files": {"solution": ("solution.csv", data.to_csv(corrected))}}
    begun = teacher.call("POST", f"{path}/corrections", **fields).json()["in_hand"]
    assert begun["preview"] is None  # too much for the request, so a worker has it
    wait_for(lambda: teacher.get(f"{path}/corrections")["in_hand"]["preview"], "the preview")
    assert students[0].get(path)["metric"] == "mse"

    with ThreadPoolExecutor(3) as pool:
        racing = pool.map(upload, range(75, 90))
        teacher.call("POST", f"{path}/corrections/{begun['id']}/switch", 200)
        ids += racing
    set_soon(teacher, path, "deadline", "reveal_at")
    revealed = private_scores(students[0], path)

    public = [data.oracle(mean_absolute_error, corrected, file, "Public") for file in files]
    for number, submission_id in enumerate(ids):
        assert students[number % 3].judged(submission_id)["public_score"] == float(f"{public[number]:.5g}")
    picks = [files[min(range(first, 90, 3), key=public.__getitem__)] for first in range(3)]
    expected = sorted(data.oracle(mean_absolute_error, corrected, file, "Private") for file in picks)
    assert revealed == pytest.approx(expected, rel=1e-12)
    assert sum("Revealed" in line["text"] for line in teacher.get(f"{path}/log")["items"]) == 1
    assert "Traceback" not in site.output


def test_the_timed_reveal_waits_for_staff_over_a_previewed_correction(site):
    (teacher,), (ann,) = site.add_users("teacher", instructor=True), site.add_users("ann")
    path = site.open_contest(teacher, [ann])
    solution = teacher.table(f"{path}/files/solution.csv")
    ann.judged(ann.upload(path, file := data.noisy(solution, 1)).json()["id"])
    begun = teacher.call("POST", f"{path}/corrections", data={"metric": "mae"}).json()["in_hand"]
    set_soon(teacher, path, "deadline", "reveal_at")
    assert "previewed but not switched" in hold(teacher, path)
    assert ann.get(path)["phase"] == "closed"

    teacher.call("POST", f"{path}/corrections/{begun['id']}/switch", 200)
    set_soon(teacher, path, "reveal_at")
    expected = data.oracle(mean_absolute_error, solution, file, "Private")
    assert private_scores(ann, path) == pytest.approx([expected], rel=1e-12)


@pytest.mark.parametrize("how", ["asleep", "killed"])
def test_after_downtime_across_the_deadline_an_extension_can_still_be_given(site, how):
    """In the scaled set-up the worker runs on meanwhile, and must not reveal either."""
    (teacher,), (ann,) = site.add_users("teacher", instructor=True), site.add_users("ann")
    path = site.open_contest(teacher, [ann])
    solution = teacher.table(f"{path}/files/solution.csv")
    ann.judged(ann.upload(path, data.noisy(solution, 2)).json()["id"])
    set_soon(teacher, path, "deadline", "reveal_at")
    os.killpg(site.server.pid, signal.SIGSTOP)
    time.sleep(LONGER_THAN_A_BUSY_MOMENT)
    if how == "asleep":
        os.killpg(site.server.pid, signal.SIGCONT)
    else:
        site.kill(site.server)
        site.serve()
    assert "Podium was not running from" in hold(teacher, path)

    (team,) = teacher.get(f"{path}/teams")["items"]
    teacher.call("PATCH", f"{path}/teams/{team['id']}/exceptions", 200, json={"extension": in_days(1)})
    assert ann.upload(path, data.noisy(solution, 1), expect=202).json()["purpose"] == "entry"
    assert "Traceback" not in site.output


def test_links_name_the_first_server_on_a_folder_for_as_long_as_it_runs(embedded_site):
    site = embedded_site

    def link():
        return site.run("adduser", "ann@example.org").stdout.split()[-1]

    def serve_another():
        url = f"http://127.0.0.1:{(port := free_port())}"
        process = site.start("serve", "--port", str(port), "--processes", "1")
        wait_for(
            lambda: requests.get(f"{url}/healthz", timeout=30).ok, url, ignoring=requests.ConnectionError
        )
        assert f"starting at {url}/" in site.output
        return process, url

    second, _url = serve_another()
    assert link().startswith(f"{site.url}/")
    site.kill(second)
    assert link().startswith(f"{site.url}/")
    _third, url = serve_another()
    site.kill(site.server)
    assert link().startswith(f"{url}/")
