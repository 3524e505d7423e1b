"""Rate limits, counted in the database so that they hold across processes and without Redis."""

import hashlib
import math
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from competition.core.models import RateLimitCounter
from competition.core.prepared import prepared
from competition.core.refusals import TooOften
from competition.core.transactions import delete_if_any
from scoring.language import _


@dataclass(frozen=True)
class RateLimit:
    """Allows `maximum` in a window that opens with the first one counted."""

    what: str
    maximum: float
    window: timedelta

    def check(self, who: object) -> None:
        now = timezone.now()
        for amount, until in _counter(self._key(who)):
            if amount >= self.maximum and until > now:
                seconds = math.ceil((until - now).total_seconds())
                raise TooOften(
                    _("Too many {what}. Try again in {wait}.", what=self.what, wait=_format_wait(seconds)),
                    seconds,
                )

    def count(self, who: object, amount: float = 1) -> None:
        key, now = self._key(who), timezone.now()
        with transaction.atomic():
            RateLimitCounter.objects.filter(key=key, until__lte=now).delete()
            RateLimitCounter.objects.bulk_create(
                [RateLimitCounter(key=key, until=now + self.window)], ignore_conflicts=True
            )
            RateLimitCounter.objects.filter(key=key).update(amount=F("amount") + amount)

    def _key(self, who: object) -> str:
        # Hashed, as it may be an address, or a password typed into the wrong box.
        return hashlib.sha256(repr((self.what, self.maximum, who)).encode()).hexdigest()


@prepared
def _counter(key: str) -> QuerySet[RateLimitCounter, tuple[float, datetime]]:
    return RateLimitCounter.objects.filter(key=key).values_list("amount", "until")


def delete_old_counters() -> None:
    delete_if_any(RateLimitCounter.objects.filter(until__lt=timezone.now() - timedelta(hours=1)))


def _format_wait(seconds: int) -> str:
    return (
        _("{seconds} s", seconds=seconds)
        if seconds <= 90
        else _("{minutes} minutes", minutes=math.ceil(seconds / 60))
    )
