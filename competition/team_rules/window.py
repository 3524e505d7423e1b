"""How teams form in a competition, and when students may change them."""

from dataclasses import replace
from datetime import datetime
from typing import Any

from competition.core.refusals import NotAllowed
from competition.hosting.access import Access
from competition.hosting.actions import change_settings
from competition.hosting.locking import locked
from competition.hosting.models import Competition, TeamMode
from competition.hosting.timeline import merging_ends, merging_is_open
from competition.leagues.queries import later_drafts
from competition.teams.models import Invitation
from scoring.language import _


def change_team_rules(access: Access, **changes: Any) -> None:
    """Teams that exist stay as they are. In a league, their mode and size hold for later drafts too."""
    access.require_instructor()
    competition = access.competition
    with locked(competition):
        access.require_unrevealed()
        change_settings(access, **changes)
        if competition.team_mode != TeamMode.INVITED:
            Invitation.objects.filter(team__competition=competition).delete()
        if lasting := {name: changes[name] for name in ("team_mode", "max_team_size") if name in changes}:
            for draft in later_drafts(competition):
                change_settings(replace(access, competition=draft), **lasting)


def window_obstacle(competition: Competition, moment: datetime) -> NotAllowed | None:
    """Why students can't invite, accept or leave at this moment."""
    if merging_is_open(competition, moment):
        return None
    format_time, end = competition.course.format_time, merging_ends(competition)
    if competition.team_mode == TeamMode.SOLO:
        return NotAllowed(_("Everyone works alone in this competition."), "solo")
    if competition.team_mode == TeamMode.ASSIGNED:
        return NotAllowed(_("Staff assign the teams in this competition."), "assigned")
    if competition.merge_opens_at and moment < min(competition.merge_opens_at, end):
        opens = format_time(competition.merge_opens_at)
        message = _("Everyone works alone until {opens}. Then you can form teams.", opens=opens)
        return NotAllowed(message, "merging_not_open")
    return NotAllowed(_("Teams have been fixed since {end}.", end=format_time(end)), "merging_closed")
