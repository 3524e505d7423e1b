"""Lanes of work. Each has a thread in every worker, so none waits for another."""

import logging
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Generic

from django.db import close_old_connections, connection
from django.db.models import Q

from competition.core.leases import Claim, W, process_due, stopping
from competition.core.models import Work

logger = logging.getLogger(__name__)

# An idle lane gives up its database connection, of which PostgreSQL has only a hundred by default.
IDLE_SECONDS = 10


@dataclass(frozen=True)
class Lane(Generic[W]):
    name: str
    model: type[W]
    handle: Callable[[Claim[W]], None]
    only: Callable[[], Q]
    woken: threading.Event = field(default_factory=threading.Event)

    def process_due(self) -> None:
        process_due(self.model, self.handle, self.only())

    def run_until_stopped(self) -> None:
        while not stopping.is_set():
            if not self.woken.wait(IDLE_SECONDS):
                connection.close()
                continue
            self.woken.clear()
            try:
                close_old_connections()
                self.process_due()
            except Exception:
                logger.exception("The %s lane could not take work, and will try again", self.name)


lanes: dict[str, Lane[Any]] = {}


def add_lane(
    name: str, model: type[W], handle: Callable[[Claim[W]], None], only: Callable[[], Q] = Q
) -> None:
    """Have workers call `handle` with a claim on each due row. Use it in an app's `tasks`."""
    lanes[name] = Lane(name, model, handle, only)


def wake_lanes(model: type[Work]) -> None:
    """Have this process look for due rows of the model."""
    for lane in lanes.values():
        if lane.model is model:
            lane.woken.set()
