"""The two leaderboards. They are derived from results, never edited."""

import copy
import threading
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import StrEnum
from functools import cached_property
from typing import Any, NamedTuple

from cachetools import LRUCache, cached
from django.db.models import QuerySet

from competition.core.prepared import prepared
from competition.hosting.access import Access
from competition.hosting.models import Competition, Scoring, new_revision
from competition.leaderboards.private import private_scores
from competition.leaderboards.records import forget_records, team_records
from competition.submissions.models import Submission
from scoring.metrics import Metric
from scoring.rounding import merge_ties


class BoardKind(StrEnum):
    PUBLIC = "public"
    PRIVATE = "private"


class BoardRow(NamedTuple):
    """A team's standing, or with no team and no rank a baseline's."""

    team_id: int | None
    name: str
    submission_id: int
    score: float
    side: dict[str, float | None]
    entries: int
    received_at: datetime
    days_late: int = 0
    public_rank: int | None = None  # on the private board
    rank: int | None = None

    @property
    def is_baseline(self) -> bool:
        return self.team_id is None

    @property
    def movement(self) -> int | None:
        """Places gained since the public board."""
        return self.public_rank - self.rank if self.public_rank and self.rank else None


@dataclass(frozen=True, eq=False)
class Board:
    """A ranked leaderboard. It is the same for every viewer, so that interfaces can cache their output."""

    kind: BoardKind
    rows: list[BoardRow]
    revision: int = field(repr=False)

    @cached_property
    def positions(self) -> dict[int, int]:
        """Each team's index in `rows`."""
        return {row.team_id: index for index, row in enumerate(self.rows) if row.team_id}

    def row_of(self, team_id: int | None) -> BoardRow | None:
        return self.rows[self.positions[team_id]] if team_id in self.positions else None


@cached(LRUCache(32), lock=threading.Lock())
def _latest_boards(scoring_id: int) -> tuple[dict[BoardKind, Board], "threading.RLock"]:
    """A scoring version's boards as last built, and the lock for building them.

    When a new score arrives, everyone who is watching asks at once. One thread builds, and the others use it.
    """
    return {}, threading.RLock()


def board(access: Access, kind: BoardKind) -> Board:
    """The board as of the competition's revision. It is built once, and kept in memory."""
    if kind is not BoardKind.PUBLIC:
        access.require_private()
    # The revision was read before the rows, so a board is never older than the key it is kept under.
    revision, scoring = access.competition.revision, access.competition.scoring
    latest, building = _latest_boards(scoring.pk)
    if (known := latest.get(kind)) and known.revision == revision:
        return known
    with building:
        if not (known := latest.get(kind)) or known.revision != revision:
            rows = _public_rows(access.competition) if kind is BoardKind.PUBLIC else _private_rows(access)
            known = latest[kind] = Board(kind, ranked(rows, scoring.metric), revision)
    return known


def boards_under(access: Access, scoring: Scoring) -> dict[BoardKind, Board]:
    """For staff: both boards as they would be under a scoring version that is not in force."""
    access.require_staff()
    supposed = copy.copy(access.competition)
    supposed.current_scoring, supposed.revision = scoring, new_revision()
    forget_records(supposed)
    return {kind: board(replace(access, competition=supposed), kind) for kind in BoardKind}


def ranked(rows: Iterable[BoardRow], metric: Metric) -> list[BoardRow]:
    """Sorts and ranks the rows. Tied scores share a rank, earliest first; baselines take up no rank."""
    listed = []
    teams_so_far, rank, previous_key = 0, 0, None
    for key, row in _best_first(list(rows), metric):
        if row.team_id:
            teams_so_far += 1
            if key != previous_key:
                rank, previous_key = teams_so_far, key
        listed.append(BoardRow._make((*row[:-1], rank)) if row.team_id else row)
    return listed


def _best_first(rows: list[BoardRow], metric: Metric) -> list[tuple[float, BoardRow]]:
    """Each row after its sort key, which is the same for tied scores."""
    keyed = zip(merge_ties(metric.sort_key(row.score) for row in rows), rows, strict=True)
    return sorted(keyed, key=lambda pair: (pair[0], pair[1].received_at, pair[1].submission_id))


def _public_rows(competition: Competition) -> list[BoardRow]:
    if not competition.scoring.has_public_board:
        return []
    rows = _baseline_rows(competition)
    for team_id, name, record in team_records(competition):
        best = record.entries[0]
        figures = (best.score or 0, record.best_side, len(record.entries))
        rows.append(BoardRow(team_id, name, best.submission_id, *figures, best.received_at, best.days_late))
    return rows


def _private_rows(access: Access) -> list[BoardRow]:
    """For each team, the best private score among its final picks."""
    competition, public = access.competition, board(access, BoardKind.PUBLIC)
    candidates = [[row] for row in _baseline_rows(competition)]
    for team_id, name, record in team_records(competition):
        public_rank = own_row.rank if (own_row := public.row_of(team_id)) else None
        count, finals = len(record.entries), record.finals(competition.final_picks)
        candidates.append(
            [
                BoardRow(
                    team_id,
                    name,
                    one.submission_id,
                    0,
                    {},
                    count,
                    one.received_at,
                    one.days_late,
                    public_rank,
                )
                for one in finals
            ]
        )
    scores = private_scores(access, [row.submission_id for rows in candidates for row in rows])
    rows = []
    for own in candidates:
        scored = [
            row._replace(**scores[row.submission_id]._asdict()) for row in own if row.submission_id in scores
        ]
        rows += [row for _key, row in _best_first(scored, competition.scoring.metric)[:1]]
    return rows


def _baseline_rows(competition: Competition) -> list[BoardRow]:
    baselines = _shown_baselines(competition.pk, competition.scoring.pk)
    return [
        BoardRow(None, description or filename, pk, score, side, 1, received_at)
        for description, filename, pk, score, side, received_at in baselines
    ]


@prepared
def _shown_baselines(competition_id: int, scoring_id: int) -> QuerySet[Submission, Any]:
    shown = Submission.objects.filter(
        competition=competition_id,
        team=None,
        on_board=True,
        invalidated_reason="",
        public_results__scoring=scoring_id,
        public_results__is_scorable=True,
    )
    return shown.values_list(
        "description", "filename", "pk", "public_results__score", "public_results__side", "received_at"
    )
