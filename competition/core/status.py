"""The site's vital signs, for the administrator's page, Prometheus and `podium doctor`."""

import shutil
from dataclasses import dataclass

import redis
from django.apps import apps
from django.conf import settings
from django.db.models import Count, Min, Q
from django.utils import timezone

from competition.core.heartbeats import live_workers
from competition.core.models import Status, Work


@dataclass(frozen=True)
class Backlog:
    kind: str
    pending: int
    failed: int
    oldest_seconds: float


@dataclass(frozen=True)
class Vitals:
    backlogs: list[Backlog]
    workers: list[str]
    redis_answers: bool | None  # None if the site doesn't use Redis
    disk_free: int
    disk_total: int


def vitals() -> Vitals:
    disk = shutil.disk_usage(settings.DATA_DIR)
    return Vitals(
        backlogs=[_backlog(model) for model in apps.get_models() if issubclass(model, Work)],
        workers=list(live_workers().order_by("worker").values_list("worker", flat=True)),
        redis_answers=redis_fault() is None if settings.REDIS_URL else None,
        disk_free=disk.free,
        disk_total=disk.total,
    )


def redis_fault() -> str | None:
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
