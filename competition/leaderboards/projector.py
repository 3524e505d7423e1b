"""What a lecture hall is shown: the top of the public board, and the final ranks one by one."""

from itertools import groupby
from typing import NamedTuple

from competition.hosting.access import Access
from competition.leaderboards.boards import BoardKind, BoardRow, board

# What fits on a screen, to be read from the back.
_LINES = 11


class PublicTop(NamedTuple):
    rows: list[BoardRow]
    other_teams: int


class RankGroup(NamedTuple):
    """The teams that share a rank on the private board."""

    rank: int
    score: float
    rows: list[BoardRow]


def public_top(access: Access) -> PublicTop:
    """The best ten teams and the best baseline. While there are fewer teams, more baselines."""
    rows = board(access, BoardKind.PUBLIC).rows if access.competition.published_at else []
    teams = [index for index, row in enumerate(rows) if row.team_id]
    baselines = [index for index, row in enumerate(rows) if row.is_baseline]
    leading = teams[: _LINES - 1]
    shown = sorted([*leading, *baselines][:_LINES])
    return PublicTop([rows[index] for index in shown], len(teams) - len(leading))


def final_ranks(access: Access) -> list[RankGroup]:
    """The private board's teams grouped by rank, best first."""
    teams = (row for row in board(access, BoardKind.PRIVATE).rows if row.team_id)
    groups = ((rank, list(rows)) for rank, rows in groupby(teams, lambda row: row.rank or 0))
    return [RankGroup(rank, rows[0].score, rows) for rank, rows in groups]


def biggest_climbers(ranks: list[RankGroup]) -> list[BoardRow]:
    rows = [row for tied in ranks for row in tied.rows]
    most = max((row.movement or 0 for row in rows), default=0)
    return [row for row in rows if most > 0 and row.movement == most]
