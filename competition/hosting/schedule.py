"""What makes a competition's times acceptable, and what a change of them does at once."""

from copy import copy
from typing import Any

from django.utils import timezone

from competition.core.refusals import Invalid, validate
from competition.hosting.models import Competition, TeamMode
from competition.hosting.timeline import Phase, last_moment, merging_ends, phase_at
from scoring.language import _

PENALTIES_LIFTED = _("With no late period, late uploads that were already taken count with no penalty.")


def with_past_deadline_as_now(competition: Competition, changes: dict[str, Any]) -> dict[str, Any]:
    """A past deadline means “close now”: uploads that were already taken still count."""
    now = timezone.now()
    if changes.get("deadline") is None or changes["deadline"] > now:
        return changes
    deadline = min(competition.deadline, now)
    opens_at = changes.get("opens_at", competition.opens_at)
    return changes | {"deadline": deadline, "opens_at": opens_at and min(opens_at, deadline)}


def check_schedule(competition: Competition, changes: dict[str, Any]) -> Competition:
    """Refuses changes that would put the times out of order, and returns a copy with the changes made.

    Each rule looks only at changes that bear on it, so times that were already out of order, or have simply
    passed, never stand in the way of another edit.
    """
    new, now, format_time = copy(competition), timezone.now(), competition.course.format_time
    changed = {name for name, value in changes.items() if getattr(competition, name) != value}
    vars(new).update(changes)
    validate(new)
    if changed & {"opens_at", "deadline"} and new.opens_at and new.opens_at > new.deadline:
        raise Invalid(_("The opening time must come before the deadline."), "opens_at")
    if new.reveal_at and "reveal_at" in changed and new.reveal_at <= now:
        raise Invalid(
            _("This reveal time has passed. To reveal now, use the Reveal button or the API's /reveal."),
            "reveal_at",
        )
    end = last_moment(new)
    moves_reveal_ahead = "reveal_at" in changed or end > last_moment(competition)
    if new.reveal_at and moves_reveal_ahead and end > max(new.reveal_at, now):
        raise Invalid(
            _("The reveal can't come before uploads end, on {end}.", end=format_time(end)), "reveal_at"
        )
    if new.merge_opens_at and new.merge_opens_at >= merging_ends(new):
        is_used = new.team_mode == TeamMode.INVITED
        if changed & {"merge_opens_at", "merge_closes_at"} or (is_used and "team_mode" in changed):
            raise Invalid(_("Merging must open before it closes, and before the deadline."), "merge_opens_at")
        # Closing now is never refused: teams are fixed from then on anyway.
        if is_used and "deadline" in changed and now < new.deadline <= new.merge_opens_at:
            raise Invalid(
                _(
                    "Teams can form only from {start}, so the deadline must come later. Or change that time "
                    "first, in the team rules.",
                    start=format_time(new.merge_opens_at),
                ),
                "deadline",
            )
    return new


def publishing_obstacle(competition: Competition) -> Invalid | None:
    """Why a draft's times forbid publishing: it would be revealed without anyone having had a chance."""
    if competition.reveal_at and (end := last_moment(competition)) <= timezone.now():
        return Invalid(
            _(
                "Uploads ended on {end}, so the reveal time would reveal it for good before anyone could "
                "submit. Set later times, or no reveal time.",
                end=competition.course.format_time(end),
            ),
            "reveal_at",
        )
    return None


def immediate_effects(competition: Competition, changes: dict[str, Any]) -> list[str]:
    """What these changes would open or close at this moment, in sentences for a page that asks first."""
    if competition.revealed_at:
        return []
    new = check_schedule(competition, with_past_deadline_as_now(competition, changes))
    now, format_time, effects = timezone.now(), competition.course.format_time, []
    before, after = phase_at(competition, now), phase_at(new, now)
    if new.deadline != competition.deadline and new.deadline <= now:
        effects.append(
            _(
                "The deadline moves to this moment. Uploads already taken still count, and extensions "
                "still run."
            )
        )
    if after != before:
        effects.append(
            {
                Phase.UPCOMING: _("Students can neither get the data nor upload until the opening time."),
                Phase.OPEN: _("Students can upload from now until {end}.", end=format_time(new.deadline)),
                Phase.LATE: _(
                    "Late uploads are taken until {end}, and the reveal waits for that.",
                    end=format_time(last_moment(new)),
                ),
                Phase.CLOSED: _("Uploads end now, except for teams with an extension."),
            }[after]
        )
    if competition.outcomes_known_at and new.deadline > max(competition.deadline, now):
        effects.append(_("Outcomes are known already, so students may be able to look them up."))
    if after.has_opened and not before.has_opened:
        effects.append(_("Students get the data at once, which can't be undone."))
    if lifts_penalties(competition, new):
        effects.append(PENALTIES_LIFTED)
    return effects


def lifts_penalties(before: Competition, after: Competition) -> bool:
    is_past_deadline = phase_at(before, timezone.now()) in (Phase.LATE, Phase.CLOSED)
    return is_past_deadline and before.late_days > 0 and after.late_days == 0
