from collections.abc import Sequence

from django.conf import settings
from django.db import transaction
from django.dispatch import Signal

from competition.core.jobs import JobLane, job_handler
from competition.core.models import Job
from competition.hosting import rebuilding  # noqa: F401 (it registers a job handler)
from competition.hosting.models import Dataset, Scoring
from competition.hosting.plan import Plan
from competition.hosting.preparation import prepare
from competition.hosting.stored import handed_out, solution_of
from scoring.checkup import Checkup
from scoring.checkup.checking import recheck
from scoring.task import TEST_FILE, TRAIN_FILE

RECHECK_JOB = "recheck_data"

# Sent with `competition`, in the transaction that gives a draft its prepared data.
data_prepared = Signal()


@job_handler("prepare_data", JobLane.PREPARATION)
def prepare_large_data(
    job: Job, scoring_id: int, side_metric_names: list[str] | None, carried_over: Sequence[str] = ()
) -> None:
    scoring = Scoring.objects.select_related("dataset__competition__course").filter(pk=scoring_id).first()
    if scoring is None:  # the draft was changed again, or deleted
        return
    plan = Plan.of_job(scoring, side_metric_names, carried_over)
    prepared = prepare(plan, scoring.dataset.competition.course, settings.LIMITS, job.report)
    with transaction.atomic():
        Scoring.objects.filter(pk=scoring_id).update(**prepared.scoring)
        Dataset.objects.filter(pk=scoring.dataset_id).update(**prepared.dataset)
        data_prepared.send(None, competition=scoring.dataset.competition)


@job_handler(RECHECK_JOB, JobLane.PREPARATION)
def recheck_large_data(job: Job, scoring_id: int) -> None:
    checkup = corrected_checkup(Scoring.objects.get(pk=scoring_id))
    Scoring.objects.filter(pk=scoring_id).update(checkup=checkup.to_json())


def corrected_checkup(scoring: Scoring) -> Checkup:
    dataset = scoring.dataset
    return recheck(
        Checkup.from_json(dataset.checkup or {}),
        (handed_out(dataset, TRAIN_FILE), handed_out(dataset, TEST_FILE)),
        dataset.structure,
        solution_of(scoring),
        scoring.metric,
    )
