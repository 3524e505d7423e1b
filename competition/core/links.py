"""Absolute addresses of the site's own pages."""

from django.conf import settings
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
    """Lets `podium adduser`, in another terminal, print links with the right port."""
    (settings.DATA_DIR / "address").write_text(url)
