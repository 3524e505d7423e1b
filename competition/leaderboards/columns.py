"""A board's columns, and its rows in the order of any of them."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, Literal, NamedTuple
from weakref import WeakKeyDictionary

from competition.hosting.models import Scoring
from competition.leaderboards.boards import BoardKind, BoardRow
from competition.leaderboards.display import BoardDisplay
from scoring.language import _
from scoring.metrics import Metric, get_metric
from scoring.metrics.metric import Direction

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
    sides = tuple(scoring.side_metric_names)
    return _columns(display.board.kind, display.has_intervals, scoring.metric.name, sides)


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
    kind: BoardKind, has_intervals: bool, metric_name: str, sides: tuple[str, ...]
) -> tuple[BoardColumn, ...]:
    metric, is_private = get_metric(metric_name), kind is BoardKind.PRIVATE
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
        *([movement] if is_private else []),
        BoardColumn("team", _("Team")),
        BoardColumn("score", metric.title, _direction(metric), metric.meaning),
        *(intervals if has_intervals else []),
        *(
            BoardColumn(side.name, side.title, _direction(side), side.meaning, True)
            for side in map(get_metric, sides)
        ),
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
    return keys.get(name) or _side_key(get_metric(name), scoring)


def _side_key(side: Metric, scoring: Scoring) -> Callable[[BoardRow], float | None]:
    ideal = side.ideal(scoring.dataset.task) if side.ideal else None

    def key(row: BoardRow) -> float | None:
        if (value := row.side.get(side.name)) is None:
            return None
        return side.sort_key(value) if ideal is None else abs(value - ideal)

    return key
