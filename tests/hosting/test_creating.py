"""From the instructor's files to a published competition."""

import pandas as pd
import pytest
from sklearn.metrics import accuracy_score, log_loss, mean_pinball_loss, mean_squared_error, roc_auc_score

from competition.hosting import drafts
from competition.hosting.models import Competition
from scoring.limits import Limits
from tests.support import data
from tests.support.cast import as_file, body_of, drain, error_codes


def own_files(table=None, target="wage"):
    table = (data.wages() if table is None else table).rename_axis("key").reset_index()
    table["key"] = "k" + table["key"].astype(str)
    train, test = table[:400], table[400:]
    usage = ["Public", "Private", "Private", "Ignored"] * (len(test) // 4)
    return {
        "train": train,
        "test": test.drop(columns=target),
        "solution": test[["key", target]].assign(Usage=usage),
    }


def test_default_split_and_rules(cast, binary_contest):
    train, test, solution = (binary_contest.file(f"{name}.csv") for name in ("train", "test", "solution"))
    assert (len(train), len(test)) == (2000, 500)
    assert solution.Usage.value_counts().to_dict() == {"Private": 350, "Public": 150}
    for _, rows in solution.groupby("Usage"):
        assert abs(rows.claim.sum() - train.claim.mean() * len(rows)) <= 1.5
    assert list(test.columns) == ["id", "age", "power"]
    shown = cast.ann.get(binary_contest.path).json()
    assert (shown["daily_limit"], shown["total_limit"], shown["final_picks"]) == (5, None, 2)
    assert {"brier", "ece"} <= set(shown["side_metrics"])


def test_ids_and_order_say_nothing(cast):
    table = data.wages(3000).sort_values("wage")
    contest = cast.contest(data=table)
    train, solution = contest.file("train.csv"), contest.solution
    assert min(train["id"].min(), solution["id"].min()) > len(table)
    assert not set(train["id"]) & set(solution["id"])
    clues = pd.DataFrame({"id": solution["id"], "row": solution.index})
    for secret in (solution.wage, solution.Usage == "Public"):
        assert clues.corrwith(secret).abs().max() < 0.2  # five standard errors


def test_the_seed_is_secret_and_new_each_time_unless_given(cast):
    assert not cast.draft().solution.equals(cast.draft().solution)
    assert cast.draft(seed=7).solution.equals(cast.draft(seed=7).solution)


@pytest.mark.parametrize("metric", ["mse", "rmsle", "poisson_deviance", "auc", "log_loss", "accuracy", "f1"])
def test_the_sample_submission_is_valid(cast, metric):
    binary = (
        {"data": data.claims(), "target": "claim"} if metric in ("auc", "log_loss", "accuracy", "f1") else {}
    )
    contest = cast.contest(metric=metric, **binary)
    sample = body_of(cast.ann.get(f"{contest.path}/files/sample_submission.csv"))
    assert contest.submit(cast.ann, sample)["status"] == "scored"


def test_own_files_keep_their_ids_and_usage(cast):
    files = own_files()
    contest = cast.contest(**files)
    assert contest.file("test.csv").equals(files["test"].reset_index(drop=True))
    predictions = data.noisy(files["solution"], 30)
    contest.submit(cast.ann, predictions)
    contest.reveal()
    expected = data.oracle(mean_squared_error, files["solution"], predictions, "Private")
    assert contest.rows("private", cast.ann)[0]["score"] == pytest.approx(expected, rel=1e-12)


def test_the_positive_class_is_chosen_and_shown(cast):
    table = data.claims().assign(claim=lambda rows: rows.claim.map({0: "safe", 1: "crash"}))
    contest = cast.contest(data=table, target="claim", metric="auc", positive="crash")
    assert "<code>crash</code>" in cast.ann.web.get(f"{contest.page}/").text
    solution = contest.solution.assign(claim=lambda rows: (rows.claim == "crash").astype(int))
    predictions = data.noisy(solution, 1)
    expected = data.oracle(roc_auc_score, solution, predictions, "Public")
    assert contest.submit(cast.ann, predictions)["public_score"] == float(f"{expected:.5g}")


def test_several_classes_by_label_and_by_probability(cast):
    by_label = cast.contest(target="region", metric="accuracy")
    guesses = by_label.solution[["id"]].assign(region="north")
    expected = data.oracle(accuracy_score, by_label.solution, guesses, "Public")
    assert by_label.submit(cast.ann, guesses)["public_score"] == float(f"{expected:.5g}")

    by_chance = cast.contest(target="region", metric="log_loss")
    chances = by_chance.solution[["id"]].assign(west=0.5, north=0.2, south=0.3)
    public = by_chance.solution.query("Usage == 'Public'").region
    expected = log_loss(public, [[0.2, 0.3, 0.5]] * len(public))
    submission = by_chance.submit(cast.ann, chances)
    assert submission["public_score"] == float(f"{expected:.5g}")
    assert cast.ann.web.get(f"{by_chance.page}/submissions/{submission['id']}").status_code == 200


def test_weights_and_quantile_reach_the_score(cast):
    contest = cast.contest(metric="pinball", quantile=0.9, weight_column="education")
    predictions = data.noisy(contest.solution, 40)
    public = contest.solution.Usage == "Public"
    rows = contest.solution[public]
    expected = mean_pinball_loss(rows.wage, predictions.wage[public], alpha=0.9, sample_weight=rows.Weight)
    assert contest.submit(cast.ann, predictions)["public_score"] == float(f"{expected:.5g}")


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"target": "salary"}, "salary"),
        ({"target": ""}, "target"),
        ({"metric": "luck"}, "luck"),
        ({"metric": "unc"}, "can't rank"),
        ({"metric": "auc"}, "wage"),
        ({"data": b""}, "empty"),
        ({"deadline": "2030-01-01T12:00"}, "timezone"),
        ({"daily_limit": 0}, "Submissions a day"),
        ({"daily_limit": 10**30}, "Submissions a day"),
        ({"title": "a\0b"}, "Null"),
        ({"train_share": 2}, "share"),
        ({"side_metrics": ["mae", "rmse", "r2", "mcb"]}, "at most 3"),
        ({"train": data.wages()}, "“train” and “test”"),
    ],
)
def test_a_mistake_is_named_and_leaves_nothing(cast, fields, cause):
    response = cast.create(**fields)
    assert response.status_code == 422
    assert cause in " ".join(error["message"] for error in response.json()["errors"])
    assert not Competition.objects.exists()


def test_what_makes_scoring_impossible_blocks_publishing(cast):
    files = own_files(data.claims(600), "claim")
    files["solution"].loc[files["solution"].Usage == "Private", "claim"] = 0
    contest = cast.draft(metric="auc", **files)
    response = cast.teacher.post(f"{contest.path}/publish")
    assert response.status_code == 422
    assert "private" in response.json()["errors"][0]["message"].lower()
    assert cast.ann.get(contest.path).status_code == 404


def test_a_leaking_column_is_found_and_dropped_with_one_click(cast):
    contest = cast.draft(data=data.wages().assign(monthly=lambda rows: rows.wage * 4))
    before = contest.solution
    assert "Drop monthly" in cast.teacher.web.get(f"{contest.page}/manage/").text
    cast.teacher.web.post(f"{contest.page}/manage/data/drop", {"column": "monthly"})
    assert "monthly" not in {*contest.file("train.csv"), *contest.file("test.csv")}
    assert contest.file("solution.csv").equals(before)
    assert "monthly" not in str(cast.teacher.get(f"{contest.path}/checkup").json()["findings"])


def test_rows_that_an_earlier_competition_handed_out_are_found(cast, contest):
    findings = cast.teacher.get(f"{cast.draft(title='Again').path}/checkup").json()["findings"]
    assert any("Wages" in finding["message"] for finding in findings)


def test_a_draft_takes_other_files_and_a_published_one_does_not(cast):
    contest = cast.draft()
    assert cast.teacher.send(f"{contest.path}/data", data=as_file(data.wages(1000))).status_code == 200
    assert len(contest.file("train.csv")) == 800
    cast.teacher.post(f"{contest.path}/publish")
    assert cast.teacher.send(f"{contest.path}/data", data=as_file(data.wages())).status_code == 403
    assert cast.teacher.patch(contest.path, drop=["region"]).status_code == 403
    assert cast.teacher.delete(contest.path).status_code == 403


def test_a_draft_with_trial_uploads_can_be_changed_and_deleted(cast):
    contest = cast.draft()
    contest.submit(cast.teacher)
    assert contest.change(metric="mae", daily_limit=3)["metric"] == "mae"
    contest.submit(cast.teacher)
    assert cast.teacher.delete(contest.path).status_code == 204
    assert not Competition.objects.exists()


class TestLargeData:
    @pytest.fixture(autouse=True)
    def everything_is_large(self, monkeypatch):
        monkeypatch.setattr(drafts, "SMALL_DATA", Limits(rows=10))

    def test_is_prepared_by_a_job(self, cast):
        contest = cast.draft()
        assert cast.teacher.post(f"{contest.path}/publish").status_code == 409
        assert "<progress" in cast.teacher.web.get(f"{contest.page}/manage/").text
        for page in ("/", "/submissions", "/leaderboard", "/manage/settings"):
            assert cast.teacher.web.get(contest.page + page).status_code == 200
        drain()
        assert cast.teacher.post(f"{contest.path}/publish").status_code == 200
        assert contest.submit(cast.ann)["public_side"].keys() >= {"mae"}

    def test_what_is_past_the_limits_is_refused_at_once(self, cast, settings):
        settings.LIMITS = Limits(rows=50)
        response = cast.create()
        assert (response.status_code, error_codes(response)) == (413, ["too_large"])
        assert not Competition.objects.exists()

    def test_a_failure_names_its_cause_and_can_be_mended(self, cast):
        contest = cast.draft(target="salary")
        drain()
        response = cast.teacher.post(f"{contest.path}/publish")
        assert (response.status_code, error_codes(response)) == (422, ["preparation_failed"])
        assert "salary" in cast.teacher.web.get(f"{contest.page}/manage/").text
        contest.change(target="wage")
        drain()
        assert cast.teacher.post(f"{contest.path}/publish").status_code == 200
