"""Putting a backup into an empty installation, on either database."""

import zipfile
from pathlib import Path

from django.conf import settings
from django.core.management import CommandError
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor

from competition.accounts.models import User
from competition.core.storage import store
from competition.ops.backups import tables
from competition.ops.backups.archive import FILES, SECRET_KEY, TABLES, verified_backup
from competition.ops.schema import migrate_to_latest, schema_lock, unknown_migrations


def restore_backup(path: Path) -> None:
    """The tables are rebuilt as they were when the backup was made, filled, and then migrated to today's."""
    with verified_backup(path) as (archive, manifest), schema_lock():
        migrations = [(app, name) for app, name in manifest["migrations"]]
        if unknown_migrations(MigrationExecutor(connection), set(migrations)):
            raise CommandError(f"Podium {manifest['podium']} made this backup. Upgrade Podium to restore it.")
        _require_empty()
        _build_tables(migrations)
        for name in manifest["sha256"]:
            if name.startswith(FILES):
                store(archive.read(name))
        _fill_tables(archive, migrations)
        # Keeps people signed in, and their links working.
        key_file = settings.DATA_DIR / SECRET_KEY
        key_file.touch(mode=0o600)
        key_file.write_bytes(archive.read(SECRET_KEY))
        migrate_to_latest()


def _require_empty() -> None:
    if User._meta.db_table in connection.introspection.table_names() and User.objects.exists():
        raise CommandError(
            "This installation already has accounts, and a restore never overwrites. "
            "Point PODIUM_DATA_DIR, and DATABASE_URL if you use it, at empty ones."
        )


def _build_tables(migrations: tables.Migrations) -> None:
    applied = tables.applied_migrations()
    if set(applied) - set(migrations):  # a newer `podium serve` has already made its empty tables
        MigrationExecutor(connection).migrate([(app, None) for app in {app for app, _ in applied}])
    executor = MigrationExecutor(connection)
    wanted = set(migrations)
    latest = [
        name
        for name in migrations
        if not wanted & {child.key for child in executor.loader.graph.node_map[name].children}
    ]
    executor.migrate(latest)


@transaction.atomic
def _fill_tables(archive: zipfile.ZipFile, migrations: tables.Migrations) -> None:
    """Loads the tables, in any order: both databases check foreign keys at the commit."""
    models = tables.tables_at(migrations)
    for model in models.values():
        model._base_manager.all().delete()  # a visitor's session, say, on the site that was waiting for this
    for label, model in models.items():
        with archive.open(f"{TABLES}{label}.jsonl") as lines:
            tables.load(model, lines)
