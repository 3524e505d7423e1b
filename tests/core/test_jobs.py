"""Handlers, lanes, and the one policy for trying again."""

import re
import subprocess
import sys
import time
from datetime import timedelta

import pytest
from django.utils import timezone

from competition.core import leases, sweep, tasks
from competition.core.jobs import JobLane, job_handler, start_job
from competition.core.lanes import lanes
from competition.core.leases import TryAgainLater, claim_next
from competition.core.models import MAX_TRIES, Job
from competition.core.paths import IMPORT_ROOT
from tests.support.cast import drain

calls = []


@job_handler("test_unreachable", JobLane.MAIL)
def unreachable(job):
    calls.append(timezone.now())
    raise TryAgainLater("No answer.")


@job_handler("test_slow", JobLane.HEAVY)
def slow(job):
    pass


def test_a_fresh_process_finds_every_handler_and_analysis():
    declared = {
        name
        for path in (IMPORT_ROOT / "competition").rglob("*.py")
        for name in re.findall(r'(?:job_handler|analysis_function)\("(\w+)"', path.read_text())
    }
    program = (
        "import django; django.setup(); from competition.core.jobs import handlers; print(*handlers()); "
        "from competition.leaderboards import analyses; print(*analyses._functions)"
    )
    found = subprocess.check_output([sys.executable, "-c", program], cwd=IMPORT_ROOT, text=True)
    assert set(found.split()) >= declared >= {"rescore", "report"}


def test_a_name_is_given_once():
    with pytest.raises(ValueError, match="test_slow"):
        job_handler("test_slow", JobLane.MAIL)(print)


def test_each_job_is_in_one_lane_and_an_unknown_one_is_not_left_waiting(db):
    heavy, quick = start_job(slow), start_job(unreachable)
    unknown = Job.objects.create(handler="gone", time_limit=1)
    found = {lane: list(Job.objects.filter(lanes[lane].only()).order_by("pk")) for lane in JobLane}
    assert {lane: jobs for lane, jobs in found.items() if jobs} == {
        "mail": [quick],
        "heavy": [heavy, unknown],
    }
    assert claim_next(Job, lanes["mail"].only()).pk == quick.pk


def test_a_postponed_job_waits_longer_each_time_and_fails_after_three_days(db, time_machine):
    time_machine.move_to(began := timezone.now(), tick=False)
    calls.clear()
    job = start_job(unreachable)
    while job.status == "pending":
        drain()
        job.refresh_from_db()
        if job.lease_until:
            assert job.tries_left == MAX_TRIES
            time_machine.move_to(job.lease_until + timedelta(microseconds=1), tick=False)
    assert [round((call - began).total_seconds()) for call in calls[:6]] == [0, 30, 60, 90, 135, 203]
    assert timedelta(days=3) < calls[-1] - began < timedelta(days=3, hours=1)
    assert (job.status, job.message) == ("failed", "No answer.")


def test_a_late_renewal_does_not_cut_a_postponement_short(db, time_machine):
    start_job(unreachable)
    time_machine.move_to(timezone.now() + timedelta(hours=1))
    claim = claim_next(Job)
    claim.postpone()
    assert not claim.renew()
    assert leases.postponed(Job).count() == 1


@pytest.mark.parametrize("loss", [leases.start_again, lambda rows: rows.delete()])
def test_a_child_that_has_lost_its_claim_is_stopped(db, monkeypatch, loss):
    children, popen = [], subprocess.Popen

    def start_and_lose(command, **options):
        children.append(popen([sys.executable, "-c", "import time; time.sleep(30)"], **options))
        loss(Job.objects.all())
        Job.objects.update(lease_until=timezone.now() + leases.LEASE)  # as another worker's claim would
        next(iter(leases._held.values())).since -= 2
        leases.renew_held_leases()
        return children[0]

    monkeypatch.setattr(tasks.subprocess, "Popen", start_and_lose)
    start_job(slow, time_limit=60)
    leases.process_due(Job, tasks.supervise)
    assert children[0].returncode < 0
    assert not Job.objects.exclude(status="pending").exists()


def test_a_periodic_duty_runs_at_once_and_then_at_its_interval(monkeypatch):
    monkeypatch.setattr(sweep, "_tasks", [])
    clock, runs = time.monotonic(), []
    sweep.every(seconds=30)(lambda: runs.append(elapsed))
    for elapsed in (0, 29, 31, 60, 62):
        monkeypatch.setattr(sweep.time, "monotonic", lambda elapsed=elapsed: clock + elapsed)
        sweep._tasks[0]()
    assert runs == [0, 31, 62]
