import math
from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from competition.core.leases import claim_next
from competition.core.models import Job, Status
from competition.core.tasks import run_handler
from competition.leaderboards import analyses
from competition.leaderboards.analyses import (
    OUR_FAILURE,
    AnalysisRequest,
    AnalysisResult,
    Urgency,
    queue_analyses,
    request_analysis,
)
from competition.leaderboards.models import Analysis
from scoring.faults import Fault, Refusal
from tests.support.cast import drain

calls = []


@analyses.analysis_function("root")
def root(scoring, number) -> float:
    calls.append(number)
    if number == "refuse":
        raise Refusal(Fault("no", "Not for these rows."))
    if number == "die":
        raise SystemExit
    return math.nan if number == "nan" else math.sqrt(number)


def request(number, **options):
    return AnalysisRequest(root, {"number": number}, **options)


def jobs():
    return Job.objects.filter(handler="compute_analyses")


@pytest.fixture
def access(cast, contest):
    calls.clear()
    Job.objects.all().delete()
    return contest.access(cast.teacher)


def test_one_job_answers_everything_once_and_whoever_waits_goes_first(access):
    queue_analyses(access, [request(number) for number in (1, 4, 9)], Urgency.AHEAD_OF_NEED)
    assert jobs().get().priority == Job.Priority.BACKGROUND
    assert all(request_analysis(access, request(number)).is_pending for number in (9, 16, 9))
    assert jobs().get().priority == Job.Priority.SOMEONE_IS_WAITING
    drain()
    assert [request_analysis(access, request(number)).value for number in (1, 4, 9, 16)] == [1, 2, 3, 4]
    assert calls == [9, 16, 1, 4]
    assert jobs().count() == 1


def test_a_quick_question_is_answered_in_the_request_and_kept(access):
    assert [request_analysis(access, request(4, is_quick=True)) for _ in range(2)] == [
        AnalysisResult(2.0)
    ] * 2
    assert calls == [4]
    assert not jobs().exists()


def test_a_long_job_gives_way_and_loses_nothing(access, monkeypatch):
    monkeypatch.setattr(analyses, "_TIME_SLICE", -1)
    queue_analyses(access, [request(1), request(4)], Urgency.AHEAD_OF_NEED)
    run_handler(claim_next(Job))
    assert calls == [1]
    drain()
    assert calls == [1, 4]


@pytest.mark.parametrize(
    ("number", "problem", "is_tried_again"),
    [("refuse", "Not for these rows.", False), (-1, OUR_FAILURE, True), ("nan", OUR_FAILURE, True)],
)
def test_a_failure_is_told_and_spares_the_others(access, number, problem, is_tried_again):
    queue_analyses(access, [request(number), request(4)], Urgency.SOMEONE_WAITS)
    drain()
    assert request_analysis(access, request(number)) == AnalysisResult(problem=problem)
    assert request_analysis(access, request(4)).value == 2
    with time_machine.travel(timezone.now() + timedelta(minutes=6)):
        assert request_analysis(access, request(number)).is_pending == is_tried_again
        drain()
    assert calls.count(number) == 1 + is_tried_again


def test_work_that_kills_its_process_is_given_up(access):
    queue_analyses(access, [request("die"), request(4)], Urgency.SOMEONE_WAITS)
    for _ in range(2):
        with pytest.raises(SystemExit):
            drain()
        jobs().update(status=Status.FAILED)
        assert request_analysis(access, request(4)).is_pending
    drain()
    assert [bool(row.result) for row in Analysis.objects.exclude(finished_at=None).order_by("pk")] == [
        False,
        True,
    ]
