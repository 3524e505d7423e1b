"""What staff see of a correction before its switch, and what students are told after it."""

import copy
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from django.db.models import QuerySet
from pydantic import Field

from competition.baselines.models import problem_digest
from competition.baselines.queries import fits_of
from competition.core.jobs import failure_message
from competition.core.models import Status
from competition.core.prepared import prepared
from competition.corrections.actions import advance, open_correction
from competition.corrections.models import Correction
from competition.hosting.access import Access
from competition.hosting.models import Competition, Scoring
from competition.hosting.stored import solution_of
from competition.leaderboards.boards import Board, BoardKind, BoardRow, board, boards_under
from competition.submissions.models import PublicResult
from competition.submissions.rescoring import backlog
from scoring.recasting import recast
from scoring.solution import Usage

CorrectionStage = Literal["rescoring", "ready", "failed"]


@dataclass(frozen=True)
class BoardMove:
    team: str
    baseline: bool
    rank_before: int | None
    rank_after: int | None
    score_before: float | None
    score_after: float | None
    refitted: Annotated[bool, Field(description="A baseline whose new score is known only after the switch")]

    @property
    def places(self) -> int:
        return self.rank_before - self.rank_after if self.rank_before and self.rank_after else 0


@dataclass(frozen=True)
class Unscorable:
    submission: int
    team: str | None
    filename: str
    reason: str


@dataclass(frozen=True)
class CorrectionPreview:
    public: list[BoardMove]
    private: list[BoardMove]
    unscorable: list[Unscorable]
    changed_labels: int
    moved_rows: int  # between public, private and ignored
    public_rows_made_private: int


@dataclass(frozen=True)
class PendingCorrection:
    correction: Correction
    status: CorrectionStage
    progress: float = 1
    message: str = ""
    preview: CorrectionPreview | None = None


def applied_corrections(access: Access) -> list[Correction]:
    """The corrections in force, newest first."""
    if access.role is None:
        return []
    return _switched(access.competition.pk)


@prepared
def _switched(competition_id: int) -> QuerySet[Correction]:
    return Correction.objects.filter(competition=competition_id).exclude(switched_at=None).order_by("-pk")


def pending_correction(access: Access) -> PendingCorrection | None:
    """The open correction, with a preview of today's boards: later uploads are rescored first."""
    access.require_staff()
    if not (correction := open_correction(access.competition)):
        return None
    job = correction.job
    if job and job.status == Status.FAILED:
        return PendingCorrection(correction, "failed", message=failure_message(job))
    if correction.automatic or (job and job.status == Status.PENDING):
        return PendingCorrection(
            correction, "rescoring", job.progress if job else 0, job.message if job else ""
        )
    if (waiting := backlog(access.competition, correction.scoring)).size:
        advance(access, correction)
    if not waiting.is_small:
        return PendingCorrection(correction, "rescoring", 0)
    return PendingCorrection(correction, "ready", preview=_preview(access, correction.scoring))


def _preview(access: Access, scoring: Scoring) -> CorrectionPreview:
    after, refitted = boards_under(access, scoring), _refitted(access.competition, scoring)
    public, private = (
        _moves(board(access, kind), after[kind], refitted) for kind in (BoardKind.PUBLIC, BoardKind.PRIVATE)
    )
    old, new = solution_of(access.competition.scoring), solution_of(scoring)
    old = recast(old, new.task)
    refused = PublicResult.objects.filter(
        scoring=scoring, is_scorable=False, submission__invalidated_reason=""
    )
    refused = refused.exclude(submission__in=refitted)
    return CorrectionPreview(
        public,
        private,
        unscorable=[
            Unscorable(pk, team, filename, " ".join(notes))
            for pk, team, filename, notes in refused.order_by("submission").values_list(
                "submission", "submission__team__name", "submission__filename", "notes"
            )
        ],
        changed_labels=int(np.sum((old.y != new.y) & ~(np.isnan(old.y) & np.isnan(new.y)))),
        moved_rows=int(np.sum(old.usage != new.usage)),
        public_rows_made_private=int(np.sum((old.usage == Usage.PUBLIC) & (new.usage == Usage.PRIVATE))),
    )


def _refitted(competition: Competition, scoring: Scoring) -> set[int]:
    """The baselines that the switch fits again, by submission. Their files answer the old question."""
    in_force = copy.copy(scoring)
    in_force.dataset = copy.copy(scoring.dataset)
    in_force.dataset.task_json = scoring.task.to_json()
    problem, fits = problem_digest(in_force), fits_of(competition).values()
    return {fit.submission_id for fit in fits if fit.submission_id and fit.problem != problem}


def _moves(before: Board, after: Board, refitted: set[int]) -> list[BoardMove]:
    """Each row's move, in the new order, and then those that will have no score."""
    old = {_identity(row): row for row in before.rows}
    new = {_identity(row): row for row in after.rows if row.submission_id not in refitted}
    moves = []
    for key, row in (new | {key: row for key, row in old.items() if key not in new}).items():
        ranks = [rows[key].rank if key in rows else None for rows in (old, new)]
        scores = [rows[key].score if key in rows else None for rows in (old, new)]
        is_refitted = row.submission_id in refitted
        moves.append(
            BoardMove(row.name, row.is_baseline, ranks[0], ranks[1], scores[0], scores[1], is_refitted)
        )
    return moves


def _identity(row: BoardRow) -> tuple[bool, int]:
    return row.is_baseline, row.team_id or row.submission_id
