"""Boards and submissions as files, for staff."""

from collections.abc import Iterator
from datetime import datetime
from itertools import chain

from competition.core.downloads import Download, spreadsheet
from competition.hosting.access import Access
from competition.leaderboards.boards import BoardKind
from competition.leaderboards.display import board_display
from competition.leaderboards.history import views_of
from competition.submissions.queries import archive_members, visible_submissions
from competition.teams.queries import members_by_team

_BATCH_SIZE = 2_000
# Columns of the private board, and the part of a `TeamRank` that each holds.
_RANK_COLUMNS = {
    "score_low": "low",
    "score_high": "high",
    "best_plausible_rank": "best",
    "worst_plausible_rank": "worst",
    "tied_with_first": "could_be_first",
}


def board_csv(access: Access, kind: BoardKind) -> Download:
    access.require_staff()
    return Download.of_rows(f"{access.competition.slug}-{kind}.csv", _board_table(access, kind))


def submissions_archive(access: Access) -> Download:
    """Every file as it was uploaded, with a table of who sent it and how it scored."""
    access.require_staff()
    index = ("submissions.csv", spreadsheet(_submissions_table(access)))
    members = chain([index], archive_members(visible_submissions(access)))
    return Download.of_long_archive(f"{access.competition.slug}-submissions.zip", members)


def _board_table(access: Access, kind: BoardKind) -> Iterator[list[object]]:
    members, sides = members_by_team(access), access.competition.scoring.side_metric_names
    moves = (
        ["public_rank", "movement"]
        if kind is BoardKind.PRIVATE and access.competition.scoring.has_public_board
        else []
    )
    shown, rank_columns = board_display(access, kind), _RANK_COLUMNS if kind is BoardKind.PRIVATE else {}
    columns = ["rank", "team", "names", "emails", "score", *sides, *moves]
    doubts = ["few_rows_decide"] if rank_columns else []
    yield [*columns, "entries", "submission", "received_at", *rank_columns, "days_late", *doubts]
    for row in shown.board.rows:
        rank = shown.rank_of(row)
        people = members.get(row.team_id or 0, [])
        yield [
            "baseline" if row.is_baseline else row.rank,
            row.name,
            "; ".join(person.name for person in people),
            "; ".join(person.email for person in people),
            row.score,
            *(row.side.get(name) for name in sides),
            *(getattr(row, name) for name in moves),
            row.entries,
            row.submission_id or None,
            _local(access, row.received_at),
            *(getattr(rank, name, None) for name in rank_columns.values()),
            row.days_late,
            *(getattr(rank, name, None) for name in doubts),
        ]


def _submissions_table(access: Access) -> Iterator[list[object]]:
    columns = [
        *("id", "team", "author", "purpose", "status", "public_score", "private_score", "is_final"),
        *("invalidated_reason", "filename", "description", "model_family", "parameters", "cv_score"),
    ]
    yield [*columns, "received_at", "days_late"]
    submissions = list(visible_submissions(access).order_by("pk"))
    for start in range(0, len(submissions), _BATCH_SIZE):
        for view in views_of(access, submissions[start : start + _BATCH_SIZE]):
            yield [
                *(getattr(view, name) for name in columns),
                _local(access, view.received_at),
                view.days_late,
            ]


def _local(access: Access, moment: datetime) -> str:
    return moment.astimezone(access.course.zone).isoformat(timespec="seconds")
