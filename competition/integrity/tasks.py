from django.utils import timezone

from competition.core.jobs import JobLane, job_handler
from competition.core.models import Job
from competition.integrity.models import Check


@job_handler("check_integrity", JobLane.HEAVY)
def run_check(job: Job) -> None:
    # Here, because it brings in pandas, which the web process has no use for.
    from competition.integrity.checking import run_checks

    own = Check.objects.filter(job=job)
    if check := own.select_related("competition__current_scoring__dataset").first():
        started_at = timezone.now()
        own.update(**run_checks(check.competition, job.report), checked_at=started_at)
