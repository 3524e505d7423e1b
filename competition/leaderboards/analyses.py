"""Heavy calculations on private rows: asked for by their inputs, done once, and kept.

A job's process takes a second or two to start, so one job works off everything that waits.
"""

import hashlib
import json
import logging
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import cache
from typing import Any, Generic, Literal, NamedTuple, TypeVar, get_type_hints

from django.db.models import F, QuerySet
from django.utils import timezone
from pydantic import TypeAdapter

from competition.core.jobs import JobLane, job_handler, start_job
from competition.core.leases import due
from competition.core.models import Job, Status
from competition.core.refusals import Invalid, NotReady
from competition.core.storage import DamagedFile
from competition.hosting.access import Access
from competition.hosting.locking import locked
from competition.hosting.models import Scoring
from competition.leaderboards.models import Analysis
from competition.submissions.predictions import LostFile
from scoring.faults import Refusal
from scoring.language import _

logger = logging.getLogger(__name__)

T = TypeVar("T")
Function = TypeVar("Function", bound=Callable[..., Any])
Urgency = Analysis.Urgency
Progress = Literal["ready", "pending", "failed"]

OUR_FAILURE = _("Podium could not work this out. The server's log has the cause. Try again in five minutes.")

# Raise this when a result changes its shape or meaning, and stored ones are computed afresh.
_RESULT_VERSION = 3
_RETRY_AFTER = timedelta(minutes=5)
_MAX_TRIES = 2
_TIME_LIMIT = 3_600
# After this many seconds a job gives way, so that other competitions' analyses get their turn.
_TIME_SLICE = 20


_functions: dict[str, Callable[..., Any]] = {}


def analysis_function(name: str) -> Callable[[Function], Function]:
    """Register a calculation, in a module that `tasks` imports. Stored rows hold the name."""

    def register(function: Function) -> Function:
        _functions[name] = function
        return function

    return register


@dataclass(frozen=True)
class AnalysisRequest(Generic[T]):
    """A call of `function(scoring, **inputs)`. The inputs are JSON, and with the scoring fix the result."""

    function: Callable[..., T]
    inputs: dict[str, Any]
    is_quick: bool = False  # enough so to be computed while the page waits
    supersedes: bool = False  # earlier results of this function are of no more use

    @property
    def name(self) -> str:
        return next(name for name, function in _functions.items() if function is self.function)

    @property
    def key(self) -> str:
        named = json.dumps([_RESULT_VERSION, self.name, self.inputs], sort_keys=True)
        return hashlib.sha256(named.encode()).hexdigest()


@dataclass(frozen=True)
class AnalysisResult(Generic[T]):
    """A value, or the problem that prevents one, or neither yet."""

    value: T | None = None
    problem: str = ""

    @property
    def status(self) -> Progress:
        return "failed" if self.problem else "pending" if self.value is None else "ready"

    @property
    def is_pending(self) -> bool:
        return self.status == "pending"

    def require(self) -> T:
        if self.problem:
            raise Invalid(self.problem, "not_computable")
        if self.value is None:
            raise NotReady(_("This is being worked out. Ask again in a few seconds."), "still_computing")
        return self.value


class _Computed(NamedTuple):
    """An analysis's JSON result or its problem. With neither, the fault was Podium's."""

    result: str = ""
    problem: str = ""


def request_analysis(
    access: Access, request: AnalysisRequest[T], urgency: Urgency = Urgency.SOMEONE_WAITS
) -> AnalysisResult[T]:
    """The stored result. If there is none, work on it is started."""
    access.require_private()
    scoring = access.competition.scoring
    stored = Analysis.objects.filter(scoring=scoring, key=request.key)
    found = stored.select_related("job").defer("inputs").first()
    if found and found.finished_at:
        if found.result or found.problem or timezone.now() < found.finished_at + _RETRY_AFTER:
            return _result_of(request, found.result, found.problem)
        stored.update(finished_at=None, tries=0, job=None)
    if request.is_quick:
        row = _row(access, request, urgency)
        outcome = _compute(row)
        with locked(access.competition):
            Analysis.objects.bulk_create([row], ignore_conflicts=True)
            stored.update(**outcome._asdict(), finished_at=timezone.now())
        return _result_of(request, *outcome)
    if not (found and found.job and found.job.status == Status.PENDING and found.urgency <= urgency):
        queue_analyses(access, [request], urgency)
    return AnalysisResult()


def queue_analyses(access: Access, requests: Sequence[AnalysisRequest[Any]], urgency: Urgency) -> None:
    """Queue, in this order, those that have not been computed."""
    access.require_private()
    scoring = access.competition.scoring
    rows = [_row(access, request, urgency) for request in requests]
    keys = [row.key for row in rows]
    superseded = {request.name for request in requests if request.supersedes}
    with locked(access.competition):
        Analysis.objects.filter(scoring=scoring, function__in=superseded).exclude(key__in=keys).delete()
        Analysis.objects.bulk_create(rows, ignore_conflicts=True)
        waiting = _waiting(scoring.pk)
        waiting.filter(urgency__gt=urgency, key__in=keys).update(urgency=urgency)
        _assign_job(waiting, waiting.filter(job__status=Status.PENDING).values_list("job", flat=True).first())


@job_handler("compute_analyses", JobLane.ANALYSES)
def compute_analyses(job: Job, scoring_id: int) -> None:
    give_way_at = time.monotonic() + _TIME_SLICE
    # Nobody waits on a scoring version that a correction has replaced.
    own = _waiting(scoring_id).filter(job=job, scoring__dataset__competition__current_scoring=scoring_id)
    awaited = due(Job).filter(handler=job.handler, priority=Job.Priority.SOMEONE_IS_WAITING)
    while analysis := own.select_related("scoring__dataset").first():
        row = Analysis.objects.filter(pk=analysis.pk)
        row.update(tries=F("tries") + 1)
        # One that keeps killing the process must not hold up the others.
        outcome = _compute(analysis) if analysis.tries < _MAX_TRIES else _Computed()
        row.update(**outcome._asdict(), finished_at=timezone.now())
        is_in_the_way = analysis.urgency == Urgency.AHEAD_OF_NEED and awaited.exists()
        if is_in_the_way or time.monotonic() > give_way_at:
            with locked(analysis.scoring.dataset.competition):
                _assign_job(own, None)


def forget_analyses(scoring: Scoring) -> None:
    """Deletes the finished analyses, so that they are computed afresh when next asked for."""
    Analysis.objects.filter(scoring=scoring).exclude(finished_at=None).delete()


def _assign_job(waiting: QuerySet[Analysis], job_id: int | None) -> None:
    """Give the rows to this job, or else to a new one."""
    if not (first := waiting.only("urgency", "scoring").first()):
        return
    is_awaited = first.urgency < Urgency.AHEAD_OF_NEED
    priority = Job.Priority.SOMEONE_IS_WAITING if is_awaited else Job.Priority.BACKGROUND
    if job_id is None:
        job_id = start_job(compute_analyses, time_limit=_TIME_LIMIT, scoring_id=first.scoring_id).pk
    Job.objects.filter(pk=job_id).update(priority=priority)
    waiting.exclude(job=job_id).update(job=job_id)


def _row(access: Access, request: AnalysisRequest[Any], urgency: Urgency) -> Analysis:
    return Analysis(
        scoring=access.competition.scoring,
        key=request.key,
        function=request.name,
        inputs=request.inputs,
        urgency=urgency,
    )


def _result_of(request: AnalysisRequest[T], result: str, problem: str) -> AnalysisResult[T]:
    if result:
        return AnalysisResult(_adapter(request.function).validate_json(result))
    return AnalysisResult(problem=problem or OUR_FAILURE)


def _compute(analysis: Analysis) -> _Computed:
    try:
        function = _functions[analysis.function]
        value = function(analysis.scoring, **analysis.inputs)
        result = _adapter(function).dump_json(value).decode()
        _adapter(function).validate_json(result)  # NaN is written as null, which could not be read back
    except Refusal as refusal:
        # A problem is kept for good, but the competition's own files may be put back at any time.
        may_pass = isinstance(refusal, DamagedFile) and not isinstance(refusal, LostFile)
        return _Computed() if may_pass else _Computed(problem=str(refusal))
    except Exception:
        logger.exception("%s failed", analysis.function)
        return _Computed()
    return _Computed(result)


def _waiting(scoring_id: int) -> QuerySet[Analysis]:
    return Analysis.objects.filter(scoring=scoring_id, finished_at=None).order_by("urgency", "pk")


@cache
def _adapter(function: Callable[..., Any]) -> TypeAdapter[Any]:
    return TypeAdapter(get_type_hints(function)["return"])
