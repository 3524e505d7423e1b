"""Declaring background jobs, and starting them.

A row names its handler by a registered name, so the function may be moved or renamed while rows wait.
"""

from collections.abc import Callable
from enum import StrEnum
from functools import cache
from typing import NamedTuple, TypeVar

from django.utils.module_loading import autodiscover_modules

from competition.core.celery import wake_after_commit
from competition.core.models import Job, Status
from scoring.language import _

OUR_FAILURE = _("Podium could not finish this. The server's log has the cause.")

F = TypeVar("F", bound=Callable[..., None])


class JobLane(StrEnum):
    """A worker runs one job of each lane at a time, so a job waits only for those of its own lane."""

    MAIL = "mail"  # in the worker itself, so keep it to one message; the others run in a child process
    LMS = "lms"
    ANALYSES = "analyses"
    PREPARATION = "preparation"  # what an instructor watches: a draft's data, a rescore
    HEAVY = "heavy"  # what may take minutes


class JobHandler(NamedTuple):
    function: Callable[..., None]
    lane: JobLane


_handlers: dict[str, JobHandler] = {}
_names: dict[Callable[..., None], str] = {}


def job_handler(name: str, lane: JobLane) -> Callable[[F], F]:
    """Register `function(job, **arguments)`, in an app's `tasks` or a module that it imports.

    Rows hold the name and the arguments, so changing either takes a migration. After a crash the function
    is called again. A `Refusal` fails the job with its message, and `TryAgainLater` postpones it.
    """

    def register(function: F) -> F:
        if name in _handlers:
            raise ValueError(f"Two job handlers are named {name}.")
        _handlers[name], _names[function] = JobHandler(function, lane), name
        return function

    return register


@cache
def handlers() -> dict[str, JobHandler]:
    """Every app's handlers, by name."""
    autodiscover_modules("tasks")
    return _handlers


def start_job(
    handler: Callable[..., None],
    *,
    time_limit: int = 600,
    priority: Job.Priority = Job.Priority.BACKGROUND,
    **arguments: object,
) -> Job:
    """Have a registered handler called with these JSON arguments, once the transaction commits."""
    job = Job.objects.create(
        handler=_names[handler], arguments=arguments, priority=priority, time_limit=time_limit
    )
    wake_after_commit(Job)
    return job


def failure_message(job: Job) -> str:
    """Why a failed job failed, in words for staff."""
    return job.message if job.progress == 1 else OUR_FAILURE


def is_running(job: Job | None) -> bool:
    return job is not None and job.status == Status.PENDING


def failure_of(job: Job | None) -> str:
    """The job's `failure_message`, or nothing unless it failed."""
    return failure_message(job) if job and job.status == Status.FAILED else ""
