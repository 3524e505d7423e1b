"""What a worker does at start-up and every few seconds, so that nothing waits on a lost message."""

import logging
from collections.abc import Callable

from django.apps import apps
from django.conf import settings
from django.db import close_old_connections
from django.utils.module_loading import import_string

from competition.core.celery import wake
from competition.core.leases import due, renew_held_leases, stopping
from competition.core.models import Work

logger = logging.getLogger(__name__)

INTERVAL_SECONDS = 2.0


def sweep_until_stopped() -> None:
    duties: list[Callable[[], object]] = [renew_held_leases, wake_due_work]
    duties += [import_string(path) for path in settings.SWEEP_DUTIES]
    while True:
        for duty in duties:
            try:
                close_old_connections()
                duty()
            except Exception:
                logger.exception("The sweep could not run %s, and will try again", duty.__name__)
        if stopping.wait(INTERVAL_SECONDS):
            return


def wake_due_work() -> None:
    for model in apps.get_models():
        if issubclass(model, Work) and due(model).exists():
            wake(model)
