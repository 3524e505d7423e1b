"""Making teams, and noting that their results changed. The rules about them are in `team_rules`."""

import secrets
from collections.abc import Iterable, Iterator
from itertools import chain, count

from competition.accounts.models import User
from competition.hosting.locking import mark_changed
from competition.hosting.models import Competition
from competition.teams.models import Team, TeamMember
from competition.teams.queries import team_of

_ADJECTIVES = """Adaptive Additive Agile Asymptotic Balanced Bayesian Bold Bright Calm Canonical Clever
Conjugate Consistent Convex Curious Dynamic Eager Efficient Elastic Empirical Ergodic Exact Gaussian Harmonic
Keen Latent Linear Lively Logistic Marginal Nimble Optimal Orthogonal Patient Pivotal Posterior Precise Quiet
Robust Sharp Smooth Sparse Stable Steady Stochastic Sufficient Swift Unbiased Uniform""".split()  # noqa: SIM905
_ANIMALS = """Albatross Alpaca Badger Beaver Bison Caribou Cheetah Condor Crane Curlew Dolphin Eagle Egret Elk
Falcon Finch Fox Gazelle Gecko Heron Ibex Ibis Jaguar Kestrel Kingfisher Koala Lark Lemur Lynx Marmot Marten
Narwhal Ocelot Orca Osprey Otter Owl Panda Pelican Penguin Plover Puffin Raven Robin Seal Sparrow Tern Tiger
Wombat Wren""".split()  # noqa: SIM905


def pseudonyms() -> Iterator[str]:
    """Endless team names, so that nobody's real name stands on a board unless they put it there. After a
    few they carry a number, so that any size of class finds free ones."""
    for tried in count():
        name = f"{secrets.choice(_ADJECTIVES)} {secrets.choice(_ANIMALS)}"
        yield name if tried < 5 else f"{name} {2 + secrets.randbelow(10 * tried)}"


def ensure_team(competition: Competition, user: User) -> Team:
    """The user's team, which at first is the user alone. Call with the competition locked."""
    if team := team_of(competition, user):
        return team
    team = new_team(competition)
    TeamMember.objects.create(competition=competition, team=team, user=user)
    return team


def free_name(competition: Competition, *preferred: str) -> str:
    """The first preferred name that no team has, or else a pseudonym."""
    candidates = chain(preferred, pseudonyms())
    return next(name for name in candidates if not competition.teams.filter(name__iexact=name).exists())


def new_team(competition: Competition) -> Team:
    return Team.objects.create(competition=competition, name=free_name(competition))


def new_teams(competition: Competition, count: int) -> list[Team]:
    taken, teams = {name.casefold() for name in competition.teams.values_list("name", flat=True)}, []
    for _number in range(count):
        name = next(name for name in pseudonyms() if name.casefold() not in taken)
        taken.add(name.casefold())
        teams.append(Team(competition=competition, name=name))
    return Team.objects.bulk_create(teams)


def mark_teams_changed(competition: Competition, team_ids: Iterable[int | None]) -> None:
    """Has boards reload these teams. Call in the transaction that changes their submissions or results. None
    stands for staff's."""
    mark_changed(competition)
    Team.objects.filter(pk__in=[pk for pk in team_ids if pk]).update(revision=competition.revision)
