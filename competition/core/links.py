"""Absolute addresses of the site's own pages."""

import os
import threading

from django.conf import settings
from django.core.files import locks
from django.http import HttpRequest

DEFAULT_URL = "http://127.0.0.1:8000"


def absolute_url(path: str, request: HttpRequest | None = None) -> str:
    """Pass the request only for a link shown to its sender: anyone can forge a Host header."""
    if request and not settings.SITE_URL:
        return request.build_absolute_uri(path)
    return f"{settings.SITE_URL or last_served_url()}{path}"


def last_served_url() -> str:
    note = settings.DATA_DIR / "address"
    return note.read_text() if note.exists() else DEFAULT_URL


def remember_served_url(url: str) -> None:
    """Lets mail, and `podium adduser` in another terminal, write links with the right port.

    The server that was there first keeps its address for as long as it runs. Then the next takes over.
    """
    # Never closed: the lock is to last as long as this process.
    turn = os.open(settings.DATA_DIR / "address.lock", os.O_CREAT | os.O_WRONLY, 0o600)

    def take_over() -> None:
        locks.lock(turn, locks.LOCK_EX)
        write()

    def write() -> None:
        (draft := settings.DATA_DIR / "address.new").write_text(url)
        draft.replace(settings.DATA_DIR / "address")

    if locks.lock(turn, locks.LOCK_EX | locks.LOCK_NB):
        write()
    else:
        threading.Thread(target=take_over, name="address", daemon=True).start()
