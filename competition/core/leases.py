"""How a worker takes a row of work, keeps it, and gives it up.

A claim is a conditional update that sets a lease and raises the attempt number. The worker renews the
lease while it lives. If it dies, the lease runs out and another worker takes the row, a few times at most.
When it is another server that fails, the row is postponed instead, for longer each time.
"""

import logging
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache
from typing import Any, Generic, TypeVar

from django.db import close_old_connections
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from competition.core.models import MAX_TRIES, Status, Work
from competition.core.outages import is_outage
from competition.core.prepared import prepared
from competition.core.transactions import write_transaction

logger = logging.getLogger(__name__)

LEASE = timedelta(seconds=10)
RETRY_DELAY = timedelta(seconds=3)
# Past this a lease is no longer renewed, so that a hung thread can't hold a row for ever.
MAX_HOLD_SECONDS = 2 * 3600
MAX_OUTAGE_SECONDS = 3600
# A postponed row waits for half its age, within these bounds, and fails once it is older than the third.
MIN_POSTPONEMENT = timedelta(seconds=30)
MAX_POSTPONEMENT = timedelta(hours=1)
GIVE_UP_AFTER = timedelta(days=3)

W = TypeVar("W", bound=Work)

_ALL = Q()

stopping = threading.Event()
_held: "dict[Claim[Any], HeldClaim]" = {}


class TryAgainLater(Exception):
    """Another server, such as the mail server or an LMS, has failed in a way that may pass."""


@dataclass(frozen=True)
class Claim(Generic[W]):
    model: type[W]
    pk: int
    attempt: int

    def finish(self, status: Status = Status.DONE, **fields: object) -> bool:
        """Ends the work, if the claim is still held. Write the result in the same transaction, and only if
        so."""
        return bool(self._row().update(status=status, lease_until=None, **fields))

    def renew(self) -> bool:
        """Extends the lease, and says whether the claim was still held."""
        return bool(self._row().filter(lease_until__isnull=False).update(lease_until=timezone.now() + LEASE))

    def postpone(self, **fields: object) -> None:
        """Give the row up until later without using one of its tries, or fail it if it is too old."""
        now = timezone.now()
        age = now - (self._row().values_list("queued_at", flat=True).first() or now)
        if age > GIVE_UP_AFTER:
            self.finish(Status.FAILED, **fields)
        else:
            until = now + min(max(age / 2, MIN_POSTPONEMENT), MAX_POSTPONEMENT)
            # The new attempt number keeps a renewal that is under way from cutting the wait short.
            self._row().update(
                lease_until=until, attempt=self.attempt + 1, tries_left=F("tries_left") + 1, **fields
            )

    def retry_later(self) -> None:
        self._row().update(lease_until=timezone.now() + RETRY_DELAY)

    def hand_back(self) -> None:
        """Give the row up without using one of its tries."""
        self._row().update(lease_until=None, tries_left=F("tries_left") + 1)

    def _row(self) -> QuerySet[W]:
        return self.model._default_manager.filter(pk=self.pk, attempt=self.attempt, status=Status.PENDING)


@dataclass
class HeldClaim:
    """What this process knows of a claim that it is working on."""

    since: float
    max_seconds: float = MAX_HOLD_SECONDS
    is_lost: bool = False


def due(model: type[W], now: datetime | None = None) -> QuerySet[W]:
    unclaimed = Q(lease_until=None) | Q(lease_until__lt=now or timezone.now())
    return model._default_manager.filter(unclaimed, status=Status.PENDING)


def postponed(model: type[W]) -> QuerySet[W]:
    """The rows that wait for longer than any lease lasts, and so are in nobody's hands."""
    beyond = timezone.now() + 1.5 * LEASE
    return model._default_manager.filter(status=Status.PENDING, lease_until__gt=beyond)


def claim_next(model: type[W], only: Q = _ALL) -> Claim[W] | None:
    while candidates := _first_due(model, only)(timezone.now()):
        with write_transaction():
            for pk, attempt, tries_left in candidates:
                row = due(model).filter(pk=pk, attempt=attempt)
                if not tries_left:
                    row.update(status=Status.FAILED, lease_until=None)
                elif row.update(
                    attempt=attempt + 1, tries_left=tries_left - 1, lease_until=timezone.now() + LEASE
                ):
                    return Claim(model, pk, attempt + 1)
    return None


@cache
def _first_due(model: type[Work], only: Q) -> Callable[[datetime], list[tuple[int, int, int]]]:
    """A query for the first few due rows, as other workers may be after the same ones."""

    def first(now: datetime) -> QuerySet[Any, tuple[int, int, int]]:
        rows = due(model, now).filter(only).order_by(*model.work_order)
        return rows.values_list("pk", "attempt", "tries_left")[:8]

    return prepared(first, keep_plan=False)


def process_due(model: type[W], handle: Callable[[Claim[W]], None], only: Q = _ALL) -> None:
    """Handle every due row, oldest first."""
    while not stopping.is_set() and (claim := claim_next(model, only)):
        _held[claim] = HeldClaim(time.monotonic())
        try:
            _handle_through_outages(claim, handle)
        except Exception:
            logger.exception("%s %s failed on attempt %s", model.__name__, claim.pk, claim.attempt)
            claim.retry_later()
        finally:
            del _held[claim]


def _handle_through_outages(claim: Claim[W], handle: Callable[[Claim[W]], None]) -> None:
    """Retries the handler during an outage, which is not this row's fault and must not use up its tries."""
    give_up_at = time.monotonic() + MAX_OUTAGE_SECONDS
    while True:
        try:
            return handle(claim)
        except Exception as error:
            if not is_outage(error) or time.monotonic() > give_up_at:
                raise
            logger.warning("%s %s waits for an outage to end: %s", claim.model.__name__, claim.pk, error)
        if stopping.wait(RETRY_DELAY.total_seconds()):
            return None
        close_old_connections()


def hold_of(claim: Claim[Any]) -> HeldClaim:
    return _held[claim]


def renew_held_leases() -> None:
    for claim, hold in list(_held.items()):
        if 1 < time.monotonic() - hold.since < hold.max_seconds and not claim.renew():
            hold.is_lost = True


def renew_leases_until(finished: threading.Event) -> None:
    """Renews the held leases, on a thread with no other duty, so that nothing slow lets one run out."""
    while not finished.wait(LEASE.total_seconds() / 5):
        try:
            close_old_connections()
            renew_held_leases()
        except Exception as error:
            logger.warning("Leases could not be renewed: %s", type(error).__name__)


def start_again(rows: QuerySet[W]) -> int:
    """Make rows pending with fresh tries. Whoever is working on one now loses the claim."""
    return rows.update(
        status=Status.PENDING,
        lease_until=None,
        tries_left=MAX_TRIES,
        attempt=F("attempt") + 1,
        queued_at=timezone.now(),
    )
