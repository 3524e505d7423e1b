import json
from datetime import datetime
from functools import lru_cache
from itertools import accumulate
from typing import Any
from weakref import WeakKeyDictionary

from django.http import FileResponse, HttpResponse
from ninja import Field, Query, Schema

from competition.api.auth import Request, Router
from competition.api.schemas import FILE_ANSWER
from competition.hosting.access import Access, board_access
from competition.hosting.weighting import weighting_of
from competition.leaderboards.analyses import Progress
from competition.leaderboards.boards import BoardKind, BoardRow
from competition.leaderboards.display import BoardDisplay, board_display
from competition.leaderboards.exports import board_csv
from competition.teams.queries import own_team_id
from scoring.ranks import TeamRank

router = Router(tags=["Leaderboards"])


class Window(Schema):
    board: BoardKind = BoardKind.PUBLIC
    limit: int | None = Field(None, ge=0)
    offset: int = Field(0, ge=0)


class RowOut(Schema):
    rank: int | None = Field(description="Null for a baseline")
    team: str
    score: float
    side: dict[str, float | None]
    entries: int
    baseline: bool
    mine: bool
    received_at: datetime
    days_late: int = Field(description="Days begun after the team's deadline")
    public_rank: int | None = Field(None, description="On the private board")
    movement: int | None = Field(None, description="On the private board: places gained since the public one")
    interval: tuple[float, float] | None = Field(
        None, description="With plausible ranks: the score's 95% interval"
    )
    few_rows_decide: bool | None = Field(
        None, description="With plausible ranks: if so, the interval is not to be trusted"
    )
    plausible_ranks: tuple[int, int] | None = Field(
        None, description="With plausible ranks: the best and the worst"
    )
    tied_with_first: bool | None = Field(None, description="With plausible ranks: first place is plausible")


_AFTER_RANK = list(RowOut.model_fields)[1:]


class BoardOut(Schema):
    board: BoardKind
    metric: str
    weighted: bool = Field(description="Whether rows count in proportion to their weights")
    total: int
    honest_ranks: Progress | None = Field(description="On the private board")
    rows: list[RowOut]


class EncodedRows:
    """A board's rows as one piece of JSON, from which any run of them can be taken without copying."""

    def __init__(self, rows: list[str]) -> None:
        self._text = memoryview(",".join(rows).encode("ascii"))
        self._starts = [0, *accumulate(len(row) + 1 for row in rows)]

    def between(self, start: int, stop: int) -> memoryview:
        return self._text[self._starts[start] : self._starts[stop] - 1] if start < stop else self._text[:0]


# A board is read far more often than it changes, and only one row differs between viewers.
_encoded: WeakKeyDictionary[BoardDisplay, EncodedRows] = WeakKeyDictionary()


@router.get("/competitions/{slug:slug}/leaderboard", response=BoardOut)
def get_leaderboard(request: Request, slug: str, window: Query[Window]) -> HttpResponse:
    """Best first. The private board is for staff, and for everyone after the reveal."""
    access = board_access(request.auth, slug)
    display = board_display(access, window.board)
    board = display.board
    if (encoded := _encoded.get(display)) is None:
        encoded = _encoded[display] = EncodedRows([_encode(display, row, mine=False) for row in board.rows])
    shown = range(len(board.rows))[window.offset :][: window.limit]
    pieces = [encoded.between(shown.start, shown.stop)]
    if (own := board.positions.get(own_team_id(access) or 0, -1)) in shown:
        mine = memoryview(_encode(display, board.rows[own], mine=True).encode())
        pieces = [encoded.between(shown.start, own), mine, encoded.between(own + 1, shown.stop)]
    head = json.dumps(
        {
            "board": board.kind,
            "metric": access.competition.scoring.metric.name,
            "weighted": weighting_of(access.competition.scoring).is_weighted,
            "total": len(board.rows),
            "honest_ranks": display.ranks and display.ranks.status,
        }
    )
    rows = [part for piece in pieces if piece for part in (b",", piece)][1:]
    body = b"".join([f'{head[:-1]},"rows":['.encode(), *rows, b"]}"])
    return HttpResponse(body, content_type="application/json")


@router.get("/competitions/{slug:slug}/leaderboard.csv", openapi_extra=FILE_ANSWER)
def export_leaderboard(request: Request, access: Access, board: BoardKind = BoardKind.PUBLIC) -> FileResponse:
    """For staff: a board with real names."""
    return board_csv(access, board).response()


def _encode(display: BoardDisplay, row: BoardRow, mine: bool) -> str:
    sides = tuple(row.side.items())
    values = (row.name, row.score, sides, row.entries, row.is_baseline, mine, row.received_at, row.days_late)
    private = None if display.ranks is None else (row.public_rank, row.movement, display.rank_of(row))
    # The rank stays outside, as one new score changes the rank of every row below it.
    return f'{{"rank":{row.rank or "null"},{_encode_rest(values, private)}'


@lru_cache(maxsize=16_384)
def _encode_rest(values: tuple[Any, ...], private: tuple[Any, Any, TeamRank | None] | None) -> str:
    """`values` are those that `RowOut` has after the rank, in its order."""
    if private:
        public_rank, movement, own = private
        chances = own and [
            (own.low, own.high),
            own.few_rows_decide,
            (own.best, own.worst),
            own.could_be_first,
        ]
        values += (public_rank, movement, *(chances or [None] * 4))
    fields = dict(zip(_AFTER_RANK, values, strict=False))
    fields |= {"side": dict(fields["side"]), "received_at": fields["received_at"].isoformat()}
    return json.dumps(fields, separators=(",", ":"))[1:]
