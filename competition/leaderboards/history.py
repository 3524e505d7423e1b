"""Submissions as one viewer may see them. Pages and the API get these, never the rows themselves."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, Literal

from django.db.models import QuerySet
from pydantic import Field

from competition.core.models import Status
from competition.core.prepared import prepared
from competition.hosting.access import Access
from competition.hosting.models import Scoring
from competition.hosting.timeline import days_late, deadline_with
from competition.leaderboards.private import private_scores
from competition.leaderboards.records import final_pick_ids
from competition.submissions.models import PublicResult, Purpose, Submission
from scoring.language import _

OUR_FAILURE = _(
    "Podium could not score this file. The fault is ours, not yours: it has cost no quota, the file is "
    "kept, and staff can have it scored again."
)

ShownStatus = Literal["pending", "awaiting_outcomes", "scored", "failed"]


@dataclass(frozen=True)
class SubmissionView:
    id: int
    status: ShownStatus
    purpose: str
    received_at: datetime
    days_late: Annotated[int, Field(description="Days begun after the team's deadline")]
    filename: str
    size: Annotated[int, Field(exclude=True)]
    description: str
    model_family: str
    parameters: int | None
    cv_score: float | None
    team_id: Annotated[int | None, Field(exclude=True)]
    team: str | None
    author: Annotated[str, Field(exclude=True)]
    notes: list[str]
    invalidated_reason: str
    on_board: bool
    is_picked: bool
    is_final: Annotated[bool, Field(description="Picked, or filling an empty slot")]
    held: bool
    public_score: float | None
    public_side: dict[str, float | None]
    reliability: Annotated[
        list[list[float]], Field(description="Bins of public rows: predicted, observed, rows")
    ]
    histogram: Annotated[Any, Field(exclude=True)]
    private_score: float | None
    private_side: dict[str, float | None]
    is_unscorable: Annotated[
        bool, Field(description="The metric was changed to one that can't take the file")
    ]

    @property
    def can_be_picked(self) -> bool:
        counts = self.status != "failed" and not self.invalidated_reason and not self.is_unscorable
        return self.purpose == Purpose.ENTRY and counts

    @property
    def is_accepted(self) -> bool:
        """It has its scores, or will once outcomes come. They may be hidden."""
        return self.status in ("scored", "awaiting_outcomes") and not self.is_unscorable


def view_of(access: Access, submission: Submission) -> SubmissionView:
    return views_of(access, [submission])[0]


def views_of(access: Access, submissions: Iterable[Submission]) -> list[SubmissionView]:
    """The viewer's views of submissions. Pass only those that `submissions.queries` finds for them."""
    listed = list(submissions)
    names = _listed_names(access, {submission.author_id for submission in listed}) if access.is_staff else {}
    scored = [submission.pk for submission in listed if submission.status == Status.DONE]
    public = {
        result.submission_id: result for result in _public_results(access.competition.scoring.pk, scored)
    }
    private = private_scores(access, scored)
    team_ids = {submission.team_id for submission in listed if submission.team_id}
    finals = set(final_pick_ids(access.competition, team_ids) if scored else ())
    views = []
    for submission in listed:
        result = public.get(submission.pk)
        status: ShownStatus = "scored" if result else "pending"
        if submission.status == Status.FAILED:
            status = "failed"
        elif access.competition.scoring.awaits_outcomes:
            status = "awaiting_outcomes"
        result = result or PublicResult()
        private_score, private_side = private.get(submission.pk, (None, {}))
        views.append(
            SubmissionView(
                id=submission.pk,
                status=status,
                purpose=submission.purpose,
                received_at=submission.received_at,
                days_late=_days_late(access, submission),
                filename=submission.filename,
                size=submission.size,
                description=submission.description,
                model_family=submission.model_family,
                parameters=submission.parameters,
                cv_score=submission.cv_score,
                team_id=submission.team_id,
                team=submission.team.name if submission.team else None,
                author=names.get(submission.author_id) or str(submission.author or ""),
                notes=[*submission.notes, *result.notes, *([OUR_FAILURE] if status == "failed" else [])],
                invalidated_reason=submission.invalidated_reason,
                on_board=submission.on_board,
                is_picked=submission.is_picked,
                is_final=submission.pk in finals,
                held=result.held,
                public_score=result.score,
                public_side=result.side,
                reliability=result.reliability,
                histogram=result.histogram,
                private_score=private_score,
                private_side=private_side,
                is_unscorable=status != "failed" and not result.is_scorable,
            )
        )
    return views


def _days_late(access: Access, submission: Submission) -> int:
    if submission.team is None or submission.purpose != Purpose.ENTRY:
        return 0
    return days_late(submission.received_at, deadline_with(access.competition, submission.team.extension))


def _listed_names(access: Access, user_ids: set[int | None]) -> dict[int | None, str]:
    """Authors' names on the class list, which staff see as a student can edit their account's."""
    return dict(
        access.course.memberships.filter(user__in=user_ids - {None}).values_list("user", "listed_name")
    )


def _public_results(scoring_id: int, submission_ids: list[int]) -> Iterable[PublicResult]:
    if len(submission_ids) == 1:  # a client that waits for its score asks many times
        return _public_result(scoring_id, *submission_ids)
    return _results_for(scoring_id, *submission_ids) if submission_ids else []


def _results_for(scoring_id: int, *submission_ids: int) -> QuerySet[PublicResult]:
    return PublicResult.objects.filter(scoring=scoring_id, submission__in=submission_ids)


_public_result = prepared(_results_for)


def sent_under_another_metric(scoring: Scoring, submission_ids: Collection[int]) -> set[int]:
    """Those first scored under another metric, which their stated cross-validated scores are in."""
    results = PublicResult.objects.filter(submission__in=submission_ids).order_by("-scoring")
    first = dict(results.values_list("submission", "scoring"))
    earlier = Scoring.objects.filter(pk__in=set(first.values()) - {scoring.pk})
    unlike = {each.pk for each in earlier if not scoring.ranks_like(each)}
    return {pk for pk, version in first.items() if version in unlike}
