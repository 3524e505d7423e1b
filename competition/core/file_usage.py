"""Which stored files are in use, and which may have fallen out of use.

A file is in use while a row names it, a request or job holds it, or it is reserved. Whatever may end one of
these leaves a `FileReview`, and `file_cleanup` deletes only files that have one.
"""

import logging
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

from django.apps import apps
from django.db import DatabaseError, InterfaceError, models, transaction
from django.db.models import signals
from django.utils import timezone

from competition.core.fields import StorageKeyField, key_fields, keys_in
from competition.core.file_locks import lock_name, shared_lock
from competition.core.models import FileReview

logger = logging.getLogger(__name__)

RESERVATION = timedelta(days=1)


@dataclass
class _HeldFiles:
    locks: ExitStack
    locked: set[str] = field(default_factory=set)
    unnamed: set[str] = field(default_factory=set)  # stored, and not known to have a row


_held_files: ContextVar[_HeldFiles | None] = ContextVar("held_files", default=None)


@contextmanager
def holding_files() -> Iterator[None]:
    """Files that this thread stores or holds inside stay until the end, and then go unless a row names them.
    Every request and every job runs in one."""
    with ExitStack() as locks:
        token = _held_files.set(held := _HeldFiles(locks))
        try:
            yield
        finally:
            _held_files.reset(token)
            try:
                review_files(held.unnamed)
            except (DatabaseError, InterfaceError) as error:
                logger.warning(
                    "Files that may be unused are left for `podium doctor --delete-unused`: %s", error
                )


def hold_file(key: str, *, is_new: bool = False) -> None:
    """Keeps a file for this request or job. Call before reading a file whose key will be copied into a row.
    Storing a file does it unasked."""
    if held := _held_files.get():
        if (name := lock_name(key)) not in held.locked:
            held.locks.enter_context(shared_lock(name))
            held.locked.add(name)
        if is_new:
            held.unnamed.add(key)


def reserve_files(keys: Iterable[str], holder: str) -> None:
    """Keep held files for a later request, until `end_reservation` or for a day."""
    due_at = timezone.now() + RESERVATION
    FileReview.objects.bulk_create(FileReview(key=key, due_at=due_at, holder=holder) for key in keys)


def end_reservation(holder: str) -> None:
    FileReview.objects.filter(holder=holder).update(due_at=timezone.now())


def review_files(keys: Iterable[str]) -> None:
    """Have these files deleted if they are not in use. Deleting or saving a row does it for the keys that
    the row loses, but `QuerySet.update` can't."""
    if reviews := [FileReview(key=key) for key in set(keys) if key]:
        FileReview.objects.bulk_create(reviews)


def rows_naming_files(
    among: Collection[str] | None = None, tables: Iterable[type[models.Model]] | None = None
) -> Iterator[tuple[str, type[models.Model], int]]:
    """Each key that a row names, or each of those `among`, with the row's model and number."""
    for model in apps.get_models() if tables is None else tables:
        for name in key_fields(model):
            rows = model._base_manager.values_list("pk", name)
            if among is not None and isinstance(model._meta.get_field(name), StorageKeyField):
                rows = rows.filter(**{f"{name}__in": among})
            for pk, value in list(rows):
                yield from ((key, model, pk) for key in keys_in(value) if among is None or key in among)


def watch_key_fields() -> None:
    """Has the keys that rows lose reviewed, by signals, as only they see what a deletion cascades to."""
    for model in filter(key_fields, apps.get_models()):
        signals.pre_delete.connect(_before_delete, model)
        signals.pre_save.connect(_before_save, model)
        signals.post_save.connect(_after_save, model)


def _before_delete(sender: type[models.Model], instance: models.Model, **_: Any) -> None:
    review_files(_saved_keys(instance, key_fields(sender)))


def _before_save(
    sender: type[models.Model], instance: models.Model, update_fields: Collection[str] | None, **_: Any
) -> None:
    names = [name for name in key_fields(sender) if update_fields is None or name in update_fields]
    if names and not instance._state.adding:
        review_files(_saved_keys(instance, names) - _own_keys(instance, names))


def _after_save(sender: type[models.Model], instance: models.Model, created: bool, **_: Any) -> None:
    """Notes that a new row names its files, which spares each accepted upload the write of a review."""
    if created and (held := _held_files.get()):
        named = _own_keys(instance, key_fields(sender))
        transaction.on_commit(lambda: held.unnamed.difference_update(named))


def _saved_keys(instance: models.Model, names: list[str]) -> set[str]:
    """The row's keys in the database, as a job may have changed the row since it was read."""
    row = type(instance)._base_manager.filter(pk=instance.pk).values_list(*names).first()
    return {key for value in row or () for key in keys_in(value)}


def _own_keys(instance: models.Model, names: list[str]) -> set[str]:
    return {key for name in names for key in keys_in(getattr(instance, name))}
