"""Leases: every submission ends with one result, or is shown as our failure."""

import pytest
from django.utils import timezone

from competition.core import celery, leases
from competition.core.models import MAX_TRIES
from competition.submissions import judging
from competition.submissions.models import PrivateResult, PublicResult, Submission
from tests.support.cast import drain


@pytest.fixture
def pending(cast, contest, time_machine):
    time_machine.move_to(timezone.now())
    return f"/submissions/{contest.upload(cast.ann).json()['id']}"


def test_a_claim_is_exclusive_until_its_lease_runs_out(pending, time_machine):
    first = leases.claim_next(Submission)
    assert leases.claim_next(Submission) is None
    time_machine.shift(leases.LEASE * 0.9)
    first.renew()
    time_machine.shift(leases.LEASE * 0.9)
    assert leases.claim_next(Submission) is None
    time_machine.shift(leases.LEASE * 0.2)
    assert leases.claim_next(Submission).attempt == first.attempt + 1


def test_a_worker_that_lost_its_claim_writes_nothing(pending, time_machine):
    stale = leases.claim_next(Submission)
    time_machine.shift(leases.LEASE * 2)
    fresh = leases.claim_next(Submission)
    judging.judge_claimed(stale)
    assert not PublicResult.objects.exists()
    for claim in (fresh, stale, fresh):
        judging.judge_claimed(claim)
    assert (PublicResult.objects.count(), PrivateResult.objects.count()) == (1, 1)


def test_a_repeated_message_does_nothing(pending):
    for _ in range(3):
        leases.process_due(Submission, judging.judge_claimed)
    assert (Submission.objects.get().attempt, PublicResult.objects.count()) == (1, 1)


def test_our_failure_is_capped_shown_as_ours_and_can_be_retried(
    cast, contest, pending, time_machine, monkeypatch
):
    calls = []
    with monkeypatch.context() as broken:
        broken.setattr("competition.submissions.results.judge", lambda *_: calls.append(1) or 1 / 0)
        for _ in range(MAX_TRIES + 2):
            leases.process_due(Submission, judging.judge_claimed)
            time_machine.shift(leases.RETRY_DELAY * 1.1)
    failed = cast.ann.get(pending).json()
    assert (len(calls), failed["status"]) == (MAX_TRIES, "failed")
    assert "ours" in failed["notes"][0]
    assert cast.ann.get(contest.path).json()["you"]["quota"]["remaining"] == 5
    assert cast.ann.post(f"{pending}/retry").status_code == 403
    assert cast.assistant.post(f"{pending}/retry").json()["status"] == "pending"
    drain(jobs=False)
    assert cast.ann.get(pending).json()["status"] == "scored"


def test_an_unreachable_queue_does_not_refuse_an_upload(
    cast, contest, monkeypatch, django_capture_on_commit_callbacks
):
    monkeypatch.setattr(celery, "_paused_until", 0.0)
    monkeypatch.setattr(celery.app, "send_task", lambda *_, **__: 1 / 0)
    with django_capture_on_commit_callbacks(execute=True) as wake_ups:
        assert contest.upload(cast.ann).status_code == 202
    assert wake_ups
    assert leases.due(Submission).count() == 1
