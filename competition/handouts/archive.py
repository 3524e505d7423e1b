"""`files.zip`, which is packed once for a whole class and kept on the local disk while it is in demand."""

import os
import time
from contextlib import suppress
from pathlib import Path

from django.conf import settings
from django.core.files import locks

from competition.core.downloads import Download, write_archive
from competition.core.storage import key_of
from competition.handouts.queries import handed_out_members
from competition.hosting.access import Access

_KEPT_SECONDS = 3600


def data_archive(access: Access) -> Download:
    members = handed_out_members(access)
    # Named by its contents, so that a stale one is never asked for.
    path = _folder() / f"{key_of(repr(members).encode())}.zip"
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with path.with_suffix(".lock").open("wb") as lock:
        locks.lock(lock, locks.LOCK_EX)  # those who come meanwhile wait for this one
        if not path.exists():
            delete_old_archives()  # a web server may have a disk of its own, which no worker sweeps
            with (partial := path.with_suffix(".partial")).open("wb") as file:
                write_archive(file, members)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        path.touch()
        return Download(f"{access.competition.slug}.zip", path.open("rb"))


def delete_old_archives() -> None:
    for path in _folder().glob("*"):
        with suppress(OSError):
            if time.time() - path.stat().st_mtime > _KEPT_SECONDS:
                path.unlink()


def _folder() -> Path:
    return Path(settings.DATA_DIR) / "zips"
