"""Plausible ranks: how far chance alone could have moved each team on the private board."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from threading import Lock

from cachetools import LRUCache

from competition.core.refusals import Invalid
from competition.hosting.access import Access
from competition.hosting.models import Scoring
from competition.hosting.stored import solution_of
from competition.leaderboards.analyses import (
    AnalysisRequest,
    AnalysisResult,
    Urgency,
    analysis_function,
    request_analysis,
)
from competition.leaderboards.boards import Board, BoardKind, board
from competition.leaderboards.inputs import LazyPredictions, lost_note, split_off_lost
from scoring.arrays import Bools
from scoring.dependence import Dependence
from scoring.metrics import Method
from scoring.ranks import Ranking, TeamRank, rank_sets


@dataclass(frozen=True, eq=False)
class PlausibleRanks:
    """For the teams of one private board. A `TeamRank` has the score's 95% interval (`low`, `high`), the
    plausible ranks (`best`, `worst`) and `could_be_first`."""

    board: Board = field(repr=False)
    ranking: Ranking
    positions: dict[int, int]  # each team's index in `ranking.teams`

    @cached_property
    def teams(self) -> dict[int, TeamRank]:
        return {team_id: self.ranking.teams[index] for team_id, index in self.positions.items()}

    @property
    def names(self) -> list[str]:
        """The teams' names, in the order of `ranking.teams`."""
        return [self.board.rows[self.board.positions[team_id]].name for team_id in self.positions]

    @property
    def lost_note(self) -> str:
        """Names the submissions that have no plausible ranks, as their files are damaged."""
        return lost_note(self.ranking.left_out)

    @cached_property
    def _ties(self) -> Bools:
        return self.ranking.ties()

    def cannot_tell_apart(self, team_id_a: int, team_id_b: int) -> bool:
        """Whether two teams' gap is within chance. Not transitive; false for a team off the board."""
        first, second = self.positions.get(team_id_a), self.positions.get(team_id_b)
        return first is not None and second is not None and bool(self._ties[first, second])


_known: LRUCache[int, PlausibleRanks] = LRUCache(32)
_known_lock = Lock()


def plausible_ranks(access: Access) -> PlausibleRanks | None:
    """The private board's plausible ranks, or None until they are computed, which asking starts."""
    return ranks_for(access, board(access, BoardKind.PRIVATE)).value


def ranks_for(access: Access, private: Board) -> AnalysisResult[PlausibleRanks]:
    """Like `plausible_ranks`, for a board in hand, and with the reason if they can't be computed."""
    access.require_private()
    scoring_id = access.competition.scoring.pk
    with _known_lock:
        known = _known.get(scoring_id)
    if known and known.board is private:
        return AnalysisResult(known)
    counted = sorted((row.submission_id, row.team_id) for row in private.rows if row.team_id)
    request = AnalysisRequest(compute_ranking, {"submission_ids": [pk for pk, _ in counted]}, supersedes=True)
    no_teams = AnalysisResult(Ranking([], "", Method.ROWS, Dependence()))
    result = request_analysis(access, request, Urgency.WHOLE_CLASS_WAITS) if counted else no_teams
    if result.value is None:
        return AnalysisResult(problem=result.problem)
    ranking = result.value
    compared = [team_id for pk, team_id in counted if pk not in ranking.left_out]
    if ranking.left_out:
        # A team that could not be compared may be ahead of any other.
        rows = (private.rows[private.positions[team_id]] for team_id in compared)
        teams = [
            team._replace(rank=row.rank or team.rank, worst=team.worst + len(ranking.left_out))
            for team, row in zip(ranking.teams, rows, strict=True)
        ]
        ranking = replace(ranking, teams=teams)
    ranks = PlausibleRanks(private, ranking, {team_id: index for index, team_id in enumerate(compared)})
    with _known_lock:
        _known[scoring_id] = ranks
    return AnalysisResult(ranks)


@analysis_function("ranking")
def compute_ranking(scoring: Scoring, submission_ids: list[int]) -> Ranking:
    readable, lost = split_off_lost(scoring, submission_ids)
    if not readable:
        raise Invalid(lost_note(lost))
    solution, predictions = solution_of(scoring), LazyPredictions(scoring, readable)
    ranking = rank_sets(solution.private, solution.task, scoring.metric, predictions)
    return replace(ranking, left_out=tuple(lost))
