"""Bringing the database up to date. Every command that needs tables does this, so nobody has to."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.core.files import locks
from django.core.management import CommandError, call_command
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor

_ADVISORY_LOCK = int.from_bytes(b"podium")


def ensure_schema() -> None:
    try:
        with _one_at_a_time():
            executor = MigrationExecutor(connection)
            if executor.migration_plan(executor.loader.graph.leaf_nodes()):
                call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
    except OperationalError as error:
        raise CommandError(
            f"The database can't be used. Is DATABASE_URL right, and its server up? {error}"
        ) from None


@contextmanager
def _one_at_a_time() -> Iterator[None]:
    """Web servers and workers may all start at the same moment."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_lock(%s)", [_ADVISORY_LOCK])
        try:
            yield
        finally:
            connection.close()
    else:
        with (settings.DATA_DIR / "migrating.lock").open("w") as file:
            locks.lock(file, locks.LOCK_EX)
            yield
