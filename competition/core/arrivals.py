"""Uploads that have arrived but have no row yet, as they wait for a thread or are being read.

The reveal must wait for these too. Each is an empty, locked file named by its time, which costs no write to
the database. A killed process frees its locks, and its uploads were never acknowledged.
"""

import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from pathlib import Path

from django.conf import settings
from django.core.files import locks
from django.utils import timezone

# Machines that share only a bucket can't see each other's files, so there the reveal waits this long instead.
WAIT_FOR_OTHER_MACHINES = timedelta(seconds=60)


@contextmanager
def upload_in_hand() -> Iterator[None]:
    """Marks an upload as arrived. Enter before noting its time, so that no reveal can slip in between."""
    _folder().mkdir(exist_ok=True)
    marker = _folder() / f"{time.time_ns()}-{secrets.token_hex(4)}"
    try:
        with marker.open("wb") as file:
            locks.lock(file, locks.LOCK_SH)
            yield
    finally:
        marker.unlink(missing_ok=True)


def may_have_uploads_from_before(moment: datetime) -> bool:
    """Whether an earlier upload, to any competition, may have no row yet. That clears within seconds."""
    if settings.S3_BUCKET and timezone.now() < moment + WAIT_FOR_OTHER_MACHINES:
        return True
    earlier = (
        path for path in _folder().glob("*-*") if int(path.name.split("-")[0]) / 1e9 < moment.timestamp()
    )
    return any(map(_is_held, earlier))


def _is_held(marker: Path) -> bool:
    with suppress(FileNotFoundError), marker.open("rb") as file:
        return not locks.lock(file, locks.LOCK_EX | locks.LOCK_NB)
    return False


def _folder() -> Path:
    return Path(settings.DATA_DIR) / "arriving"
