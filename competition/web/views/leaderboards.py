import hashlib
from collections.abc import Iterable
from urllib.parse import urlencode

from django.core.paginator import Page
from django.http import FileResponse, HttpRequest, HttpResponse
from django.urls import path
from django_htmx.http import HttpResponseClientRefresh

from competition.core.refusals import NotFound, NotSignedIn
from competition.hosting.access import Access, board_access
from competition.leaderboards.boards import BoardKind, BoardRow
from competition.leaderboards.display import board_display, columns_of, order_named, rows_in_order
from competition.leaderboards.exports import board_csv
from competition.teams.queries import members_by_team, own_team_id
from competition.web.board_rows import headings_html, rows_html
from competition.web.decorators import competition_page, open_page, previewed, viewer_of
from competition.web.pages import PAGE_SIZE, page_of, render_competition, search_text
from scoring.language import _


@open_page
def leaderboard(request: HttpRequest, slug: str) -> HttpResponse:
    access = _access(request, slug)
    display, scoring = board_display(access, asked_board(request, access)), access.competition.scoring
    columns, search = columns_of(display, scoring), search_text(request)
    order = order_named(request.GET.get("sort", ""), columns)
    rows = _matching(access, rows_in_order(display, scoring, order), search)
    page, mine = page_of(request, rows), display.board.row_of(own_team_id(access))
    own_page = _page_number(mine, rows, display.board.positions)
    headings = headings_html(columns, order, _query(request, "board", "preview", "q", sort=""))
    html = rows_html(
        access, display, _with_own(page, mine, own_page), mine, _member_names(access, page.object_list)
    )
    # Lets an open page ask whether anything that it shows has changed.
    state = f"{headings} {html} {len(rows)} {own_page} {display.ranks and display.ranks.status}"
    version = f"{access.phase}-{hashlib.sha256(state.encode()).hexdigest()[:16]}"
    if (seen := request.GET.get("unless")) == version:
        return HttpResponse(status=204)
    if seen and "HX-Request" in request.headers and not seen.startswith(access.phase):
        return HttpResponseClientRefresh()  # a new phase changes the page around the table too
    return render_competition(
        request,
        access,
        "leaderboards/board.html",
        display=display,
        is_private=display.board.kind is BoardKind.PRIVATE,
        version=version,
        poll_query=_query(request, "board", "preview", "q", "sort", "page", unless=version),
        own_query=_query(request, "board", "preview", "q", "sort", page=own_page)
        if own_page and page.has_other_pages()
        else "",
        page=page,
        headings=headings,
        rows=html,
        search=search,
        order=order,
    )


def asked_board(request: HttpRequest, access: Access) -> BoardKind:
    """The board to show. Before the reveal staff must ask for the private one: they may be projecting."""
    if (asked := request.GET.get("board", "")) in tuple(BoardKind):
        return BoardKind(asked)
    return BoardKind.PRIVATE if access.is_revealed else BoardKind.PUBLIC


def _access(request: HttpRequest, slug: str) -> Access:
    viewer = viewer_of(request)
    try:
        return previewed(request, board_access(viewer, slug))
    except NotFound:
        if viewer is None:
            raise NotSignedIn(_("Sign in first.")) from None
        raise


def _matching(access: Access, rows: list[BoardRow], search: str) -> list[BoardRow]:
    if not search:
        return rows
    wanted, members = search.casefold(), _member_names(access)
    return [row for row in rows if wanted in f"{row.name}\n{members.get(row.team_id or 0, '')}".casefold()]


def _page_number(mine: BoardRow | None, rows: list[BoardRow], positions: dict[int, int]) -> int | None:
    if mine is None:
        return None
    index = positions[mine.team_id or 0]  # right, unless the rows were sorted or searched
    if index < len(rows) and rows[index] is mine:
        return index // PAGE_SIZE + 1
    return rows.index(mine) // PAGE_SIZE + 1 if mine in rows else None


def _with_own(page: "Page[BoardRow]", mine: BoardRow | None, own_page: int | None) -> list[BoardRow]:
    """The viewer's row is on every page, at the end that is nearer to its place."""
    if mine is None or own_page == page.number:
        return [*page.object_list]
    return [mine, *page.object_list] if own_page and own_page < page.number else [*page.object_list, mine]


def _member_names(access: Access, rows: Iterable[BoardRow] | None = None) -> dict[int, str]:
    if not access.is_staff:
        return {}
    among = None if rows is None else [row.team_id for row in rows if row.team_id]
    return {
        team_id: ", ".join(map(str, people)) for team_id, people in members_by_team(access, among).items()
    }


def _query(request: HttpRequest, *kept: str, **added: object) -> str:
    given = {name: search_text(request, name) for name in kept if name in request.GET}
    return urlencode(given | added)


@competition_page
def export(request: HttpRequest, access: Access) -> FileResponse:
    return board_csv(access, asked_board(request, access)).response()


urlpatterns = [
    path("c/<slug:slug>/leaderboard", leaderboard, name="leaderboard"),
    path("c/<slug:slug>/leaderboard.csv", export, name="export-board"),
]
