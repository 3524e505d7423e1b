"""What a new score means for its sender. Only public scores, as shown, go into it."""

from dataclasses import dataclass
from enum import StrEnum

from competition.hosting.access import Access
from competition.leaderboards.boards import Board, BoardKind, BoardRow, board
from competition.leaderboards.history import SubmissionView
from competition.leaderboards.records import team_records
from competition.submissions.models import Purpose
from scoring.metrics import Metric


class ScoreChange(StrEnum):
    FIRST = "first"  # the team has no other score
    BETTER = "better"
    SAME = "same"
    WORSE = "worse"
    HELD = "held"  # by the Ladder


@dataclass(frozen=True)
class Verdict:
    outcome: ScoreChange
    is_ranked: bool  # Practice and baselines are not: `rank` is then where the score would stand.
    rank: int
    is_shared: bool
    teams: int
    other_best: float | None = None
    places_gained: int = 0


def verdict_on(access: Access, view: SubmissionView) -> Verdict | None:
    """What a score means on today's board. None if there is no score, or it doesn't count."""
    if view.public_score is None or view.invalidated_reason:
        return None
    metric, public = access.competition.scoring.metric, board(access, BoardKind.PUBLIC)
    own, is_ranked = public.row_of(view.team_id), view.purpose == Purpose.ENTRY
    if is_ranked and not own:
        return None
    rivals = _rival_keys(public, own, metric)
    score = own.score if own and is_ranked else view.public_score
    rank = _rank_among(rivals, metric.sort_key(score))
    other_best = _other_best(access, view, own)
    outcome = _outcome(view, other_best, metric)
    rank_without = rank if other_best is None else _rank_among(rivals, metric.sort_key(other_best))
    is_shared = metric.sort_key(score) in rivals
    return Verdict(
        outcome, is_ranked, rank, is_shared, len(rivals) + 1, other_best, max(rank_without - rank, 0)
    )


def _rival_keys(public: Board, own: BoardRow | None, metric: Metric) -> list[float]:
    return [metric.sort_key(row.score) for row in public.rows if row is not own and not row.is_baseline]


def _rank_among(rivals: list[float], key: float) -> int:
    return 1 + sum(rival < key for rival in rivals)


def _other_best(access: Access, view: SubmissionView, own: BoardRow | None) -> float | None:
    if own is None or own.submission_id != view.id:
        return own.score if own else None
    records = team_records(access.competition, among={view.team_id or 0})
    others = (entry for team in records for entry in team.record.entries if entry.submission_id != view.id)
    return next((entry.score for entry in others if not entry.held), None)


def _outcome(view: SubmissionView, other_best: float | None, metric: Metric) -> ScoreChange:
    if other_best is None or view.public_score is None:
        return ScoreChange.FIRST
    if view.held:
        return ScoreChange.HELD
    if view.public_score == other_best:
        return ScoreChange.SAME
    is_better = metric.sort_key(view.public_score) < metric.sort_key(other_best)
    return ScoreChange.BETTER if is_better else ScoreChange.WORSE
