"""What a worker does at start-up and every few seconds, so that nothing waits on a lost message."""

import logging
import time
from collections.abc import Callable
from functools import wraps

from django.db import close_old_connections

from competition.core.file_cleanup import delete_unused_files
from competition.core.lanes import lanes
from competition.core.leases import due, stopping
from competition.core.outages import is_outage
from competition.core.status import beat
from competition.core.storage import drop_abandoned_files
from competition.core.throttling import delete_old_counters

logger = logging.getLogger(__name__)

INTERVAL_SECONDS = 2.0

_tasks: list[Callable[[], None]] = [beat, delete_old_counters, drop_abandoned_files, delete_unused_files]


def on_every_sweep(task: Callable[[], None]) -> Callable[[], None]:
    """Registers a function, in an app's `tasks`, for what must happen at a set time. Every worker calls it,
    so it must be quick, and safe to run twice at once."""
    _tasks.append(task)
    return task


def every(seconds: float) -> Callable[[Callable[[], None]], Callable[[], None]]:
    """Like `on_every_sweep`, at start-up and then at this interval. For anything slow, start a job."""

    def register(task: Callable[[], None]) -> Callable[[], None]:
        next_time = 0.0

        @on_every_sweep
        @wraps(task)
        def when_due() -> None:
            nonlocal next_time
            if time.monotonic() >= next_time:
                next_time = time.monotonic() + seconds
                task()

        return task

    return register


def sweep_until_stopped() -> None:
    while True:
        for task in _tasks:
            try:
                close_old_connections()
                task()
            except Exception as error:
                if is_outage(error):
                    logger.warning("The sweep waits for an outage to end: %s", error)
                else:
                    logger.exception("The sweep could not run %s, and will try again", task.__name__)
        if stopping.wait(INTERVAL_SECONDS):
            return


@on_every_sweep
def wake_due_work() -> None:
    for lane in lanes.values():
        if due(lane.model).filter(lane.only()).exists():
            lane.woken.set()
