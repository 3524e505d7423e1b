import json
from datetime import datetime
from weakref import WeakKeyDictionary

from django.http import FileResponse, HttpResponse
from ninja import Field, Query, Router, Schema

from competition.api.auth import Request
from competition.api.errors import answers
from competition.api.files import FILE_ANSWER
from competition.hosting.access import board_access, competition_access
from competition.leaderboards import boards
from competition.leaderboards.boards import Board, Row, Which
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


class BoardOut(Schema):
    board: Which
    metric: str
    total: int
    rows: list[RowOut]


# A board is read far more often than it changes, and only one row differs between viewers.
_encoded: WeakKeyDictionary[Board, list[str]] = WeakKeyDictionary()


@router.get("/competitions/{slug:slug}/leaderboard", response=answers(200, BoardOut))
def get_leaderboard(request: Request, slug: str, window: Query[Window]) -> HttpResponse:
    """Best first. The private board is for staff, and for everyone after the reveal."""
    access = board_access(request.auth, slug)
    board = boards.board(access, window.board)
    if board not in _encoded:
        _encoded[board] = [_encode(row, mine=False) for row in board.rows]
    rows = list(_encoded[board])
    if (position := board.positions.get(own_team_id(access) or 0)) is not None:
        rows[position] = _encode(board.rows[position], mine=True)
    head = json.dumps(
        {"board": board.which, "metric": access.competition.scoring.metric_name, "total": len(rows)}
    )
    shown = ",".join(rows[window.offset :][: window.limit])
    return HttpResponse(f'{head[:-1]},"rows":[{shown}]}}', content_type="application/json")


@router.get("/competitions/{slug:slug}/leaderboard.csv", response=answers(200), openapi_extra=FILE_ANSWER)
def export_leaderboard(request: Request, slug: str, board: Which = Which.PUBLIC) -> FileResponse:
    """For staff: a board with real names."""
    return board_csv(competition_access(request.auth, slug), board).response()


def _encode(row: Row, mine: bool) -> str:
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
        },
        separators=(",", ":"),
    )
