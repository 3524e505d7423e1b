"""What a worker does at start-up and every few seconds, so that nothing waits on a lost message."""

import logging
from collections.abc import Callable

from django.apps import apps
from django.db import close_old_connections

from competition.core.celery import wake
from competition.core.heartbeats import beat
from competition.core.leases import due, renew_held_leases, stopping
from competition.core.models import Work
from competition.core.outages import is_outage
from competition.core.storage import drop_abandoned_files
from competition.core.throttling import forget_old_tallies

logger = logging.getLogger(__name__)

INTERVAL_SECONDS = 2.0

_duties: list[Callable[[], None]] = [renew_held_leases, beat, forget_old_tallies, drop_abandoned_files]


def on_every_sweep(duty: Callable[[], None]) -> Callable[[], None]:
    """For what must happen at a set time. Use it in an app's `tasks`. Every worker calls it, so it must be
    quick, and safe to run twice at once."""
    _duties.append(duty)
    return duty


def sweep_until_stopped() -> None:
    while True:
        for duty in _duties:
            try:
                close_old_connections()
                duty()
            except Exception as error:
                if is_outage(error):
                    logger.warning("The sweep waits for an outage to end: %s", error)
                else:
                    logger.exception("The sweep could not run %s, and will try again", duty.__name__)
        if stopping.wait(INTERVAL_SECONDS):
            return


@on_every_sweep
def wake_due_work() -> None:
    for model in apps.get_models():
        if issubclass(model, Work) and due(model).exists():
            wake(model)
