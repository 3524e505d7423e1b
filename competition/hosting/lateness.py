"""How late a piece of work is, and what that costs."""

from datetime import datetime, timedelta

from competition.hosting.models import Competition


def days_late(received_at: datetime, deadline: datetime) -> int:
    """Days begun. The deadline itself is the first late instant."""
    return max(0, (received_at - deadline) // timedelta(days=1) + 1)


def daily_penalty(competition: Competition) -> float:
    """The share of the grade that each late day costs: nothing without a late period."""
    return competition.late_penalty if competition.late_days else 0


def late_share(days: int, penalty_a_day: float) -> float:
    return min(1.0, days * penalty_a_day)
