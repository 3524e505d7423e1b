"""A student's own team, and the rules by which teams form."""

from ninja import Field, Schema, Status

from competition.api.auth import Request, Router
from competition.api.schemas import Input, with_settings
from competition.hosting.access import Access
from competition.hosting.models import TEAM_RULES
from competition.team_rules import invitations, leaving, merging, team_names
from competition.team_rules.lineups import OwnTeam, SentInvitation, own_lineup
from competition.team_rules.window import change_team_rules

router = Router(tags=["Teams"])

_TEAM = "/competitions/{slug:slug}/team"


@with_settings(TEAM_RULES)
class TeamRules(Input):
    """Only the fields that are sent are used."""


@with_settings(TEAM_RULES)
class TeamRulesOut(Schema):
    pass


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


@router.get(_TEAM, response=OwnTeam)
def get_own_team(request: Request, access: Access) -> object:
    return own_lineup(access)


@router.patch(_TEAM, response=OwnTeam)
def rename_own_team(request: Request, access: Access, body: TeamName) -> object:
    team_names.rename_own_team(access, body.name)
    return own_lineup(access)


@router.post(f"{_TEAM}/invitations", response={201: SentInvitation})
def invite(request: Request, access: Access, body: Addressee) -> object:
    """The answer is the same whether or not an address is a classmate's."""
    invitation = invitations.invite(access, body.to)
    return SentInvitation(invitation.pk, invitation.addressee)


@router.delete(f"{_TEAM}/invitations/{{int:invitation_id}}", response={204: None})
def drop_invitation(request: Request, access: Access, invitation_id: int) -> None:
    """Withdraw an invitation, or decline one."""
    invitations.drop_invitation(access, invitation_id)


@router.post(f"{_TEAM}/invitations/{{int:invitation_id}}/accept", response=OwnTeam)
def accept_invitation(request: Request, access: Access, invitation_id: int) -> object:
    """Your whole team merges into the one that invited it."""
    merging.accept_invitation(access, invitation_id)
    return own_lineup(access)


@router.post(f"{_TEAM}/leave", response={200: OwnTeam, 202: OwnTeam})
def leave_team(request: Request, access: Access) -> Status[object]:
    """If the team has submissions, this only asks staff, and the answer is 202.

    The team keeps its submissions, and they still count against your quota.
    """
    status = 200 if leaving.leave_team(access) else 202
    return Status(status, own_lineup(access))


@router.delete(f"{_TEAM}/leave", response={204: None})
def withdraw_leave_request(request: Request, access: Access) -> None:
    leaving.withdraw_leave_request(access)
