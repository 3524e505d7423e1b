"""Ties a provider's answer to the browser that asked for it.

`begin` gives the browser a cookie. The answer may come as a POST from another site, which brings no cookie,
so `accept` only stores it and issues a ticket. The browser is redirected to a GET that brings both. Neither
is enough alone: the ticket would sign a victim in as its sender, and the cookie would let whoever began a
handshake collect the answer that a victim was tricked into giving.
"""

import secrets
from collections.abc import Callable
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.utils import timezone

from competition.accounts.queries import token_digest
from competition.core.refusals import NotAllowed
from competition.identities.models import Handshake
from scoring.language import _

LIFETIME = timedelta(minutes=15)


def begin(protocol: str, destination: Callable[[Handshake], str], **details: Any) -> HttpResponse:
    secret = secrets.token_hex(24)
    handshake = Handshake(
        state=secrets.token_hex(24),
        protocol=protocol,
        nonce=secrets.token_hex(24),
        browser_digest=token_digest(secret),
        details=details,
        expires_at=timezone.now() + LIFETIME,
    )
    response = HttpResponseRedirect(destination(handshake))
    handshake.save(force_insert=True)
    response.set_cookie(
        _cookie_name(handshake),
        secret,
        max_age=2 * LIFETIME,
        secure=settings.BEHIND_HTTPS_PROXY,
        httponly=True,
        samesite="Lax",
    )
    return response


def awaiting(protocol: str, state: str) -> Handshake:
    if not (state.isalnum() and (found := _live(protocol).filter(state=state, ticket_digest=None).first())):
        raise spent()
    return found


def accept(handshake: Handshake, **details: Any) -> str:
    """Stores a verified answer and gives the ticket. A handshake takes one answer only."""
    ticket = secrets.token_hex(24)
    if not Handshake.objects.filter(pk=handshake.pk, ticket_digest=None).update(
        ticket_digest=token_digest(ticket),
        details=handshake.details | details,
        expires_at=timezone.now() + LIFETIME,
    ):
        raise spent()
    return ticket


def redeem(request: HttpRequest, protocol: str, ticket: str) -> Handshake:
    if not (handshake := _live(protocol).filter(ticket_digest=token_digest(ticket)).first()):
        raise spent()
    require_same_browser(request, handshake)
    return handshake


def require_same_browser(request: HttpRequest, handshake: Handshake) -> None:
    if token_digest(request.COOKIES.get(_cookie_name(handshake), "")) != handshake.browser_digest:
        raise NotAllowed(
            _("This sign-in began in another browser, or this one refuses cookies. Start again from here."),
            "other_browser",
        )


def finish(handshake: Handshake, response: HttpResponse) -> HttpResponse:
    response.delete_cookie(_cookie_name(handshake), samesite="Lax")
    Handshake.objects.filter(pk=handshake.pk).delete()
    return response


def spent() -> NotAllowed:
    return NotAllowed(_("This sign-in has expired or was already used. Start it again."), "spent")


def _live(protocol: str) -> QuerySet[Handshake]:
    return Handshake.objects.filter(protocol=protocol, expires_at__gt=timezone.now())


def _cookie_name(handshake: Handshake) -> str:
    # One for each handshake, as tabs may overlap. The prefix keeps other hosts on campus from setting it.
    return f"{'__Host-' if settings.BEHIND_HTTPS_PROXY else ''}podium_state_{handshake.state[:12]}"
