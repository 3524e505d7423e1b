"""Leaving a team. One that has submissions is left only with staff's approval, as its models go along."""

from competition.core.refusals import NotReady, or_not_found
from competition.courses.models import Membership
from competition.hosting.access import Access
from competition.hosting.locking import locked
from competition.team_rules.invitations import require_student, team_free_to_change
from competition.team_rules.merging import require_may_split, split_off
from competition.teams.models import LeaveRequest, Team, TeamMember
from competition.teams.queries import team_for_staff
from scoring.language import _


def needs_approval(team: Team | None) -> bool:
    return team is not None and team.submissions.entries().exists()


def leave_team(access: Access) -> Team | None:
    """Returns the student's new team, or None if they have asked staff and must wait."""
    with locked(access.competition):
        team = team_free_to_change(access)
        if not needs_approval(team):
            return split_off(access, team, access.user)
        require_may_split(access, team, access.user)
        seat = team.members.get(user=access.user)
        if seat.leave_request != LeaveRequest.PENDING:
            _set_request(seat, LeaveRequest.PENDING)
            access.log(
                _("{member} asked to leave the team “{team}”.", member=_member(access, seat), team=team)
            )
    return None


def withdraw_leave_request(access: Access) -> None:
    require_student(access)
    with locked(access.competition):
        TeamMember.objects.filter(competition=access.competition, user=access.user).update(leave_request="")


def remove_member(access: Access, team_id: int, user_id: int) -> Team:
    """Takes a student out, whether or not they asked, and returns their new team."""
    with locked(access.competition):
        seat = _seat(access, team_id, user_id)
        return split_off(access, seat.team, seat.user)


def approve_leave_request(access: Access, team_id: int, user_id: int) -> Team:
    with locked(access.competition):
        seat = _pending_seat(access, team_id, user_id)
        return split_off(access, seat.team, seat.user)


def decline_leave_request(access: Access, team_id: int, user_id: int) -> None:
    with locked(access.competition):
        seat = _pending_seat(access, team_id, user_id)
        _set_request(seat, LeaveRequest.DECLINED)
        access.log(
            _(
                "Declined the request of {member} to leave the team “{team}”.",
                member=_member(access, seat),
                team=seat.team,
            )
        )


def _seat(access: Access, team_id: int, user_id: int) -> TeamMember:
    team = team_for_staff(access, team_id)
    access.require_unrevealed()
    return or_not_found(team.members.filter(user=user_id).first(), _("The team has no such member."))


def _pending_seat(access: Access, team_id: int, user_id: int) -> TeamMember:
    if (seat := _seat(access, team_id, user_id)).leave_request != LeaveRequest.PENDING:
        raise NotReady(_("This request to leave has been withdrawn or answered."), "no_request")
    return seat


def _set_request(seat: TeamMember, state: LeaveRequest) -> None:
    seat.leave_request = state
    seat.save(update_fields=["leave_request"])


def _member(access: Access, seat: TeamMember) -> Membership:
    return access.course.memberships.get(user=seat.user_id)
