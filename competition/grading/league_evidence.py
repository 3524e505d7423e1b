"""What a league's grades are made from. Its standing takes the place of the private leaderboard."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from copy import copy
from datetime import datetime
from functools import cached_property
from typing import Self

from competition.core.refusals import NotReady
from competition.courses.models import MembershipQuerySet
from competition.grading.baselines import SchemeBaseline
from competition.grading.evidence import CountedSubmission, GradedTeam, GradingEvidence, Unscored
from competition.grading.scheme import BaselineName, Scheme
from competition.hosting.access import Access
from competition.hosting.timeline import days_late
from competition.leaderboards.boards import BoardKind
from competition.leagues.access import LeagueAccess
from competition.leagues.results import RoundScores, round_scores
from competition.leagues.standing import league_standing
from competition.submissions.models import Submission, SubmissionQuerySet
from scoring.language import _

# An unscored file may move anyone's result, so it holds up the class and no one row.
_NO_ROW = -1


class LeagueEvidence(GradingEvidence):
    """Each row of the standing is a team, numbered from 1. The first round names the baselines."""

    counts_lateness = False  # the standing has, round by round

    def __init__(self, access: LeagueAccess) -> None:
        self.rounds = [GradingEvidence(access.to_round(one)) for one in access.rounds]
        super().__init__(self.rounds[0].access)
        self._league_access = access
        self._forgiven = {
            one: days
            for one in access.rounds
            if one.competition.revealed_at and (days := self.grace.days_on(one.competition))
        }
        self.subject, self.standing = access.league, league_standing(access, self._forgiven)
        self.loss, self.problems = self.standing.loss, self.standing.problems
        self._totals = self.standing  # under supposed scores, another standing

    def on_scores(self, scores: Mapping[int, float]) -> Self:
        rounds = zip(self._league_access.rounds, self.rounds, strict=True)
        supposed = {one: _round_on(each, scores) for one, each in rounds if each.access.is_revealed}
        other = copy(self)
        other._totals = league_standing(self._league_access, self._forgiven, supposed)
        return other

    def scored_submissions(self, scheme: Scheme) -> list[tuple[Access, set[int]]]:
        return [found for each in self._revealed for found in each.scored_submissions(scheme)]

    @cached_property
    def grace_days(self) -> dict[int, int]:
        return sum(map(Counter, self._forgiven.values()), Counter[int]())

    @cached_property
    def teams(self) -> dict[int, GradedTeam]:
        rows = enumerate(self.standing.rows, 1)
        return {number: GradedTeam(number, row.name, self.competition.deadline, "") for number, row in rows}

    def _team_ids(self, members: MembershipQuerySet) -> dict[int, int]:
        return {user: index + 1 for user, index in self.standing.positions.items()}

    @cached_property
    def unscored(self) -> list[Unscored]:
        return [one._replace(team_id=_NO_ROW) for each in self._revealed for one in each.unscored]

    @cached_property
    def lost(self) -> dict[int, int]:
        return {pk: _NO_ROW for each in self._revealed for pk in each.lost}

    def team_scores(self, kind: BoardKind) -> dict[int, CountedSubmission]:
        rows = enumerate((self._totals.row_of(row.user_ids[0]) or row for row in self.standing.rows), 1)
        return {number: CountedSubmission(0, row.total, self.competition.deadline) for number, row in rows}

    def score_in_words(self, own: CountedSubmission, shown: str, board_name: str) -> str:
        return _("The mean in the league's standing is {score}.", score=shown)

    def submissions_before(self, dates: Sequence[datetime], by_author: bool) -> dict[int, list[int]]:
        sent = defaultdict(list)
        for each in self.rounds:
            for user, counts in each.submissions_before(dates, by_author).items():
                sent[user].append(counts)
        return {user: list(map(sum, zip(*lots, strict=True))) for user, lots in sent.items()}

    def baseline(self, ref: BaselineName, kind: BoardKind) -> tuple[SchemeBaseline, float]:
        if (total := self._totals.baselines.get(ref.name or "")) is None:
            title = self._baselines.resolve(ref).title
            raise NotReady(_("The baseline “{title}” needs a score in every revealed round.", title=title))
        return self._baselines.find_scored(ref), total

    @property
    def submissions(self) -> SubmissionQuerySet:
        return Submission.objects.filter(competition__in=[each.competition for each in self.rounds])

    @property
    def _revealed(self) -> list[GradingEvidence]:
        return [each for each in self.rounds if each.access.is_revealed]


def _round_on(evidence: GradingEvidence, scores: Mapping[int, float]) -> RoundScores:
    """A revealed round as it would be with these private scores."""
    real, supposed = round_scores(evidence.competition), evidence.on_scores(scores)
    teams = real.teams | {
        pk: real.teams[pk]._replace(
            score=own.score, days_late=days_late(own.received_at, evidence.teams[pk].deadline)
        )
        for pk, own in supposed.team_scores(BoardKind.PRIVATE).items()
        if own.score is not None and pk in real.teams
    }
    losses = sorted(evidence.loss(team.score) for team in teams.values())
    ranked = {
        pk: team._replace(rank=bisect_left(losses, evidence.loss(team.score)) + 1)
        for pk, team in teams.items()
    }
    return real._replace(teams=ranked, baselines=real.baselines | supposed.standard_scores())
