"""A Celery worker with its sweep: inside each web process, or on its own as `podium worker`."""

import threading
from collections.abc import Sequence
from typing import Any

from competition.core.celery import QUEUES, app
from competition.core.heartbeats import worker_name
from competition.core.leases import stopping
from competition.core.sweep import sweep_until_stopped

# One thread scores, one watches a heavy job, and one stays free to take wake-ups.
THREADS = 3


class Worker:
    def __init__(self, queues: Sequence[str] = QUEUES) -> None:
        self.controller: Any = app.WorkController(
            hostname=worker_name(),
            queues=list(queues),
            pool_cls="threads",
            concurrency=THREADS,
            without_gossip=True,
            without_heartbeat=True,
            without_mingle=True,
        )

    def start_in_background(self) -> threading.Thread:
        consumer = threading.Thread(target=self.controller.start, name="celery", daemon=True)
        consumer.start()
        threading.Thread(target=sweep_until_stopped, name="sweep", daemon=True).start()
        return consumer

    def stop(self) -> None:
        """Finish the submission in hand, and hand back any heavy job."""
        stopping.set()
        self.controller.pool.stop()
