"""Idempotency keys that outlive the process: running a broken-off command again costs no quota either."""

import hashlib
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from .credentials import config_dir
from .errors import PodiumError

_FINAL_STATUSES = (403, 413, 422)


@contextmanager
def key_until_answered(address: str, content: bytes) -> Iterator[str]:
    """The same key for the same file and address, until the site has taken the file or refused it."""
    digest = hashlib.sha256(address.encode())
    digest.update(content)
    note, key = config_dir() / f"unanswered-{digest.hexdigest()[:32]}", secrets.token_hex(16)
    with suppress(OSError):  # with a read-only home folder, the key lasts for this call alone
        key = (note.exists() and note.read_text()) or key
        config_dir().mkdir(mode=0o700, parents=True, exist_ok=True)
        note.write_text(key)
    try:
        yield key
    except PodiumError as error:
        if error.status in _FINAL_STATUSES or "quota_used" in error.codes:
            _forget(note)
        raise
    _forget(note)


def _forget(note: Path) -> None:
    with suppress(OSError):
        note.unlink()
