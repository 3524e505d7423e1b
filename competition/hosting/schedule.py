"""What makes a competition's times acceptable."""

from typing import Any

from django.utils import timezone

from competition.core.refusals import Invalid
from competition.hosting.models import Competition
from competition.hosting.timeline import last_moment
from scoring.language import _


def with_past_deadline_as_now(competition: Competition, changes: dict[str, Any]) -> dict[str, Any]:
    """A past deadline means “close now”: uploads that were already taken still count."""
    now = timezone.now()
    if changes.get("deadline") is None or changes["deadline"] > now:
        return changes
    deadline = min(competition.deadline, now)
    opens_at = changes.get("opens_at", competition.opens_at)
    return changes | {"deadline": deadline, "opens_at": opens_at and min(opens_at, deadline)}


def check_schedule(competition: Competition) -> None:
    if competition.opens_at and competition.opens_at > competition.deadline:
        raise Invalid(_("The opening time must come before the deadline."), "opens_at")
    end = last_moment(competition)
    if competition.reveal_at and competition.reveal_at < end and end > timezone.now():
        raise Invalid(
            _("The reveal can't come before uploads end, on {end}.", end=competition.course.spell(end)),
            "reveal_at",
        )
