"""Absolute addresses of the site's own pages, and the secrets in links."""

import os
import threading

from django.conf import settings
from django.core.files import locks
from django.http import HttpRequest
from django.utils.crypto import salted_hmac

DEFAULT_URL = "http://127.0.0.1:8000"


def absolute_url(path: str, request: HttpRequest | None = None) -> str:
    """The path's whole URL. Pass the request only for a link shown to its sender: Host can be forged."""
    if request and not settings.SITE_URL:
        return request.build_absolute_uri(path)
    return f"{settings.SITE_URL or last_served_url()}{path}"


def keyed_hash(purpose: str, value: str) -> str:
    """32 hex digits that nobody can compute without the site's secret key."""
    return salted_hmac(f"podium.{purpose}", value, algorithm="sha256").hexdigest()[:32]


def last_served_url() -> str:
    note = settings.DATA_DIR / "address"
    return note.read_text() if note.exists() else DEFAULT_URL


def remember_served_url(url: str) -> None:
    """Notes the address, so that mail and `podium adduser` write links with the right port.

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
