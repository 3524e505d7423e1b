"""Starting heavy work, and watching over the child process that does it."""

import os
import subprocess
import sys
import time
from collections.abc import Callable

from django.conf import settings

from competition.core.celery import wake_after_commit
from competition.core.leases import Claim, stopping
from competition.core.models import Job, Status
from competition.core.outages import OUTAGE_EXIT_CODE, StorageUnavailable
from competition.core.paths import IMPORT_ROOT
from scoring.language import _

OUR_FAILURE = _("Podium could not finish this. The server's log has the cause.")


def start_job(
    handler: Callable[..., None],
    *,
    time_limit: int,
    priority: Job.Priority = Job.Priority.BACKGROUND,
    **arguments: object,
) -> Job:
    """Have `handler(job, **arguments)` called in a child process. After a crash it is called again."""
    job = Job.objects.create(
        handler=f"{handler.__module__}.{handler.__qualname__}",
        arguments=arguments,
        priority=priority,
        time_limit=time_limit,
    )
    wake_after_commit(Job)
    return job


def failure_message(job: Job) -> str:
    """Why a failed job failed, in words for staff."""
    return job.message if job.progress == 1 else OUR_FAILURE


def supervise(claim: Claim[Job]) -> None:
    time_limit = Job.objects.values_list("time_limit", flat=True).get(pk=claim.pk)
    give_up_at = time.monotonic() + time_limit
    command = [sys.executable, "-m", "competition.core.job_process", str(claim.pk), str(claim.attempt)]
    # Huge pages cost pyarrow's allocator about 25 MB more at its peak, and save no time.
    environment = os.environ | {"PODIUM_DATA_DIR": str(settings.DATA_DIR), "MIMALLOC_ALLOW_THP": "0"}
    # The child ends when its standard input closes, so it can't outlive a killed worker. Its own session
    # keeps a terminal's Ctrl-C from it, which would count as a crash.
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, cwd=IMPORT_ROOT, env=environment, start_new_session=True
    ) as child:
        while child.poll() is None and time.monotonic() < give_up_at and not stopping.wait(0.05):
            pass
        exit_code = child.poll()
        child.kill()
    if exit_code is None and stopping.is_set():
        claim.hand_back()
    elif exit_code is None:
        claim.finish(
            Status.FAILED,
            progress=1,
            message=_("It was stopped at its limit of {time_limit} s.", time_limit=time_limit),
        )
    elif exit_code == OUTAGE_EXIT_CODE:
        raise StorageUnavailable("The job's process met an outage")
    elif exit_code != 0:
        raise ChildProcessError(f"The job's process ended with code {exit_code}")
