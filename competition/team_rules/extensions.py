"""Exceptions for one team: a deadline of its own, extra submissions, and disqualification."""

from datetime import datetime, timedelta
from typing import Any

from django.db.models import Q
from django.utils import timezone

from competition.core.refusals import Invalid, validate
from competition.hosting.access import Access
from competition.hosting.actions import hold_overdue_reveal, times_changed
from competition.hosting.locking import locked, mark_changed
from competition.hosting.timeline import deadline_with
from competition.teams.actions import ensure_team
from competition.teams.models import Team
from competition.teams.queries import last_moment_of_anyone, student_for_staff, team_for_staff
from scoring.language import _


def set_exceptions(access: Access, team_id: int, **changes: Any) -> Team:
    """Changes `extension`, `extra_quota` or both."""
    with locked(access.competition):
        team = team_for_staff(access, team_id)
        access.require_unrevealed()
        extension, extra_quota = team.extension, team.extra_quota
        end = last_moment_of_anyone(access.competition)
        team.extension = changes.get("extension", extension)
        team.extra_quota = changes.get("extra_quota", extra_quota)
        validate(team)
        if team.extension != extension:
            team.extension = _checked_extension(access, team, extension)
        team.save(update_fields=["extension", "extra_quota"])
        if team.extension != extension:
            mark_changed(access.competition)  # the deadline decides which files are late, and so the picks
            times_changed.send(None, competition=access.competition)
            until = access.course.format_time(deadline_with(access.competition, team.extension))
            access.log(_("Set the deadline of the team “{team}” to {until}.", team=team, until=until))
            if last_moment_of_anyone(access.competition) <= timezone.now() < end:
                hold_overdue_reveal(access, _("The last extension was cut short after the reveal time."))
        if team.extra_quota != extra_quota:
            access.log(
                _(
                    "Changed the extra submissions of “{team}” from {before} to {after}.",
                    team=team,
                    before=extra_quota,
                    after=team.extra_quota,
                )
            )
    return team


def set_student_exceptions(access: Access, user_id: int, **changes: Any) -> Team:
    """Sets the exceptions of the student's team, which is made if they have none yet."""
    with locked(access.competition):
        team = ensure_team(access.competition, student_for_staff(access, user_id).user)
        return set_exceptions(access, team.pk, **changes)


def _checked_extension(access: Access, team: Team, before: datetime | None) -> datetime | None:
    """The new extension, which ends no earlier than the last upload that was in time under the old."""
    competition = access.competition
    if team.extension and team.extension <= competition.deadline:
        raise Invalid(
            _(
                "An extension must end after the deadline, {deadline}.",
                deadline=access.course.format_time(competition.deadline),
            ),
            "extension",
        )
    if (
        competition.outcomes_known_at
        and team.extension
        and team.extension > deadline_with(competition, before)
    ):
        raise Invalid(
            _("Outcomes are known, and a team with more time could look them up. Override its grade."),
            "extension",
        )
    cut = Q(
        received_at__gte=deadline_with(competition, team.extension),
        received_at__lt=deadline_with(competition, before),
    )
    times = list(team.submissions.entries().filter(cut).values_list("received_at", flat=True))
    return max(times) + timedelta(microseconds=1) if times else team.extension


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
