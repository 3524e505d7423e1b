"""A correction can mend the kind of task, and the check-up follows every correction."""

from importlib import import_module
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from django.apps import apps
from sklearn import metrics

from competition.hosting import checkups
from competition.hosting.models import Scoring
from scoring.limits import Limits
from tests.support import data
from tests.support.cast import as_file, drain, error_codes
from tests.support.pages import form_values

CLAIMS = {"data": data.claims(), "target": "claim", "seed": 3}


def checkup(contest):
    return contest.cast.teacher.get(f"{contest.path}/checkup").json()


def private_score(contest):
    return next(row["score"] for row in contest.rows("private") if not row["baseline"])


def test_numbers_become_classes(cast):
    contest = cast.contest(**CLAIMS, metric="mse")
    predictions = data.noisy(contest.solution, 1)
    contest.submit(cast.ann, predictions)
    drain()
    page = f"{contest.page}/manage/corrections"
    cast.teacher.web.post(page, form_values(cast.teacher.web.get(page)) | {"metric": "log_loss"})
    in_hand = cast.teacher.get(f"{contest.path}/corrections").json()["in_hand"]
    assert (in_hand["preview"]["changed_labels"], in_hand["preview"]["unscorable"]) == (0, [])
    assert "solution was corrected" not in in_hand["summary"]
    assert cast.ann.get(contest.path).json()["task"]["kind"] == "regression"

    cast.teacher.post(f"{contest.path}/corrections/{in_hand['id']}/switch")
    drain()
    task = cast.ann.get(contest.path).json()["task"]
    assert (task["kind"], task["positive"]) == ("binary", "1")
    expected = data.oracle(metrics.log_loss, contest.solution, predictions, "Private")
    assert private_score(contest) == pytest.approx(expected)
    assert sum(row["baseline"] for row in contest.rows()) == 2
    assert contest.upload(cast.bob, predictions.assign(claim=7.5)).status_code == 422


def test_codes_and_their_truth_become_the_chosen_class_and_its_probability(cast):
    table = data.claims().eval("claim = claim + 1").assign(mean=1.25)
    contest = cast.contest(data=table, target="claim", truth_column="mean")
    before = contest.solution
    contest.change(metric="brier", positive="1")
    after = contest.file("solution.csv")
    assert after.claim.equals(before.claim)
    assert (set(after.Truth), set(after.Positive)) == ({0.75}, {1})


def test_ratings_become_several_classes_and_back(cast):
    contest = cast.contest(target="education")
    predictions = contest.solution[["id"]].assign(education=12)
    contest.submit(cast.ann, predictions)
    assert contest.change(metric="accuracy")["task"]["kind"] == "multiclass"
    expected = data.oracle(metrics.accuracy_score, contest.solution, predictions, "Private")
    assert private_score(contest) == pytest.approx(expected)
    assert contest.upload(cast.bob, contest.file("sample_submission.csv")).status_code == 202
    assert contest.change(metric="mae")["task"]["kind"] == "regression"
    expected = data.oracle(metrics.mean_absolute_error, contest.solution, predictions, "Private")
    assert private_score(contest) == pytest.approx(expected)


def test_a_measurement_cannot_become_classes(cast, contest):
    assert error_codes(cast.teacher.patch(contest.path, metric="auc")) == ["unsuitable_target"]


@pytest.mark.parametrize(
    ("settings", "correction"),
    [
        ({"split": "group", "split_column": "experience", "seed": 3}, {"metric": "mae"}),
        ({"metric": "pinball", "weight_column": "education", "seed": 3}, {"quantile": 0.9}),
        (CLAIMS | {"metric": "f1"}, {"positive": "0"}),
        (CLAIMS | {"split": "random"}, {"metric": "auc"}),
    ],
)
def test_the_check_up_is_as_if_it_had_been_so_from_the_start(cast, settings, correction):
    contest = cast.contest(**settings)
    before = checkup(contest)["standard_errors"]
    contest.change(**correction)
    if "positive" in correction:  # a stratified split depends on the classes' order
        fresh = cast.draft(
            **{name: contest.file(f"{name}.csv") for name in ("train", "test", "solution")},
            metric="f1",
            **correction,
        )
    else:
        fresh = cast.draft(**settings | correction)
    after, expected = checkup(contest), checkup(fresh)
    assert after["standard_errors"] == pytest.approx(expected["standard_errors"])
    assert after["standard_errors"]["private"] != before["private"]
    assert (after["target_labels"], after["rows"]) == (expected["target_labels"], expected["rows"])


def test_large_data_shows_no_old_figure_while_a_job_works_out_the_new(cast, contest, monkeypatch):
    monkeypatch.setattr(checkups, "SMALL_DATA", Limits(rows=10))
    before = checkup(contest)
    swapped = contest.solution.replace({"Usage": {"Public": "Private", "Private": "Public"}})
    cast.teacher.send(f"{contest.path}/corrections", solution=as_file(swapped), switch=True)
    assert checkup(contest)["standard_errors"] is None
    assert checkup(contest)["rows"]["public"] == before["rows"]["private"]
    drain()
    after = checkup(contest)
    assert after["standard_errors"]["public"] == pytest.approx(before["standard_errors"]["private"])
    assert f"public board has only {after['rows']['public']} rows" in str(after["findings"])


def test_a_change_of_what_is_shown_keeps_the_check_up(cast, contest):
    before = checkup(contest)
    contest.change(side_metrics=["mae"])
    assert checkup(contest) == before
    assert not Scoring.objects.filter(checkup__isnull=False).exists()


MIGRATION = import_module("competition.hosting.migrations.0004_corrected_task")


def test_figures_that_an_earlier_release_left_behind_keep_their_own_metrics_name(cast, contest):
    before, title = checkup(contest)["standard_errors"], contest.competition.scoring.metric.title
    contest.change(metric="mae")
    MIGRATION.label_outdated_checkups(apps, None)
    assert checkup(contest)["standard_errors"] == before | {"earlier_metric": "mse"}
    assert f"Standard error of {title}" in cast.teacher.web.get(f"{contest.page}/manage/checkup").text


@pytest.mark.parametrize(("positive", "classes"), [("no", ["yes", "no"]), ("yes", ["no", "yes"])])
def test_a_positive_class_that_an_earlier_release_corrected_becomes_a_task(positive, classes):
    dataset = SimpleNamespace(task_json={"kind": "binary", "classes": ["no", "yes"]})
    scoring, old_apps = Mock(positive=positive, dataset=dataset), Mock()
    old_apps.get_model().objects.exclude.return_value = [scoring]
    MIGRATION.tasks_from_positive_classes(old_apps, None)
    assert scoring.task_json == {"kind": "binary", "classes": classes}
