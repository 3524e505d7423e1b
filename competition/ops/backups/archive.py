"""Writes and restores a backup: a zip of `tables/LABEL.jsonl`, `files/KEY`, `secret-key`, `manifest.json`.

The manifest names the migrations that the tables follow, and has every other member's SHA-256. It
also lists the files that were damaged, and so are left out.
"""

import hashlib
import json
import os
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import CommandError
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone

from competition.accounts.models import User
from competition.core.file_locks import WHOLE_STORE, shared_lock
from competition.core.storage import open_intact, store, stored_keys
from competition.ops.backups import tables
from competition.ops.schema import migrate_to_latest, schema_lock, unknown_migrations
from competition.ops.stored_files import describe_file, named_files, try_rebuilding

FORMAT = 1
MANIFEST, SECRET_KEY, TABLES, FILES = "manifest.json", "secret-key", "tables/", "files/"


def write_backup(path: Path) -> list[str]:
    """Writes the archive, and returns a description of each damaged or missing file that it goes without."""
    if path.exists():
        raise CommandError(f"{path} exists, and a backup never overwrites. Choose another name.")
    unfinished = path.with_name(f"{path.name}.partial")
    try:
        unfinished.touch(mode=0o600)  # it holds every solution and password hash
        with shared_lock(WHOLE_STORE), unfinished.open("wb") as file:
            with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
                damaged = _write_members(archive)
            file.flush()
            os.fsync(file.fileno())
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)
    return damaged


def _write_members(archive: zipfile.ZipFile) -> list[str]:
    hashes: dict[str, str] = {}

    def add(name: str, chunks: Iterable[bytes]) -> None:
        digest = hashlib.sha256()
        with archive.open(name, "w", force_zip64=True) as member:
            for chunk in chunks:
                digest.update(chunk)
                member.write(chunk)
        hashes[name] = digest.hexdigest()

    with tables.snapshot():
        if not (migrations := tables.applied_migrations()):
            raise CommandError(
                f"There is no installation to back up. The data folder is {settings.DATA_DIR}."
            )
        for label, model in tables.tables_at(migrations).items():
            add(f"{TABLES}{label}.jsonl", tables.dump(model))
        named = named_files()
    damaged = []
    # A file is stored before any row names it, so listing them after the snapshot misses no new one.
    for key in sorted({*stored_keys(), *named}):
        if not (file := open_intact(key)) and key in named:
            try_rebuilding(key)
            file = open_intact(key)
        if file:
            with file:
                add(FILES + key, iter(partial(file.read, 1 << 20), b""))
        elif key in named:
            damaged.append(describe_file(key, named[key]))
    add(SECRET_KEY, [settings.SECRET_KEY.encode()])
    about = {"format": FORMAT, "podium": version("podium-server"), "made_at": timezone.now().isoformat()}
    contents = {"migrations": migrations, "sha256": hashes, "damaged": damaged}
    archive.writestr(MANIFEST, json.dumps(about | contents, indent=1))
    return damaged


@contextmanager
def verified_backup(path: Path) -> Iterator[tuple[zipfile.ZipFile, dict[str, Any]]]:
    """The archive and its manifest, once every member has matched its hash."""
    try:
        archive = zipfile.ZipFile(path)
        manifest = json.loads(archive.read(MANIFEST))
        if manifest["format"] > FORMAT:
            raise CommandError(f"Podium {manifest['podium']} made this backup. Upgrade Podium to restore it.")
        for name, expected in manifest["sha256"].items():
            with archive.open(name) as member:
                if hashlib.file_digest(member, "sha256").hexdigest() != expected:  # type: ignore[call-overload]
                    raise ValueError(f"{name} does not match its hash")
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError) as error:
        raise CommandError(
            f"{path} is damaged or is not a Podium backup, so nothing was restored: {error}"
        ) from None
    with archive:
        yield archive, manifest


def restore_backup(path: Path) -> None:
    """Rebuilds the tables as they were at the backup, on either database, fills them, and migrates them."""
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
