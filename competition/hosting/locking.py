"""One lock for each competition orders everything that changes its rules, teams or results."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction

from competition.core.refusals import NotFound
from competition.hosting.models import Competition

_FIELDS = [field.attname for field in Competition._meta.concrete_fields]


@contextmanager
def locked(competition: Competition) -> Iterator[None]:
    """A transaction in which `competition` is up to date and nobody else can change it. Keep it short."""
    with transaction.atomic():
        row = Competition.objects.select_for_update(no_key=True).filter(pk=competition.pk)
        if not (values := row.values(*_FIELDS).first()):
            raise NotFound("The competition has been deleted.")
        # Unlike refresh_from_db, this keeps related rows that are loaded and still apply.
        for name, value in values.items():
            setattr(competition, name, value)
        yield


def mark_changed(competition: Competition) -> None:
    """Call in the transaction that changes any input of the standings."""
    competition.revision = uuid.uuid4()
    Competition.objects.filter(pk=competition.pk).update(revision=competition.revision)
