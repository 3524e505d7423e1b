"""A board as people see it. The private one gains plausible ranks and, if the truth is known, the oracle."""

from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from threading import Lock

from cachetools import LRUCache, cached

from competition.hosting.access import Access
from competition.hosting.models import Competition, Scoring
from competition.hosting.stored import solution_of
from competition.leaderboards.analyses import AnalysisResult
from competition.leaderboards.boards import Board, BoardKind, BoardRow, board, ranked
from competition.leaderboards.ranks import PlausibleRanks, ranks_for
from scoring.language import _
from scoring.metrics import Metric
from scoring.ranks import TeamRank
from scoring.truth import oracle_score


@dataclass(frozen=True, eq=False)
class BoardDisplay:
    """A board as shown. It stays the same object until it changes, so interfaces can cache their output."""

    source: Board = field(repr=False)
    board: Board  # with the oracle's row, which has no team and 0 for its submission
    ranks: AnalysisResult[PlausibleRanks] | None = None  # None on the public board

    @cached_property
    def oracle(self) -> BoardRow | None:
        return next((row for row in self.board.rows if not row.submission_id), None)

    @property
    def has_intervals(self) -> bool:
        return bool(self.ranks and self.ranks.value and self.ranks.value.teams)

    def rank_of(self, row: BoardRow) -> TeamRank | None:
        known = self.ranks.value if self.ranks else None
        return known.teams.get(row.team_id) if known and row.team_id else None


@cached(LRUCache(32), lock=Lock())
def _latest_displays(scoring_id: int) -> dict[BoardKind, BoardDisplay]:
    return {}


def board_display(access: Access, kind: BoardKind) -> BoardDisplay:
    source, competition = board(access, kind), access.competition
    ranks = ranks_for(access, source) if kind is BoardKind.PRIVATE else None
    latest = _latest_displays(competition.scoring.pk)
    known = latest.get(kind)
    if known is None or known.source is not source or known.ranks != ranks:
        shown = source
        if ranks and competition.scoring.solution and (oracle := _oracle_row(competition)):
            shown = replace(source, rows=ranked([*source.rows, oracle], competition.scoring.metric))
        known = latest[kind] = BoardDisplay(source, shown, ranks)
    return known


def _oracle_row(competition: Competition) -> BoardRow | None:
    scoring = competition.scoring
    score, *sides = _oracle_scores(scoring, scoring.solution, (scoring.metric, *scoring.side_metrics))
    side = dict(zip(scoring.side_metric_names, sides, strict=True))
    return None if score is None else BoardRow(None, _("Oracle"), 0, score, side, 0, competition.created_at)


@lru_cache(maxsize=32)
def _oracle_scores(scoring: Scoring, solution_key: str, metrics: tuple[Metric, ...]) -> list[float | None]:
    """The oracle's score in each metric, or None. A draft's solution can change, hence `solution_key`."""
    solution = solution_of(scoring)
    is_known = solution.truth is not None and len(solution.private.rows) > 0
    return [oracle_score(solution.private, solution.task, metric) if is_known else None for metric in metrics]
