"""Making teams. The rules by which they change are in `team_rules`."""

from competition.accounts.models import User
from competition.hosting.models import Competition
from competition.teams.models import Team, TeamMember
from competition.teams.names import pseudonyms
from competition.teams.queries import team_of


def ensure_team(competition: Competition, user: User) -> Team:
    """The user's team, which at first is the user alone. Call with the competition locked."""
    if team := team_of(competition, user):
        return team
    team = new_team(competition)
    TeamMember.objects.create(competition=competition, team=team, user=user)
    return team


def new_team(competition: Competition) -> Team:
    name = next(name for name in pseudonyms() if not competition.teams.filter(name__iexact=name).exists())
    return Team.objects.create(competition=competition, name=name)


def new_teams(competition: Competition, count: int) -> list[Team]:
    taken, teams = {name.casefold() for name in competition.teams.values_list("name", flat=True)}, []
    for _number in range(count):
        name = next(name for name in pseudonyms() if name.casefold() not in taken)
        taken.add(name.casefold())
        teams.append(Team(competition=competition, name=name))
    return Team.objects.bulk_create(teams)
