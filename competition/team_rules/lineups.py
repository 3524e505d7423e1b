"""Who is in which team: as a student may see it, and as staff may."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated

from django.db.models import Count
from django.utils import timezone
from pydantic import Field

from competition.core.models import Status
from competition.core.refusals import NotAllowed
from competition.courses.models import Membership, Role
from competition.hosting.access import Access
from competition.submissions.models import Purpose
from competition.submissions.quota import counted_submissions, quota_so_far
from competition.team_rules.invitations import require_student
from competition.team_rules.leaving import needs_approval
from competition.team_rules.lookalikes import skeletons, tidy_name
from competition.team_rules.merging import require_acceptable
from competition.team_rules.team_names import reserved_names
from competition.team_rules.window import window_obstacle
from competition.teams.models import Invitation, LeaveRequest, Team, TeamMember
from competition.teams.queries import (
    active_members,
    invitations_to,
    members_by_team,
    own_team,
    team_for_staff,
    team_size,
)
from scoring.language import _

UNNAMED = _("A student who has set no name")


@dataclass(frozen=True)
class SentInvitation:
    id: int
    to: str


@dataclass(frozen=True)
class ReceivedInvitation:
    id: int
    team: str
    size: int
    obstacle: Annotated[str, Field(description="Why it can't be accepted now; empty if it can")]


@dataclass(frozen=True)
class OwnTeam:
    """A student's view of their team. It names teammates and nobody else, and gives nobody's address."""

    name: Annotated[str | None, Field(description="Null until you have a team")]
    teammates: list[str]
    counted: Annotated[int, Field(description="Submissions that count towards a merge")]
    quota_so_far: Annotated[
        int, Field(description="The most that two teams may have counted, to merge today")
    ]
    extension: datetime | None
    extra_quota: int
    disqualified_reason: str
    obstacle: Annotated[str, Field(description="Why you can't invite, accept or leave now; empty if you can")]
    leaving_needs_approval: bool
    leave_request: Annotated[str, Field(json_schema_extra={"enum": ["", *LeaveRequest.values]})]
    sent: list[SentInvitation]
    received: list[ReceivedInvitation]


@dataclass(frozen=True)
class Lineup:
    """A team with its members or, with no team, a student who has none yet."""

    team: Team | None
    members: list[Membership]
    entries: int = 0

    def matches(self, search: str) -> bool:
        people = (text for one in self.members for text in (one.name, one.email, one.student_id, one.section))
        return any(search.casefold() in text.casefold() for text in (str(self.team or ""), *people))


def own_lineup(access: Access) -> OwnTeam:
    require_student(access)
    competition, team, now = access.competition, own_team(access), timezone.now()
    obstacle = str(window_obstacle(competition, now) or "")
    if team and team.disqualified_reason:
        obstacle = _("Your team was disqualified, so it can't change.")
    seats = active_members(competition).filter(team=team).order_by("pk")
    others = list(seats.exclude(user=access.user).values_list("user__name", flat=True))
    reserved = reserved_names(competition) if others else set()
    request = seats.filter(user=access.user).values_list("leave_request", flat=True).first()
    sent = team.invitations.order_by("pk") if team and not obstacle else []
    received = [] if obstacle else invitations_to(competition, access.user)
    return OwnTeam(
        name=team.name if team else None,
        teammates=[_as_teammate(name, reserved) for name in others],
        counted=counted_submissions([team] if team else [], Purpose.ENTRY).filter(uses_extra=False).count(),
        quota_so_far=quota_so_far(competition, min(now, competition.deadline)),
        extension=team.extension if team else None,
        extra_quota=team.extra_quota if team else 0,
        disqualified_reason=team.disqualified_reason if team else "",
        obstacle=obstacle,
        leaving_needs_approval=needs_approval(team),
        leave_request=request if request and others and not access.is_revealed else "",
        sent=[SentInvitation(one.pk, one.addressee) for one in sent],
        received=[_received(access, invitation, team) for invitation in received],
    )


def _as_teammate(name: str, reserved: set[str]) -> str:
    """The name to show. A student may truly be staff's namesake, so such a name is marked and not refused."""
    name = tidy_name(name)
    return _("{name} (student)", name=name) if skeletons(name) & reserved else name or UNNAMED


def _received(access: Access, invitation: Invitation, own: Team | None) -> ReceivedInvitation:
    inviter, obstacle = invitation.team, ""
    try:
        require_acceptable(access.competition, inviter, own)
    except NotAllowed as refusal:
        obstacle = str(refusal)
    return ReceivedInvitation(invitation.pk, inviter.name, team_size(access.competition, inviter), obstacle)


def lineups(access: Access) -> list[Lineup]:
    """Every team by name, and then every student who has none."""
    access.require_staff()
    found = _of_teams(access, list(access.competition.teams.all()))
    placed = TeamMember.objects.filter(competition=access.competition).values("user")
    alone = access.course.memberships.active().filter(role=Role.STUDENT).exclude(user__in=placed)
    return sorted(found, key=lambda lineup: str(lineup.team).casefold()) + [
        Lineup(None, [one])
        for one in sorted(alone.select_related("user"), key=lambda one: str(one).casefold())
    ]


def lineup_of(access: Access, team_id: int) -> Lineup:
    return _of_teams(access, [team_for_staff(access, team_id)])[0]


def _of_teams(access: Access, teams: list[Team]) -> list[Lineup]:
    only = teams[0] if len(teams) == 1 else None
    entries = (only or access.competition).submissions.entries().exclude(status=Status.FAILED)
    members = members_by_team(access, [only.pk] if only else None)
    counts = dict(entries.values_list("team").annotate(Count("pk")))
    return [Lineup(team, members.get(team.pk, []), counts.get(team.pk, 0)) for team in teams]
