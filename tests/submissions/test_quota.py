from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from competition.core.models import Status
from competition.submissions.models import Submission
from competition.submissions.quota import next_midnight
from tests.support import data
from tests.support.cast import error_codes


def quota(contest, person):
    return person.get(contest.path).json()["you"]["quota"]


def test_five_a_day_for_each_team_and_pending_ones_count(cast, contest):
    assert [contest.upload(cast.ann).status_code for _ in range(6)] == [202] * 5 + [429]
    assert contest.upload(cast.bob).status_code == 202
    assert (quota(contest, cast.ann)["remaining"], quota(contest, cast.bob)["remaining"]) == (0, 4)


def test_refused_files_and_our_failures_cost_nothing(cast):
    contest = cast.contest(daily_limit=1)
    assert contest.upload(cast.ann, data.noisy(contest.solution, 1).head(5)).status_code == 422
    contest.upload(cast.ann)
    Submission.objects.update(status=Status.FAILED)
    assert [contest.upload(cast.ann).status_code for _ in range(2)] == [202, 429]


def test_an_invalidated_submission_has_still_spent_its_quota(cast):
    contest = cast.contest(daily_limit=1)
    cast.teacher.post(f"/submissions/{contest.submit(cast.ann)['id']}/invalidate", reason="Copied")
    assert contest.upload(cast.ann).status_code == 429


@pytest.mark.parametrize(
    ("day_starts", "hours"),
    [("2031-01-14T23:00Z", 24), ("2031-03-29T23:00Z", 23), ("2031-10-25T22:00Z", 25)],
    ids=["ordinary", "clocks go forward", "clocks go back"],
)
def test_the_day_is_the_courses_own(cast, time_machine, day_starts, hours):
    start = datetime.fromisoformat(day_starts)
    midnight = start + timedelta(hours=hours)
    time_machine.move_to(start - timedelta(seconds=1), tick=False)
    contest = cast.contest(daily_limit=1)
    assert contest.upload(cast.ann).status_code == 202
    time_machine.move_to(start, tick=False)
    assert contest.upload(cast.ann).status_code == 202
    time_machine.move_to(midnight - timedelta(seconds=1), tick=False)
    refused = contest.upload(cast.ann)
    assert error_codes(refused) == ["quota_used"]
    assert cast.course.format_time(midnight) in refused.json()["errors"][0]["message"]
    assert datetime.fromisoformat(quota(contest, cast.ann)["resets_at"]) == midnight
    time_machine.move_to(midnight, tick=False)
    assert contest.upload(cast.ann).status_code == 202


def test_where_midnight_itself_is_skipped_the_day_starts_at_one():
    noon = datetime(2024, 9, 7, 16, tzinfo=UTC)
    assert next_midnight(noon, ZoneInfo("America/Santiago")) == datetime(2024, 9, 8, 4, tzinfo=UTC)


def test_an_optional_total(cast, time_machine):
    time_machine.move_to(datetime(2031, 1, 10, 12, tzinfo=UTC))
    contest = cast.contest(daily_limit=2, total_limit=3)
    answers = [contest.upload(cast.ann).status_code for _ in range(3)]
    time_machine.shift(timedelta(days=1))
    answers += [contest.upload(cast.ann).status_code for _ in range(2)]
    assert answers == [202, 202, 429, 202, 429]


def test_staff_have_no_quota(cast):
    contest = cast.contest(daily_limit=1)
    assert [contest.upload(cast.teacher).status_code for _ in range(2)] == [202, 202]
