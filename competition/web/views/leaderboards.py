import hashlib
import math
from collections.abc import Callable, Iterable
from typing import Any
from urllib.parse import urlencode

from django.http import FileResponse, HttpRequest, HttpResponse
from django.urls import path

from competition.core.refusals import NotFound, NotSignedIn
from competition.hosting.access import Access, board_access
from competition.leaderboards.boards import Row, Which
from competition.leaderboards.display import displayed
from competition.leaderboards.exports import board_csv
from competition.teams.queries import members_by_team, own_team_id
from competition.web.board_rows import rows_html
from competition.web.guards import competition_page, open_page, previewed, viewer_of
from competition.web.pages import page_of, render_competition, search_text
from scoring.metrics import Metric
from scoring.metrics.ideals import ideal_value


@open_page
def leaderboard(request: HttpRequest, slug: str) -> HttpResponse:
    access = _access(request, slug)
    display = displayed(access, asked_board(request, access))
    shown, search, order = display.board, search_text(request), request.GET.get("sort", "")
    rows = shown.rows
    if search:
        members = _member_names(access)
        rows = [row for row in rows if _matches(search, row.name, members.get(row.team_id or 0, ""))]
    if order and (key := _sort_keys(access).get(order)):
        rows = sorted(rows, key=key)
    page, mine = page_of(request, rows), shown.row_of(own_team_id(access))
    elsewhere = [mine] if mine and not any(row is mine for row in page.object_list) else []
    members = _member_names(access, page.object_list)
    html = rows_html(access, display, [*page.object_list, *elsewhere], mine, members)
    # Lets an open page ask whether anything that it shows has changed.
    state = f"{html} {len(rows)} {display.ranks and display.ranks.status} {access.phase}"
    version = hashlib.sha256(state.encode()).hexdigest()[:16]
    if request.GET.get("unless") == version:
        return HttpResponse(status=204)
    return render_competition(
        request,
        access,
        "leaderboards/board.html",
        board=shown,
        oracle=display.oracle if display.ranks else None,
        ranks=display.ranks,
        team_ranks=display.ranks.value.teams if display.ranks and display.ranks.value else {},
        is_private=shown.which is Which.PRIVATE,
        version=version,
        page=page,
        rows=html,
        sort_link=_sort_link(request),
        search=search,
        order=order,
        sides=access.competition.scoring.side_metrics,
    )


def _access(request: HttpRequest, slug: str) -> Access:
    viewer = viewer_of(request)
    try:
        return previewed(request, board_access(viewer, slug))
    except NotFound:
        if viewer is None:
            raise NotSignedIn("Sign in first.") from None
        raise


def _member_names(access: Access, rows: Iterable[Row] | None = None) -> dict[int, str]:
    if not access.is_staff:
        return {}
    among = None if rows is None else [row.team_id for row in rows if row.team_id]
    return {
        team_id: ", ".join(map(str, people)) for team_id, people in members_by_team(access, among).items()
    }


def _sort_link(request: HttpRequest) -> str:
    """To be followed by a column's name."""
    kept = {name: request.GET[name] for name in ("board", "preview", "q") if name in request.GET}
    return f"?{urlencode(kept | {'sort': ''})}"


def _matches(search: str, *names: object) -> bool:
    return any(search.casefold() in str(name).casefold() for name in names)


def asked_board(request: HttpRequest, access: Access) -> Which:
    """Staff must ask for the private board before the reveal, as their screen may be on a projector."""
    asked = request.GET.get("board", "")
    return Which(asked) if asked in tuple(Which) else Which.PRIVATE if access.is_revealed else Which.PUBLIC


def _sort_keys(access: Access) -> dict[str, Callable[[Row], Any]]:
    keys: dict[str, Callable[[Row], Any]] = {
        "team": lambda row: row.name.casefold(),
        "entries": lambda row: -row.entries,
        "time": lambda row: -row.received_at.timestamp(),
        "movement": lambda row: (row.movement is None, -(row.movement or 0)),
    }
    scoring = access.competition.scoring
    for side in scoring.side_metrics:
        keys[side.name] = _by_side(side, ideal_value(side, scoring.dataset.task))
    return keys


def _by_side(side: Metric, ideal: float | None) -> Callable[[Row], Any]:
    """Best first, which for a slope is nearest to 1. Dashes come last."""

    def key(row: Row) -> float:
        if (value := row.side.get(side.name)) is None:
            return math.inf
        return side.sort_key(value) if ideal is None else abs(value - ideal)

    return key


@competition_page
def export(request: HttpRequest, access: Access) -> FileResponse:
    return board_csv(access, asked_board(request, access)).response()


urlpatterns = [
    path("c/<slug:slug>/leaderboard", leaderboard, name="leaderboard"),
    path("c/<slug:slug>/leaderboard.csv", export, name="export-board"),
]
