import threading

from competition.core.celery import app
from competition.core.jobs import supervise
from competition.core.leases import work_off
from competition.core.models import Job

_heavy_slot = threading.Lock()


@app.task(name=Job.task_name)
def run_jobs() -> None:
    """Never waits for the slot, so heavy work holds one of a worker's threads at most."""
    if _heavy_slot.acquire(blocking=False):
        try:
            work_off(Job, supervise)
        finally:
            _heavy_slot.release()
