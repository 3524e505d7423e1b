"""Bringing the database up to date. Every command that needs tables does this, so nobody has to."""

import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager

from django.conf import settings
from django.core.files import locks
from django.core.management import CommandError
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone

_ADVISORY_LOCK = int.from_bytes(b"podium")


def ensure_schema() -> None:
    with schema_lock():
        migrate_to_latest()


def migrate_to_latest() -> None:
    executor = MigrationExecutor(connection)
    applied, targets = executor.loader.applied_migrations, executor.loader.graph.leaf_nodes()
    if unknown_migrations(executor, set(applied)):
        raise CommandError("This database was last used by a newer Podium. Upgrade Podium to open it.")
    if executor.migration_plan(targets):
        if applied and connection.vendor == "sqlite":
            _copy_sqlite_file()
        executor.migrate(targets)


def unknown_migrations(executor: MigrationExecutor, names: set[tuple[str, str]]) -> set[tuple[str, str]]:
    known = executor.loader.disk_migrations
    return names - set(known) - {tuple(name) for migration in known.values() for name in migration.replaces}


def _copy_sqlite_file() -> None:
    path = settings.DATA_DIR / f"podium-before-upgrade-{timezone.now():%Y%m%d-%H%M%S}.sqlite3"
    with closing(sqlite3.connect(path)) as copy:
        connection.connection.backup(copy)
    print(f"Upgrading the database. A copy from before is in {path}", file=sys.stderr)


@contextmanager
def schema_lock() -> Iterator[None]:
    """Lets one process migrate at a time, as web servers and workers may all start at the same moment."""
    with (settings.DATA_DIR / "migrating.lock").open("w") as file:
        locks.lock(file, locks.LOCK_EX)
        try:
            connection.ensure_connection()
        except OperationalError as error:
            raise CommandError(
                f"The database can't be opened; `podium doctor` may say why. {error}"
            ) from None
        if connection.vendor == "postgresql":
            with connection.cursor() as cursor:
                cursor.execute("SELECT pg_advisory_lock(%s)", [_ADVISORY_LOCK])
        try:
            yield
        finally:
            connection.close()  # which also frees PostgreSQL's lock
