"""The store as a whole, for backups and `podium doctor`: which rows name each file, and which are damaged."""

from collections import defaultdict
from contextlib import suppress

from django.apps import apps
from django.db import connection, models
from django.db.migrations.executor import MigrationExecutor

from competition.core.fields import key_fields
from competition.core.file_usage import rows_naming_files
from competition.core.storage import BeingRebuilt, rebuild, storage_name
from competition.ops.backups.tables import applied_migrations, tables_at

Row = tuple[type[models.Model], int]

# What a file of each model is to a reader, and the way to the address that it is found under.
_DESCRIPTIONS = {
    "submissions.submission": ("submission {pk} in {slug}", "competition__slug"),
    "handouts.extrafile": ("an extra file of {slug}", "competition__slug"),
    "handouts.picture": ("a picture of {slug}", "competition__slug"),
    "handins.version": ("version {pk} of the hand-in “{slug}”", "folder__hand_in__title"),
    "hosting.dataset": ("the data of {slug}", "competition__slug"),
    "hosting.scoring": ("the solution of {slug}", "dataset__competition__slug"),
    "simulations.simulation": ("the simulated table of {slug}", "competition__slug"),
    "simulations.lab": ("lab {pk} in {slug}", "course__slug"),
    "workflows.correction": ("the sample submission of {slug}", "competition__slug"),
}


def named_files() -> dict[str, list[Row]]:
    """The rows that name each file. The database may still be that of an earlier release."""
    columns = {
        label: {field.name for field in model._meta.concrete_fields}
        for label, model in tables_at(applied_migrations()).items()
    }
    present = [m for m in apps.get_models() if set(key_fields(m)) <= columns.get(m._meta.label_lower, set())]
    rows = defaultdict(list)
    for key, model, pk in rows_naming_files(tables=present):
        rows[key].append((model, pk))
    return dict(rows)


def is_migrated() -> bool:
    executor = MigrationExecutor(connection)
    return not executor.migration_plan(executor.loader.graph.leaf_nodes())


def try_rebuilding(key: str) -> None:
    """Rebuilds a derived file if it can. A large competition's files are left to a worker."""
    if is_migrated():
        with suppress(BeingRebuilt):
            rebuild(key)


def describe_file(key: str, rows: list[Row]) -> str:
    """Such as “ab/ab12…, of submission 7 in wages”."""
    owners = []
    for model, pk in rows:
        meta = model._meta
        text, lookup = _DESCRIPTIONS.get(meta.label_lower, (f"{meta.verbose_name} {{pk}}", "pk"))
        slug = model._base_manager.filter(pk=pk).values_list(lookup, flat=True).first()
        owners.append(text.format(pk=pk, slug=slug))
    return f"{storage_name(key)}, of {' and '.join(dict.fromkeys(owners))}"
