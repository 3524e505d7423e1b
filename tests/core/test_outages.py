import errno

import pytest
from django.db import DatabaseError, connection, transaction

from competition.core import leases
from competition.core.models import MAX_TRIES
from competition.core.outages import is_outage
from competition.submissions import judging
from competition.submissions.models import Submission

DISK_FULL = OSError(errno.ENOSPC, "No space left on device")


def test_a_query_that_is_too_large_is_no_outage(db):
    with pytest.raises(DatabaseError) as raised, transaction.atomic(), connection.cursor() as cursor:
        cursor.execute(f"SELECT {', '.join(['1'] * 5000)}")
    assert not is_outage(raised.value)
    assert not is_outage(FileNotFoundError(errno.ENOENT, "Gone"))


def test_an_outage_uses_up_none_of_a_submissions_tries(cast, contest, monkeypatch):
    contest.upload(cast.ann)
    failures, save = [DISK_FULL] * (2 * MAX_TRIES), judging.save_results

    def save_when_there_is_room(results):
        if failures:
            raise failures.pop()
        save(results)

    monkeypatch.setattr(judging, "save_results", save_when_there_is_room)
    monkeypatch.setattr(leases, "RETRY_DELAY", leases.RETRY_DELAY * 0)
    monkeypatch.setattr(leases, "close_old_connections", lambda: None)  # it would end the test's transaction
    leases.process_due(Submission, judging.judge_claimed)
    assert Submission.objects.values_list("status", "attempt").get() == ("done", 1)
