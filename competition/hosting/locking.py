"""One lock for each competition orders everything that changes its rules, teams or results."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db.models import QuerySet

from competition.core.prepared import prepared
from competition.core.refusals import NotFound
from competition.core.transactions import write_transaction
from competition.hosting.models import Competition, new_revision
from scoring.language import _

_FIELDS = [field.attname for field in Competition._meta.concrete_fields]


@contextmanager
def locked(competition: Competition) -> Iterator[None]:
    """A transaction in which `competition` is up to date and nobody else can change it. Keep it short."""
    with write_transaction():
        if not (rows := _lock_row(competition.pk)):
            raise NotFound(_("The competition has been deleted."))
        # Unlike refresh_from_db, this keeps related rows that are loaded and still apply.
        for name, value in rows[0].items():
            setattr(competition, name, value)
        yield


@prepared
def _lock_row(competition_id: int) -> QuerySet[Competition, Any]:
    row = Competition.objects.select_for_update(no_key=True).filter(pk=competition_id)
    values: QuerySet[Competition, Any] = row.values(*_FIELDS)
    return values


def mark_changed(competition: Competition) -> None:
    """Call in the transaction that changes any input of the standings."""
    competition.revision = new_revision()
    Competition.objects.filter(pk=competition.pk).update(revision=competition.revision)
