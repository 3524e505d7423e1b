"""Telling a fault of the surroundings, which passes, from a fault in one piece of work."""

import errno

from django.db import InterfaceError, OperationalError

# How a job's process tells its worker that it met an outage.
OUTAGE_EXIT_CODE = 75

MESSAGE = (
    "The site's database or storage is not answering, or is full. Try again in a moment. "
    "If you were uploading, send the same file again."
)


def is_outage(error: BaseException) -> bool:
    if isinstance(error, OperationalError | InterfaceError | StorageUnavailable):
        return True
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)


class StorageUnavailable(OSError):
    pass
