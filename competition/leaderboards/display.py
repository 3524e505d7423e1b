"""A board as people see it: its columns and their order, and for the private one ranks and the oracle."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from threading import Lock
from typing import Any, Literal, NamedTuple
from weakref import WeakKeyDictionary

from cachetools import LRUCache, cached

from competition.hosting.access import Access
from competition.hosting.models import Competition, Scoring
from competition.hosting.stored import solution_of
from competition.leaderboards.analyses import AnalysisResult
from competition.leaderboards.boards import Board, BoardKind, BoardRow, board, ranked
from competition.leaderboards.ranks import PlausibleRanks, ranks_for
from scoring.language import _
from scoring.metrics import Metric
from scoring.metrics.metric import Direction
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


# As `aria-sort` has them. A figure with an ideal value goes by its distance from that, which is "other".
SortDirection = Literal["ascending", "descending", "other"]
_OPPOSITE: dict[SortDirection, SortDirection] = {
    "ascending": "descending",
    "descending": "ascending",
    "other": "other",
}


class BoardColumn(NamedTuple):
    name: str
    title: str
    way: SortDirection = "ascending"  # in which its values run when the best come first
    meaning: str = ""
    is_minor: bool = False  # a narrow screen can do without it


class BoardOrder(NamedTuple):
    column: BoardColumn
    is_reversed: bool = False

    @property
    def way(self) -> SortDirection:
        return _OPPOSITE[self.column.way] if self.is_reversed else self.column.way


# Every open page asks again every few seconds.
_sorted: WeakKeyDictionary[BoardDisplay, dict[BoardOrder, list[BoardRow]]] = WeakKeyDictionary()


def columns_of(display: BoardDisplay, scoring: Scoring) -> tuple[BoardColumn, ...]:
    metrics = scoring.metric, tuple(scoring.side_metrics)
    return _columns(display.board.kind, display.has_intervals, *metrics, scoring.has_public_board)


def order_named(name: str, columns: tuple[BoardColumn, ...]) -> BoardOrder:
    """Parses a column's name, after a minus for the reverse order. Anything else means by rank."""
    named = (column for column in columns if column.name == name.removeprefix("-"))
    return (
        BoardOrder(column, name.startswith("-")) if (column := next(named, None)) else BoardOrder(columns[0])
    )


def rows_in_order(display: BoardDisplay, scoring: Scoring, order: BoardOrder) -> list[BoardRow]:
    """Sorts the board. Equal values stay in the order of rank, and empty cells come last either way."""
    rows = display.board.rows
    if order.column.name in ("rank", "score"):
        return rows[::-1] if order.is_reversed else rows
    known = _sorted.setdefault(display, {})
    if order not in known:
        key = _key(order.column.name, display, scoring)
        filled = sorted((row for row in rows if key(row) is not None), key=key, reverse=order.is_reversed)
        known[order] = filled + [row for row in rows if key(row) is None]
    return known[order]


@lru_cache(maxsize=256)
def _columns(
    kind: BoardKind, has_intervals: bool, metric: Metric, sides: tuple[Metric, ...], has_public_board: bool
) -> tuple[BoardColumn, ...]:
    is_private = kind is BoardKind.PRIVATE
    movement = BoardColumn(
        "movement", _("Move"), "descending", _("Places gained since the public leaderboard")
    )
    intervals = [
        BoardColumn("interval", _("95% interval"), _direction(metric), is_minor=True),
        BoardColumn("plausible", _("Plausible ranks"), is_minor=True),
    ]
    received = BoardColumn("time", _("Received"), "descending", _("When the best submission arrived"), True)
    return (
        BoardColumn("rank", _("Rank")),
        *([movement] if is_private and has_public_board else []),
        BoardColumn("team", _("Team")),
        BoardColumn("score", metric.title, _direction(metric), metric.meaning),
        *(intervals if has_intervals else []),
        *(BoardColumn(side.name, side.title, _direction(side), side.meaning, True) for side in sides),
        BoardColumn("entries", _("Submissions"), "descending", is_minor=True),
        *([] if is_private else [received]),
    )


def _direction(metric: Metric) -> SortDirection:
    if metric.direction is Direction.NONE:
        return "other"
    return "descending" if metric.direction is Direction.HIGHER else "ascending"


def _key(name: str, display: BoardDisplay, scoring: Scoring) -> Callable[[BoardRow], Any]:
    """A column's sort key: lowest for the best row, and None for an empty cell."""
    best_first, rank_of = scoring.metric.sort_key, display.rank_of
    keys: dict[str, Callable[[BoardRow], Any]] = {
        "movement": lambda row: None if row.movement is None else -row.movement,
        "team": lambda row: row.name.casefold(),
        "interval": lambda row: (own := rank_of(row)) and min(best_first(own.low), best_first(own.high)),
        "plausible": lambda row: (own := rank_of(row)) and (own.best, own.worst),
        "entries": lambda row: row.team_id and -row.entries,
        "time": lambda row: row.team_id and -row.received_at.timestamp(),
    }
    return keys.get(name) or _side_key(next(s for s in scoring.side_metrics if s.name == name), scoring)


def _side_key(side: Metric, scoring: Scoring) -> Callable[[BoardRow], float | None]:
    ideal = side.ideal(scoring.dataset.task) if side.ideal else None

    def key(row: BoardRow) -> float | None:
        if (value := row.side.get(side.name)) is None:
            return None
        return side.sort_key(value) if ideal is None else abs(value - ideal)

    return key
