"""Which workers are alive."""

import os
import socket
from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from competition.core.models import Heartbeat

INTERVAL = timedelta(seconds=10)


def worker_name() -> str:
    return f"podium-{os.getpid()}@{socket.gethostname()}"


def beat() -> None:
    now, name = timezone.now(), worker_name()
    if not Heartbeat.objects.filter(worker=name, seen_at__gt=now - INTERVAL).exists():
        Heartbeat.objects.filter(seen_at__lt=now - timedelta(days=1)).delete()
        Heartbeat.objects.update_or_create(worker=name, defaults={"seen_at": now})


def live_workers() -> QuerySet[Heartbeat]:
    return Heartbeat.objects.filter(seen_at__gt=timezone.now() - 3 * INTERVAL)


def runs_on_this_machine() -> bool:
    return live_workers().filter(worker__endswith=f"@{socket.gethostname()}").exists()
