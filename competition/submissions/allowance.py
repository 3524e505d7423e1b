"""Refused uploads and file checks cost no quota, so they have limits of their own: one student's script
must not keep everyone else's uploads waiting."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from competition.core.throttling import RateLimit
from competition.hosting.access import Access
from scoring.faults import Refusal
from scoring.language import _

FILES = RateLimit(_("file checks and refused files"), 100, timedelta(minutes=1))
SECONDS = RateLimit(_("large files checked or refused"), 20, timedelta(minutes=1))


@contextmanager
def reading_allowance(access: Access, *, only_if_refused: bool) -> Iterator[None]:
    who = access.user.pk
    FILES.check(who)
    SECONDS.check(who)
    started, counts = time.monotonic(), not only_if_refused
    try:
        yield
    except Refusal:
        counts = True
        raise
    finally:
        if counts:
            FILES.count(who)
            SECONDS.count(who, time.monotonic() - started)
