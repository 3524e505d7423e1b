"""The lanes of jobs, and running a claimed one: in this process, or in a child that is watched."""

import os
import subprocess
import sys
import time
from functools import partial

from django.conf import settings
from django.db.models import Q

from competition.core.file_usage import holding_files
from competition.core.jobs import JobLane, handlers
from competition.core.lanes import add_lane
from competition.core.leases import Claim, TryAgainLater, hold_of, stopping
from competition.core.models import Job, Status
from competition.core.outages import OUTAGE_EXIT_CODE, StorageUnavailable
from competition.core.paths import IMPORT_ROOT
from scoring.faults import Refusal
from scoring.language import _


def run_handler(claim: Claim[Job]) -> None:
    """Call the job's handler, and record how it went."""
    if not (job := Job.objects.filter(pk=claim.pk).first()):
        return
    try:
        with holding_files():
            handlers()[job.handler].function(job, **job.arguments)
    except TryAgainLater as trouble:
        claim.postpone(progress=1, message=str(trouble))
    except Refusal as refusal:
        claim.finish(Status.FAILED, progress=1, message=str(refusal))
    else:
        claim.finish(progress=1, message="")


def supervise(claim: Claim[Job]) -> None:
    """Run the job in a child process, and stop that at its time limit or when the claim is lost."""
    time_limit = Job.objects.filter(pk=claim.pk).values_list("time_limit", flat=True).first() or 0
    give_up_at, hold = time.monotonic() + time_limit, hold_of(claim)
    hold.max_seconds += time_limit
    command = [sys.executable, "-m", "competition.core.job_process", str(claim.pk), str(claim.attempt)]
    # Huge pages cost pyarrow's allocator about 25 MB more at its peak, and save no time.
    environment = os.environ | {"PODIUM_DATA_DIR": str(settings.DATA_DIR), "MIMALLOC_ALLOW_THP": "0"}
    # The child ends when its standard input closes, so it can't outlive a killed worker. Its own session
    # keeps a terminal's Ctrl-C from it, which would count as a crash.
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, cwd=IMPORT_ROOT, env=environment, start_new_session=True
    ) as child:
        while child.poll() is None and not hold.is_lost and time.monotonic() < give_up_at:
            if stopping.wait(0.05):
                break
        exit_code = child.poll()
        child.kill()
    # With the claim lost, neither of the first two writes anything.
    if exit_code is None and stopping.is_set():
        claim.hand_back()
    elif exit_code is None:
        message = _("It was stopped at its limit of {time_limit} s.", time_limit=time_limit)
        claim.finish(Status.FAILED, progress=1, message=message)
    elif exit_code == OUTAGE_EXIT_CODE:
        raise StorageUnavailable("The job's process met an outage")
    elif exit_code != 0:
        raise ChildProcessError(f"The job's process ended with code {exit_code}")


def _jobs_in(lane: JobLane) -> Q:
    """The heavy lane also takes jobs with an unknown handler, so that they fail instead of waiting."""
    if lane == JobLane.HEAVY:
        return ~Q(handler__in=[name for name, handler in handlers().items() if handler.lane != lane])
    return Q(handler__in=[name for name, handler in handlers().items() if handler.lane == lane])


for _lane in JobLane:
    add_lane(_lane, Job, run_handler if _lane == JobLane.MAIL else supervise, partial(_jobs_in, _lane))
