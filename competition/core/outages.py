"""Telling a fault of the surroundings, which passes, from a fault in one piece of work."""

import errno
import sqlite3

from django.db import InterfaceError, OperationalError

from scoring.language import _

# How a job's process tells its worker that it met an outage.
OUTAGE_EXIT_CODE = 75

_PROGRAM_LIMIT_EXCEEDED = "54"

MESSAGE = _(
    "The site's database or storage is not answering, or is full. Try again in a moment. If you were "
    "uploading, send the same file again."
)


def is_outage(error: BaseException) -> bool:
    if isinstance(error, OperationalError):
        # Both databases also raise this for a query that is simply too large, which no waiting will mend.
        cause = error.__cause__
        is_bad_sql = getattr(cause, "sqlite_errorcode", None) in (sqlite3.SQLITE_ERROR, sqlite3.SQLITE_TOOBIG)
        return not is_bad_sql and not (getattr(cause, "sqlstate", None) or "").startswith(
            _PROGRAM_LIMIT_EXCEEDED
        )
    if isinstance(error, InterfaceError | StorageUnavailable):
        return True
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)


class StorageUnavailable(OSError):
    """The disk or the bucket does not answer, which says nothing of any one file."""
