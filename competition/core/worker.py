"""A Celery worker with its lanes and sweep: inside each web process, or on its own as `podium worker`."""

import threading
from collections.abc import Callable, Sequence
from typing import Any

from django.utils.module_loading import autodiscover_modules

from competition.core.celery import QUEUES, app
from competition.core.lanes import lanes
from competition.core.leases import renew_leases_until, stopping
from competition.core.status import worker_name
from competition.core.sweep import sweep_until_stopped


class Worker:
    def __init__(self, queues: Sequence[str] = QUEUES) -> None:
        autodiscover_modules("tasks")
        self.lanes = [lane for lane in lanes.values() if lane.model.queue in queues]
        self.threads: list[threading.Thread] = []
        self.finished = threading.Event()
        self.controller: Any = app.WorkController(
            hostname=worker_name(),
            queues=list(queues),
            pool_cls="threads",
            concurrency=1,
            without_gossip=True,
            without_heartbeat=True,
            without_mingle=True,
        )

    def start_in_background(self) -> threading.Thread:
        """Starts the threads, and returns the one that takes wake-ups."""
        self.threads = [_start(lane.name, lane.run_until_stopped) for lane in self.lanes]
        _start("leases", lambda: renew_leases_until(self.finished))
        _start("sweep", sweep_until_stopped)
        return _start("celery", self.controller.start)

    def stop(self) -> None:
        """Finish the submission or mail in hand, and hand back the jobs of child processes."""
        stopping.set()
        for lane in self.lanes:
            lane.woken.set()
        for thread in self.threads:
            thread.join()
        self.finished.set()
        self.controller.pool.stop()


def _start(name: str, target: Callable[[], None]) -> threading.Thread:
    thread = threading.Thread(target=target, name=name, daemon=True)
    thread.start()
    return thread
