"""What an earlier upload means for the next one."""

from tests.support import data


def test_a_used_total_promises_no_reset(cast):
    contest = cast.contest(total_limit=1)
    contest.upload(cast.ann)
    (error,) = contest.upload(cast.ann).json()["errors"]
    assert "limit of 1 for this competition" in error["message"]
    assert "resets" not in error["message"]


def test_one_file_under_one_key_counts_in_each_competition(cast):
    first, second = (cast.contest(title=title, seed=1) for title in ("First", "Second"))
    file = data.noisy(first.solution, 1)
    for contest in (first, second):
        assert contest.upload(cast.ann, file, {"Idempotency-Key": "k"}).status_code == 202
        assert contest.competition.submissions.entries().count() == 1
