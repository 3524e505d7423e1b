"""The Kaggle client's calls about competitions, their files and their boards."""

from typing import Any

from django.http import FileResponse, HttpResponseRedirect
from django.shortcuts import redirect

from competition.api.kaggle.calls import Call, Reply, date, score
from competition.core.downloads import Download, spreadsheet
from competition.courses.queries import courses_of
from competition.handouts.queries import handed_out_file, handed_out_files
from competition.hosting import queries
from competition.hosting.access import Access
from competition.leaderboards.boards import Board, BoardKind, BoardRow, board
from competition.leaderboards.standing import standing_of
from competition.teams.queries import own_team
from scoring.language import _


def introspect_token(call: Call) -> Reply:
    return {"active": True, "username": call.user.email}


def list_competitions(call: Call) -> Reply:
    found = [access for access in queries.competitions_in(courses_of(call.user)) if _is_wanted(access, call)]
    if call.fields.sort_by == "COMPETITION_SORT_BY_EARLIEST_DEADLINE":
        found.reverse()
    elif call.fields.sort_by == "COMPETITION_SORT_BY_RECENTLY_CREATED":
        found.sort(key=lambda access: access.competition.created_at, reverse=True)
    elif call.fields.sort_by == "COMPETITION_SORT_BY_NUMBER_OF_TEAMS":
        found.sort(key=lambda access: len(board(access, BoardKind.PUBLIC).positions), reverse=True)
    return call.page_of("competitions", found, _competition)


def _is_wanted(access: Access, call: Call) -> bool:
    competition, group = access.competition, call.fields.group.removeprefix("COMPETITION_LIST_TAB_")
    if call.fields.search.casefold() not in f"{competition.slug} {competition.title}".casefold():
        return False
    if group.startswith("UNLAUNCHED"):
        return competition.published_at is None
    return own_team(access) is not None if group == "ENTERED" else group != "HOSTED" or access.is_staff


def _competition(access: Access) -> dict[str, Any]:
    competition, standing = access.competition, standing_of(access)
    return {
        "id": competition.pk,
        "ref": competition.slug,
        "title": competition.title,
        "category": access.course.name,
        "reward": "",
        "deadline": date(standing.deadline),
        "teamCount": standing.teams,
        "userHasEntered": standing.team is not None,
        "userRank": standing.row.rank if standing.row else 0,
        "maxDailySubmissions": competition.daily_limit,
        "evaluationMetric": competition.scoring.metric.name,
        "submissionsDisabled": not standing.can_upload,
    }


def list_data_files(call: Call) -> Reply:
    access = call.access()
    created = date(access.competition.published_at or access.competition.created_at)
    return call.page_of(
        "files",
        handed_out_files(access),
        lambda file: {"ref": file.name, "name": file.name, "totalBytes": file.size, "creationDate": created},
    )


def download_data_files(call: Call) -> HttpResponseRedirect:
    """The client names a download after its final address, hence the redirects."""
    access = call.access()
    queries.data_files(access)  # a refusal after the redirect would be in a shape that the client can't read
    return redirect("api:get_files", slug=access.competition.slug, permanent=False)


def download_data_file(call: Call) -> HttpResponseRedirect:
    access, name = call.access(), call.fields.file_name
    handed_out_file(access, name).file.close()
    return redirect("api:get_file", slug=access.competition.slug, name=name, permanent=False)


def get_leaderboard(call: Call) -> Reply:
    return call.page_of(
        "submissions",
        _board(call).rows,
        lambda row: {
            "teamId": row.team_id or 0,
            "teamName": _name(row),
            "submissionDate": date(row.received_at),
            "score": score(row.score),
        },
    )


def download_leaderboard(call: Call) -> FileResponse:
    shown, slug = _board(call), call.fields.competition_name
    header = ["Rank", "TeamId", "TeamName", "LastSubmissionDate", "Score", "SubmissionCount"]
    rows = [[r.rank, r.team_id, _name(r), date(r.received_at), r.score, r.entries] for r in shown.rows]
    member = f"{slug}-{shown.kind}leaderboard.csv", spreadsheet([header, *rows])
    return Download.of_archive(f"{slug}.zip", [member]).response()


def _board(call: Call) -> Board:
    """As on Kaggle, the final board replaces the public one. Staff too get it only after the reveal."""
    access = call.access()
    is_final = access.is_revealed and not call.fields.override_public
    return board(access, BoardKind.PRIVATE if is_final else BoardKind.PUBLIC)


def _name(row: BoardRow) -> str:
    return _("{name} (baseline)", name=row.name) if row.is_baseline else row.name
