"""The health check, and the status page's figures in Prometheus's text format."""

from collections.abc import Iterator

from django.db import DatabaseError, connection
from django.http import HttpRequest, HttpResponse

from competition.accounts.queries import user_with_token
from competition.core.status import SiteStatus, vitals

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"


def metrics(request: HttpRequest) -> HttpResponse:
    user = user_with_token(request.headers.get("Authorization", "").removeprefix("Bearer "))
    if not (user and user.is_admin):
        text = "Send an administrator's API token as a bearer token.\n"
        return HttpResponse(text, status=403 if user else 401, content_type=CONTENT_TYPE)
    return HttpResponse("".join(_lines(vitals())), content_type=CONTENT_TYPE)


def _lines(found: SiteStatus) -> Iterator[str]:
    def by_kind(figure: str) -> dict[str, float]:
        return {f'{{kind="{backlog.kind}"}}': getattr(backlog, figure) for backlog in found.backlogs}

    gauges: list[tuple[str, str, dict[str, float]]] = [
        ("pending", "Work that is waiting or under way.", by_kind("pending")),
        ("failed", "Work that was given up.", by_kind("failed")),
        ("oldest_pending_seconds", "How long the oldest pending work has waited.", by_kind("oldest_seconds")),
        ("workers", "Workers heard from in the last 30 seconds.", {"": len(found.workers)}),
        (
            "redis_up",
            "Whether Redis answers.",
            {} if found.redis_answers is None else {"": int(found.redis_answers)},
        ),
        ("disk_free_bytes", "Free space in the data folder.", {"": found.disk_free}),
        ("disk_total_bytes", "Size of the data folder's disk.", {"": found.disk_total}),
    ]
    for name, meaning, samples in gauges:
        yield f"# HELP podium_{name} {meaning}\n# TYPE podium_{name} gauge\n"
        yield from (f"podium_{name}{labels} {value}\n" for labels, value in samples.items())


def healthz(request: HttpRequest) -> HttpResponse:
    """Says whether the database answers. Without Redis, uploads are still taken and boards served."""
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
    except DatabaseError:
        return HttpResponse("The database does not answer.\n", status=503, content_type="text/plain")
    return HttpResponse("ok\n", content_type="text/plain")
