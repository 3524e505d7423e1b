"""Real processes are killed, frozen and starved during a rush. No acknowledged upload may be lost.

By default each set-up meets all its faults in one small rush. At full size each fault gets a rush of its own.
"""

import os
import signal
import subprocess
import time

import psutil
import pytest
import redis

from tests.services import deadly_metric
from tests.services.rush import IS_FULL_SIZE, Rush
from tests.support import data
from tests.support.services import Postgres, wait_for
from tests.support.sites import ROOT, TWO_PROCESSES

LONGER_THAN_A_LEASE = 12
PAUSE = 5 if IS_FULL_SIZE else 1


def children(process):
    """The processes that do the work of a `podium` process that this test started."""
    return [
        child for child in psutil.Process(process.pid).children() if "spawn_main" in " ".join(child.cmdline())
    ]


def kill_web_processes(rush):
    for child in wait_for(lambda: children(rush.site.server), "web processes"):
        child.kill()


def kill_server(rush):
    """The parent alone: its children must go too, or the port would stay taken."""
    orphans = children(rush.site.server)
    rush.site.server.kill()
    rush.site.server.wait()
    wait_for(
        lambda: all(not child.is_running() or child.status() == "zombie" for child in orphans),
        "the orphans",
        ignoring=psutil.Error,
    )
    rush.site.serve(*TWO_PROCESSES)


def kill_worker_process(rush):
    for child in wait_for(lambda: children(rush.site.worker), "the worker's process"):
        child.kill()


def kill_worker(rush):
    rush.site.kill(rush.site.worker)
    rush.site.start_worker()


def let_a_stale_worker_finish_late(rush):
    (stale,) = wait_for(lambda: children(rush.site.worker), "the worker's process")
    stale.suspend()
    rush.site.start_worker()
    time.sleep(LONGER_THAN_A_LEASE if IS_FULL_SIZE else PAUSE)
    stale.resume()


def works_without_redis(rush):
    """Uploads are taken and boards served."""
    taken = len(rush.acknowledged)
    rush.allowed.release(2)
    wait_for(lambda: len(rush.acknowledged) >= min(taken + 2, rush.uploads), "uploads without Redis")
    rush.students[0].get(f"{rush.path}/leaderboard")
    time.sleep(PAUSE)


def kill_redis(rush):
    rush.redis.stop()
    works_without_redis(rush)
    rush.redis.start()


def freeze_redis(rush):
    rush.redis.process.send_signal(signal.SIGSTOP)
    works_without_redis(rush)
    rush.redis.process.send_signal(signal.SIGCONT)


def flush_redis(rush):
    """With the worker held still, so that there are messages to lose."""
    (worker,) = wait_for(lambda: children(rush.site.worker), "the worker's process")
    worker.suspend()
    time.sleep(PAUSE)
    redis.from_url(rush.redis.url).flushall()
    worker.resume()


def deliver_messages_twice(rush):
    queue = redis.from_url(rush.redis.url)
    (worker,) = wait_for(lambda: children(rush.site.worker), "the worker's process")
    worker.suspend()
    rush.allowed.release(3)
    # If the worker was stopped while it held the competition's lock, PostgreSQL must first take that away.
    for message in wait_for(lambda: queue.lrange("scoring", 0, -1), "messages"):
        queue.lpush("scoring", message)
    worker.resume()


def restart_postgres(rush):
    rush.postgres.stop()
    time.sleep(PAUSE)
    rush.postgres.start()


def fill_the_disk(rush):
    filler = rush.site.folder / "data" / "filler"
    with filler.open("wb", buffering=0) as file, pytest.raises(OSError, match="No space"):  # noqa: PT012
        for _ in range(1000):
            file.write(bytes(1 << 20))
    rush.allowed.release(2)
    wait_for(lambda: rush.answers[503], "an upload to be turned away")
    time.sleep(LONGER_THAN_A_LEASE if IS_FULL_SIZE else PAUSE)
    filler.unlink()


def rushes(*faults):
    groups = [[fault] for fault in faults] if IS_FULL_SIZE else [faults]
    return pytest.mark.parametrize(
        "faults", groups, ids=lambda group: group[0].__name__ if len(group) == 1 else "all"
    )


@pytest.fixture
def small_disk(tmp_path):
    """A data folder on a disk of its own, which a test may fill."""
    folder = tmp_path / "site-0" / "data"
    folder.mkdir(parents=True)
    command = ["mount", "-t", "tmpfs", "-o", "size=128m", "tmpfs", folder]
    if not hasattr(os, "geteuid") or os.geteuid() or subprocess.run(command).returncode:
        pytest.skip("Mounting a small disk to fill needs root on Linux")
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


@pytest.fixture
def own_postgres(postgres):
    """One that no other test is using when it is restarted."""
    with Postgres(postgres.programs) as server:
        yield server


@rushes(kill_web_processes, kill_server)
def test_no_upload_is_lost_to_faults_of_an_embedded_site(faults, two_process_site):
    rush = Rush(two_process_site)
    rush.verify(f"embedded {faults[0].__name__}", rush.run(faults))


@pytest.mark.thorough
def test_a_full_disk(small_disk, two_process_site):
    rush = Rush(two_process_site)
    rush.verify("embedded fill_the_disk", rush.run([fill_the_disk]))


@pytest.mark.thorough
@rushes(
    deliver_messages_twice, flush_redis, kill_redis, freeze_redis, restart_postgres, kill_server,
    kill_worker_process, kill_worker, let_a_stale_worker_finish_late,
)  # fmt: skip
def test_no_upload_is_lost_to_faults_of_a_scaled_site(faults, new_site, own_postgres, redis_server):
    site = new_site(DATABASE_URL=own_postgres.new_database(), REDIS_URL=redis_server.url)
    site.start_worker()
    rush = Rush(site.serve(*TWO_PROCESSES), *([] if IS_FULL_SIZE else [180]))
    rush.redis, rush.postgres = redis_server, own_postgres
    rush.verify(f"scaled {faults[0].__name__}", rush.run(faults))


@pytest.mark.thorough
@pytest.mark.parametrize("set_up", ["embedded", "scaled"] if IS_FULL_SIZE else ["embedded"])
def test_a_file_that_kills_its_worker_every_time(set_up, ready_site, request, tmp_path):
    deadly_metric.install(tmp_path)
    path = os.pathsep.join([str(tmp_path), str(ROOT)])
    services = {}
    if set_up == "scaled":
        services["DATABASE_URL"] = request.getfixturevalue("postgres").new_database()
        services["REDIS_URL"] = request.getfixturevalue("redis_server").url
    site = ready_site(PYTHONPATH=path, **services)
    if services:
        site.start_worker()
    rush = Rush(site.serve(*TWO_PROCESSES))
    (victim,) = site.add_users("victim")
    deadly_path = site.open_contest(rush.teacher, [victim], metric="deadly", title="Deadly")
    deadly = data.off_by(rush.teacher.table(f"{deadly_path}/files/solution.csv"), 0, 0).assign(wage=666)
    sent = []

    def send_the_deadly_file(rush):
        def attempt():
            return victim.upload(deadly_path, deadly, headers={"Idempotency-Key": "k"}).json()["id"]

        sent.append(wait_for(attempt, "the deadly file to be taken", ignoring=OSError))

    seconds = rush.run([send_the_deadly_file])
    failed = wait_for(lambda: victim.judged(sent[0]), "Podium to give up", ignoring=OSError)
    assert (failed["status"], "ours" in failed["notes"][-1]) == ("failed", True)
    assert victim.get(deadly_path)["you"]["quota"]["remaining"] == 5
    rush.verify(f"{set_up} deadly file", seconds)
