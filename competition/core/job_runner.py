"""Calling a job's handler, and recording how it went."""

from django.utils.module_loading import import_string

from competition.core.leases import Claim
from competition.core.models import Job, Status
from scoring.faults import Refusal


def run_handler(claim: Claim[Job]) -> None:
    job = Job.objects.get(pk=claim.pk)
    try:
        import_string(job.handler)(job, **job.arguments)
    except Refusal as refusal:
        claim.finish(Status.FAILED, progress=1, message=str(refusal))
    else:
        claim.finish(progress=1, message="")
