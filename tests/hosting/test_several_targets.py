"""A competition with several targets, from its creation to its grades' evidence."""

import csv
import io
import tomllib

import pytest
from django.urls import reverse

from competition.cloning.actions import clone_competition
from competition.courses.access import course_access
from competition.integrity.checking import run_checks
from tests.support.cast import Contest, as_file, body_of, drain
from tests.support.competition_files import exported, from_file
from tests.support.pages import form_values
from tests.support.targets import METRICS, TARGETS, WEIGHTS, guesses, oracle_parts, oracle_score, patients

TABLE = patients().drop(columns="oxygen")
MIXED = {
    "data": TABLE,
    "target": TARGETS,
    "metric": "automatic",
    "target_metrics": METRICS,
    "target_weights": WEIGHTS,
}
PARTS = ["auc:sepsis", "r2:pulse", "log_loss:ward"]


def described(contest):
    targets = contest.cast.teacher.get(contest.path).json()["task"]["targets"]
    return [(each["name"], each["metric"], each["weight"]) for each in targets]


AS_CHOSEN = list(zip(TARGETS, METRICS, [0.5, 0.25, 0.25], strict=True))


def test_a_list_of_targets_is_scored_by_the_plain_mean(cast):
    contest = cast.contest(data=patients(gaps=False), target=["pulse", "oxygen"], metric="mae")
    truth = contest.solution
    sent = contest.submit(cast.ann, truth[["id"]].assign(oxygen=truth.oxygen + 3, pulse=truth.pulse - 1))
    assert (sent["public_score"], sent["public_side"]) == (2, {"mae:pulse": 1, "mae:oxygen": 3})
    shown = cast.ann.get(contest.path).json()
    assert (shown["metric"], shown["direction"], shown["task"]["target"]) == ("mae", "lower", "pulse")
    assert list(contest.file("test.csv")) == ["id", "age", "dose", "sepsis", "ward"]


def test_the_parts_reach_every_board_and_report(cast):
    contest = cast.contest(**MIXED)
    sent = guesses(contest.file("test.csv"))
    refused = contest.upload(cast.ann, sent.assign(ward_west=sent.ward_west.mask(sent.index == 3)))
    assert (refused.status_code, "line 5" in refused.text, "ward" in refused.text) == (422, True, True)
    first = contest.submit(cast.ann, sent)
    contest.submit(cast.bob, guesses(contest.file("test.csv"), 2, seed=1))
    assert cast.ann.get(contest.path).json()["you"]["quota"]["used_today"] == 1
    public, private = (oracle_parts(contest.solution, sent, usage) for usage in ("Public", "Private"))
    assert first["public_side"] == {name: float(f"{value:.3g}") for name, value in public.items()}
    assert first["private_side"] is None or not first["private_side"]
    assert "AUC of sepsis" in cast.ann.web.get(f"{contest.page}/leaderboard", {"sort": "r2:pulse"}).text

    contest.reveal()
    drain()
    contest.rows("private")
    drain()
    row = next(row for row in contest.rows("private", cast.ann) if row["team"] == first["team"])
    assert (row["score"], row["side"]) == (pytest.approx(oracle_score(private)), pytest.approx(private))
    table = body_of(cast.teacher.get(f"{contest.path}/leaderboard.csv", board="private")).decode("utf-8-sig")
    line = next(line for line in csv.DictReader(io.StringIO(table)) if line["submission"] == str(first["id"]))
    assert {name: float(line[name]) for name in PARTS} == pytest.approx(private)
    assert float(line["score_low"]) < row["score"] < float(line["score_high"])

    reports = cast.ann.get(f"/submissions/{first['id']}/report").json()["private"]["targets"]
    assert [reports[name]["figures"][metric] for name, metric in zip(TARGETS, METRICS, strict=True)] == (
        pytest.approx(list(private.values()))
    )
    address = f"{contest.page}/submissions/{first['id']}"
    for target, chart in zip(TARGETS, ("ROC curve", "Residuals", "Which classes"), strict=True):
        assert chart in cast.ann.web.get(address, {"target": target}).text
    linear = next(row for row in contest.rows("private") if row["team"] == "Linear model")
    assert linear["side"]["auc:sepsis"] > 0.7
    assert linear["side"]["r2:pulse"] > 0.4
    pair = {
        "first": first["id"],
        "second": contest.competition.submissions.get(filename="linear.csv").pk,
        "target": "pulse",
    }
    assert "R² of pulse" in cast.ann.web.get(f"{contest.page}/submissions/compare", pair).text
    assert "For “pulse”" in cast.ann.web.get(f"{contest.page}/debrief").text


def test_a_targets_name_stays_text_on_the_board(cast):
    table = patients(gaps=False).rename(columns={"pulse": "a&b #<i>"})
    contest = cast.contest(data=table, target=["a&b #<i>", "oxygen"])
    contest.submit(cast.ann, contest.file("sample_submission.csv"))
    board, overview = (cast.ann.web.get(f"{contest.page}/{page}").text for page in ("leaderboard", ""))
    assert "<i>" not in board + overview
    assert "sort=mse%3Aa%26b%20%23%3Ci%3E" in board


def test_quantiles_for_each_target(cast):
    contest = cast.contest(
        data=patients(gaps=False), target=["pulse", "oxygen"], metric="automatic", quantiles=[0.1, 0.9]
    )
    sample, truth = contest.file("sample_submission.csv"), contest.solution
    assert list(sample) == ["id", "pulse_q0.1", "pulse_q0.9", "oxygen_q0.1", "oxygen_q0.9"]
    off = {
        f"{name}_q{level}": truth[name] + by
        for name, by in (("pulse", 1), ("oxygen", 3))
        for level in (0.1, 0.9)
    }
    sent = truth[["id"]].assign(**off)
    assert contest.submit(cast.ann, sent)["public_side"] == {"pinball:pulse": 0.5, "pinball:oxygen": 1.5}
    crossed = contest.upload(
        cast.ann, sent.assign(**{"oxygen_q0.9": sent["oxygen_q0.9"].mask(sent.index == 1, 0)})
    )
    assert (crossed.status_code, "oxygen" in crossed.text, "line 3" in crossed.text) == (422, True, True)


@pytest.mark.parametrize(
    ("changes", "code"),
    [
        ({"target_metrics": ["auc", "r2"]}, "target_metrics"),
        ({"target_weights": [1, 0, 1]}, "target_weights"),
        ({"target_metrics": ["auc", "auc", "log_loss"]}, "unsuitable_target"),
        ({"target": ["sepsis", "pulse", "Pulse"]}, "target"),
        ({"target": "pulse"}, "target_metrics"),
        ({"drop": ["ward"]}, "target_reused"),
        ({"side_metrics": ["mae"]}, "side_metrics"),
    ],
)
def test_choices_that_do_not_fit_are_refused(cast, changes, code):
    response = cast.create(**MIXED | changes)
    assert (response.status_code, response.json()["errors"][0]["code"]) == (422, code)


def test_a_target_keeps_its_metric_and_weight_as_others_come_and_go(cast):
    contest = cast.draft(**MIXED)
    contest.change(target=["ward", "sepsis"])
    assert described(contest) == [("ward", "log_loss", 1 / 3), ("sepsis", "auc", 2 / 3)]
    contest.change(target="pulse")
    assert described(contest) == [("pulse", "mse", 1)]


def test_the_pages_choose_targets_and_then_each_ones_metric(cast):
    contest, web = cast.draft(data=TABLE, target="sepsis", metric="automatic"), cast.teacher.web
    address = reverse("change-plan", args=[contest.slug])
    assert "target_metric_0" not in (page := web.get(address)).text
    assert web.post(address, form_values(page) | {"more_targets": ["pulse", "ward"]}).status_code == 302
    assert [metric for _name, metric, _weight in described(contest)] == ["brier", "mse", "brier"]
    typed = {f"target_metric_{index}": name for index, name in enumerate(METRICS)} | {"target_weight_0": 2}
    ticked = dict.fromkeys(("more_targets", "initial-more_targets"), TARGETS[1:])
    for changes in (typed | ticked, ticked):
        assert web.post(address, form_values(web.get(address)) | changes).status_code == 302
        assert described(contest) == AS_CHOSEN
    assert "The target, ward" in web.get(f"{contest.page}/manage/").text


def test_a_correction_changes_labels_metrics_and_weights_under_a_disguise(cast):
    contest = cast.contest(**MIXED | {"disguise": True})
    truth = contest.solution
    sent = contest.file("sample_submission.csv").assign(y2=truth.y2.fillna(0) + 2)
    first = contest.submit(cast.ann, sent)
    names = dict(zip(("y1", "y2", "y3"), TARGETS, strict=True))
    file = as_file(truth.assign(y2=truth.y2 - 1).rename(columns=names), "solution.csv")
    changes = {"target_metrics": ["auc", "mae", "log_loss"], "target_weights": [1, 1, 2], "switch": True}
    assert cast.teacher.send(f"{contest.path}/corrections", solution=file, **changes).status_code == 202
    drain()
    assert cast.ann.get(f"/submissions/{first['id']}").json()["public_side"]["mae:y2"] == 3
    assert contest.log()[0].endswith(
        "The solution was corrected. For “y2”: The metric changed from R² to MAE. "
        "The targets' weights are now: y1 0.25, y2 0.25, y3 0.5."
    )
    address = f"{contest.page}/manage/corrections"
    page = cast.teacher.web.get(address)
    assert cast.teacher.web.post(address, form_values(page) | {"target_metric_1": "rmse"}).status_code == 302
    drain()
    assert "from MAE to RMSE" in cast.teacher.web.get(address).text


@pytest.mark.parametrize("is_own", [False, True])
def test_files_and_clones_keep_the_targets(cast, is_own):
    contest, files = cast.contest(**MIXED), {"data": TABLE}
    if is_own:
        files = {role: contest.file(f"{role}.csv") for role in ("train", "test", "solution")}
        contest = cast.contest(**files, metric="automatic", target_metrics=METRICS, target_weights=WEIGHTS)
    document = exported(contest)
    assert tomllib.loads(document)["target_metrics"] == METRICS
    again = from_file(cast, document, **files).json()["competition"]["slug"]
    clone = clone_competition(
        contest.access(cast.teacher), course_access(cast.teacher.user, cast.course.slug), 0
    )
    for slug in (again, clone.access.competition.slug):
        assert described(Contest(cast, slug)) == AS_CHOSEN
        assert Contest(cast, slug).solution.equals(contest.solution)


@pytest.mark.thorough
def test_a_copy_of_one_target_is_found(cast):
    contest = cast.contest(**MIXED)
    own, other = (guesses(contest.file("test.csv"), seed=seed) for seed in (1, 2))
    contest.submit(cast.ann, own)
    contest.submit(cast.bob, other.assign(pulse=own.pulse))
    found = run_checks(contest.competition, lambda share, step: None)["findings"]
    assert [(each["sign"], each["sentence"][:11]) for each in found] == [("identical", "In “pulse”:")]
