"""Limits on wrong join codes. Right ones are never counted, so a lecture hall can all join at once."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.conf import settings
from django.http import HttpRequest

from competition.accounts.models import User
from competition.core.refusals import NotFound
from competition.core.throttling import RateLimit
from scoring.language import _

BY_PERSON = RateLimit(_("wrong join codes"), 20, timedelta(minutes=10))
# For a script that keeps no cookie. A code has 49 bits, so this still leaves it a million years' work.
BY_ADDRESS = RateLimit(_("wrong join codes from your network"), 600, timedelta(minutes=1))


@contextmanager
def limiting_guesses(request: HttpRequest, user: User | None) -> Iterator[None]:
    limits = [] if user else [(BY_ADDRESS, _address(request))]
    if person := str(user.pk) if user else request.COOKIES.get(settings.CSRF_COOKIE_NAME):
        limits.append((BY_PERSON, person))
    for limit, who in limits:
        limit.check(who)
    try:
        yield
    except NotFound:
        for limit, who in limits:
            limit.count(who)
        raise


def _address(request: HttpRequest) -> str:
    # The last entry is the one that our own proxy added; the sender can forge the others.
    forwarded = request.headers.get("X-Forwarded-For", "").rpartition(",")[2].strip()
    return forwarded if forwarded and settings.BEHIND_HTTPS_PROXY else str(request.META.get("REMOTE_ADDR"))
