from django.db import transaction
from django.db.models import F, OuterRef, Q, Subquery
from django.utils import timezone

from competition.core.jobs import start_job
from competition.core.leases import postponed
from competition.core.models import Job, Status
from competition.core.sweep import on_every_sweep
from competition.grading.models import Release
from competition.lms import rosters  # noqa: F401 (it registers a handler)
from competition.lms.deliveries import deliver
from competition.lms.models import Delivery, GradeColumn


@on_every_sweep
def start_due_deliveries() -> None:
    """Starts a job for each column with a new release or a new student, in place of a postponed one."""
    own = Q(competition=OuterRef("competition")) | Q(league=OuterRef("league"))
    release = Release.objects.filter(own).values("released_at")
    idle = GradeColumn.objects.filter(~Q(job__status=Status.PENDING) | Q(job__in=postponed(Job)), is_on=True)
    released = idle.annotate(latest=Subquery(release)).filter(latest__isnull=False)
    for column in released.filter(
        Q(released_at=None) | ~Q(released_at=F("latest")) | Q(due_at__lte=timezone.now())
    ):
        with transaction.atomic():
            unchanged = GradeColumn.objects.filter(pk=column.pk, job=column.job_id)
            if not unchanged.update(released_at=column.latest, due_at=None):
                continue
            if column.released_at != column.latest:
                column.deliveries.filter(state=Delivery.State.FAILED).delete()
            unchanged.update(job=start_job(deliver, column_id=column.pk))
            Job.objects.filter(pk=column.job_id or 0).delete()
