"""Model fields that name stored files. Backups, `podium doctor` and the deletion of unused files all ask
these, so a file that is named in any other kind of field is deleted."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from django.db import models

if TYPE_CHECKING:
    _TextField = models.CharField[str, str]
else:
    _TextField = models.CharField


class StorageKeyField(_TextField):
    """The key of one stored file, or blank."""

    def __init__(self, *args: Any, **options: Any) -> None:
        options["max_length"] = 64
        super().__init__(*args, **options)


class StorageKeysField(models.JSONField):
    """JSON in which each member called `key`, at any depth, is the key of a stored file."""


def key_fields(model: type[models.Model]) -> list[str]:
    kinds = StorageKeyField | StorageKeysField
    return [field.name for field in model._meta.concrete_fields if isinstance(field, kinds)]


def keys_in(value: Any) -> Iterator[str]:
    """The keys in a value of either field."""
    if isinstance(value, dict):
        for name, member in value.items():
            if name == "key" or not isinstance(member, str):
                yield from keys_in(member)
    elif isinstance(value, list | tuple):
        for item in value:
            if not isinstance(item, str):
                yield from keys_in(item)
    elif isinstance(value, str) and value:
        yield value
