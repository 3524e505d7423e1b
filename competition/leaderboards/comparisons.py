"""Two submissions side by side. Students choose among their own and the shown baselines; staff any two."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from django.db.models import Exists, OuterRef, Q

from competition.core.refusals import NotFound
from competition.hosting.access import Access
from competition.hosting.models import Scoring
from competition.hosting.stored import solution_of
from competition.leaderboards.analyses import (
    AnalysisRequest,
    AnalysisResult,
    analysis_function,
    request_analysis,
)
from competition.leaderboards.boards import BoardKind, board
from competition.leaderboards.inputs import PredictionsFile, file_of, values_in
from competition.leaderboards.reports import full_report, is_small, require_private_scores
from competition.submissions.models import PublicResult, Submission, SubmissionQuerySet
from competition.teams.queries import own_team_id
from scoring.comparison import Comparison, compare
from scoring.language import _
from scoring.report import SubmissionReport

# For a metric that needs no bootstrap.
_QUICK_VALUES = 100_000


class ComparisonOption(NamedTuple):
    id: int
    name: str


@dataclass(frozen=True)
class SubmissionPair:
    first: ComparisonOption
    second: ComparisonOption
    test: AnalysisResult[Comparison]
    reports: tuple[AnalysisResult[SubmissionReport], AnalysisResult[SubmissionReport]]

    @property
    def is_pending(self) -> bool:
        return self.test.is_pending or any(report.is_pending for report in self.reports)


def choices(access: Access, chosen: Collection[int]) -> list[ComparisonOption]:
    """What a form offers. For staff, who may have thousands: the board, and all from the chosen teams."""
    offered = _comparable(access)
    if access.is_staff:
        counted = [row.submission_id for row in board(access, BoardKind.PRIVATE).rows]
        teams = offered.filter(pk__in=chosen).values("team")
        offered = offered.filter(Q(pk__in=counted) | Q(team__in=teams) | Q(team=None))
    return [_option(access, submission) for submission in offered.order_by("team__name", "-pk")]


def side_by_side(access: Access, first_id: int, second_id: int) -> SubmissionPair:
    first, second = _find(access, first_id), _find(access, second_id)
    scoring = access.competition.scoring
    inputs = {"first": file_of(first, scoring), "second": file_of(second, scoring)}
    is_quick = scoring.metric.has_influence and is_small(scoring, _QUICK_VALUES)
    test = request_analysis(access, AnalysisRequest(compute_comparison, inputs, is_quick=is_quick))
    reports = full_report(access, first), full_report(access, second)
    return SubmissionPair(_option(access, first), _option(access, second), test, reports)


@analysis_function("comparison")
def compute_comparison(scoring: Scoring, first: PredictionsFile, second: PredictionsFile) -> Comparison:
    solution, values = solution_of(scoring), (values_in(first, scoring), values_in(second, scoring))
    return compare(solution.private, solution.task, scoring.metric, *values)


def _comparable(access: Access) -> SubmissionQuerySet:
    require_private_scores(access)
    competition = access.competition
    scores = PublicResult.objects.filter(scoring=competition.scoring, is_scorable=True)
    scored = Submission.objects.filter(
        Exists(scores.filter(submission=OuterRef("pk"))), competition=competition
    ).select_related("team")
    if access.is_staff:
        return scored
    shown_baseline = Q(team=None, on_board=True, invalidated_reason="")
    return scored.filter(shown_baseline | Q(team=own_team_id(access) or 0))


def _find(access: Access, submission_id: int) -> Submission:
    if not (submission := _comparable(access).filter(pk=submission_id).first()):
        raise NotFound(
            _(
                "Submission {submission_id} is not one that you can compare, or it has no score.",
                submission_id=submission_id,
            )
        )
    return submission


def _option(access: Access, submission: Submission) -> ComparisonOption:
    owner = _("Baseline") if submission.team is None else submission.team.name if access.is_staff else ""
    name = f"{submission.description or submission.filename} #{submission.pk}"
    return ComparisonOption(submission.pk, f"{owner}: {name}" if owner else name)
