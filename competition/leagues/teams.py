"""Carrying teams from one round to the next."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

from competition.hosting.models import Competition, TeamMode
from competition.teams.actions import mark_teams_changed, new_teams
from competition.teams.models import Team, TeamMember
from competition.teams.queries import active_members

# Given each team and those that it replaces, before they are deleted.
HandOver = Callable[[Mapping[Team, Sequence[Team]]], None]


def carry_teams(source: Competition, target: Competition, hand_over: HandOver) -> None:
    """Gives a round that is being published the teams of the one before, whose uploads have ended.

    Only names and members carry over, not extensions or disqualifications. Teams that staff have put together
    in the draft stay. Call with `target` locked.
    """
    drafted = defaultdict(list)
    for member in active_members(target).select_related("team"):
        drafted[member.team].append(member.user_id)
    assigned = {user for users in drafted.values() if len(users) > 1 for user in users}
    alone = {users[0]: team for team, users in drafted.items() if len(users) == 1}
    carried = defaultdict(list)
    for name, user in active_members(source).order_by("pk").values_list("team__name", "user"):
        if user not in assigned:
            carried[name].append(user)
    if target.team_mode == TeamMode.SOLO:
        carried = defaultdict(list, {name: users for name, users in carried.items() if len(users) == 1})

    taken = {name.casefold() for name in target.teams.values_list("name", flat=True)}
    free = [name for name in carried if name.casefold() not in taken]
    teams = {
        team.name: team for team in Team.objects.bulk_create(Team(competition=target, name=n) for n in free)
    }
    clashing = [name for name in carried if name not in teams]
    teams |= zip(clashing, new_teams(target, len(clashing)), strict=True)
    for name, users in carried.items():
        if replaced := [alone[user] for user in users if user in alone]:
            hand_over({teams[name]: replaced})
            _take_over(teams[name], replaced)
    TeamMember.objects.bulk_create(
        TeamMember(competition=target, team=teams[name], user_id=user)
        for name, users in carried.items()
        for user in users
    )
    mark_teams_changed(target, [])


def _take_over(team: Team, replaced: list[Team]) -> None:
    """A student who is alone in a draft is there for an exception, which goes to their team."""
    team.extension = max((one.extension for one in replaced if one.extension), default=None)
    team.extra_quota = max(one.extra_quota for one in replaced)
    team.disqualified_reason = max(one.disqualified_reason for one in replaced)
    team.save()
    Team.objects.filter(pk__in=[one.pk for one in replaced]).delete()
