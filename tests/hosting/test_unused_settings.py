"""A data setting is either used or refused, at every interface."""

import hashlib
import tomllib

import numpy as np
import pytest

from competition.hosting import drafts
from competition.hosting.models import Dataset, Scoring
from scoring.limits import Limits
from tests.support import data
from tests.support.cast import Contest, as_file, body_of, drain, error_codes, in_days
from tests.support.competition_files import exported, from_file
from tests.support.pages import form_values

# As release 0.1.0 exported a competition with three settings that had no effect.
EARLY_EXPORT = """
title = "Wages"
deadline = 2099-03-12T17:00:00+01:00
open_board = false
metric = "mse"
quantile = 0.9
ladder = false
data = "data.csv"
seed = "7"
target = "wage"
positive = "yes"
split = "automatic"
split_column = "region"
train_share = 0.8
public_share = 0.3
disguise = false
"""


def recipe_of(draft):
    return draft.competition.scoring.dataset.recipe


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("split_column", {"split_column": "region"}),
        ("split_column", {"split_column": "region", "split": "stratified"}),
        ("quantile", {"quantile": 0.9}),
        ("positive", {"positive": "1"}),
        ("positive", {"positive": "west", "target": "region", "metric": "brier"}),
    ],
)
def test_a_setting_unused_with_one_table_is_refused_at_every_interface(cast, name, settings):
    assert error_codes(cast.create(**settings)) == [name]
    draft = cast.draft()
    assert error_codes(cast.teacher.patch(draft.path, **settings)) == [name]
    page = f"{draft.page}/manage/data"
    refused = cast.teacher.web.post(page, form_values(cast.teacher.web.get(page)) | settings)
    assert list(refused.context["form"].errors) == [name]
    keys = {"title": "W", "metric": "mse", "data": "w.csv", "target": "wage", "seed": 7} | settings
    text = "deadline = 2099-03-12T17:00:00\n" + "".join(f"{key} = {value!r}\n" for key, value in keys.items())
    assert error_codes(from_file(cast, text)) == [name]


@pytest.mark.parametrize(
    "setting", [{"train_share": 0.5}, {"public_share": 0.5}, {"split": "stratified"}, {"drop": ["Person"]}]
)
def test_a_setting_unused_with_own_files_is_refused(cast, setting):
    assert error_codes(cast.create(**data.own_files(), **setting)) == list(setting)


def test_own_files_with_no_usage_take_a_share(cast):
    files = data.own_files()
    del files["solution"]["Usage"]
    draft = cast.draft(**files, public_share=0.5, split="stratified")
    assert list(draft.solution.Usage.value_counts()) == [100, 100]


def test_large_data_and_simulations(cast, monkeypatch):
    monkeypatch.setattr(drafts, "SMALL_DATA", Limits(rows=10))
    assert error_codes(cast.create(split_column="region")) == ["split_column"]
    fields = {"course": cast.course.slug, "title": "S", "deadline": in_days(7)}
    drawn = cast.teacher.send("/simulations", **fields, generator="wages", rows=200_000, split_column="city")
    assert error_codes(drawn) == ["split_column"]
    draft = cast.draft(positive="1")
    drain()
    assert "positive class" in cast.teacher.get(draft.path).json()["preparation"]["message"]


def test_a_redrawn_number_has_no_positive_class(cast):
    fields = {"course": cast.course.slug, "title": "S", "deadline": in_days(7), "target": "wage"}
    drawn = cast.teacher.send("/simulations", **fields, data=as_file(data.wages()), positive="1")
    assert error_codes(drawn) == ["positive"]


def test_a_correction_refuses_a_quantile_that_its_metric_lacks(cast, contest):
    assert error_codes(cast.teacher.patch(contest.path, metric="mae", quantile=0.9)) == ["quantile"]
    assert error_codes(cast.teacher.send(f"{contest.path}/corrections", quantile=0.9)) == ["quantile"]


@pytest.mark.parametrize("rows_at_once", [10, 10_000])
def test_what_was_only_carried_over_lapses(cast, monkeypatch, rows_at_once):
    monkeypatch.setattr(drafts, "SMALL_DATA", Limits(rows=rows_at_once))
    table = data.wages().assign(union=[0, 1] * 300)
    split = {"split": "group", "split_column": "education", "train_share": 0.6}
    draft = cast.draft(data=table, target="union", metric="auc", positive="0", **split)
    draft.change(split="random", target="wage", metric="mse")
    drain()
    assert (recipe_of(draft)["split_column"], recipe_of(draft)["positive"]) == ("", None)
    files = {role: as_file(content) for role, content in data.own_files().items()}
    assert cast.teacher.send(f"{draft.path}/data", **files).status_code == 200
    drain()
    assert (recipe_of(draft)["train_share"], recipe_of(draft)["split"]) == (0.8, "automatic")


def test_saving_the_form_keeps_what_a_program_chose(cast):
    files = data.own_files()
    files["test"]["hint"] = np.arange(200) % 7
    chosen = {"drop": ["HINT"], "weight_column": "EDUCATION", "split": "group", "split_column": "Experience"}
    draft = cast.draft(**files, **chosen, side_metrics=["mae"])
    before = draft.competition.scoring
    page = f"{draft.page}/manage/data"
    assert cast.teacher.web.post(page, form_values(cast.teacher.web.get(page))).status_code == 302
    after = draft.competition.scoring
    assert (after.solution, after.side_metric_names) == (before.solution, ["mae"])
    assert "hint" not in draft.file("test.csv")


def test_an_early_export_gives_its_test_rows_and_says_what_had_no_effect(cast):
    answer = from_file(cast, EARLY_EXPORT).json()
    assert [warning["code"] for warning in answer["warnings"]] == ["split_column", "quantile", "positive"]
    draft = Contest(cast, answer["competition"]["slug"])
    solution = body_of(cast.teacher.get(f"{draft.path}/files/solution.csv"))
    assert hashlib.sha256(solution).hexdigest()[:16] == "d0a5b489b2728300"  # as release 0.1.0 made it
    edited = f'split_column = "region"\n{exported(draft)}'
    assert error_codes(from_file(cast, edited)) == ["split_column"]


def test_a_competition_from_before_the_rule_is_told_and_can_be_exported_and_cloned(cast, contest):
    Dataset.objects.update(recipe=recipe_of(contest) | {"split_column": "region"})
    Scoring.objects.update(parameters={"quantile": 0.9})
    findings = cast.teacher.get(f"{contest.path}/checkup").json()["findings"]
    assert "unused_split_column" in [finding["code"] for finding in findings]
    assert not {"split_column", "quantile"} & tomllib.loads(exported(contest)).keys()
    assert cast.teacher.send(f"{contest.path}/clone", days=7).status_code == 201
    assert contest.change(ladder=True)["ladder"]


def test_an_early_file_with_a_seed_draws_as_many_rows_as_it_did(cast):
    text = 'title = "C"\ndeadline = 2099-03-12T17:00:00\nseed = 7\n[simulation]\ngenerator = "curve"'
    answer = cast.teacher.send("/competition-files", definition=as_file(text.encode(), "c.toml")).json()
    assert [file["rows"] for file in answer["competition"]["files"]] == [400, 100, 100]


def test_the_check_up_says_what_counts_where_own_files_and_settings_differ(cast):
    files = data.own_files()
    files["solution"]["Weight"], files["train"]["mean"] = 1, 500
    chosen = {
        "weight_column": "education",
        "truth_column": "mean",
        "split": "group",
        "split_column": "region",
    }
    notes = cast.teacher.get(f"{cast.draft(**files, **chosen).path}/checkup").json()["notes"]
    assert [note.partition("”")[2].split()[:2] for note in notes] == [
        ["serves", "the"],
        ["is", "used"],
        ["is", "withheld,"],
    ]
