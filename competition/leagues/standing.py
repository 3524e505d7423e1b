"""The running standing. It is derived from the revealed rounds, and is the same for every viewer.

A round's result belongs to the people who were in the team in that round. A row holds those who have shared
every result, so joining or leaving a team neither brings a past result nor sheds one.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from itertools import groupby
from statistics import fmean
from typing import NamedTuple

from django.db.models import Q

from competition.courses.models import Role
from competition.leagues.access import LeagueAccess
from competition.leagues.models import League, RankBy, Round
from competition.leagues.results import (
    RoundLosses,
    RoundScores,
    UncountedRoundError,
    as_loss,
    round_losses,
    round_scores,
)
from competition.teams.models import Team, TeamMember
from scoring.language import _
from scoring.metrics import Metric
from scoring.rounding import merge_ties

Seats = dict[int, int]  # each user's team in one round


class ResultStatus(StrEnum):
    SCORED = "scored"
    LATE = "late"
    MISSED = "missed"
    DISQUALIFIED = "disqualified"


class RoundResult(NamedTuple):
    round: int
    status: ResultStatus
    score: float | None  # the private score
    value: float  # what it counts as: a score, a skill or a rank
    dropped: bool


class StandingRow(NamedTuple):
    rank: int
    name: str
    total: float
    results: list[RoundResult]
    user_ids: list[int]  # for staff, and for finding the viewer's own row


@dataclass(frozen=True)
class LeagueStanding:
    league: League
    metric: Metric
    rounds: list[Round]  # those that count
    rows: list[StandingRow]
    baselines: dict[str, float]  # the total of each standard model that has a score in every round
    problems: list[str]  # why a revealed round doesn't count

    @cached_property
    def positions(self) -> dict[int, int]:
        """Each user's index in `rows`."""
        return {user: index for index, row in enumerate(self.rows) for user in row.user_ids}

    def row_of(self, user_id: int) -> StandingRow | None:
        return self.rows[self.positions[user_id]] if user_id in self.positions else None

    def loss(self, value: float) -> float:
        return as_loss(self.league, self.metric, value)

    @property
    def unit(self) -> str:
        """What a result is."""
        units: dict[str, str] = {RankBy.SKILL: _("Skill"), RankBy.RANK: _("Rank")}
        return units.get(self.league.rank_by, self.metric.title)


def league_standing(
    access: LeagueAccess,
    grace: Mapping[Round, Mapping[int, int]] | None = None,
    supposed: Mapping[Round, RoundScores] | None = None,
) -> LeagueStanding:
    """Grades ask for it after each user's `grace` days in each round, or with `supposed` scores."""
    league, published = access.league, [one for one in access.rounds if one.competition.published_at]
    metric = access.rounds[0].competition.scoring.metric
    scores = {one: round_scores(one.competition) for one in published if one.competition.revealed_at}
    scores |= supposed or {}
    seats = _seats(access, published)
    groups = _groups(scores, seats)
    losses, problems = dict[Round, RoundLosses](), []
    for one, own in scores.items():
        try:
            if league.rank_by == RankBy.SCORE and one.competition.scoring.metric != metric:
                raise UncountedRoundError(_("Its metric is not that of the first round."))
            last_place = max(len(groups), len(own.teams) + 1)
            losses[one] = round_losses(league, own, one.competition.scoring.metric, last_place)
        except UncountedRoundError as why:
            problems.append(_("Round {number} doesn't count for now. {why}", number=one.number, why=why))
    if not losses:
        return LeagueStanding(league, metric, [], [], {}, problems)

    def late_shares(user_id: int) -> tuple[float, ...]:
        return tuple(
            scores[one].late_share(seats[one].get(user_id, 0), (grace or {}).get(one, {}).get(user_id, 0))
            for one in losses
        )

    if grace:
        groups = [
            list(alike)
            for users in groups
            for _shares, alike in groupby(sorted(users, key=late_shares), late_shares)
        ]

    def results_of(user_id: int) -> tuple[float, list[RoundResult]]:
        teams = [seats[one].get(user_id, 0) for one in losses]
        statuses = [_status(scores[one], team) for one, team in zip(losses, teams, strict=True)]
        own = list(map(RoundLosses.of, losses.values(), teams, late_shares(user_id)))
        kept = [place for place, status in enumerate(statuses) if status is ResultStatus.DISQUALIFIED]
        total, dropped = mean_without_worst(own, league.drop_worst, kept)
        return total, [
            RoundResult(
                one.number,
                statuses[place],
                found.score if (found := scores[one].teams.get(teams[place])) else None,
                as_loss(league, metric, own[place]),
                place in dropped,
            )
            for place, one in enumerate(losses)
        ]

    totals, results = zip(*(results_of(users[0]) for users in groups), strict=True) if groups else ((), ())
    merged = merge_ties(totals)
    ranks = {total: rank for rank, total in reversed(list(enumerate(sorted(merged), 1)))}
    rows = [
        StandingRow(ranks[total], name, as_loss(league, metric, total), own, users)
        for total, name, own, users in zip(merged, _names(groups, seats), results, groups, strict=True)
    ]
    rows.sort(key=lambda row: (row.rank, row.name.casefold()))
    baselines = {
        name: mean_without_worst([each.baselines[name] for each in losses.values()], league.drop_worst)[0]
        for name in sorted(set.intersection(*(set(each.baselines) for each in losses.values())))
    }
    baselines = {name: as_loss(league, metric, total) for name, total in baselines.items()}
    return LeagueStanding(league, metric, list(losses), rows, baselines, problems)


def mean_without_worst(
    losses: Sequence[float], count: int, kept: Collection[int] = ()
) -> tuple[float, set[int]]:
    """The mean less the worst `count`, and their places. One always stays, and so do those `kept`."""
    droppable = sorted((place for place in range(len(losses)) if place not in kept), key=lambda p: -losses[p])
    dropped = set(droppable[: min(count, len(losses) - 1)])
    return fmean([loss for place, loss in enumerate(losses) if place not in dropped]), dropped


def _seats(access: LeagueAccess, rounds: list[Round]) -> dict[Round, Seats]:
    """Of those who are ranked in grades too: enrolled students, and anonymised ones."""
    ranked = access.course.memberships.filter(Q(role=Role.STUDENT, dropped_at=None) | Q(still_ranked=True))
    members = TeamMember.objects.filter(user__in=ranked.values("user")).order_by("user")
    return {
        one: dict(members.filter(competition=one.competition).values_list("user", "team")) for one in rounds
    }


def _groups(scores: dict[Round, RoundScores], seats: dict[Round, Seats]) -> list[list[int]]:
    """The users who have shared every result. Whoever has none has no row."""
    histories, groups = defaultdict(list), defaultdict(list)
    for one, own in scores.items():
        for user, team in seats[one].items():
            if team in own.teams or team in own.disqualified:
                histories[user].append(team)
    for user, teams in histories.items():
        groups[tuple(teams)].append(user)
    return list(groups.values())


def _status(scores: RoundScores, team_id: int) -> ResultStatus:
    if team_id in scores.teams:
        return ResultStatus.LATE if scores.late_share(team_id) else ResultStatus.SCORED
    return ResultStatus.DISQUALIFIED if team_id in scores.disqualified else ResultStatus.MISSED


def _names(groups: list[list[int]], seats: dict[Round, Seats]) -> list[str]:
    """Each group's latest team name. Groups that are now one team are told apart by an earlier name."""
    teams = Team.objects.filter(competition__in=[one.competition_id for one in seats])
    names, pasts = dict(teams.values_list("pk", "name")), []
    for first, *others in groups:
        shared = (
            team
            for own in reversed(seats.values())
            if (team := own.get(first)) in names and all(own.get(user) == team for user in others)
        )
        pasts.append(list(dict.fromkeys(names[team] for team in shared if team)) or ["–"])
    uses = Counter(name for past in pasts for name in past)
    now = Counter(past[0] for past in pasts)
    return [
        _("{name} (was {earlier})", name=name, earlier=min(earlier, key=uses.__getitem__))
        if now[name] > 1 and earlier
        else name
        for name, *earlier in pasts
    ]
