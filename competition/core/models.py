"""Background work. The row is the job; a Celery message only wakes a worker."""

from datetime import datetime
from typing import ClassVar

from django.db import models
from django.utils import timezone

MAX_TRIES = 4


class Status(models.TextChoices):
    PENDING = "pending"
    DONE = "done"
    FAILED = "failed"


class Work(models.Model):
    """A row that a worker must get to, whatever crashes on the way. `leases` has the protocol."""

    queue: ClassVar[str] = "heavy"
    work_order: ClassVar[tuple[str, ...]] = ("pk",)

    status = models.CharField(max_length=10, choices=Status, default=Status.PENDING)
    queued_at = models.DateTimeField(default=timezone.now)
    # Only ever grows, so that a worker that was given up for dead can tell that it lost its claim.
    attempt = models.PositiveIntegerField(default=0)
    tries_left = models.PositiveSmallIntegerField(default=MAX_TRIES)
    lease_until: "models.DateTimeField[datetime | None, datetime | None]" = models.DateTimeField(
        null=True, blank=True
    )

    class Meta:
        abstract = True
        indexes = [
            models.Index(fields=["id"], condition=models.Q(status=Status.PENDING), name="%(class)s_pending")
        ]


class Heartbeat(models.Model):
    """When a worker's sweep last ran."""

    worker = models.CharField(max_length=300, primary_key=True)
    seen_at = models.DateTimeField()


class FileReview(models.Model):
    """A stored file that may no longer be in use. Until `due_at` it is reserved, and stays."""

    key = models.CharField(max_length=64, db_index=True)
    due_at = models.DateTimeField(default=timezone.now)
    holder = models.CharField(max_length=64, blank=True, help_text="What reserved it")


class RateLimitCounter(models.Model):
    """How much of a rate limit somebody has used."""

    key = models.CharField(max_length=64, primary_key=True)
    amount = models.FloatField(default=0)
    until = models.DateTimeField(db_index=True)


class Job(Work):
    """A call of a registered handler. `jobs` declares and starts them."""

    work_order = ("priority", "pk")

    class Priority(models.IntegerChoices):
        SOMEONE_IS_WAITING = 0
        BACKGROUND = 1

    handler = models.CharField(max_length=200)
    arguments = models.JSONField(default=dict)
    priority = models.PositiveSmallIntegerField(choices=Priority, default=Priority.BACKGROUND)
    time_limit = models.PositiveIntegerField(help_text="In seconds")
    progress = models.FloatField(default=0)
    message = models.TextField(blank=True, help_text="What it is doing, or why it failed")

    def report(self, progress: float, message: str) -> None:
        Job.objects.filter(pk=self.pk, status=Status.PENDING).update(progress=progress, message=message)
