"""Fitting a baseline. It reads what students get, and hands in a file as they would."""

import secrets
from typing import Any

from django.utils import timezone

from competition.baselines.models import BaselineChoice, Fit, problem_digest
from competition.baselines.queries import goal_of
from competition.core.celery import wake_after_commit
from competition.core.file_usage import review_files
from competition.core.jobs import JobLane, job_handler
from competition.core.leases import start_again
from competition.core.models import Job
from competition.core.storage import store
from competition.hosting.locking import locked, mark_changed
from competition.hosting.models import Scoring
from competition.hosting.stored import form_of, handed_out
from competition.submissions.models import ModelFamily, Purpose, Submission
from competition.submissions.predictions import store_values
from scoring.baselines import BASELINES, Fitted, fit_baseline
from scoring.preparing import predictions_csv
from scoring.task import TEST_FILE, TRAIN_FILE

_FAMILIES = {
    "ridge": ModelFamily.PENALISED,
    "lasso": ModelFamily.PENALISED,
    "lda": ModelFamily.DISCRIMINANT,
}


@job_handler("fit_baseline", JobLane.HEAVY)
def fit_and_submit(job: Job, seconds: int) -> None:
    """Fits a baseline and submits it, unless the fit has been finished, removed or replaced meanwhile."""
    fits = Fit.objects.filter(job=job)
    if not (fit := fits.select_related("competition__current_scoring__dataset").first()):
        return
    competition, scoring = fit.competition, fit.competition.scoring
    dataset = scoring.dataset
    train, test = handed_out(dataset, TRAIN_FILE), handed_out(dataset, TEST_FILE)
    fitted = fit_baseline(
        fit.name,
        train,
        test,
        dataset.task,
        scoring.metric,
        structure=goal_of(scoring).structure,
        budget_seconds=seconds,
    )
    fields, problem = _submission_fields(fit.name, fitted, scoring), problem_digest(scoring)
    with locked(competition):
        if not (fit := fits.first()):
            return
        if problem_digest(competition.scoring) == problem:
            fits.update(
                job=None,
                submission=_save_submission(fit, fields),
                problem=problem,
                training_score=fitted.training_score,
                cv_score=fitted.cv_score,
                tuning=fitted.tuning,
            )
            mark_changed(competition)
            return
    # A correction came into force meanwhile, and these predictions answer the old question.
    fit_and_submit(job, seconds)


def _submission_fields(name: str, fitted: Fitted, scoring: Scoring) -> dict[str, Any]:
    dataset = scoring.dataset
    file = predictions_csv(scoring.shape, form_of(dataset).ids, fitted.predictions)
    return {
        "dataset": dataset,
        "received_at": timezone.now(),
        "filename": f"{name}.csv",
        "size": len(file),
        "original": store(file),
        "predictions": store_values(fitted.predictions),
        "read_as": scoring.shape.key,
        "description": BASELINES[name].title_for(goal_of(scoring)),
        "model_family": _FAMILIES.get(name) or ModelFamily(name if name in ModelFamily.values else "other"),
        "parameters": fitted.parameters,
    }


def _save_submission(fit: Fit, fields: dict[str, Any]) -> int:
    """Saves the fit's submission. A refit keeps its number, which links and grading schemes hold."""
    wake_after_commit(Submission)
    if fit.submission_id:
        earlier = Submission.objects.filter(pk=fit.submission_id)
        review_files(earlier.values_list("original", "predictions").get())
        earlier.update(**fields)
        start_again(earlier)
        return fit.submission_id
    return Submission.objects.create(
        competition_id=fit.competition_id,
        purpose=Purpose.BASELINE,
        idempotency_key=secrets.token_hex(32),
        on_board=BaselineChoice.objects.get(competition=fit.competition_id, name=fit.name).shown,
        **fields,
    ).pk
