"""The deadline is judged once, by when the upload's last byte arrived."""

from datetime import timedelta

import pytest
from django.utils import timezone

from competition.core.refusals import NotAllowed
from competition.core.uploads import Upload
from competition.submissions.intake import SubmissionDetails, submit
from tests.support import data
from tests.support.cast import drain, error_codes, in_days


def arriving_at(contest, person, moment):
    upload = Upload("p.csv", data.to_csv(data.noisy(contest.solution, 1)), moment)
    return submit(contest.access(person), upload, SubmissionDetails())


def test_an_upload_that_arrived_in_time_counts_however_late_it_is_handled(cast, contest, time_machine):
    deadline = contest.competition.deadline
    time_machine.move_to(deadline + timedelta(minutes=5))
    arriving_at(contest, cast.ann, deadline - timedelta(microseconds=1))
    with pytest.raises(NotAllowed, match="deadline passed"):
        arriving_at(contest, cast.bob, deadline)
    drain(jobs=False)
    assert [row["mine"] for row in contest.rows(person=cast.ann)] == [True]


@pytest.mark.parametrize("past", ["0001-01-01T00:00:00+14:00", "2001-01-01T00:00:00Z", "just now"])
def test_a_past_deadline_means_close_now(cast, contest, past):
    contest.upload(cast.ann)
    before = timezone.now()
    assert contest.change(deadline=in_days(-0.001) if past == "just now" else past)["phase"] == "closed"
    assert before <= contest.competition.deadline <= timezone.now()
    assert error_codes(contest.upload(cast.bob)) == ["closed"]
    drain(jobs=False)
    assert len(contest.rows()) == 1


def test_closing_is_accepted_in_every_phase(cast):
    contest = cast.contest(opens_at=in_days(2), reveal_at=in_days(9))
    contest.close()
    closed_at = contest.competition.deadline
    contest.reveal()
    contest.close()
    assert contest.competition.deadline == closed_at


def test_a_competition_can_be_reopened_until_the_reveal(cast, contest):
    contest.close()
    contest.change(deadline=in_days(1))
    assert contest.upload(cast.ann).status_code == 202


def test_after_the_reveal_uploads_are_practice_and_change_no_board(cast):
    contest = cast.contest(daily_limit=1, total_limit=1)
    contest.submit_off_by(cast.ann, 5, 5)
    contest.reveal()
    before = contest.rows("public"), contest.rows("private")
    for person in (cast.ann, cast.bob):
        practice = contest.submit_off_by(person, 1, 2)
        assert (practice["purpose"], practice["public_score"]) == ("practice", 1)
        assert practice["private_score"] == pytest.approx(4)
    assert (contest.rows("public"), contest.rows("private")) == before
    assert contest.upload(cast.ann).status_code == 429
