"""What is hidden stays hidden."""

import re

import pytest
from django.conf import settings
from django.contrib.staticfiles import finders

from competition.core.storage import storage_name
from competition.submissions.models import PrivateResult, PublicResult, Submission
from tests.support import data
from tests.support.sites import ROOT


def test_private_scores_are_null_until_the_reveal(cast, contest):
    submission = contest.submit_off_by(cast.ann, 1, 777)
    route = f"/submissions/{submission['id']}"
    assert (submission["private_score"], submission["private_side"]) == (None, {})
    assert cast.teacher.get(route).json()["private_score"] == pytest.approx(777**2)
    contest.rows("private")  # staff's look must not open the cache to others
    contest.close()
    assert cast.ann.get(f"{contest.path}/leaderboard", board="private").status_code == 403
    assert cast.ann.get(route).json()["private_score"] is None
    contest.reveal()
    assert cast.ann.get(route).json()["private_score"] == pytest.approx(777**2)


def test_staff_pages_show_private_scores_only_on_request(cast, contest):
    submission = contest.submit_off_by(cast.ann, 1, 777)
    for page in ("/leaderboard", "/manage/", "/manage/submissions", f"/submissions/{submission['id']}"):
        assert "603,729" not in cast.teacher.web.get(contest.page + page).text
    assert "603,729" in cast.teacher.web.get(f"{contest.page}/leaderboard?board=private").text


def test_public_figures_are_stored_with_no_more_digits_than_may_leave(cast, binary_contest):
    binary_contest.submit(cast.ann, data.noisy(binary_contest.solution, 1.234))
    result = PublicResult.objects.get()
    for values, digits in [([result.score], 5), (result.side.values(), 3), (sum(result.reliability, []), 2)]:  # noqa: RUF017
        assert list(values) == [float(f"{value:.{digits}g}") for value in values]
        assert values
    assert len(result.side) <= 3


def test_a_refusal_is_the_same_for_a_public_and_a_private_row(cast, contest):
    def refusal(usage):
        row = contest.solution.query("Usage == @usage").index[0]
        predictions = data.noisy(contest.solution, 1)
        predictions.loc[row, "wage"] = 1e300
        (error,) = contest.upload(cast.ann, predictions).json()["errors"]
        return re.sub(r"[\d,]+", "#", error["message"])

    assert refusal("Public") == refusal("Private")


def test_no_relation_leads_to_private_results_and_one_module_reads_them():
    for field in PrivateResult._meta.concrete_fields:
        assert not field.is_relation or field.remote_field.hidden
    users = {
        path.relative_to(ROOT / "competition").as_posix()
        for path in (ROOT / "competition").rglob("*.py")
        if "PrivateResult" in path.read_text("utf-8") and "migrations" not in path.parts
    }
    assert users == {"submissions/models.py", "submissions/results.py", "leaderboards/private.py"}


def test_uploads_and_solutions_are_under_no_served_path(cast, contest):
    contest.submit(cast.ann)
    served = [
        str(storage.location) for finder in finders.get_finders() for storage in finder.storages.values()
    ]
    assert not any(str(settings.DATA_DIR).startswith(folder) for folder in served)
    for key in (contest.competition.scoring.solution, Submission.objects.get().original):
        assert (settings.DATA_DIR / "files" / storage_name(key)).exists()
        for prefix in ("/static/", "/files/", f"{contest.page}/data/", f"/api/v1{contest.path}/files/"):
            for name in (key, storage_name(key)):
                assert cast.ann.web.get(prefix + name).status_code in (401, 404)
                assert cast.ann.api.get(prefix + name).status_code in (302, 404)
