from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import mean_absolute_error, mean_squared_error, roc_auc_score

from competition.baselines.actions import copy_choices
from competition.baselines.table import baseline_rows
from competition.baselines.tasks import fit_and_submit
from competition.core.jobs import start_job
from competition.core.leases import claim_next
from competition.core.models import Job
from competition.core.tasks import run_handler
from competition.corrections.actions import start_correction
from competition.grading.actions import save_scheme
from competition.grading.baselines import Baselines
from competition.grading.scheme import Scheme
from scoring.baselines import BASELINES, fit_baseline
from scoring.faults import Fault, Refusal
from scoring.limits import Limits
from tests.scoring.baselines.tables import REGRESSIONS
from tests.support import data
from tests.support.cast import drain, error_codes

FITTING = "competition.baselines.tasks.fit_baseline"


def table(contest, person=None):
    response = (person or contest.cast.teacher).get(f"{contest.path}/baselines")
    assert response.status_code == 200, response.content
    return {row["name"] or row["title"]: row for row in response.json()["items"]}


def states(contest):
    return {name: row["state"] for name, row in table(contest).items() if row["state"] != "not_fitted"}


def fit(contest, **body):
    return contest.cast.teacher.post(f"{contest.path}/baselines", **body)


def board(contest):
    return {row["team"] for row in contest.rows(person=contest.cast.ann) if row["baseline"]}


def show(contest, submission, shown, person=None):
    path = f"{contest.path}/baselines/{submission}/visibility"
    return (person or contest.cast.teacher).put(path, shown=shown)


def correct(contest, **changes):
    start_correction(contest.access(contest.cast.teacher), changes, automatic=True)


def test_a_scheme_that_says_ols_means_the_linear_model_under_any_loss(cast):
    draft = cast.draft(metric="mae")
    part = {"kind": "line", "title": "Score", "points": 10, "baseline": {"title": "OLS"}}
    saved = cast.teacher.put(f"{draft.path}/grades/scheme", parts=[part]).json()["parts"][0]["baseline"]
    assert (saved["name"], saved["title"]) == ("linear", "Median regression")


def test_publishing_fits_the_constant_and_ols_and_their_scores_are_right(cast, contest):
    assert states(contest) == {"constant": "waiting", "linear": "waiting"}
    drain()
    contest.reveal()
    train, test = contest.file("train.csv"), contest.file("test.csv")
    x, new_x = (pd.get_dummies(file[["education", "experience", "region"]]) for file in (train, test))
    ols = LinearRegression().fit(x, train.wage)
    rows = table(contest, cast.ann)
    for name, fitted, predicted in (
        ("constant", np.full(len(x), train.wage.mean()), train.wage.mean()),
        ("linear", ols.predict(x), ols.predict(new_x)),
    ):
        file, row = test[["id"]].assign(wage=predicted), rows[name]
        assert row["training_score"] == pytest.approx(mean_squared_error(train.wage, fitted))
        assert row["training_score"] < row["cv_score"] < 1.1 * row["training_score"]
        for usage in ("Public", "Private"):
            expected = data.oracle(mean_squared_error, contest.solution, file, usage)
            assert row[f"{usage.lower()}_score"] == pytest.approx(expected, rel=1e-4)
    assert board(contest) == {"Constant", "OLS"}


@pytest.mark.thorough
def test_one_click_fits_all_that_are_missing(cast, binary_contest):
    drain()
    before = table(binary_contest)["linear"]["submission"]
    response = cast.teacher.web.post(f"{binary_contest.page}/baselines", {"seconds": 1})
    assert response.status_code == 302
    assert fit(binary_contest).status_code == 202
    assert Job.objects.filter(status="pending").count() == len(REGRESSIONS) - 2
    drain()
    assert states(binary_contest) == dict.fromkeys(REGRESSIONS, "scored")
    rows = table(binary_contest)
    assert rows.pop("constant")["public_score"] == 0.5
    assert all(row["cv_score"] > 0.55 for row in rows.values())
    assert rows["linear"]["submission"] == before
    assert sum("Started fitting" in line for line in binary_contest.log()) == 1


def test_states_refresh_and_data_is_prepared_before_the_next_fit(cast, contest):
    claim = claim_next(Job)
    assert states(contest) == {"constant": "fitting", "linear": "waiting"}
    assert "hx-get" in cast.teacher.web.get(f"{contest.page}/baselines").text
    urgent = start_job(fit_and_submit, time_limit=1, priority=Job.Priority.SOMEONE_IS_WAITING, seconds=1)
    run_handler(claim)
    assert states(contest)["constant"] == "scoring"
    assert claim_next(Job).pk == urgent.pk
    drain()
    assert 'hx-trigger="every 2s"' not in cast.teacher.web.get(f"{contest.page}/baselines").text


def test_a_failure_is_explained_to_staff_and_blocks_nothing(cast, contest):
    with patch(FITTING, side_effect=Refusal(Fault("no", "Too few rows."))):
        drain()
    assert (table(contest)["linear"]["state"], table(contest)["linear"]["problem"]) == (
        "failed",
        "Too few rows.",
    )
    assert table(contest, cast.ann) == {}
    fit(contest, names=["linear"])
    contest.reveal()
    drain()
    assert states(contest) == {"constant": "failed", "linear": "scored"}


def test_a_job_that_runs_twice_hands_in_once(contest):
    jobs = list(Job.objects.all())
    for job in jobs * 2:
        fit_and_submit(job, **job.arguments)
    assert contest.competition.submissions.count() == 2


def test_students_see_only_what_is_shown_and_nobody_sees_private_scores_early(cast, contest):
    fit(contest, names=["tree"], shown=False)
    uploaded = contest.submit(cast.teacher, description="<b>Mine</b>", on_board=True, cv_score=3)
    drain()
    assert set(table(contest, cast.ann)) == {"constant", "linear", "<b>Mine</b>"}
    assert table(contest, cast.ann)["<b>Mine</b>"]["cv_score"] == 3
    assert {row["private_score"] for row in table(contest).values()} == {None}
    for page in (
        cast.ann.web.get(f"{contest.page}/baselines").text,
        cast.teacher.web.get(f"{contest.page}/baselines?preview").text,
    ):
        assert "&lt;b&gt;Mine" in page
        assert BASELINES["linear"].lesson in page
        assert not any(words in page for words in ("Decision tree", "Fit all", ">Private<"))
    show(contest, uploaded["id"], False)
    cast.assistant.web.post(f"{contest.page}/baselines/{table(contest)['linear']['submission']}/show")
    fit(contest, names=["linear"])
    drain()
    assert board(contest) == {"Constant"}
    assert contest.competition.submissions.count() == 4


def test_a_draft_loses_its_fits_with_its_data_and_keeps_the_choices(cast):
    draft = cast.draft()
    assert cast.teacher.delete(f"{draft.path}/baselines/constant").status_code == 204
    fit(draft, names=["ridge"])
    drain()
    fit(draft, names=["tree"])
    assert states(draft) == {"linear": "on_publishing", "ridge": "scored", "tree": "waiting"}
    draft.change(drop=["region"])
    drain()
    assert states(draft) == dict.fromkeys(["linear", "ridge", "tree"], "on_publishing")
    assert not draft.competition.submissions.exists()
    cast.teacher.post(f"{draft.path}/publish")
    drain()
    assert board(draft) == {"OLS", "Ridge", "Decision tree"}


def test_removing_takes_it_off_the_board_and_out_of_the_queue(cast, contest):
    run_handler(claim_next(Job))
    drain(jobs=False)
    assert board(contest) == {"Constant"}
    for name in ("constant", "linear"):
        cast.teacher.web.post(f"{contest.page}/baselines/{name}/remove")
    assert (board(contest), states(contest), claim_next(Job)) == (set(), {}, None)
    assert "Removed the baseline “Constant”." in contest.log()


def test_a_new_metric_fits_them_again_and_one_click_retries(cast, contest):
    contest.submit(cast.teacher, description="Mine", on_board=True, cv_score=3)
    drain()
    correct(contest, metric="mae")
    rows = table(contest, cast.ann)
    assert {(row["training_score"], row["cv_score"]) for row in rows.values()} == {(None, None)}
    assert list(rows) == ["Mine"]
    assert table(contest)["constant"]["stale"]
    with patch(FITTING, side_effect=Refusal(Fault("no", "Not now."))):
        drain()
    assert board(contest) == {"Mine"}
    assert "Fit them again" in cast.teacher.web.get(f"{contest.page}/baselines").text
    cast.teacher.web.post(f"{contest.page}/baselines/refit")
    drain()
    wage = contest.file("train.csv").wage
    expected = mean_absolute_error(wage, np.full(len(wage), wage.median()))
    assert table(contest)["constant"]["training_score"] == pytest.approx(expected)
    assert states(contest) == dict.fromkeys(["constant", "linear", "Mine"], "scored")


@pytest.mark.parametrize("is_scored", [True, False])
def test_a_new_positive_class_never_shows_a_reversed_baseline(cast, binary_contest, is_scored):
    contest = binary_contest
    while claim := claim_next(Job):
        run_handler(claim)
    if is_scored:
        drain()
    correct(contest, positive="0")
    drain(jobs=False)
    assert board(contest) == set()
    assert not [row for row in contest.rows("private") if row["baseline"]]
    drain()
    train, test = contest.file("train.csv"), contest.file("test.csv")
    logit = LogisticRegression(C=1e9).fit(train[["age", "power"]], train.claim)
    file = test[["id"]].assign(claim=logit.predict_proba(test[["age", "power"]])[:, 1])
    expected = data.oracle(roc_auc_score, contest.solution, file, "Public")
    assert table(contest, cast.ann)["linear"]["public_score"] == pytest.approx(expected, abs=1e-3)


def test_a_correction_that_changes_no_fit_starts_none(cast, contest):
    drain()
    correct(contest, side_metrics=["r2"])
    assert (board(contest), claim_next(Job)) == ({"Constant", "OLS"}, None)


def test_a_fit_overtaken_by_a_change_of_positive_class_starts_again(cast, binary_contest):
    def overtaken(name, train, test, task, *arguments, **options):
        if name == "linear" and task.positive == "1":
            correct(binary_contest, positive="0")
        return fit_baseline(name, train, test, task, *arguments, **options)

    with patch(FITTING, overtaken):
        drain()
    logit = table(binary_contest)["linear"]
    assert not logit["stale"]
    assert logit["public_score"] > 0.6


def test_a_clone_gets_the_same_choices(cast, contest):
    cast.teacher.delete(f"{contest.path}/baselines/constant")
    fit(contest, names=["ridge"])
    drain()
    cast.teacher.patch(f"/submissions/{table(contest)['ridge']['submission']}", on_board=False)
    assert board(contest) == {"OLS"}
    clone = cast.draft()
    copy_choices(contest.access(cast.teacher), clone.access(cast.teacher))
    cast.teacher.post(f"{clone.path}/publish")
    drain()
    assert states(clone) == {"linear": "scored", "ridge": "scored"}
    assert board(clone) == {"OLS"}


@pytest.mark.parametrize(("role", "allowed"), [("assistant", True), ("ann", False), ("colleague", False)])
def test_who_may_change_baselines(cast, contest, role, allowed):
    drain()
    person, refusal = getattr(cast, role), 403 if role == "ann" else 404
    answers = [
        show(contest, table(contest)["linear"]["submission"], False, person),
        person.post(f"{contest.path}/baselines", names=["ridge"]),
        person.post(f"{contest.path}/refit-baselines"),
        person.delete(f"{contest.path}/baselines/constant"),
        person.web.post(f"{contest.page}/baselines", {"seconds": 5, "name": "tree"}),
    ]
    assert [answer.status_code for answer in answers] == (
        [200, 202, 202, 204, 302] if allowed else [refusal] * 5
    )


def test_bad_requests_start_nothing(cast, contest):
    drain()
    for body, code in (
        ({"names": ["ridge", "magic"]}, "unknown_baseline"),
        ({"names": ["ridge", "lda"]}, "unsuitable_baseline"),
        ({"seconds": 0}, "seconds"),
        ({"seconds": 10**30}, "seconds"),
    ):
        assert error_codes(fit(contest, **body)) == [code]
    assert claim_next(Job) is None
    assert show(contest, 10**30, True).status_code == 404
    assert show(contest, contest.submit(cast.ann)["id"], True).status_code == 422


def test_the_page_makes_as_many_queries_for_a_larger_class_and_more_fits(cast, contest):
    counts, web = [], cast.teacher.web
    for names, models in (("p", []), ("qrst", ["ridge", "tree"])):
        fit(contest, names=models)
        for name in names:
            contest.submit(cast.student(name))
        drain()
        with CaptureQueriesContext(connection) as queries:
            assert web.get(f"{contest.page}/baselines").status_code == 200
        counts.append(len(queries))
    assert counts[0] == counts[1]


def test_a_new_fit_keeps_the_number_that_the_grading_scheme_holds(cast, contest):
    drain()
    before = table(contest)["linear"]
    page = f"{contest.page}/baselines"
    assert "Grades depend" not in cast.teacher.web.get(page).text
    part = {"kind": "line", "title": "Score", "points": 10, "baseline": {"title": "OLS"}}
    scheme = save_scheme(contest.access(cast.teacher), Scheme.model_validate({"parts": [part]}))
    contest.submit(cast.teacher, description="OLS")
    assert "Grades depend on OLS." in cast.teacher.web.get(page).text

    fit(contest, names=["linear"], confirmed=True)
    with patch(FITTING, lambda _, *arguments, **options: fit_baseline("constant", *arguments, **options)):
        run_handler(claim_next(Job))
    assert table(contest)["linear"]["state"] == "scoring"
    drain()
    rows = table(contest)
    assert rows["linear"]["public_score"] == rows["constant"]["public_score"] != before["public_score"]
    assert Baselines(contest.competition).find_scored(scheme.parts[0].baseline).id == before["submission"]


def test_the_students_files_are_fitted_even_if_they_outgrow_the_upload_limit(contest, settings):
    settings.LIMITS = Limits(upload_bytes=100)
    drain()
    rows = baseline_rows(contest.access(contest.cast.teacher))
    assert [row.name for row in rows if row.public_score] == ["constant", "linear"]


@pytest.mark.parametrize("interface", ["page", "api"])
def test_a_baseline_hidden_as_a_submission_stays_hidden_when_the_data_is_prepared_again(cast, interface):
    draft = cast.draft()
    fit(draft, names=["constant"])
    drain()
    submission = table(draft)["constant"]["submission"]
    if interface == "page":
        cast.teacher.web.post(reverse("show-on-board", args=[draft.competition.slug, submission]))
    else:
        cast.teacher.patch(f"/submissions/{submission}", on_board=False)
    draft.change(seed=5)
    fit(draft, names=["constant"])
    drain()
    assert table(draft)["constant"]["submission"] not in (None, submission)
    assert not table(draft)["constant"]["shown"]
