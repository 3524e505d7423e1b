"""Named locks that keep a stored file from being deleted while any process is using it.

They are PostgreSQL's advisory locks, or beside SQLite the system's file locks. Neither writes to the
database, and both end with the process that holds them, so nothing has to guess how long is long enough.
"""

import hashlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress

from django.conf import settings
from django.core.files import locks
from django.db import DatabaseError, InterfaceError, connection

# Shared by whoever needs every file to stay, as a backup does.
WHOLE_STORE = "whole-store"


def lock_name(key: str) -> str:
    """A key's lock. Beside SQLite keys share 256 lock files, as one each could never be removed safely."""
    return key if connection.vendor == "postgresql" else key[:2]


def shared_lock(name: str) -> AbstractContextManager[bool]:
    """Takes the lock, after any deletion that is under way."""
    return _lock(name, shared=True)


def try_exclusive_lock(name: str) -> AbstractContextManager[bool]:
    """Takes the lock if it is free, and gives whether it was."""
    return _lock(name, shared=False)


@contextmanager
def _lock(name: str, shared: bool) -> Iterator[bool]:
    if connection.vendor != "postgresql":
        (folder := settings.DATA_DIR / "locks").mkdir(mode=0o700, exist_ok=True)
        with (folder / name).open("ab", buffering=0) as file:
            yield locks.lock(file, locks.LOCK_SH if shared else locks.LOCK_EX | locks.LOCK_NB)
        return
    number = int.from_bytes(hashlib.sha256(name.encode()).digest()[:8], signed=True)
    taken = _call("pg_advisory_lock_shared" if shared else "pg_try_advisory_lock", number) is not False
    try:
        yield taken
    finally:
        if taken:
            with suppress(DatabaseError, InterfaceError):  # a lost connection took its locks with it
                _call("pg_advisory_unlock_shared" if shared else "pg_advisory_unlock", number)


def _call(function: str, number: int) -> object:
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT {function}(%s)", [number])
        return cursor.fetchone()[0]
