import dataclasses
import gzip
import io
import zipfile

import numpy as np
import pytest
from sklearn import metrics

from competition.submissions.models import Submission
from tests.support import data
from tests.support.cast import as_file, body_of, drain, error_codes
from tests.support.pages import form_values


def test_scoring_waits_for_a_worker(cast, contest):
    accepted = contest.upload(cast.ann, description="First try")
    assert (accepted.status_code, accepted.json()["status"], accepted.json()["public_score"]) == (
        202,
        "pending",
        None,
    )
    assert contest.rows() == []
    drain(jobs=False)
    (listed,) = cast.ann.get(f"{contest.path}/submissions").json()["items"]
    assert (listed["status"], listed["description"]) == ("scored", "First try")


def test_a_binary_task_shows_auc_brier_and_calibration_together(cast, binary_contest):
    solution = binary_contest.solution
    predictions = data.noisy(solution, 1).sample(frac=1, random_state=1)
    submission = binary_contest.submit(cast.ann, predictions)
    auc, brier = (
        data.oracle(score, solution, predictions, "Public")
        for score in (metrics.roc_auc_score, metrics.brier_score_loss)
    )
    assert (submission["public_score"], submission["public_side"]["brier"]) == (
        float(f"{auc:.5g}"),
        float(f"{brier:.3g}"),
    )
    assert submission["public_side"]["ece"] > 0
    assert len(submission["reliability"]) == 3


@pytest.mark.parametrize(
    ("spoil", "code", "line"),
    [
        (lambda rows: rows.drop(index=3), "missing_ids", None),
        (lambda rows: rows.assign(id=rows["id"].mask(rows.index == 3, 999_999_999)), "unknown_ids", 5),
        (lambda rows: rows.assign(id=rows["id"].mask(rows.index == 6, rows["id"][0])), "repeated_ids", 8),
        (lambda rows: rows.assign(wage=rows.wage.mask(rows.index == 9)), None, 11),
        (lambda rows: rows.assign(wage=rows.wage.mask(rows.index == 9, np.inf)), None, 11),
    ],
)
def test_a_bad_file_is_refused_with_its_lines_in_the_same_words_everywhere(cast, contest, spoil, code, line):
    spoiled = spoil(data.noisy(contest.solution, 1))
    response = contest.upload(cast.ann, spoiled)
    messages = [error["message"] for error in response.json()["errors"]]
    assert response.status_code == 422
    assert code in (None, *error_codes(response))
    assert line is None or str(line) in " ".join(messages)
    assert cast.ann.send(f"{contest.path}/check", file=as_file(spoiled)).json() == response.json()
    page = cast.ann.web.post(f"{contest.page}/submissions", {"file": as_file(spoiled)})
    assert (page.status_code, page.context["form"].non_field_errors()) == (422, messages)
    assert not Submission.objects.exists()


def test_a_check_keeps_nothing(cast, contest):
    response = cast.ann.send(f"{contest.path}/check", file=as_file(data.noisy(contest.solution, 1)))
    assert response.json() == {"rows": 120, "notes": []}
    assert not Submission.objects.exists()


def test_the_original_bytes_are_kept_for_the_team_and_staff(cast, contest):
    content = gzip.compress(data.noisy(contest.solution, 1).to_csv(sep=";", decimal=",").encode())
    submission = contest.submit(cast.ann, content)
    route = f"/submissions/{submission['id']}"
    for person in (cast.ann, cast.assistant):
        response = person.get(f"{route}/file")
        assert response["Content-Disposition"].startswith("attachment")
        assert body_of(response) == content
    for person in (cast.bob, cast.colleague):
        assert person.get(route).json() == person.get("/submissions/999999").json()
        assert person.get(f"{route}/file").status_code == 404
        assert person.web.get(contest.page + route).status_code == 404
    archive = zipfile.ZipFile(io.BytesIO(body_of(cast.teacher.get(f"{contest.path}/submissions.zip"))))
    index, file = archive.namelist()
    assert archive.read(file) == content
    assert data.from_csv(archive.read(index)).public_score[0] == submission["public_score"]


def test_a_retry_costs_nothing_even_past_quota_and_deadline(cast):
    contest, key = cast.contest(daily_limit=2), {"Idempotency-Key": "abc"}
    first = contest.upload(cast.ann, headers=key).json()["id"]
    assert contest.upload(cast.ann, headers=key).json()["id"] == first
    assert contest.upload(cast.bob, headers=key).json()["id"] != first
    assert contest.upload(cast.ann, data.noisy(contest.solution, 2), headers=key).json()["id"] != first
    assert contest.upload(cast.ann, headers=key).json()["id"] == first
    contest.close()
    assert contest.upload(cast.ann, headers=key).json()["id"] == first
    assert Submission.objects.count() == 3


def test_the_web_form_carries_a_key_too(cast, contest):
    url, predictions = f"{contest.page}/submissions", data.noisy(contest.solution, 1)
    for forms_loaded in (1, 2):
        shown = form_values(cast.ann.web.get(url))
        for _ in range(2):
            assert cast.ann.web.post(url, shown | {"file": as_file(predictions)}).status_code == 302
        assert Submission.objects.count() == forms_loaded


def test_a_repeat_of_the_teams_own_file_gets_a_note(cast, contest):
    predictions = data.noisy(contest.solution, 1)
    contest.submit(cast.ann, predictions)
    assert contest.submit(cast.bob, predictions)["notes"] == []
    assert "same predictions" in contest.submit(cast.ann, predictions[::-1])["notes"][0]


def test_past_the_size_limit(cast, contest, settings):
    settings.LIMITS = dataclasses.replace(settings.LIMITS, upload_bytes=500)
    response = contest.upload(cast.ann)
    assert (response.status_code, error_codes(response)) == (413, ["too_large"])
