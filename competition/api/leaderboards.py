import json
from datetime import datetime
from weakref import WeakKeyDictionary

from django.http import FileResponse, HttpResponse
from ninja import Field, Query, Router, Schema

from competition.api.auth import Request
from competition.api.errors import answers
from competition.api.files import FILE_ANSWER
from competition.hosting.access import board_access, competition_access
from competition.leaderboards.analyses import Progress
from competition.leaderboards.boards import Row, Which
from competition.leaderboards.display import Display, displayed
from competition.leaderboards.exports import board_csv
from competition.teams.queries import own_team_id

router = Router(tags=["Leaderboards"])


class Window(Schema):
    board: Which = Which.PUBLIC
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
    public_rank: int | None = Field(description="On the private board")
    movement: int | None = Field(description="On the private board: places gained since the public one")
    interval: tuple[float, float] | None = Field(description="With honest ranks: the score's 95% interval")
    plausible_ranks: tuple[int, int] | None = Field(description="With honest ranks: the best and the worst")
    tied_with_first: bool | None = Field(description="With honest ranks: first place is plausible")


class BoardOut(Schema):
    board: Which
    metric: str
    total: int
    honest_ranks: Progress | None = Field(description="On the private board")
    rows: list[RowOut]


# A board is read far more often than it changes, and only one row differs between viewers.
_encoded: WeakKeyDictionary[Display, list[str]] = WeakKeyDictionary()


@router.get("/competitions/{slug:slug}/leaderboard", response=answers(200, BoardOut))
def get_leaderboard(request: Request, slug: str, window: Query[Window]) -> HttpResponse:
    """Best first. The private board is for staff, and for everyone after the reveal."""
    access = board_access(request.auth, slug)
    display = displayed(access, window.board)
    board = display.board
    if display not in _encoded:
        _encoded[display] = [_encode(display, row, mine=False) for row in board.rows]
    rows = list(_encoded[display])
    if (position := board.positions.get(own_team_id(access) or 0)) is not None:
        rows[position] = _encode(display, board.rows[position], mine=True)
    head = json.dumps(
        {
            "board": board.which,
            "metric": access.competition.scoring.metric_name,
            "total": len(rows),
            "honest_ranks": display.ranks and display.ranks.status,
        }
    )
    shown = ",".join(rows[window.offset :][: window.limit])
    return HttpResponse(f'{head[:-1]},"rows":[{shown}]}}', content_type="application/json")


@router.get("/competitions/{slug:slug}/leaderboard.csv", response=answers(200), openapi_extra=FILE_ANSWER)
def export_leaderboard(request: Request, slug: str, board: Which = Which.PUBLIC) -> FileResponse:
    """For staff: a board with real names."""
    return board_csv(competition_access(request.auth, slug), board).response()


def _encode(display: Display, row: Row, mine: bool) -> str:
    rank = display.rank_of(row)
    return json.dumps(
        {
            "rank": row.rank,
            "team": row.name,
            "score": row.score,
            "side": row.side,
            "entries": row.entries,
            "baseline": row.is_baseline,
            "mine": mine,
            "received_at": row.received_at.isoformat(),
            "public_rank": row.public_rank,
            "movement": row.movement,
            "interval": rank and (rank.low, rank.high),
            "plausible_ranks": rank and (rank.best, rank.worst),
            "tied_with_first": rank and rank.could_be_first,
        },
        separators=(",", ":"),
    )
