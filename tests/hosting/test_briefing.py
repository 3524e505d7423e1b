"""What students are told of the split, the weights and the exposure."""

import html
import re
from unittest.mock import Mock

import numpy as np
import pytest

from competition.baselines.queries import fits_of, goal_of
from competition.baselines.table import baseline_rows
from competition.client.competitions import description_of
from competition.core.outages import StorageUnavailable
from competition.hosting import series, stored, weighting
from competition.hosting.models import Dataset
from competition.hosting.weighting import Weighting
from scoring.metrics import all_metrics
from tests.support import data
from tests.support.cast import as_file, drain, in_days

PANEL = {"data": data.panel(), "target": "sales", "unit_column": "firm", "time_column": "year"}
COUNTS = "Each row counts in proportion to its weight"


def text_of(contest, path="", person=None):
    response = (person or contest.cast.ann).web.get(f"{contest.page}/{path}")
    assert response.status_code == 200
    return html.unescape(response.text)


def told(contest):
    return contest.cast.ann.get(contest.path).json()


def roles(contest):
    rows = re.findall(r'class="nowrap"><code>(\w+)</code>(.+?)</th>', text_of(contest, "data"))
    return {name: " ".join(re.sub("<.+?>", "", badges).split()) for name, badges in rows if "badge" in badges}


def means_drawn(contest):
    return list(series.series_of(contest.access(contest.cast.ann)).mean.values())


def correct(contest, **columns):
    solution = as_file(contest.solution.assign(**columns), "solution.csv")
    assert (
        contest.cast.teacher.send(f"{contest.path}/corrections", solution=solution, switch=True).status_code
        < 300
    )
    drain(jobs=False)


@pytest.mark.parametrize(
    ("fields", "split", "words"),
    [
        ({}, "random", "new rows from the same population"),
        (PANEL, "time", "split by time (“year”)"),
        (PANEL | {"split": "group", "split_column": "firm"}, "group", "split by unit (“firm”)"),
        (PANEL | {"split": "group", "split_column": "firm", "drop": "firm"}, "group", "not handed out"),
        (PANEL | {"split": "random"}, "random", "you fill in gaps"),
        (data.own_files(), None, "Your instructor chose"),
    ],
)
def test_every_interface_says_how_the_rows_were_split(cast, fields, split, words):
    contest = cast.contest(**fields)
    answer, data_tab = told(contest), text_of(contest, "data")
    assert answer["structure"]["split"] == split
    for text in (text_of(contest), data_tab, description_of(answer)):
        assert words in text
        assert COUNTS not in text
    assert ("A sketch of the split" in data_tab) == bool(split)
    assert ("Test period" in data_tab) == (split == "time")
    assert "Private" not in data_tab


def test_staff_see_which_rows_are_public_on_the_form_and_the_checkup(cast):
    draft = cast.draft(**PANEL)
    for path in ("manage/", "manage/checkup", "manage/data"):
        assert re.search(
            r"Where the rows go.+Public\D+30\D+2016", text_of(draft, path, cast.teacher), re.DOTALL
        )
    cast.teacher.post(f"{draft.path}/publish")
    correct(draft, Usage=np.where(draft.solution.index % 2, "Public", "Private"))
    assert "Where the rows go" not in text_of(draft, "manage/checkup", cast.teacher)


def test_columns_are_marked_and_the_series_is_the_training_rows(cast):
    contest = cast.contest(**PANEL, weight_column="staff", exposure_column="price")
    marked = {"firm": "Unit", "year": "Time", "staff": "Weight", "price": "Exposure", "sales": "Target"}
    assert roles(contest) == marked
    assert means_drawn(contest) == pytest.approx(list(contest.file("train.csv").groupby("year").sales.mean()))
    for text in (text_of(contest), text_of(contest, "data"), description_of(told(contest))):
        assert "“price” is each row's exposure" in text


def test_a_disguise_keeps_the_real_names_and_times_out(cast):
    contest = cast.contest(**PANEL, weight_column="staff", disguise=True)
    assert roles(contest) == {"group": "Unit", "time": "Time", "weight": "Weight", "y": "Target"}
    assert means_drawn(contest) == pytest.approx(list(contest.file("train.csv").groupby("time").y.mean()))
    for text in (text_of(contest), text_of(contest, "data"), str(told(contest))):
        assert not re.search(r"\b(firm|year|sales|F1)\b|>2000<|“staff”", text)


def test_a_split_by_time_from_the_first_release_is_told_and_drawn(cast):
    contest = cast.contest(data=data.panel(), target="sales", split="time", split_column="year")
    recipe = {"seed": 1, "target": "sales", "split": "time", "split_column": "year"}
    Dataset.objects.update(recipe=recipe)
    assert roles(contest) == {"year": "Time", "sales": "Target"}
    assert "Test period" in text_of(contest, "data")


def test_the_pages_outlast_their_files(cast, monkeypatch):
    contest = cast.contest(**PANEL | {"data": data.panel(seed=1)}, weight_column="staff")
    weighting._column.cache_clear()
    monkeypatch.setattr(stored, "open_stored", Mock(side_effect=StorageUnavailable))
    assert "“staff”" in text_of(contest)
    assert "over time" not in text_of(contest, "data")
    monkeypatch.undo()
    assert "over time" in text_of(contest, "data")


def test_two_classes_are_drawn_as_a_share_and_more_not_at_all(cast):
    table = PANEL["data"]
    two = cast.contest(
        **PANEL | {"data": table.assign(sales=np.where(table.sales > 99, "yes", "no"))}, metric="brier"
    )
    assert "Share with sales = yes" in text_of(two, "data")
    three = cast.contest(
        **PANEL | {"data": table.assign(sales=table.index.map(lambda row: "abc"[row % 3]))}, metric="brier"
    )
    assert "over time" not in text_of(three, "data")


def test_weights_are_stated_wherever_a_score_is_explained(cast):
    contest = cast.contest(weight_column="education")
    submission = contest.submit(cast.ann)["id"]
    for path in ("", "data", f"submissions/{submission}"):
        assert f"{COUNTS} w, which is the column “education”." in text_of(contest, path)
    assert COUNTS in text_of(contest, "leaderboard")
    assert "Σ w (p − y)² / Σ w" in text_of(contest)
    assert "Σ w (p − y)² / Σ w" in description_of(told(contest))
    assert told(contest)["evaluation"]["weighted"]
    assert cast.ann.get(f"/submissions/{submission}/report").json()["weighted"]
    assert cast.ann.get(f"{contest.path}/leaderboard").json()["weighted"]
    contest.reveal()
    for path in ("projector", "ceremony", "debrief"):
        assert COUNTS in text_of(contest, path, cast.teacher)


def test_no_column_is_named_before_the_data_is_handed_out(cast):
    contest = cast.contest(**PANEL, weight_column="staff", opens_at=in_days(1))
    for text in (text_of(contest), str(told(contest))):
        assert COUNTS in text
        assert not re.search("“(staff|year|firm)”", text)


def test_weights_that_students_lack_are_stated_but_not_shown(cast):
    files = data.own_files()
    own = cast.contest(**files | {"solution": files["solution"].assign(Weight=7.125 + np.arange(200) % 2)})
    for contest in (own, cast.contest(weight_column="education", drop="education")):
        for text in (text_of(contest), text_of(contest, "data"), description_of(told(contest))):
            assert "weights are not handed out" in text
            assert "7.125" not in text
        assert told(contest)["structure"]["weight_column"] is None


def test_a_solutions_weights_are_named_if_the_test_file_has_them(cast):
    files = data.own_files()
    contest = cast.contest(**files | {"solution": files["solution"].assign(Weight=files["test"].experience)})
    assert roles(contest)["experience"] == "Weight"
    assert goal_of(contest.competition.scoring).structure.weight_column == "experience"


def test_corrections_change_what_is_said_of_the_weights(cast):
    contest = cast.contest(weight_column="education")
    correct(contest, Weight=1)
    assert not told(contest)["evaluation"]["weighted"]
    assert "All rows now count equally." in text_of(contest)
    assert roles(contest) == {"wage": "Target"}
    assert not goal_of(contest.competition.scoring).structure.weight_column  # for starters and baselines
    correct(contest, Weight=contest.solution.index + 1)
    assert "weights are not handed out" in told(contest)["evaluation"]["description"]
    assert "The solution was corrected. " + COUNTS in text_of(contest)


def test_a_correction_of_the_weights_alone_fits_the_baselines_again(cast):
    def linear():
        drain()
        return next(row for row in baseline_rows(contest.access(cast.teacher)) if row.name == "linear")

    contest = cast.contest(weight_column="education")
    weighted = linear().training_score
    correct(contest, wage=contest.solution.wage + 1)
    assert all(fit.is_current and not fit.job for fit in fits_of(contest.competition).values())
    correct(contest, Weight=1)
    assert linear().training_score != pytest.approx(weighted)
    correct(contest)
    assert linear().training_score == pytest.approx(weighted)


@pytest.mark.parametrize("metric", all_metrics(), ids=lambda metric: metric.name)
def test_every_weighted_formula_has_its_weight(metric):
    assert re.search(r"(?<![a-z])w\b", Weighting(is_weighted=True).formula(metric))
    assert Weighting().formula(metric) == metric.formula
