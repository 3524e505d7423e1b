"""The backup format: a zip of `tables/LABEL.jsonl`, `files/KEY`, `secret-key` and `manifest.json`.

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
from django.utils import timezone

from competition.core.file_locks import WHOLE_STORE, shared_lock
from competition.core.storage import open_intact, stored_keys
from competition.ops.backups import tables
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
