"""A student's own team, and the rules by which teams form."""

from datetime import datetime
from typing import Literal

from ninja import Field, Schema, Status

from competition.api.auth import Request, Router
from competition.api.schemas import Input, with_settings
from competition.hosting.access import Access
from competition.hosting.models import TEAM_RULES
from competition.team_rules import invitations, leaving, merging, team_names
from competition.team_rules.lineups import own_lineup
from competition.team_rules.window import change_team_rules

router = Router(tags=["Teams"])

_TEAM = "/competitions/{slug:slug}/team"


@with_settings(TEAM_RULES)
class TeamRules(Input):
    """Only the fields that are sent are used."""


@with_settings(TEAM_RULES)
class TeamRulesOut(Schema):
    pass


class SentOut(Schema):
    id: int
    to: str


class ReceivedOut(Schema):
    id: int
    team: str
    size: int
    obstacle: str = Field(description="Why it can't be accepted now; empty if it can")


class OwnTeamOut(Schema):
    name: str | None = Field(description="Null until you have a team")
    teammates: list[str]
    counted: int = Field(description="Submissions that count towards a merge")
    quota_so_far: int = Field(description="The most that two teams may have counted, to merge today")
    extension: datetime | None
    extra_quota: int
    disqualified_reason: str
    obstacle: str = Field(description="Why you can't invite, accept or leave now; empty if you can")
    leaving_needs_approval: bool
    leave_request: Literal["", "pending", "declined"]
    sent: list[SentOut]
    received: list[ReceivedOut]


class TeamName(Input):
    name: str


class Addressee(Input):
    to: str = Field(description="A team's name, or a classmate's email address")


@router.get("/competitions/{slug:slug}/team-rules", response=TeamRulesOut)
def get_team_rules(request: Request, access: Access) -> object:
    return access.competition


@router.patch("/competitions/{slug:slug}/team-rules", response=TeamRulesOut)
def set_team_rules(request: Request, access: Access, body: TeamRules) -> object:
    change_team_rules(access, **body.model_dump(exclude_unset=True))
    return access.competition


@router.get(_TEAM, response=OwnTeamOut)
def get_own_team(request: Request, access: Access) -> object:
    return own_lineup(access)


@router.patch(_TEAM, response=OwnTeamOut)
def rename_own_team(request: Request, access: Access, body: TeamName) -> object:
    team_names.rename_own_team(access, body.name)
    return own_lineup(access)


@router.post(f"{_TEAM}/invitations", response={201: SentOut})
def invite(request: Request, access: Access, body: Addressee) -> object:
    """The answer is the same whether or not an address is a classmate's."""
    invitation = invitations.invite(access, body.to)
    return {"id": invitation.pk, "to": invitation.addressee}


@router.delete(f"{_TEAM}/invitations/{{int:invitation_id}}", response={204: None})
def drop_invitation(request: Request, access: Access, invitation_id: int) -> None:
    """Withdraw an invitation, or decline one."""
    invitations.drop_invitation(access, invitation_id)


@router.post(f"{_TEAM}/invitations/{{int:invitation_id}}/accept", response=OwnTeamOut)
def accept_invitation(request: Request, access: Access, invitation_id: int) -> object:
    """Your whole team merges into the one that invited it."""
    merging.accept_invitation(access, invitation_id)
    return own_lineup(access)


@router.post(f"{_TEAM}/leave", response={200: OwnTeamOut, 202: OwnTeamOut})
def leave_team(request: Request, access: Access) -> Status[object]:
    """If the team has submissions, this only asks staff, and the answer is 202.

    The team keeps its submissions, and they still count against your quota.
    """
    status = 200 if leaving.leave_team(access) else 202
    return Status(status, own_lineup(access))


@router.delete(f"{_TEAM}/leave", response={204: None})
def withdraw_leave_request(request: Request, access: Access) -> None:
    leaving.withdraw_leave_request(access)
