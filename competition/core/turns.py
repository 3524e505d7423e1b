"""Taking turns at SQLite's one write lock."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.core.files import locks
from django.db import connection, transaction


@contextmanager
def write_transaction() -> Iterator[None]:
    """Like `transaction.atomic`. SQLite makes a waiting writer sleep and try again, for up to 100 ms at a
    time, so in a rush its lock mostly lies idle. Writers that queue on a file are woken at once."""
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        with transaction.atomic():
            yield
        return
    with (settings.DATA_DIR / "writing.lock").open("ab", buffering=0) as turn:
        locks.lock(turn, locks.LOCK_EX)
        with transaction.atomic():
            # First of the callbacks, so that the others may write too.
            transaction.on_commit(turn.close)
            yield
