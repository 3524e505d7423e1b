"""How many more submissions a team may make.

Extra submissions that staff grant are a pot of their own, drawn on once a regular limit is reached.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

from django.db.models import QuerySet

from competition.core.models import Status
from competition.core.prepared import prepared
from competition.core.refusals import QuotaUsed
from competition.hosting.models import Competition
from competition.submissions.models import Charge, Purpose, Submission, SubmissionQuerySet
from competition.teams.models import Team
from scoring.language import _


@dataclass(frozen=True)
class Quota:
    daily_limit: int
    used_today: int
    total_limit: int | None
    used_in_all: int
    regular_left: int
    extra_left: int
    resets_at: datetime
    total_is_used: bool

    @property
    def remaining(self) -> int:
        return self.regular_left + self.extra_left


def next_midnight(moment: datetime, zone: ZoneInfo) -> datetime:
    """The start of the next day by the calendar, as days last 23 or 25 hours when the clocks change."""
    tomorrow = moment.astimezone(zone).date() + timedelta(days=1)
    return datetime.combine(tomorrow, time(), zone).astimezone(UTC)


def counted_submissions(teams: Sequence[Team], purpose: str) -> SubmissionQuerySet:
    """What counts against the teams' quota, each once: their own, and those of teams their members left."""
    # A union and not an OR, which PostgreSQL would answer by reading every submission.
    own = Submission.objects.filter(team__in=teams).values("pk")
    counted = own.union(Charge.objects.filter(team__in=teams).values("submission"))
    return Submission.objects.filter(pk__in=counted, purpose=purpose).exclude(status=Status.FAILED)


@prepared
def _counted(team_id: int, purpose: str) -> QuerySet[Submission, tuple[datetime, bool, int | None]]:
    return counted_submissions([Team(pk=team_id)], purpose).values_list("received_at", "uses_extra", "team")


def quota_so_far(competition: Competition, moment: datetime) -> int:
    """The most entries that one team can have made, with no extra quota, by the end of this day."""
    zone, published = competition.course.zone, competition.published_at or moment
    start = max(published, competition.opens_at or published)
    days = max(1, (moment.astimezone(zone).date() - start.astimezone(zone).date()).days + 1)
    most = competition.daily_limit * days
    return min(most, competition.total_limit or most)


def excess_since(
    competition: Competition, start: datetime, times: Sequence[datetime], moment: datetime
) -> int:
    """By how many the entries sent at `times` run over the daily limits from `start`'s day to `moment`'s.

    A day's excess is carried to the next, and its unused quota is lost, as for a team that stayed together.
    Below zero, it is the room left on the last day.
    """
    zone, excess = competition.course.zone, 0
    sent = Counter(at.astimezone(zone).date() for at in times)
    first, last = (at.astimezone(zone).date() for at in (min(start, moment), moment))
    for day in range((last - first).days + 1):
        excess = max(excess, 0) + sent[first + timedelta(days=day)] - competition.daily_limit
    return excess


def quota_at(competition: Competition, team: Team | None, moment: datetime, purpose: Purpose) -> Quota:
    """The team's quota at a moment. Practice has a daily count of its own, and no total."""
    zone, limit, is_entry = competition.course.zone, competition.daily_limit, purpose == Purpose.ENTRY
    today = moment.astimezone(zone).date()
    counted = _counted(team.pk, purpose) if team else []
    rows = [
        (received_at.astimezone(zone).date() == today, uses_extra, team_id)
        for received_at, uses_extra, team_id in counted
    ]
    regular = [is_today for is_today, uses_extra, _ in rows if not uses_extra]
    total = competition.total_limit if is_entry else None
    left = [limit - sum(regular), *([total - len(regular)] if total else [])]
    extra_left = 0
    if team and is_entry:
        extra_left = max(0, team.extra_quota - sum(extra for _, extra, pk in rows if pk == team.pk))
        if team.regrouped_at and team.regrouped_at.astimezone(zone).date() >= today:
            # Two histories from earlier days can fill the quota so far, today's share included.
            left.append(quota_so_far(competition, moment) - len(regular))
            if team.parted_at:
                times = [received_at for received_at, uses_extra, _ in counted if not uses_extra]
                left.append(-excess_since(competition, team.parted_at, times, moment))
    return Quota(
        daily_limit=limit,
        used_today=sum(is_today for is_today, _, _ in rows),
        total_limit=total and total + len(rows) - len(regular) + extra_left,
        used_in_all=len(rows),
        regular_left=max(0, min(left)),
        extra_left=extra_left,
        resets_at=next_midnight(moment, zone),
        total_is_used=total is not None and len(regular) >= total and not extra_left,
    )


def require_quota(competition: Competition, team: Team | None, moment: datetime, purpose: Purpose) -> Quota:
    quota = quota_at(competition, team, moment, purpose)
    if quota.total_is_used:
        raise QuotaUsed(
            _(
                "Your team has used its limit of {total_limit} for this competition.",
                total_limit=quota.total_limit,
            )
        )
    if not quota.remaining:
        used = (
            _("Your team has used today's limit of {daily_limit}.", daily_limit=quota.daily_limit)
            if quota.used_today >= quota.daily_limit
            else _("Together, your team's members have used all of one team's quota so far.")
        )
        resets_at = competition.course.format_time(quota.resets_at)
        raise QuotaUsed(_("{used} The quota resets on {resets_at}.", used=used, resets_at=resets_at))
    return quota
