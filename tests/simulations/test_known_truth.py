import re

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

from competition.core.models import Job
from scoring.limits import Limits
from scoring.simulation import GENERATORS
from tests.support import data
from tests.support.cast import Contest, as_file, body_of, drain, error_codes, in_days
from tests.support.pages import form_values

SEED = 123456789123456789


def send(cast, person=None, table=None, **fields):
    files = {} if table is None else {"data": as_file(table, "original.csv")}
    fields = {"course": cast.course.slug, "title": "Simulated", "deadline": in_days(7)} | fields
    return (person or cast.teacher).send("/simulations", **fields | files)


def simulate(cast, table=None, **fields):
    response = send(cast, table=table, **fields)
    assert response.status_code == 201, response.content
    return Contest(cast, response.json()["slug"])


def publish(contest):
    return contest.cast.teacher.post(f"{contest.path}/publish")


def test_the_formula_is_the_truth_and_waits_for_the_reveal(cast):
    contest = simulate(cast, generator="curve", rows=2000, noise=0.5, seed=SEED)
    publish(contest)
    drain()
    formula = cast.teacher.get(f"{contest.path}/true-model").json()["formula"]
    rows = contest.file("test.csv").merge(contest.solution)
    polynomial = re.match(r"y = (.*) \+ e", formula)[1]
    assert np.allclose(rows.eval(polynomial.replace("^", "**")), rows.Truth)
    assert (rows.y - rows.Truth).std() == pytest.approx(0.5, rel=0.15)

    assert list(contest.file("train.csv")) == ["id", "x", "y"]
    assert cast.ann.get(f"{contest.path}/true-model").status_code == 403
    assert cast.teacher.web.get(f"{contest.page}/baselines/true-model?preview").status_code == 403
    seen = [cast.ann.get(contest.path + path) for path in ("", "/baselines", "/leaderboard")]
    seen += [cast.ann.web.get(contest.page + path) for path in ("/", "/data", "/baselines")]
    assert {page.status_code for page in seen} == {200}
    assert not any(secret in page.text for page in seen for secret in (polynomial, str(SEED), "true-model"))
    assert str(SEED) not in "".join(contest.log())

    contest.reveal()
    assert cast.ann.get(f"{contest.path}/true-model").json() == {
        "formula": formula,
        "origin": None,
        "seed": None,
    }
    assert "true-model" in cast.ann.web.get(f"{contest.page}/baselines").text
    page = cast.ann.web.get(f"{contest.page}/baselines/true-model").text
    assert polynomial in page
    assert str(SEED) not in page


def test_a_job_draws_the_same_table_as_the_request(cast, monkeypatch):
    quick = simulate(cast, generator="claims", rows=3000, seed=SEED)
    monkeypatch.setattr("competition.simulations.origins._QUICK_ROWS", 0)
    slow = simulate(cast, generator="claims", rows=3000, seed=SEED)
    assert publish(slow).status_code == 409
    drain()
    assert slow.solution.equals(quick.solution)
    assert (slow.competition.scoring.metric_name, slow.competition.description) == (
        "brier",
        quick.competition.description,
    )
    assert not simulate(cast, generator="curve").competition.scoring.dataset.is_ready


def test_redrawing_in_the_browser_hands_out_none_of_the_original_outcomes(cast):
    original, web = data.wages(), cast.teacher.web
    step = web.post(f"/courses/{cast.course.slug}/new/simulation", {"table": as_file(original)}).url
    draft = web.post(step, form_values(web.get(step)) | {"target": "wage", "title": "Redrawn"}, follow=True)
    assert "<progress" in draft.text
    contest = Contest(cast, "redrawn")
    assert Job.objects.get().priority == Job.Priority.SOMEONE_IS_WAITING
    assert "Nothing has been drawn yet" in web.get(f"{contest.page}/manage/data").text
    assert publish(contest).status_code == 409
    drain()
    assert publish(contest).status_code == 200

    features = ["education", "experience", "region"]
    dummies = pd.get_dummies(original[features])
    original["fitted"] = LinearRegression().fit(dummies, original.wage).predict(dummies)
    rows = (
        contest.file("test.csv").merge(contest.solution).merge(original, on=features, suffixes=("", "_old"))
    )
    assert np.allclose(rows.Truth, rows.fitted)
    assert abs(np.corrcoef(rows.wage - rows.fitted, rows.wage_old - rows.fitted)[0, 1]) < 0.4
    train = data.from_csv(body_of(cast.ann.get(f"{contest.path}/files/train.csv")))
    assert train.merge(original, on=[*features, "wage"]).shape[0] < 3


def test_two_classes_stay_two_classes_under_any_metric(cast):
    contest = simulate(cast, data.claims(), target="claim", model="additive", metric="mse")
    drain()
    assert set(contest.solution.claim) == {0, 1}
    assert contest.solution.Truth.between(0, 1).all()


def test_a_column_that_gives_the_outcome_away_is_refused(cast, monkeypatch):
    table = data.wages().assign(tax=lambda rows: rows.wage * 0.3)
    assert error_codes(send(cast, table=table, target="wage")) == ["outcome_in_features"]
    assert send(cast, table=table, target="wage", drop=["tax"]).status_code == 201
    monkeypatch.setattr("competition.hosting.drafts.SMALL_DATA", Limits(rows=10))
    large = simulate(cast, table, target="wage")
    drain()
    assert "“tax”" in cast.teacher.get(large.path).json()["preparation"]["message"]
    assert publish(large).status_code == 422


@pytest.mark.parametrize("edit", [{"truth_column": ""}, {"positive": "0"}])
def test_an_edit_that_exposes_or_falsifies_the_truth_stops_publishing(cast, edit):
    draft = simulate(cast, generator="claims", rows=3000)
    draft.change(**edit)
    assert error_codes(publish(draft)) == ["truth_column"]
    draft.change(truth_column="truth", positive="1", metric="auc")
    assert publish(draft).status_code == 200


def test_the_plan_form_keeps_the_truth_in_place(cast):
    web, page = cast.teacher.web, f"/courses/{cast.course.slug}/new/simulation/generators/claims"
    refused = web.post(page, form_values(web.get(page)) | {"rows": 7, "title": "Typed"})
    assert (refused.status_code, form_values(refused)["title"]) == (422, "Typed")
    web.post(page, form_values(refused) | {"rows": 3000})
    draft = Contest(cast, "typed")
    plan = f"{draft.page}/manage/data"
    assert web.post(plan, form_values(web.get(plan)) | {"train_share": 60}).status_code == 302
    assert publish(draft).status_code == 200


def test_other_files_end_the_simulation(cast):
    draft = simulate(cast, generator="curve")
    table = data.wages().rename(columns={"wage": "y"}).assign(truth=700)
    assert cast.teacher.send(f"{draft.path}/data", data=as_file(table)).status_code == 200
    assert cast.teacher.get(f"{draft.path}/true-model").status_code == 404


def test_bad_requests_and_other_roles_create_nothing(cast):
    for fields in (
        {},
        {"generator": "nothing\0"},
        {"generator": "curve", "rows": 10**400},
        {"generator": "curve", "noise": "nan"},
        {"generator": "curve", "metric": "auc"},
        {"generator": "curve", "target": "x"},
        {"generator": "curve", "truth_column": "x"},
        {"generator": "curve", "rows": 10**6, "title": ""},
        {"generator": "curve", "rows": 10**6, "metric": "nothing"},
        {"table": data.wages(), "target": "nothing"},
        {"table": data.wages(), "target": "region"},
        {"table": data.wages(), "target": "wage", "model": "svm"},
        {"table": b"", "target": "wage"},
    ):
        assert send(cast, **fields).status_code == 422, fields
    for person, status in ((cast.assistant, 403), (cast.ann, 403), (cast.colleague, 404)):
        assert send(cast, person, generator="curve").status_code == status
        for page in ("", "/redraw", "/generators/curve"):
            assert person.web.get(f"/courses/{cast.course.slug}/new/simulation{page}").status_code == status
    assert not cast.course.competitions.exists()


def test_the_debrief_links_to_the_true_model(cast):
    contest = simulate(cast, generator="curve", rows=500)
    publish(contest)
    contest.submit(cast.ann)
    address = f"{contest.page}/baselines/true-model"
    assert address not in cast.ann.web.get(f"{contest.page}/debrief").text
    contest.reveal()
    assert f'href="{address}"' in cast.ann.web.get(f"{contest.page}/debrief").text


@pytest.mark.parametrize("generator", GENERATORS)
def test_a_generators_defaults_give_no_warning_and_no_advice_to_disguise(cast, generator):
    page = cast.teacher.web.get(f"{simulate(cast, generator=generator, seed=SEED).page}/manage/").text
    assert "found nothing wrong" in page
    assert "disguise" not in page


def test_real_data_is_still_advised_a_disguise(cast):
    assert "disguise" in cast.teacher.web.get(f"{cast.draft().page}/manage/").text
