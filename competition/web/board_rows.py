"""A leaderboard's table as HTML. A thousand people watch the same rows, so each is rendered once."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple
from weakref import WeakKeyDictionary

from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.html import escape
from django.utils.safestring import SafeString, mark_safe

from competition.courses.models import Course
from competition.hosting.access import Access
from competition.leaderboards.boards import BoardKind, BoardRow
from competition.leaderboards.display import BoardColumn, BoardDisplay, BoardOrder
from scoring.ranks import TeamRank

_OPENINGS = {
    "": "<tr>",
    "mine": '<tr class="mine" id="mine">',
    "baseline": '<tr class="baseline">',
    "oracle": '<tr class="oracle">',
}
_MEDALS = {rank: f'<span class="medal place-{rank}">{rank}</span>' for rank in (1, 2, 3)}
# Other teams' rows are the same for everyone but staff. By time zone, and then by team.
_shared: WeakKeyDictionary[BoardDisplay, dict[str, dict[int, str]]] = WeakKeyDictionary()


class Cells(NamedTuple):
    """All that the template sees, and so the key under which its output is kept."""

    name: str
    link: str
    mark: str
    members: str
    score: float
    sides: tuple[float | None, ...]
    entries: int
    received_at: datetime
    days_late: int
    zone: str
    is_private: bool
    shows_movement: bool
    movement: int | None
    shows_chances: bool
    chance: TeamRank | None


def headings_html(columns: tuple[BoardColumn, ...], order: BoardOrder, query: str) -> SafeString:
    """`query` is what each heading's link keeps of the page's own, and ends in `sort=`."""
    return mark_safe(escape(query).join(_around_queries(columns, order)))


@lru_cache(maxsize=256)
def _around_queries(columns: tuple[BoardColumn, ...], order: BoardOrder) -> list[str]:
    """The query stays out of what is kept, as any visitor chooses it."""
    context = {"columns": columns, "order": order, "query": "\0"}
    return render_to_string("leaderboards/headings.html", context).split("\0")


def rows_html(
    access: Access,
    display: BoardDisplay,
    rows: Iterable[BoardRow],
    mine: BoardRow | None,
    members: Mapping[int, str],
) -> SafeString:
    shared = {} if access.is_staff else _shared.setdefault(display, {}).setdefault(access.course.timezone, {})
    lines = []
    for row in rows:
        if row is mine or row.team_id is None:
            line = _line(access, display, row, mine, "")
        elif not (line := shared.get(row.team_id, "")):
            line = shared[row.team_id] = _line(access, display, row, mine, members.get(row.team_id, ""))
        lines.append(line)
    return mark_safe("\n".join(lines))


def _line(access: Access, display: BoardDisplay, row: BoardRow, mine: BoardRow | None, members: str) -> str:
    is_private = display.board.kind is BoardKind.PRIVATE
    mark = "mine" if row is mine else "" if row.team_id else "baseline" if row.submission_id else "oracle"
    cells = Cells(
        row.name,
        _link(access, row, mine, is_private) if mark or access.is_staff else "",
        mark,
        members,
        row.score,
        tuple(map(row.side.get, access.competition.scoring.side_metric_names)),
        row.entries,
        row.received_at,
        row.days_late,
        access.course.timezone,
        is_private,
        is_private and access.competition.scoring.has_public_board,
        row.movement,
        is_private and display.has_intervals,
        display.rank_of(row),
    )
    # The rank stays outside, as one new score changes the rank of every row below it.
    rank = _MEDALS.get(row.rank, row.rank) if row.rank else ""
    return f'{_OPENINGS[mark]}<td class="number">{rank}</td>{_rendered(cells)}</tr>'


def _link(access: Access, row: BoardRow, mine: BoardRow | None, is_private: bool) -> str:
    slug = access.competition.slug
    if row is mine or (access.is_staff and row.submission_id):
        return reverse("submission", args=[slug, row.submission_id])
    if is_private and mine and row.submission_id:
        return f"{reverse('compare', args=[slug])}?first={mine.submission_id}&second={row.submission_id}"
    return ""


@lru_cache(maxsize=8192)
def _rendered(cells: Cells) -> str:
    html = render_to_string(
        "leaderboards/cells.html", cells._asdict() | {"course": Course(timezone=cells.zone)}
    )
    return " ".join(html.split())
