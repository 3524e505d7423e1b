"""Making a competition's damaged files again from the instructor's own, by the same plan and seed."""

import time
from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from competition.core.fields import keys_in
from competition.core.file_usage import rows_naming_files
from competition.core.jobs import JobLane, job_handler, start_job
from competition.core.models import Job, Status
from competition.core.storage import BeingRebuilt, is_intact
from competition.hosting.models import Dataset, Scoring
from competition.hosting.plan import Plan
from competition.hosting.preparation import prepare
from scoring.limits import MEGABYTE

_JOB_NAME = "rebuild_data"
_TIME_LIMIT = 30 * 60
# What takes about a second.
_MAX_BYTES_IN_A_REQUEST = 6 * MEGABYTE
# A corrected solution, say, can't be derived, and each request for it must not prepare the data again.
_RETRY_AFTER = timedelta(minutes=10)
_failed_at: dict[str, float] = {}


def rebuild_data(key: str) -> None:
    """At once for a small table. For a large one it starts a job, and raises `BeingRebuilt`."""
    if key in _failed_at and time.monotonic() < _failed_at[key] + _RETRY_AFTER.total_seconds():
        return
    if not (dataset := _dataset_deriving(key)):
        return
    if sum(file["size"] for file in dataset.files.values()) <= _MAX_BYTES_IN_A_REQUEST:
        _prepare_again(dataset, key)
        return
    jobs = Job.objects.filter(handler=_JOB_NAME, arguments__key=key)
    if not jobs.filter(queued_at__gt=timezone.now() - _RETRY_AFTER).exists():
        start_job(
            rebuild_large_data, time_limit=_TIME_LIMIT, priority=Job.Priority.SOMEONE_IS_WAITING, key=key
        )
    if jobs.filter(status=Status.PENDING).exists():
        raise BeingRebuilt


@job_handler(_JOB_NAME, JobLane.PREPARATION)
def rebuild_large_data(job: Job, key: str) -> None:
    if not is_intact(key) and (dataset := _dataset_deriving(key)):
        _prepare_again(dataset, key)


def _dataset_deriving(key: str) -> Dataset | None:
    for _key, model, pk in rows_naming_files([key], [Dataset, Scoring]):
        dataset = Dataset.objects.filter(**{"pk" if model is Dataset else "scorings": pk}).first()
        if dataset and dataset.is_ready and key not in keys_in(dataset.sources):
            return dataset
    return None


def _prepare_again(dataset: Dataset, key: str) -> None:
    """Preparing stores every file. One that comes out otherwise has another key, and is deleted as unused."""
    competition = dataset.competition
    # The split followed the first metric, and the sample submission follows the present one.
    for scoring in dict.fromkeys([dataset.scorings.earliest("pk"), competition.scoring]):
        prepare(Plan.of(scoring), competition.course, settings.LIMITS)
        if is_intact(key):
            return
    _failed_at[key] = time.monotonic()
