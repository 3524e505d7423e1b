from datetime import timedelta

from django.db.models import Q
from django.utils import timezone

from competition.core.jobs import JobLane, job_handler, start_job
from competition.core.models import Job, Status
from competition.core.sweep import every
from competition.handouts.archive import delete_old_archives
from competition.handouts.checking import check_files, unchecked_files
from competition.hosting.drafts import PREPARATION_SECONDS
from competition.hosting.models import Competition

_CHECK_JOB = "check_extra_files"
_RETRY_AFTER = timedelta(minutes=10)

every(600)(delete_old_archives)


@job_handler(_CHECK_JOB, JobLane.PREPARATION)
def check_large_files(job: Job, competition_id: int) -> None:
    if competition := Competition.objects.filter(pk=competition_id).first():
        check_files(competition)


@every(5)
def start_checks() -> None:
    """Whatever changed the data or the solution, the files are checked again."""
    for pk in set(unchecked_files().values_list("competition", flat=True)):
        just_failed = Q(status=Status.FAILED, queued_at__gt=timezone.now() - _RETRY_AFTER)
        jobs = Job.objects.filter(handler=_CHECK_JOB, arguments__competition_id=pk)
        if not jobs.filter(Q(status=Status.PENDING) | just_failed).exists():
            start_job(check_large_files, time_limit=PREPARATION_SECONDS, competition_id=pk)
