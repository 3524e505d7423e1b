from collections.abc import Iterable
from copy import copy
from typing import Any

from django.dispatch import Signal
from django.utils import timezone

from competition.core.refusals import NotAllowed
from competition.courses.changes import apply_changes
from competition.hosting.access import Access
from competition.hosting.locking import locked, mark_changed
from competition.hosting.models import ALL_RULES
from competition.hosting.queries import require_publishable
from competition.hosting.schedule import (
    PENALTIES_LIFTED,
    check_schedule,
    lifts_penalties,
    publishing_obstacle,
    with_past_deadline_as_now,
)
from competition.hosting.slugs import save_with_slug, undoes_disguise
from scoring.language import _
from scoring.settings import Fixed, Setting, changed_settings

# Sent with `competition`, under its lock, once a deadline, late period or extension has changed. A receiver
# may refuse.
times_changed = Signal()
# Sent with `access` and the competition as it was `before`, under its lock.
settings_changed = Signal()


def change_settings(access: Access, **changes: Any) -> None:
    """Changes any of `ALL_RULES`."""
    access.require_instructor()
    competition = access.competition
    with locked(competition):
        changes = with_past_deadline_as_now(competition, changes)
        require_changeable(access, changed_settings(ALL_RULES, vars(competition), changes))
        check_schedule(competition, changes)
        before = copy(competition)
        apply_changes(access, competition, changes)
        if (competition.deadline, competition.late_days) != (before.deadline, before.late_days):
            times_changed.send(None, competition=competition)
        if lifts_penalties(before, competition):
            access.log(PENALTIES_LIFTED)
        if competition.title != before.title and (
            competition.published_at is None or undoes_disguise(competition.slug, competition.scoring.dataset)
        ):
            save_with_slug(competition)
        if competition.reveal_at != before.reveal_at or competition.deadline > before.deadline:
            competition.reveal_hold = ""  # staff have decided anew
            competition.save(update_fields=["reveal_hold"])
        elif competition.late_days < before.late_days:
            hold_overdue_reveal(access, _("The late period was shortened after the reveal time."))
        mark_changed(competition)
        settings_changed.send(None, access=access, before=before)


def require_changeable(access: Access, settings: Iterable[Setting]) -> None:
    """Refuses if publishing or the reveal has fixed any of these."""
    for each in settings:
        if each.fixed is Fixed.BY_REVEAL:
            access.require_unrevealed()
        elif each.fixed is Fixed.BY_PUBLISHING and access.competition.published_at:
            raise NotAllowed(
                _("This competition is published, so “{setting}” is fixed.", setting=each.label), "published"
            )


def close_now(access: Access) -> None:
    change_settings(access, deadline=timezone.now())


def hold_reveal(access: Access, reason: str) -> bool:
    """Makes a timed reveal wait until staff reveal or set new times, and says whether there was one to hold.

    Call with the competition locked.
    """
    competition = access.competition
    if (
        not (competition.reveal_at and competition.published_at)
        or access.is_revealed
        or competition.reveal_hold
    ):
        return False
    competition.reveal_hold = reason
    competition.save(update_fields=["reveal_hold"])
    access.log(_("Held the timed reveal. {reason}", reason=reason))
    return True


def hold_overdue_reveal(access: Access, reason: str) -> None:
    """For an edit that takes away what an overdue reveal was waiting for, and so would set it off."""
    if access.competition.reveal_at and access.competition.reveal_at <= timezone.now():
        hold_reveal(access, reason)


def mark_published(access: Access) -> bool:
    """Whether it was still a draft."""
    access.require_instructor()
    competition = access.competition
    with locked(competition):
        if competition.published_at:
            return False
        require_publishable(access)
        if obstacle := publishing_obstacle(competition):
            raise obstacle
        if undoes_disguise(competition.slug, competition.scoring.dataset):
            save_with_slug(competition)  # under release 0.1.0 a draft kept its first slug
        competition.published_at = timezone.now()
        competition.save(update_fields=["published_at"])
        access.log(_("Published the competition."))
    return True


def release_solution(access: Access) -> None:
    access.require_instructor()
    competition = access.competition
    with locked(competition):
        if not access.is_revealed:
            raise NotAllowed(_("The solution can be released only after the reveal."), "not_revealed")
        if competition.solution_released_at is None:
            competition.solution_released_at = timezone.now()
            competition.save(update_fields=["solution_released_at"])
            access.log(_("Released the solution to students."))
