"""The baselines side by side, as one viewer may see them."""

from dataclasses import dataclass, replace
from enum import StrEnum

from competition.baselines.models import BaselineChoice, Fit
from competition.baselines.queries import choices_of, fits_of, goal_of, suitable_baselines
from competition.core.jobs import failure_message
from competition.core.models import Status
from competition.hosting.access import Access
from competition.hosting.queries import ready_dataset
from competition.leaderboards.history import SubmissionView, sent_under_another_metric, views_of
from competition.submissions.models import Purpose
from scoring.baselines import BASELINES, Baseline


class BaselineState(StrEnum):
    NOT_FITTED = "not_fitted"
    ON_PUBLISHING = "on_publishing"
    WAITING = "waiting"
    FITTING = "fitting"
    SCORING = "scoring"
    AWAITING_OUTCOMES = "awaiting_outcomes"
    SCORED = "scored"
    FAILED = "failed"


@dataclass(frozen=True)
class BaselineRow:
    title: str
    name: str | None = None  # None for one that staff uploaded
    lesson: str = ""
    state: BaselineState = BaselineState.NOT_FITTED
    problem: str = ""
    submission: int | None = None
    shown: bool = False
    stale: bool = False  # made for another metric, so its training and cross-validated scores are left out
    tuning: str = ""
    parameters: int | None = None
    training_score: float | None = None
    cv_score: float | None = None
    public_score: float | None = None
    private_score: float | None = None

    @property
    def is_busy(self) -> bool:
        return self.state in (BaselineState.WAITING, BaselineState.FITTING, BaselineState.SCORING)


def baseline_rows(access: Access) -> list[BaselineRow]:
    """The table's rows, from the simplest model to the most flexible, and then the uploads."""
    access.require_data()
    competition = access.competition
    ready_dataset(competition)
    submissions = competition.submissions.filter(purpose=Purpose.BASELINE).order_by("pk")
    if not access.is_staff:
        submissions = submissions.filter(on_board=True, invalidated_reason="")
    views = {view.id: view for view in views_of(access, submissions)}
    accepted = {view.id for view in views.values() if view.is_accepted}
    fits, choices, offered = fits_of(competition), choices_of(competition), suitable_baselines(competition)
    rows = []
    for name, baseline in BASELINES.items():
        fit = fits.get(name)
        if fit and (view := views.pop(fit.submission_id or 0, None)):
            row = _fitted(_scored(access, view), baseline, fit)
        elif fit or baseline in offered:
            row = _unfitted(access, baseline, choices.get(name))
        else:
            continue
        rows.append(_with_job(row, fit) if fit and access.is_staff else row)
    rows += _uploaded(access, list(views.values()))
    return rows if access.is_staff else [row for row in rows if row.submission in accepted]


def _scored(access: Access, view: SubmissionView) -> BaselineRow:
    state = {
        "pending": BaselineState.SCORING,
        "awaiting_outcomes": BaselineState.AWAITING_OUTCOMES,
        "scored": BaselineState.SCORED,
        "failed": BaselineState.FAILED,
    }[view.status]
    has_no_score = state is not BaselineState.SCORING and not view.is_accepted
    return BaselineRow(
        title=view.description or view.filename,
        state=state,
        problem=view.invalidated_reason or (" ".join(view.notes) if has_no_score else ""),
        submission=view.id,
        shown=view.on_board,
        parameters=view.parameters,
        public_score=view.public_score,
        # Not even for staff before the reveal: this page is made to be projected.
        private_score=view.private_score if access.is_revealed else None,
    )


def _fitted(row: BaselineRow, baseline: Baseline, fit: Fit) -> BaselineRow:
    row = replace(row, name=baseline.name, lesson=baseline.lesson, tuning=fit.tuning)
    if not fit.is_current:
        return replace(row, stale=True)
    return replace(row, training_score=fit.training_score, cv_score=fit.cv_score)


def _unfitted(access: Access, baseline: Baseline, choice: BaselineChoice | None) -> BaselineRow:
    competition = access.competition
    goal = goal_of(competition.scoring)
    is_due = competition.published_at is None and (choice.wanted if choice else baseline.is_default(goal))
    return BaselineRow(
        title=baseline.title_for(goal),
        name=baseline.name,
        lesson=baseline.lesson,
        state=BaselineState.ON_PUBLISHING if is_due else BaselineState.NOT_FITTED,
        shown=choice is None or choice.shown,
    )


def _with_job(row: BaselineRow, fit: Fit) -> BaselineRow:
    if fit.job is None:
        return row
    if fit.job.status == Status.FAILED:
        return replace(row, state=BaselineState.FAILED, problem=failure_message(fit.job))
    return replace(row, state=BaselineState.FITTING if fit.job.lease_until else BaselineState.WAITING)


def _uploaded(access: Access, views: list[SubmissionView]) -> list[BaselineRow]:
    outdated = sent_under_another_metric(access.competition.scoring, [view.id for view in views])
    return [
        replace(_scored(access, view), cv_score=None if view.id in outdated else view.cv_score)
        for view in views
    ]
