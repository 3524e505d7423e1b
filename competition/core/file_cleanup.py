"""Deleting the stored files that are no longer in use.

It never lists the store to find them: a site that was started on the wrong database would delete everything.
"""

from contextlib import ExitStack
from itertools import islice

from django.utils import timezone

from competition.core.file_locks import WHOLE_STORE, lock_name, try_exclusive_lock
from competition.core.file_usage import rows_naming_files
from competition.core.models import FileReview
from competition.core.storage import delete_stored

# An upload of the same bytes waits for one batch at most.
_BATCH = 100
_MAX_PER_SWEEP = 2_000


def delete_unused_files(limit: int | None = _MAX_PER_SWEEP) -> None:
    """Settle the reviews that are due. Those of files that somebody holds wait for a later sweep."""
    due = FileReview.objects.filter(due_at__lte=timezone.now()).order_by("key")
    reviews = iter(list(due.values_list("pk", "key")[:limit]))
    while batch := dict(islice(reviews, _BATCH)):
        settled = _delete_unless_used(set(batch.values()))
        # With the locks released: whoever waits for one may be keeping the database's writers waiting.
        if done := [pk for pk, key in batch.items() if key in settled]:
            FileReview.objects.filter(pk__in=done).delete()


def _delete_unless_used(keys: set[str]) -> set[str]:
    """Returns the keys that nobody held. While it has their locks, no row can come to name one."""
    with ExitStack() as locks:
        if not locks.enter_context(try_exclusive_lock(WHOLE_STORE)):
            return set()
        taken = {name for name in set(map(lock_name, keys)) if locks.enter_context(try_exclusive_lock(name))}
        free = {key for key in keys if lock_name(key) in taken}
        reserved = FileReview.objects.filter(key__in=free, due_at__gt=timezone.now())
        used = {*reserved.values_list("key", flat=True), *(key for key, _, _ in rows_naming_files(free))}
        for key in free - used:
            delete_stored(key)
        return free
