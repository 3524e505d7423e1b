"""Heavy calculations on private rows: asked for by their inputs, done once, and kept.

A job's process takes a second or two to start, so one job works off everything that waits.
"""

import hashlib
import json
import logging
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import timedelta
from functools import cache
from typing import Any, Generic, TypeVar, get_type_hints

from django.db.models import F, QuerySet
from django.utils import timezone
from django.utils.module_loading import import_string
from pydantic import TypeAdapter

from competition.core.jobs import start_job
from competition.core.models import Job, Status
from competition.hosting.access import Access
from competition.hosting.locking import locked
from competition.leaderboards.models import Analysis
from scoring.faults import Refusal

logger = logging.getLogger(__name__)

T = TypeVar("T")
Urgency = Analysis.Urgency

OUR_FAILURE = "Podium could not work this out. The server's log has the cause. Try again in five minutes."

# Raise this when a result changes its shape or meaning, and stored ones are computed afresh.
_EDITION = 1
_RETRY_AFTER = timedelta(minutes=5)
_MOST_TRIES = 2
_TIME_LIMIT = 3_600
# After this many seconds a job gives way, so that other heavy work gets its turn.
_TURN = 20


@dataclass(frozen=True)
class Question(Generic[T]):
    """`function(scoring, **inputs)`. The inputs are JSON and, with the scoring version, fix the result."""

    function: Callable[..., T]
    inputs: dict[str, Any]

    @property
    def path(self) -> str:
        return f"{self.function.__module__}.{self.function.__qualname__}"

    @property
    def key(self) -> str:
        named = json.dumps([_EDITION, self.path, self.inputs], sort_keys=True)
        return hashlib.sha256(named.encode()).hexdigest()


@dataclass(frozen=True)
class Answer(Generic[T]):
    """A value, or the problem that prevents one, or neither yet."""

    value: T | None = None
    problem: str = ""

    @property
    def is_pending(self) -> bool:
        return self.value is None and not self.problem


def ask(access: Access, question: Question[T], urgency: Urgency = Urgency.SOMEONE_WAITS) -> Answer[T]:
    """The stored answer. If there is none, work on it is started."""
    access.require_private()
    stored = Analysis.objects.filter(scoring=access.competition.scoring, key=question.key)
    found = stored.select_related("job").defer("inputs").first()
    if found and found.result:
        return Answer(_codec(question.function).validate_json(found.result))
    if found and found.finished_at:
        if found.problem != OUR_FAILURE or timezone.now() < found.finished_at + _RETRY_AFTER:
            return Answer(problem=found.problem)
        stored.update(finished_at=None, problem="", tries=0, job=None)
    elif found and found.job and found.job.status == Status.PENDING and found.urgency <= urgency:
        return Answer()
    queue(access, [question], urgency)
    return Answer()


def queue(access: Access, questions: Iterable[Question[Any]], urgency: Urgency) -> None:
    """Have them worked on in this order, unless they have been."""
    access.require_private()
    scoring = access.competition.scoring
    rows = [
        Analysis(scoring=scoring, key=each.key, function=each.path, inputs=each.inputs, urgency=urgency)
        for each in questions
    ]
    with locked(access.competition):
        Analysis.objects.bulk_create(rows, ignore_conflicts=True)
        waiting = _waiting(scoring.pk)
        waiting.filter(urgency__gt=urgency, key__in=[row.key for row in rows]).update(urgency=urgency)
        jobs = waiting.filter(job__status=Status.PENDING).values_list("job", flat=True)
        if unattended := list(waiting.exclude(job__status=Status.PENDING).values_list("pk", flat=True)):
            waiting.filter(pk__in=unattended).update(job=jobs.first() or _new_job(scoring.pk))


def work_off_analyses(job: Job, scoring_id: int) -> None:
    give_way_at = time.monotonic() + _TURN
    own = _waiting(scoring_id).filter(job=job)
    while analysis := own.select_related("scoring__dataset").order_by("urgency", "pk").first():
        if time.monotonic() > give_way_at:
            with locked(analysis.scoring.dataset.competition):
                own.update(job=_new_job(scoring_id))
            return
        row = Analysis.objects.filter(pk=analysis.pk)
        row.update(tries=F("tries") + 1)
        # One that keeps killing the process must not hold up the others.
        outcome = _compute(analysis) if analysis.tries < _MOST_TRIES else {"problem": OUR_FAILURE}
        row.update(**outcome, finished_at=timezone.now())


def _compute(analysis: Analysis) -> dict[str, str]:
    try:
        function = import_string(analysis.function)
        value = function(analysis.scoring, **analysis.inputs)
        result = _codec(function).dump_json(value).decode()
        _codec(function).validate_json(result)  # NaN is written as null, which could not be read back
    except Refusal as refusal:
        return {"problem": str(refusal)}
    except Exception:
        logger.exception("Analysis %s failed", analysis.pk)
        return {"problem": OUR_FAILURE}
    return {"result": result}


def _waiting(scoring_id: int) -> QuerySet[Analysis]:
    return Analysis.objects.filter(scoring=scoring_id, finished_at=None)


def _new_job(scoring_id: int) -> Job:
    priority = Job.Priority.SOMEONE_IS_WAITING
    return start_job(work_off_analyses, time_limit=_TIME_LIMIT, priority=priority, scoring_id=scoring_id)


@cache
def _codec(function: Callable[..., Any]) -> TypeAdapter[Any]:
    return TypeAdapter(get_type_hints(function)["return"])
