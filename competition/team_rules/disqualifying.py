"""Disqualifying a team, and reinstating it."""

from competition.core.refusals import Invalid, validate
from competition.hosting.access import Access
from competition.hosting.locking import locked, mark_changed
from competition.teams.queries import team_for_staff
from scoring.language import _


def disqualify(access: Access, team_id: int, reason: str) -> None:
    """The team leaves both boards and can't upload. Its submissions are kept."""
    access.require_instructor()
    if not reason.strip():
        raise Invalid(_("Give a reason. The team will see it."), "reason")
    _set_disqualified(access, team_id, reason.strip())


def reinstate(access: Access, team_id: int) -> None:
    access.require_instructor()
    _set_disqualified(access, team_id, "")


def _set_disqualified(access: Access, team_id: int, reason: str) -> None:
    with locked(access.competition):
        team = team_for_staff(access, team_id)
        if team.disqualified_reason == reason:
            return
        team.disqualified_reason = reason
        validate(team)
        team.save(update_fields=["disqualified_reason"])
        mark_changed(access.competition)
        access.log(
            _("Disqualified the team “{team}”: {reason}", team=team, reason=reason)
            if reason
            else _("Reinstated the team “{team}”.", team=team)
        )
