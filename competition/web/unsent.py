"""Keeping a form that was turned away before any view saw it, so that it can be sent again.

That happens when a sign-in has expired, or the page is from before the present sign-in. The form waits in
the session, which outlasts signing in, and is sent only by a press on the page that shows it.
"""

import time
from typing import TypedDict
from urllib.parse import urlsplit

from django.http import HttpRequest
from django.urls import reverse
from django.utils.http import escape_leading_slashes

# Enough for a description and rules, each twice. Someone who is not signed in can store this much.
MAX_CHARACTERS = 250_000
KEPT_SECONDS = 3600
_SESSION_KEY = "unsent_form"


class UnsentForm(TypedDict):
    action: str
    page: str  # where it was filled in
    fields: list[tuple[str, str]]
    files: dict[str, str]  # only the names: by field, the file's
    is_whole: bool
    kept_at: float


def keep_unsent(request: HttpRequest) -> str:
    """Puts the request's form into the session, and returns the address of the page that offers it."""
    fields = [(name, value) for name, values in request.POST.lists() for value in values]
    files = {name: file.name or "" for name, file in request.FILES.items()}  # type: ignore[union-attr]
    size = sum(len(name) + len(value) for name, value in (*fields, *files.items()))
    is_whole = size <= MAX_CHARACTERS and not has_password(request)
    referrer = urlsplit(request.headers.get("Referer", ""))
    request.session[_SESSION_KEY] = UnsentForm(
        action=escape_leading_slashes(request.get_full_path()),
        page=referrer.geturl() if referrer.netloc == request.get_host() else reverse("home"),
        fields=[field for field in fields if is_whole and field[0] != "csrfmiddlewaretoken"],
        files=files if is_whole else {},
        is_whole=is_whole,
        kept_at=time.time(),
    )
    request.META[_SESSION_KEY] = True
    return reverse("unsent")


def is_unsent(request: HttpRequest) -> bool:
    return _SESSION_KEY in request.META


def unsent_form(request: HttpRequest) -> UnsentForm | None:
    form: UnsentForm | None = request.session.get(_SESSION_KEY)
    return form if form and time.time() < form["kept_at"] + KEPT_SECONDS else None


def forget_if_sent(request: HttpRequest) -> None:
    """Not when it is shown, or a reload would lose it."""
    if (
        request.method == "POST"
        and (form := unsent_form(request))
        and form["action"] == request.get_full_path()
    ):
        del request.session[_SESSION_KEY]


def is_from_own_page(request: HttpRequest) -> bool:
    """Browsers name the origin of every POST. Another site's form must never be offered for sending."""
    return request.headers.get("Origin") == f"{request.scheme}://{request.get_host()}"


def has_password(request: HttpRequest) -> bool:
    return any("password" in name for name in request.POST)
