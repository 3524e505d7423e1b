"""Transactions that others queue behind."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from django.core.files import locks
from django.db import connection, transaction
from django.db.models import QuerySet

# A process that is frozen or cut off in mid-transaction would otherwise hold up every upload for good.
MAX_SILENCE_SECONDS = 10


@contextmanager
def write_transaction() -> Iterator[None]:
    """Like `transaction.atomic`, for one that takes a lock which uploads need."""
    if connection.in_atomic_block:
        with transaction.atomic():
            yield
    elif connection.vendor == "postgresql":
        with transaction.atomic():
            with connection.cursor() as cursor:
                cursor.execute(f"SET LOCAL idle_in_transaction_session_timeout = '{MAX_SILENCE_SECONDS}s'")
            yield
    else:
        # SQLite makes a waiting writer sleep and try again, for up to 100 ms at a time, so in a rush its
        # lock mostly lies idle. Writers that queue on a file are woken at once.
        with (settings.DATA_DIR / "writing.lock").open("ab", buffering=0) as turn:
            locks.lock(turn, locks.LOCK_EX)
            with transaction.atomic():
                # First of the callbacks, so that the others may write too.
                transaction.on_commit(turn.close)
                yield


def delete_if_any(rows: QuerySet[Any]) -> None:
    """Deletes the rows after looking, as a delete takes SQLite's write lock even if it finds nothing."""
    if rows.exists():
        rows.delete()
