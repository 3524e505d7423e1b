"""Staff putting students into teams: by hand, from a file or at random. All of it is done, or none."""

import math
import secrets
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from competition.accounts.models import User
from competition.core.refusals import Invalid, NotAllowed
from competition.hosting.access import Access
from competition.hosting.locking import locked, mark_changed
from competition.hosting.models import TeamMode
from competition.team_rules.lookalikes import tidy_name
from competition.team_rules.merging import absorb, require_quota_fits, require_room, split_off
from competition.team_rules.team_files import StudentDirectory, read_team_file
from competition.team_rules.team_names import reserved_names, set_name
from competition.teams.actions import new_teams
from competition.teams.models import Team, TeamMember
from competition.teams.queries import active_members
from scoring.faults import Fault, Refusal
from scoring.language import _, ngettext
from scoring.reading.wording import listing, quote

Group = tuple[str, list[User]]  # with no name, the team keeps its first member's


class AssignmentResult(NamedTuple):
    teams: int
    names: set[str]  # those that staff chose
    notes: Sequence[str] = ()


def assign_teams(
    access: Access, groups: Sequence[tuple[str, Sequence[str]]], beyond_quota: bool = False
) -> AssignmentResult:
    """Assigns groups, each a team name and students by address, id or login. Naming a team adds to it."""
    with locked(access.competition):
        _require_assignable(access)
        return _assign(access, _by_name(_with_students(access, groups)), beyond_quota)


def assign_from_file(access: Access, content: bytes, beyond_quota: bool = False) -> AssignmentResult:
    _require_assignable(access)
    rows, notes = read_team_file(access.course, content)
    with locked(access.competition):
        _require_assignable(access)
        return _assign(access, _by_name(rows), beyond_quota)._replace(notes=notes)


def assign_at_random(
    access: Access, size: int, by_section: bool = False, beyond_quota: bool = False
) -> AssignmentResult:
    """Everyone who is still alone goes into teams of at most `size`, as equal as can be."""
    competition = access.competition
    with locked(competition):
        _require_assignable(access)
        if not 2 <= size <= competition.max_team_size:
            raise Invalid(
                _("Choose a size from 2 to the largest team, {most}.", most=competition.max_team_size),
                "size",
            )
        placed = {
            user.pk
            for team, users in _current_teams(access).items()
            for user in users
            if len(users) > 1 or team.disqualified_reason
        }
        pools = defaultdict(list)
        for student in access.course.memberships.students().select_related("user"):
            if student.user_id not in placed:
                pools[student.section if by_section else ""].append(student.user)
        groups: list[Group] = []
        for pool in pools.values():
            secrets.SystemRandom().shuffle(pool)
            count = math.ceil(len(pool) / size)
            groups += [("", pool[start::count]) for start in range(count)]
        return _assign(access, groups, beyond_quota)


def _require_assignable(access: Access) -> None:
    access.require_staff()
    access.require_unrevealed()
    if access.competition.team_mode == TeamMode.SOLO:
        raise NotAllowed(_("Everyone works alone in this competition. Change the team rules first."), "solo")


def _with_students(access: Access, groups: Sequence[tuple[str, Sequence[str]]]) -> list[Group]:
    directory = StudentDirectory(access.course)
    found = {person: directory.find([("email", person)]) for _label, listed in groups for person in listed}
    if unknown := [person for person, users in found.items() if len(users) != 1]:
        raise Invalid(
            _(
                "No one student of the course has this address or student id: {unknown}. Correct it, or add "
                "them to the course first.",
                unknown=listing(unknown),
            ),
            "students",
        )
    return [(name, [user for person in listed for user in found[person]]) for name, listed in groups]


def _by_name(groups: list[Group]) -> list[Group]:
    """Joins the groups that have the same name, and drops those with nobody."""
    found: dict[str | int, Group] = {}
    for number, (name, listed) in enumerate(groups):
        name = tidy_name(name)
        found.setdefault(name.casefold() or number, (name, []))[1].extend(listed)
    return [(name, list(dict.fromkeys(users))) for name, users in found.values() if users]


def _current_teams(access: Access) -> dict[Team, list[User]]:
    teams = defaultdict(list)
    for member in active_members(access.competition).select_related("team", "user").order_by("pk"):
        teams[member.team].append(member.user)
    return teams


def _assign(access: Access, groups: list[Group], beyond_quota: bool) -> AssignmentResult:
    if not groups:
        raise Invalid(_("There is nobody to assign."), "students")
    places: dict[User, int] = {}
    for number, (_label, users) in enumerate(groups):
        if twice := [user.email or user.name for user in users if places.setdefault(user, number) != number]:
            raise Invalid(
                _("A student can be in only one team, but {students} is in two.", students=listing(twice)),
                "students",
            )
    current, numbers = _current_teams(access), {g[0].casefold(): n for n, g in enumerate(groups) if g[0]}
    for team, users in current.items():
        if (named := numbers.get(team.name.casefold())) is not None:
            staying = [user for user in users if user not in places]
            groups[named][1][:0] = staying
            places |= dict.fromkeys(staying, named)
    for team, users in current.items():
        _split_team(access, team, users, places)
    teams = _gather(access, groups, beyond_quota)
    _name(access, [(team, name) for team, (name, _users) in zip(teams, groups, strict=True) if name])
    access.log(
        _(
            "Assigned {students} to {teams}.",
            students=ngettext("{count} student", "{count} students", len(places)),
            teams=ngettext("{count} team", "{count} teams", len(teams)),
        )
    )
    return AssignmentResult(len(teams), {name for name, _users in groups})


def _split_team(access: Access, team: Team, users: list[User], places: Mapping[User, int]) -> None:
    """Split up a team whose members are going different ways."""
    going = [places.get(user) for user in users]
    if team.disqualified_reason and going.count(None) < len(going):
        raise NotAllowed(
            _(
                "The team {team} is disqualified. An instructor must first reinstate it, or "
                "take the student out.",
                team=quote(team),
            ),
            "disqualified",
        )
    if len(set(going)) > 1 and team.submissions.exists():
        raise NotAllowed(
            _(
                "This would split the team {team}, which has submissions. On its page, first take out the "
                "members who should not keep them.",
                team=quote(team),
            ),
            "would_split",
        )
    stays = None if None in going else going[0]
    for user, place in zip(users, going, strict=True):
        if place != stays:
            split_off(access, team, user)


def _gather(access: Access, groups: list[Group], beyond_quota: bool) -> list[Team]:
    """Makes one team of each group, in bulk, as uploads wait for the lock meanwhile."""
    competition = access.competition
    team_of = {user: team for team, users in _current_teams(access).items() for user in users}
    fresh = new_teams(
        competition, sum(not any(user in team_of for user in users) for _label, users in groups)
    )
    teams, seats, grown = [], [], {}
    for name, users in groups:
        team, *others = dict.fromkeys(team_of[user] for user in users if user in team_of) or [fresh.pop()]
        teamless = [user for user in users if user not in team_of]
        try:
            if others or (teamless and len(users) > 1):
                require_room(competition, len(users))
                grown[team] = others
            if others and not beyond_quota:
                require_quota_fits(competition, [team, *others])
        except NotAllowed as refusal:
            who = quote(name) if name else listing([user.email or user.name for user in users])
            raise NotAllowed(
                _("Nothing was changed, because of {who}. {refusal}", who=who, refusal=refusal),
                refusal.faults[0].code,
            ) from None
        teams.append(team)
        seats += [TeamMember(competition=competition, team=team, user=user) for user in teamless]
    TeamMember.objects.bulk_create(seats)
    absorb(access, grown)
    return teams


def _name(access: Access, named: list[tuple[Team, str]]) -> None:
    teams = [team for team, _chosen in named]
    others = access.competition.teams.exclude(pk__in=[team.pk for team in teams])
    taken = {name.casefold() for name in others.values_list("name", flat=True)}
    reserved = reserved_names(access.competition)
    # Out of the way first, as one team may be taking another's name.
    for team in teams:
        team.name = secrets.token_hex(16)
    Team.objects.bulk_update(teams, ["name"])
    for team, name in named:
        try:
            set_name(team, name, taken, reserved)
        except Refusal as refusal:
            raise Refusal(Fault("name", f"{quote(name)}: {refusal}")) from None
    Team.objects.bulk_update(teams, ["name"])
    mark_changed(access.competition)
