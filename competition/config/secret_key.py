"""The key that signs sessions and links, made on first use."""

import os
import secrets
from pathlib import Path

from django.core.files import locks


def stored_secret_key(folder: Path) -> str:
    path = folder / "secret-key"
    path.touch(mode=0o600)
    with path.open("r+") as file:
        # The web server and a worker may start at the same moment, and must agree.
        locks.lock(file, locks.LOCK_EX)
        if not (key := file.read().strip()):
            key = secrets.token_urlsafe(50)
            file.write(key)
            file.flush()
            os.fsync(file.fileno())
    return key
