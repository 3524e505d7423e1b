"""Workers' heartbeats and the site's other vital signs, for the status page, Prometheus and the doctor."""

import os
import shutil
import socket
from dataclasses import dataclass
from datetime import timedelta

from django.apps import apps
from django.conf import settings
from django.db.models import Count, Min, Q, QuerySet
from django.utils import timezone

from competition.core.models import Heartbeat, Status, Work

HEARTBEAT_INTERVAL = timedelta(seconds=10)


def worker_name() -> str:
    return f"podium-{os.getpid()}@{socket.gethostname()}"


def beat() -> None:
    now, name = timezone.now(), worker_name()
    if not Heartbeat.objects.filter(worker=name, seen_at__gt=now - HEARTBEAT_INTERVAL).exists():
        Heartbeat.objects.filter(seen_at__lt=now - timedelta(days=1)).delete()
        Heartbeat.objects.update_or_create(worker=name, defaults={"seen_at": now})


def live_workers() -> QuerySet[Heartbeat]:
    return Heartbeat.objects.filter(seen_at__gt=timezone.now() - 3 * HEARTBEAT_INTERVAL)


def runs_on_this_machine() -> bool:
    return live_workers().filter(worker__endswith=f"@{socket.gethostname()}").exists()


@dataclass(frozen=True)
class Backlog:
    kind: str
    pending: int
    failed: int
    oldest_seconds: float


@dataclass(frozen=True)
class SiteStatus:
    backlogs: list[Backlog]
    workers: list[str]
    redis_answers: bool | None  # None if the site doesn't use Redis
    disk_free: int
    disk_total: int


def vitals() -> SiteStatus:
    disk = shutil.disk_usage(settings.DATA_DIR)
    return SiteStatus(
        backlogs=[_backlog(model) for model in apps.get_models() if issubclass(model, Work)],
        workers=list(live_workers().order_by("worker").values_list("worker", flat=True)),
        redis_answers=redis_fault() is None if settings.REDIS_URL else None,
        disk_free=disk.free,
        disk_total=disk.total,
    )


def redis_fault() -> str | None:
    import redis  # slow to load, and every job's process imports this module

    try:
        with redis.from_url(settings.REDIS_URL, socket_timeout=1, socket_connect_timeout=1) as client:
            client.ping()
    except (redis.RedisError, ValueError) as error:
        return str(error)
    return None


def _backlog(model: type[Work]) -> Backlog:
    pending = Q(status=Status.PENDING)
    found = model._default_manager.exclude(status=Status.DONE).aggregate(
        pending=Count("pk", filter=pending),
        failed=Count("pk", filter=~pending),
        oldest=Min("queued_at", filter=pending),
    )
    waited = (timezone.now() - found["oldest"]).total_seconds() if found["oldest"] else 0
    return Backlog(str(model._meta.verbose_name_plural), found["pending"], found["failed"], waited)
