from competition.accounts.models import User
from competition.core.refusals import Invalid, NotAllowed, validate
from competition.hosting.access import Access
from competition.hosting.locking import locked, mark_changed
from competition.hosting.models import Competition
from competition.teams.models import Team, TeamMember
from competition.teams.names import pseudonyms
from competition.teams.queries import team_of


def ensure_team(competition: Competition, user: User) -> Team:
    """The user's team, which at first is the user alone. Call with the competition locked."""
    if team := team_of(competition, user):
        return team
    name = next(name for name in pseudonyms() if not competition.teams.filter(name__iexact=name).exists())
    team = Team.objects.create(competition=competition, name=name)
    TeamMember.objects.create(competition=competition, team=team, user=user)
    return team


def rename_own_team(access: Access, name: str) -> Team:
    if not access.is_student:
        raise NotAllowed("Staff have no team.")
    with locked(access.competition):
        team = ensure_team(access.competition, access.user)
        set_team_name(access.competition, team, name)
    return team


def set_team_name(competition: Competition, team: Team, name: str) -> None:
    """Call with the competition locked."""
    team.name = " ".join(name.split())
    validate(team)
    if competition.teams.filter(name__iexact=team.name).exclude(pk=team.pk).exists():
        raise Invalid("Another team has this name.", "name")
    team.save(update_fields=["name"])
    mark_changed(competition)
