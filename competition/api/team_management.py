"""Staff's side of teams: assigning, exceptions and disqualifying."""

from datetime import datetime

from ninja import Field, File, Form, Schema, UploadedFile
from pydantic import AwareDatetime

from competition.api.auth import Request, Router
from competition.api.schemas import Input, Items, Output, Reason
from competition.api.teams import TeamName
from competition.core.uploads import take_upload, takes_uploads
from competition.hosting.access import Access
from competition.team_rules import assigning, extensions, leaving, team_names
from competition.team_rules.lineups import Lineup, lineup_of, lineups
from competition.teams.queries import leave_requests

router = Router(tags=["Teams"])

_TEAMS = "/competitions/{slug:slug}/teams"
_ONE = _TEAMS + "/{int:team_id}"


class TeamMemberOut(Output):
    user_id: int
    name: str
    email: str
    dropped_at: datetime | None


class TeamOut(Output):
    id: int
    name: str
    members: list[TeamMemberOut]
    entries: int
    extension: datetime | None
    extra_quota: int
    disqualified_reason: str


class Teams(Schema):
    items: list[TeamOut]
    without_team: list[TeamMemberOut]


class TeamsFromFile(Teams):
    notes: list[str] = Field(description="How the file was read, and which rows assigned nobody")


class LeaveRequestOut(Output):
    team_id: int
    team: str
    member: TeamMemberOut


class TeamGroup(Input):
    name: str = Field("", description="The name of an existing team adds to it")
    students: list[str] = Field(description="Email addresses, student ids or logins", max_length=1000)


class Assignment(Input):
    teams: list[TeamGroup] = Field(max_length=10_000)
    beyond_quota: bool = Field(False, description="Merge even where the counts exceed the quota so far")


class RandomAssignment(Input):
    size: int
    by_section: bool = False
    beyond_quota: bool = False


class TeamExceptions(Input):
    """Only the fields that are sent are used."""

    extension: AwareDatetime | None = None
    extra_quota: int = 0


def _lineup_out(lineup: Lineup) -> dict[str, object]:
    return vars(lineup.team) | {"members": lineup.members, "entries": lineup.entries}


def _team_out(access: Access, team_id: int) -> dict[str, object]:
    return _lineup_out(lineup_of(access, team_id))


def _teams_out(access: Access) -> dict[str, object]:
    found = lineups(access)
    return {
        "items": [_lineup_out(lineup) for lineup in found if lineup.team],
        "without_team": [lineup.members[0] for lineup in found if not lineup.team],
    }


@router.get(_TEAMS, response=Teams)
def list_teams(request: Request, access: Access) -> object:
    return _teams_out(access)


@router.post(_TEAMS, response=Teams)
def assign_teams(request: Request, access: Access, body: Assignment) -> object:
    """Each student's submissions go with them. All of the teams are made, or none."""
    assigning.assign_teams(access, [(team.name, team.students) for team in body.teams], body.beyond_quota)
    return _teams_out(access)


@router.post(f"{_TEAMS}/from-file", response=TeamsFromFile)
@takes_uploads()
def assign_teams_from_file(
    request: Request, access: Access, file: File[UploadedFile], beyond_quota: Form[bool] = False
) -> object:
    """A table with the columns `team`, and `email`, `student id` or `login`; or Canvas's group file."""
    assigned = assigning.assign_from_file(access, take_upload(request, file).content, beyond_quota)
    return _teams_out(access) | {"notes": assigned.notes}


@router.post(f"{_TEAMS}/at-random", response=Teams)
def assign_teams_at_random(request: Request, access: Access, body: RandomAssignment) -> object:
    """Everyone who is still alone."""
    assigning.assign_at_random(access, **body.model_dump())
    return _teams_out(access)


@router.patch(_ONE, response=TeamOut)
def rename_team(request: Request, access: Access, team_id: int, body: TeamName) -> object:
    team_names.rename_team(access, team_id, body.name)
    return _team_out(access, team_id)


@router.delete(_ONE + "/members/{int:user_id}", response=TeamOut)
def remove_team_member(request: Request, access: Access, team_id: int, user_id: int) -> object:
    """Answers with the student's new team. From a disqualified team, only an instructor can do it."""
    return _team_out(access, leaving.remove_member(access, team_id, user_id).pk)


@router.get(f"{_TEAMS}/leave-requests", response=Items[LeaveRequestOut])
def list_leave_requests(request: Request, access: Access) -> object:
    """Students who wait for approval to leave a team that has submissions."""
    found = leave_requests(access)
    return {"items": [{"team_id": team.pk, "team": team.name, "member": member} for team, member in found]}


@router.post(_ONE + "/members/{int:user_id}/leave/approve", response=TeamOut)
def approve_leave_request(request: Request, access: Access, team_id: int, user_id: int) -> object:
    """Answers with the student's new team."""
    return _team_out(access, leaving.approve_leave_request(access, team_id, user_id).pk)


@router.post(_ONE + "/members/{int:user_id}/leave/decline", response=TeamOut)
def decline_leave_request(request: Request, access: Access, team_id: int, user_id: int) -> object:
    leaving.decline_leave_request(access, team_id, user_id)
    return _team_out(access, team_id)


@router.patch(f"{_ONE}/exceptions", response=TeamOut)
def set_team_exceptions(request: Request, access: Access, team_id: int, body: TeamExceptions) -> object:
    """A shortened extension ends no earlier than the last upload that was in time under it."""
    extensions.set_exceptions(access, team_id, **body.model_dump(exclude_unset=True))
    return _team_out(access, team_id)


@router.patch("/competitions/{slug:slug}/students/{int:user_id}/exceptions", response=TeamOut)
def set_student_exceptions(request: Request, access: Access, user_id: int, body: TeamExceptions) -> object:
    """For the student's team, which is made if they have none yet."""
    team = extensions.set_student_exceptions(access, user_id, **body.model_dump(exclude_unset=True))
    return _team_out(access, team.pk)


@router.post(f"{_ONE}/disqualify", response=TeamOut)
def disqualify_team(request: Request, access: Access, team_id: int, body: Reason) -> object:
    extensions.disqualify(access, team_id, body.reason)
    return _team_out(access, team_id)


@router.post(f"{_ONE}/reinstate", response=TeamOut)
def reinstate_team(request: Request, access: Access, team_id: int) -> object:
    extensions.reinstate(access, team_id)
    return _team_out(access, team_id)
