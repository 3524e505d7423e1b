"""One of the processes that `podium worker` keeps running. It starts before Django is set up."""

from collections.abc import Sequence

import django

from competition.core.processes import end_with_parent, set_on_stop_signal


def work(queues: Sequence[str]) -> None:
    end_with_parent()
    django.setup()
    from competition.core.leases import stopping
    from competition.core.worker import Worker

    set_on_stop_signal(stopping)
    worker = Worker(queues)
    consumer = worker.start_in_background()
    while consumer.is_alive() and not stopping.is_set():
        consumer.join(0.2)
    worker.stop()
