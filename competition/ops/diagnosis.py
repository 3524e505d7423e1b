"""What `podium doctor` looks at. Each check yields what is wrong, with its remedy."""

import os
from collections.abc import Callable, Iterator

from django.conf import settings
from django.core.mail import get_connection
from django.db import OperationalError, connection

from competition.core.environment import unknown_variables
from competition.core.mail import mail_is_configured
from competition.core.status import redis_fault, vitals
from competition.core.storage import delete_stored, is_intact, store
from competition.ops.backups.tables import applied_migrations
from competition.ops.stored_files import describe_file, named_files, try_rebuilding
from scoring.limits import MEGABYTE

Check = Callable[[], Iterator[str]]

MIN_FREE_BYTES = 1000 * MEGABYTE
MAX_WAIT_SECONDS = 120


def check_variables() -> Iterator[str]:
    for name, meant in unknown_variables(os.environ):
        yield f"{name} is not a setting, and is ignored." + (f" Did you mean {meant}?" if meant else "")


def check_database() -> Iterator[str]:
    try:
        connection.ensure_connection()
    except OperationalError as error:
        yield f"It can't be opened: {error}. Start PostgreSQL, or correct DATABASE_URL."


def check_queue() -> Iterator[str]:
    if settings.REDIS_URL and (fault := redis_fault()):
        yield f"Redis doesn't answer: {fault} Start it, or correct or unset REDIS_URL."


def check_storage() -> Iterator[str]:
    try:
        key = store(os.urandom(32))
        if not is_intact(key):
            yield "A file that was just stored reads back otherwise. Check the disk or the bucket."
        delete_stored(key)
    except OSError as error:
        yield f"A file can't be stored and read: {error}. Check PODIUM_S3_* or the data folder's permissions."
    if settings.S3_BUCKET and not os.environ.get("PODIUM_SECRET_KEY"):
        yield "Each machine makes its own key, so sign-ins won't hold. Set one PODIUM_SECRET_KEY on all."
    if settings.S3_BUCKET and connection.vendor == "sqlite":
        yield "Files are in S3 but the database is a local file. For several machines, set DATABASE_URL."


def check_files() -> Iterator[str]:
    """Reads every file that a row names, and rebuilds the damaged ones that can be derived."""
    if any(check_database()) or not applied_migrations():
        return
    try:
        named = named_files()
        damaged = [key for key in named if not is_intact(key)]
        for key in damaged:
            if not is_intact(key):  # rebuilding one may have mended another
                try_rebuilding(key)
        for key in damaged:
            description = describe_file(key, named[key])
            if is_intact(key):
                yield f"Was damaged or missing, and has been rebuilt: {description}. Check the disk."
            else:
                yield f"Damaged or missing: {description}. Copy it from a backup's files/ folder."
    except OSError as error:
        yield f"They can't be read: {error}"


def check_mail() -> Iterator[str]:
    if not mail_is_configured():
        return
    if not settings.SITE_URL:
        yield "Links in mail would point at this machine only. Set PODIUM_URL to the site's address."
    try:
        with get_connection():
            pass
    except OSError as error:
        yield f"The mail server refuses: {error}. Check the PODIUM_SMTP_* settings."


def check_address() -> Iterator[str]:
    if settings.SITE_URL.startswith("http://") and not settings.SITE_URL.startswith(
        ("http://localhost", "http://127.")
    ):
        yield "Passwords would travel unencrypted. Put the site behind HTTPS, and say so in PODIUM_URL."


def check_work() -> Iterator[str]:
    if any(check_database()) or not applied_migrations():
        return
    found = vitals()
    if settings.REDIS_URL and not found.workers:
        yield "No worker is running, so nothing is scored. Start `podium worker` with the same settings."
    for backlog in found.backlogs:
        if backlog.kind == "submissions" and backlog.oldest_seconds > MAX_WAIT_SECONDS:
            yield f"{backlog.pending} submissions are waiting. Start the site, or more workers."
    if found.disk_free < MIN_FREE_BYTES:
        yield f"Only {found.disk_free // MEGABYTE} MB are free in {settings.DATA_DIR}. Make room, or move it."


CHECKS: dict[str, Check] = {
    "Settings": check_variables,
    "Address": check_address,
    "Database": check_database,
    "Queue": check_queue,
    "Storage": check_storage,
    "Files": check_files,
    "Mail": check_mail,
    "Work": check_work,
}
