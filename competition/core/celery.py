"""The Celery app, whose one task wakes a worker's lanes."""

import logging
import time
from functools import partial

from celery import Celery
from django.apps import apps
from django.conf import settings
from django.db import transaction

from competition.core.lanes import wake_lanes
from competition.core.models import Work

logger = logging.getLogger(__name__)

QUEUES = ("scoring", "heavy")
PAUSE_AFTER_FAILURE_SECONDS = 2.0

# Celery's Django fix-up is left out: it opens a new database connection for every task.
app = Celery("podium", fixups=[])
app.conf.update(
    broker_url=settings.REDIS_URL or "memory://localhost",
    # With these a frozen Redis costs a request one second, where the defaults block it for good.
    broker_transport_options=(
        {"socket_timeout": 1, "socket_connect_timeout": 1, "max_retries": 0}
        if settings.REDIS_URL
        else {"polling_interval": 0.01}
    ),
    task_publish_retry=False,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    task_ignore_result=True,
    # Wake-ups are cheap and may be lost. With a prefetch limit, the threads pool stalls on its own acks.
    worker_prefetch_multiplier=0,
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
    worker_redirect_stdouts=False,
)

_paused_until = 0.0


@app.task(name="podium.wake")
def _on_wake_up(label: str) -> None:
    wake_lanes(apps.get_model(label))


def wake_after_commit(model: type[Work]) -> None:
    transaction.on_commit(partial(wake, model))


def wake(model: type[Work]) -> None:
    """Tell a worker that rows are waiting. A lost message loses nothing: the sweep finds them."""
    global _paused_until
    if time.monotonic() < _paused_until:
        return
    try:
        app.send_task("podium.wake", [model._meta.label], queue=model.queue, ignore_result=True)
    except Exception as error:
        _paused_until = time.monotonic() + PAUSE_AFTER_FAILURE_SECONDS
        logger.warning("Could not reach the queue (%s). Waiting work is safe, and will be resumed.", error)
