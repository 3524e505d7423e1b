"""How many more submissions a team may make."""

from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

from competition.core.models import Status
from competition.core.refusals import QuotaUsed
from competition.hosting.models import Competition
from competition.submissions.models import Purpose
from competition.teams.models import Team


@dataclass(frozen=True)
class Quota:
    daily_limit: int
    used_today: int
    total_limit: int | None
    used_in_all: int
    extra_left: int
    resets_at: datetime

    @property
    def total_is_used(self) -> bool:
        return self.total_limit is not None and self.used_in_all >= self.total_limit

    @property
    def remaining(self) -> int:
        today = max(0, self.daily_limit - self.used_today) + self.extra_left
        return today if self.total_limit is None else max(0, min(today, self.total_limit - self.used_in_all))


def next_midnight(moment: datetime, zone: ZoneInfo) -> datetime:
    """By the calendar, as days last 23 or 25 hours when the clocks change."""
    tomorrow = moment.astimezone(zone).date() + timedelta(days=1)
    return datetime.combine(tomorrow, time(), zone).astimezone(UTC)


def quota_at(competition: Competition, team: Team | None, moment: datetime, purpose: Purpose) -> Quota:
    """Practice has a daily count of its own, and no total.

    Extra submissions granted by staff raise the total, and are spent on days past the daily limit.
    """
    zone, limit = competition.course.zone, competition.daily_limit
    counted = team.submissions.filter(purpose=purpose).exclude(status=Status.FAILED) if team else None
    times = [] if counted is None else counted.values_list("received_at", flat=True)
    by_day = Counter(received_at.astimezone(zone).date() for received_at in times)
    is_entry = purpose == Purpose.ENTRY
    extra = team.extra_quota if team and is_entry else 0
    return Quota(
        daily_limit=limit,
        used_today=by_day[moment.astimezone(zone).date()],
        total_limit=competition.total_limit + extra if competition.total_limit and is_entry else None,
        used_in_all=by_day.total(),
        extra_left=max(0, extra - sum(max(0, used - limit) for used in by_day.values())),
        resets_at=next_midnight(moment, zone),
    )


def require_quota(competition: Competition, team: Team | None, moment: datetime, purpose: Purpose) -> None:
    quota = quota_at(competition, team, moment, purpose)
    if quota.total_is_used:
        raise QuotaUsed(f"Your team has used its limit of {quota.total_limit} for this competition.")
    if not quota.remaining:
        raise QuotaUsed(
            f"Your team has used today's limit of {quota.daily_limit}. "
            f"The quota resets on {competition.course.spell(quota.resets_at)}."
        )
