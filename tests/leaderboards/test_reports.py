import pandas as pd
import pytest
from scipy import stats
from sklearn.ensemble import RandomForestClassifier
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, roc_auc_score

from competition.core.models import Job
from competition.leaderboards import reports
from competition.leaderboards.models import Analysis
from tests.support import data
from tests.support.cast import drain, error_codes


def page_of(contest, person, submission, **query):
    return person.web.get(f"{contest.page}/submissions/{submission['id']}", query)


def titles(page):
    return [chart.title for chart in page.context["charts"]]


def report_of(person, submission, **query):
    return person.get(f"/submissions/{submission['id']}/report", **query)


def with_values(contest, values):
    id_column, target = contest.solution.columns[:2]
    return contest.solution[[id_column]].assign(**{target: values})


def test_before_the_reveal_only_staff_who_ask_get_the_private_report(cast, binary_contest):
    contest = binary_contest
    sent = contest.submit(cast.ann)
    for person in (cast.ann, cast.teacher):
        assert titles(page_of(contest, person, sent)) == ["Reliability", "Your predictions"]
        answer = report_of(person, sent).json()
        assert answer["private"] is None
        assert [list(row.values()) for row in answer["public"]["reliability"]] == sent["reliability"]
    assert page_of(contest, cast.ann, sent, board="private").status_code == 403
    assert report_of(cast.ann, sent, board="private").status_code == 403
    assert not Analysis.objects.exists()
    asked = page_of(contest, cast.assistant, sent, board="private")
    assert "ROC curve" in titles(asked)
    assert "Mind the projector" in asked.text
    assert report_of(cast.ann, sent, board="private").status_code == 403


def test_the_report_matches_scikit_learn_and_is_the_teams_own(cast, binary_contest):
    contest = binary_contest
    predictions = data.noisy(contest.solution, 1)
    sent = contest.submit(cast.ann, predictions)
    contest.reveal()
    report = report_of(cast.ann, sent).json()["private"]

    def miscalibration(y, p):
        return brier_score_loss(y, p) - brier_score_loss(y, IsotonicRegression().fit_transform(p, y))

    for name, score in {"auc": roc_auc_score, "brier": brier_score_loss, "mcb": miscalibration}.items():
        expected = data.oracle(score, contest.solution, predictions, "Private")
        assert report["figures"][name] == pytest.approx(expected)
    parts = report["calibration"]["decomposition"]
    assert parts["mcb"] - parts["dsc"] + parts["unc"] == pytest.approx(report["figures"]["brier"])
    for person in (cast.bob, cast.outsider, cast.colleague):
        assert report_of(person, sent).status_code == page_of(contest, person, sent).status_code == 404


def test_large_reports_come_from_one_job_and_equal_files_share_one(cast, contest, monkeypatch):
    monkeypatch.setattr(reports, "_QUICK_VALUES", 0)
    sent = [contest.submit_off_by(cast.ann, error, error) for error in (1, 2, 3)]
    contest.submit_off_by(cast.bob, 1, 1)
    contest.reveal()
    assert error_codes(report_of(cast.ann, sent[0])) == ["still_computing"]
    assert 'hx-trigger="every 1s"' in page_of(contest, cast.ann, sent[0]).text
    drain()
    assert Job.objects.filter(handler="compute_analyses").count() == 1
    assert Analysis.objects.filter(function="report").count() == 2
    assert [report_of(cast.ann, each).status_code for each in sent] == [200, 200, 409]
    drain()
    assert report_of(cast.ann, sent[2]).json()["private"]["figures"]["mse"] == pytest.approx(9)
    assert 'hx-trigger="every 1s"' not in page_of(contest, cast.ann, sent[2]).text


def test_a_pending_submission_has_no_report_yet(cast, contest):
    sent = contest.upload(cast.ann).json()
    assert error_codes(report_of(cast.ann, sent)) == ["still_scoring"]
    assert page_of(contest, cast.ann, sent).status_code == 200


def regions(contest):
    shares = pd.get_dummies(contest.solution.region) * 0.4 + 0.2
    return pd.concat([contest.solution.iloc[:, :1], shares], axis=1)


CLAIMS = {"data": data.claims(), "target": "claim"}
REGIONS = {"target": "region"}


@pytest.mark.parametrize(
    ("fields", "predict", "reason", "chart"),
    [
        ({}, lambda c: data.noisy(c.solution, 50), "100 public rows", "Residuals"),
        ({}, lambda c: with_values(c, 700), "100 public rows", "Where your score comes from"),
        (
            CLAIMS | {"metric": "auc"},
            lambda c: with_values(c, c.solution.claim * 9),
            "between 0",
            "ROC curve",
        ),
        (CLAIMS | {"metric": "f1"}, lambda c: with_values(c, 1), "labels", "Which classes you mix up"),
        (REGIONS | {"metric": "accuracy"}, lambda c: with_values(c, "west"), "labels", "Your predictions"),
        (REGIONS | {"metric": "log_loss"}, regions, "several", "How sure you were, and how often right"),
    ],
)
def test_every_kind_of_prediction_gets_its_pages_and_a_reason(cast, fields, predict, reason, chart):
    contest = cast.contest(**fields)
    sent, other = (contest.submit(person, predict(contest)) for person in (cast.ann, cast.bob))
    assert reason in page_of(contest, cast.ann, sent).context["no_diagram"]
    contest.reveal()
    drain()
    assert chart in titles(page_of(contest, cast.ann, sent))
    assert report_of(cast.ann, sent).status_code == 200
    pair = {"first": sent["id"], "second": other["id"]}
    cast.teacher.get(f"{contest.path}/comparison", **pair)
    drain()
    assert cast.teacher.get(f"{contest.path}/comparison", **pair).json()["p_value"] == 1
    assert "The two score the same" in cast.teacher.web.get(f"{contest.page}/submissions/compare", pair).text
    assert "pooled their predictions" in cast.ann.web.get(f"{contest.page}/debrief").text
    assert len(cast.ann.get(f"{contest.path}/debrief").json()["teams"]) == 2


def test_a_held_submission_says_why_it_has_no_diagram(cast):
    contest = cast.contest(**CLAIMS, metric="auc", ladder=True)
    sent = [contest.submit(cast.ann, data.noisy(contest.solution, error)) for error in (0.5, 3)]
    climbed, held = (report_of(cast.ann, each).json()["public"] for each in sent)
    assert (bool(climbed["reliability"]), climbed["no_diagram"]) == (True, "")
    assert (held["reliability"], held["side"], held["score"]) == ([], {}, climbed["score"])
    assert "Ladder" in held["no_diagram"]


def test_the_paired_test_is_students_t(cast, contest):
    files = [data.noisy(contest.solution, error, seed) for seed, error in enumerate((50, 60))]
    first, second = (contest.submit(cast.ann, file)["id"] for file in files)
    contest.reveal()
    answer = cast.ann.get(f"{contest.path}/comparison", first=first, second=second).json()
    losses = [data.oracle(lambda y, p: (y - p) ** 2, contest.solution, file, "Private") for file in files]
    assert answer["p_value"] == pytest.approx(stats.ttest_rel(*losses).pvalue)
    assert answer["lead"]["value"] == pytest.approx(losses[1].mean() - losses[0].mean())


def test_who_may_compare_what(cast, contest):
    own, others = (contest.submit(person)["id"] for person in (cast.ann, cast.bob))
    shown, hidden = (contest.submit(cast.teacher, on_board=flag)["id"] for flag in (True, False))
    elsewhere = cast.contest(title="Other").submit(cast.ann)["id"]

    def statuses(person):
        found = []
        for second in (own, shown, hidden, others, elsewhere, 10**17):
            pair = {"first": own, "second": second}
            found.append(person.get(f"{contest.path}/comparison", **pair).status_code)
            assert person.web.get(f"{contest.page}/submissions/compare", pair).status_code == found[-1]
        return found

    assert statuses(cast.ann) == [403] * 6
    assert statuses(cast.assistant) == [200] * 4 + [404] * 2
    contest.reveal()
    assert statuses(cast.ann) == [200] * 2 + [404] * 4
    assert statuses(cast.cy) == statuses(cast.outsider) == [404] * 6
    offered = cast.ann.web.get(f"{contest.page}/submissions/compare").context["choices"]
    assert {choice.id for choice in offered} & {own, others, shown, hidden} == {own, shown}
    for bad in ("x", "\0", "²", "9" * 40):
        assert cast.ann.web.get(f"{contest.page}/submissions/compare", {"first": bad}).status_code == 422
        assert cast.ann.get(f"{contest.path}/comparison", first=bad, second=own).status_code in (404, 422)


def test_an_unpruned_forest_is_worse_calibrated_than_the_logit(cast, reference_data):
    columns = ["veh_value", "exposure", "veh_age", "agecat"]
    table = pd.read_csv(reference_data / "dataCar.csv", usecols=[*columns, "clm"])
    contest = cast.contest(data=table, target="clm", metric="brier", seed=1)
    train, test = contest.file("train.csv"), contest.file("test.csv")
    sent = []
    for model in (LogisticRegression(), RandomForestClassifier(15, random_state=0)):
        chances = model.fit(train[columns], train.clm).predict_proba(test[columns])[:, 1]
        sent.append(contest.submit(cast.ann, test.iloc[:, :1].assign(clm=chances)))
    Job.objects.all().delete()  # fitting baselines would take a while
    contest.reveal()
    drain()
    logit, forest = (report_of(cast.ann, each).json()["private"] for each in sent)
    for name in ("ece", "ici", "mcb"):
        assert forest["figures"][name] > 3 * logit["figures"][name]
    assert forest["figures"]["calibration_slope"] < 0.5 < logit["figures"]["calibration_slope"]
    assert "miscalibrated by more than chance" in page_of(contest, cast.ann, sent[1]).text


@pytest.mark.parametrize(("metric", "is_of_the_mean"), [("mse", True), ("pinball", False)])
def test_a_quantile_is_not_scolded_for_missing_the_mean(cast, metric, is_of_the_mean):
    contest = cast.contest(metric=metric, data=data.wages(2_000))
    sent = contest.submit_off_by(cast.ann, 100, 100)
    pages = [page_of(contest, cast.ann, sent)]
    contest.reveal()
    drain()
    pages.append(page_of(contest, cast.ann, sent))
    assert ("<strong>miscalibrated by more" in pages[1].text) == is_of_the_mean
    pages.append(cast.ann.web.get(f"{contest.page}/debrief"))
    assert {"can look miscalibrated" in page.text for page in pages} == {not is_of_the_mean}
