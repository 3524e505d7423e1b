"""Submissions' private scores as they would be on other test rows."""

from collections.abc import Collection

from competition.hosting.access import Access
from competition.hosting.models import Scoring
from competition.hosting.stored import solution_of
from competition.leaderboards.analyses import (
    AnalysisRequest,
    AnalysisResult,
    analysis_function,
    request_analysis,
)
from competition.leaderboards.inputs import LazyPredictions, split_off_lost
from scoring.resampling import resampled_scores

Resamples = dict[int, list[float]]  # by submission, a score for each draw


def resamples_of(access: Access, submission_ids: Collection[int]) -> AnalysisResult[Resamples]:
    """Asking starts the work. Submissions with no score or a damaged file are left out."""
    if not submission_ids:
        return AnalysisResult({})
    inputs = {"submission_ids": sorted(submission_ids)}
    return request_analysis(access, AnalysisRequest(compute_resamples, inputs, supersedes=True))


@analysis_function("resamples")
def compute_resamples(scoring: Scoring, submission_ids: list[int]) -> Resamples:
    (readable, _lost), solution = split_off_lost(scoring, submission_ids), solution_of(scoring)
    predictions = LazyPredictions(scoring, readable)
    scores = resampled_scores(solution.private, solution.task, scoring.metric, predictions)
    return {pk: own for pk, own in zip(readable, scores, strict=True) if own}
