from django.conf import settings
from django.db import transaction

from competition.core.jobs import JobLane, job_handler
from competition.core.models import Job
from competition.hosting.models import Dataset, Scoring
from competition.hosting.plan import Plan
from competition.hosting.preparation import prepare


@job_handler("prepare_data", JobLane.PREPARATION)
def prepare_large_data(job: Job, scoring_id: int, side_metric_names: list[str] | None) -> None:
    scoring = Scoring.objects.select_related("dataset__competition__course").filter(pk=scoring_id).first()
    if scoring is None:  # the draft was changed again, or deleted
        return
    plan = Plan.of(scoring).with_side_metrics(side_metric_names)
    prepared = prepare(plan, scoring.dataset.competition.course, settings.LIMITS, job.report)
    with transaction.atomic():
        Scoring.objects.filter(pk=scoring_id).update(**prepared.scoring)
        Dataset.objects.filter(pk=scoring.dataset_id).update(**prepared.dataset)
