from collections.abc import Iterable
from itertools import count

from django.db import IntegrityError, models, transaction
from django.utils.text import slugify


def save_with_free_slug(row: models.Model, name: str, reserved: Iterable[str] = ()) -> None:
    """Insert the row, or update its slug alone, with the first slug for this name that no other row has."""
    stem = slugify(name)[:50].strip("-_") or row._meta.model_name or ""
    similar = type(row)._default_manager.filter(slug__startswith=stem).exclude(pk=row.pk)
    taken = {"new", "join", *reserved, *similar.values_list("slug", flat=True)}
    for number in count(1):
        slug = stem if number == 1 else f"{stem}-{number}"
        if slug in taken:
            continue
        row.slug = slug  # type: ignore[attr-defined]
        try:
            with transaction.atomic():
                return row.save(update_fields=["slug"]) if row.pk else row.save(force_insert=True)
        except IntegrityError:
            if not similar.filter(slug=slug).exists():
                raise
    return None
