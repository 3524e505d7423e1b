"""A database's rows as JSON lines, the same from SQLite and from PostgreSQL.

Django's own serialisers won't do: they cut times to milliseconds, which can reorder tied submissions.
"""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

from django.core.management.color import no_style
from django.db import connection, connections, models, transaction
from django.db.migrations.executor import MigrationExecutor

Migrations = list[tuple[str, str]]

_BATCH = 1000
# Django's own catalogues, which Podium doesn't use, and what describes only the running processes.
# Release 0.1.0 called the rate limits' counters `tally`.
_LEFT_OUT = (
    "auth.",
    "contenttypes.",
    "core.heartbeat",
    "core.ratelimitcounter",
    "core.tally",
    "web.formreceipt",
)


def applied_migrations() -> Migrations:
    loader = MigrationExecutor(connection).loader
    return sorted(set(loader.applied_migrations) & set(loader.graph.nodes))


def tables_at(migrations: Migrations) -> dict[str, type[models.Model]]:
    """The models as they were after these migrations, whatever they have become since."""
    state = MigrationExecutor(connection).loader.project_state(migrations)
    found = {model._meta.label_lower: model for model in state.apps.get_models(include_auto_created=True)}
    return {label: model for label, model in found.items() if not label.startswith(_LEFT_OUT)}


@contextmanager
def snapshot() -> Iterator[None]:
    """Every read inside sees one moment, and no writer has to wait."""
    connection.ensure_connection()
    if connection.vendor == "sqlite":
        connection.transaction_mode = "DEFERRED"  # type: ignore[attr-defined]
    with transaction.atomic():
        if connection.vendor == "postgresql":
            with connection.cursor() as cursor:
                cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
        yield


def _stored_fields(model: type[models.Model]) -> "list[models.Field[Any, Any]]":
    return [field for field in model._meta.concrete_fields if not isinstance(field, models.GeneratedField)]


def dump(model: type[models.Model]) -> Iterator[bytes]:
    names = [field.attname for field in _stored_fields(model)]
    for row in model._base_manager.order_by("pk").values(*names).iterator(_BATCH):
        yield json.dumps(row, default=str).encode() + b"\n"


def load(model: type[models.Model], lines: Iterable[bytes]) -> None:
    """Loads rows by plain INSERTs, as saving through the model would stamp them with the present time."""
    fields, quote, database = _stored_fields(model), connection.ops.quote_name, connections["default"]
    columns = ", ".join(quote(field.column or "") for field in fields)
    insert = (
        f"INSERT INTO {quote(model._meta.db_table)} ({columns}) VALUES ({', '.join(['%s'] * len(fields))})"
    )

    def values(row: dict[str, Any]) -> list[Any]:
        return [field.get_db_prep_save(field.to_python(row[field.attname]), database) for field in fields]

    rows = (values(json.loads(line)) for line in lines)
    with connection.cursor() as cursor:
        while batch := list(islice(rows, _BATCH)):
            cursor.executemany(insert, batch)
        for statement in connection.ops.sequence_reset_sql(no_style(), [model]):
            cursor.execute(statement)
