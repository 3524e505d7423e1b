"""Which rows a board has, in what order, and with how many digits."""

from datetime import timedelta

from django.utils import timezone

from competition.core.uploads import Upload
from competition.submissions.intake import SubmissionDetails, submit
from tests.support import data
from tests.support.cast import drain


def test_of_equal_scores_the_first_to_arrive_leads_though_it_was_handled_last(cast, contest):
    file, now = data.to_csv(data.noisy(contest.solution, 1)), timezone.now()
    for person, seconds_ago in [(cast.bob, 0), (cast.ann, 1)]:
        submit(
            contest.access(person),
            Upload("p.csv", file, now - timedelta(seconds=seconds_ago)),
            SubmissionDetails(),
        )
    drain(jobs=False)
    assert [(row["rank"], row["mine"]) for row in contest.rows(person=cast.ann)] == [(1, True), (1, False)]


def test_an_invalidated_baseline_leaves_the_board(cast, contest):
    baseline = contest.submit(cast.teacher, on_board=True)["id"]
    assert len(contest.rows()) == 1
    assert cast.teacher.post(f"/submissions/{baseline}/invalidate", reason="Leaked").status_code == 200
    assert contest.rows() == []


def test_a_public_score_has_five_significant_digits_at_any_size(cast, contest):
    scores = [contest.submit_off_by(cast.ann, error, 0)["public_score"] for error in (0.001111, 1111)]
    assert scores == [1.2343e-6, 1_234_300]
