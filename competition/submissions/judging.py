"""From a stored submission to its results."""

from dataclasses import dataclass

from competition.core.leases import Claim
from competition.hosting.locking import locked
from competition.hosting.models import Scoring
from competition.hosting.stored import solution_of
from competition.submissions.models import PrivateResult, PublicResult, Submission
from competition.submissions.predictions import values_for
from competition.teams.revisions import mark_teams_changed
from scoring.faults import Refusal
from scoring.feedback import judge


@dataclass(frozen=True)
class Results:
    public: PublicResult
    private: PrivateResult


def judge_claimed(claim: Claim[Submission]) -> None:
    """Compute outside any transaction, and write only if the claim and the scoring version still hold."""
    submission = Submission.objects.select_related("competition__current_scoring__dataset").get(pk=claim.pk)
    competition, scoring = submission.competition, submission.competition.scoring
    results = evaluate(submission, scoring)
    with locked(competition):
        if competition.current_scoring_id != scoring.pk:
            claim.hand_back()
        elif claim.finish():
            save_results([results])
            mark_teams_changed(competition, [submission.team_id])


def evaluate(submission: Submission, scoring: Scoring) -> Results:
    public = PublicResult(submission=submission, scoring=scoring)
    private = PrivateResult(submission=submission, scoring=scoring)
    try:
        values = values_for(submission, scoring)
    except Refusal as refusal:
        public.notes = [f"This file doesn't count, as {scoring.metric.title} can't take it. {refusal}"]
        return Results(public, private)
    judgement = judge(solution_of(scoring), values, scoring.metric, scoring.side_metrics, scoring.quantile)
    feedback = judgement.public
    public.score, public.side, public.notes = feedback.score, feedback.side, feedback.notes
    public.reliability, public.histogram = feedback.reliability, feedback.histogram
    if judgement.private:
        private.score, private.side = judgement.private.score, judgement.private.side
    return Results(public, private)


def save_results(results: list[Results]) -> None:
    """A submission that is judged again under one scoring version keeps one result."""
    pair = ["submission", "scoring"]
    PublicResult.objects.bulk_create(
        [result.public for result in results],
        update_conflicts=True,
        unique_fields=pair,
        update_fields=["score", "held", "side", "notes", "reliability", "histogram"],
    )
    PrivateResult.objects.bulk_create(
        [result.private for result in results],
        update_conflicts=True,
        unique_fields=pair,
        update_fields=["score", "side"],
    )
