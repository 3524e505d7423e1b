import tomllib

import numpy as np
import pandas as pd
import pytest

from competition.cloning.actions import clone_competition
from competition.courses.access import course_access
from competition.hosting.models import Dataset
from competition.hosting.plan import Plan
from competition.hosting.preparation import prepare
from scoring import detection
from scoring.limits import DEFAULT_LIMITS
from scoring.structure import Split, Structure
from tests.scoring.preparing.tables import panel
from tests.support.cast import Contest, as_file, error_codes
from tests.support.competition_files import exported, from_file
from tests.support.pages import form_values

PANEL = pd.DataFrame(panel())
BY_TIME = Structure(("firm",), ("year",), split=Split.TIME)
FILE = 'title = "Firms"\ndeadline = 2099-01-01T12:00:00\nmetric = "mse"\ndata = "d.csv"\n'
FILE += 'target = "y"\nseed = 7\n'


@pytest.fixture
def draft(cast):
    return cast.draft(data=PANEL, target="y")


def structure_of(contest):
    return contest.competition.scoring.dataset.structure


def imported(cast, text):
    response = from_file(cast, text, data=PANEL)
    assert response.status_code == 201, response.content
    return Contest(cast, response.json()["competition"]["slug"]), response.json()["warnings"]


def find_nothing(monkeypatch):
    monkeypatch.setattr(detection, "detect_structure", lambda *args, **kwargs: detection.Detected())


def test_the_checkup_says_what_was_found_and_one_control_changes_it(cast, draft):
    split = cast.teacher.get(f"{draft.path}/checkup").json()["split"]
    assert (split["split"], split["unit_columns"], split["periods"]) == ("time", ["firm"], 20)
    page = cast.teacher.web.get(f"{draft.page}/manage/")
    assert split["sentence"] in page.text
    assert "New units, or future periods?" in page.text
    assert split["sentence"] in cast.teacher.web.get(f"{draft.page}/manage/data").text
    cast.teacher.web.post(f"{draft.page}/manage/data/split", {"split": "group"})
    assert "predict new units" in cast.teacher.web.get(f"{draft.page}/manage/").text
    assert not set(draft.file("train.csv").firm) & set(draft.file("test.csv").firm)


def test_the_form_says_what_its_choices_would_make_and_changes_nothing(cast, draft):
    address = f"{draft.page}/manage/data"
    chosen = form_values(cast.teacher.web.get(address)) | {"split": "group", "preview": "1"}
    assert "predict new units" in cast.teacher.web.post(address, chosen).text
    assert structure_of(draft) == BY_TIME


def test_a_later_release_rebuilds_imports_and_clones_the_same_rows(cast, draft, monkeypatch):
    text, scoring = exported(draft), draft.competition.scoring
    assert tomllib.loads(text)["split"] == "time"
    find_nothing(monkeypatch)
    assert prepare(Plan.of(scoring), cast.course, DEFAULT_LIMITS).scoring["solution"] == scoring.solution
    copy = imported(cast, text)[0]
    teacher = course_access(cast.teacher.user, cast.course.slug)
    clone_competition(draft.access(cast.teacher), teacher, 7)
    assert [dataset.structure for dataset in Dataset.objects.all()] == [BY_TIME] * 3
    assert copy.file("test.csv").equals(draft.file("test.csv"))


def test_a_series_with_no_time_column_is_split_in_the_order_of_its_file(cast, monkeypatch):
    data = pd.DataFrame({"y": np.random.default_rng(0).normal(size=200).cumsum().round(3)})
    data = data.assign(x=np.random.default_rng(1).normal(size=200).round(3))
    draft = cast.draft(data=data, target="y")
    assert draft.file("train.csv").row_number.max() < draft.file("test.csv").row_number.min()
    page = cast.teacher.web.get(address := f"{draft.page}/manage/data")
    cast.teacher.web.post(address, form_values(page))
    assert "row_number" not in cast.draft(data=data, target="y", split="random").file("train.csv")
    text = exported(draft)
    find_nothing(monkeypatch)
    copy = Contest(cast, from_file(cast, text, data=data).json()["competition"]["slug"])
    assert copy.file("test.csv").equals(draft.file("test.csv"))


def test_the_structure_is_found_again_in_other_data(cast, draft):
    plain = PANEL.assign(y=PANEL.x.sample(frac=1, random_state=0).to_numpy()).drop(columns=["firm", "year"])
    assert cast.teacher.send(f"{draft.path}/data", data=as_file(plain, "plain.csv")).status_code == 200
    assert structure_of(draft) == Structure()


@pytest.mark.parametrize("split", ["", 'split = "automatic"'])
def test_a_first_release_file_with_a_seed_keeps_its_rows(cast, split):
    early, warnings = imported(cast, FILE + split)
    assert early.file("test.csv").equals(
        cast.draft(data=PANEL, target="y", seed=7, split="random").file("test.csv")
    )
    assert [warning["code"] for warning in warnings] == ["early_split"]
    assert structure_of(imported(cast, f"format = 2\n{FILE}{split}")[0]) == BY_TIME


@pytest.fixture
def early_draft(cast):
    draft = cast.draft(data=PANEL, target="y", split="random")
    dataset = draft.competition.scoring.dataset
    dataset.recipe = {"seed": dataset.recipe["seed"], "target": "y", "disguise": False, "split": "automatic"}
    dataset.save()
    return draft


def test_a_first_release_draft_keeps_its_rows_when_prepared_again(early_draft):
    before = early_draft.file("test.csv")
    assert structure_of(early_draft) == Structure()
    early_draft.change(metric="mae")
    assert early_draft.file("test.csv").equals(before)
    early_draft.change(split="automatic")
    assert structure_of(early_draft) == BY_TIME


def test_a_first_release_draft_is_split_by_the_structure_of_new_data(cast, early_draft):
    cast.teacher.send(f"{early_draft.path}/data", data=as_file(pd.DataFrame(panel(seed=1)), "new.csv"))
    assert structure_of(early_draft) == BY_TIME


def test_a_file_can_cut_at_a_date(cast):
    assert imported(cast, FILE + "test_from = 2010")[0].file("test.csv").year.min() == 2010


@pytest.mark.parametrize(
    ("other", "code"), [({"split": "group"}, "test_from"), ({"train_share": 0.5}, "train_share")]
)
def test_a_cut_takes_no_other_split_or_share(cast, other, code):
    assert list(error_codes(cast.create(data=PANEL, target="y", test_from="2010", **other))) == [code]


def test_a_submission_may_name_its_rows_by_unit_and_time(cast):
    contest, student = cast.contest(data=PANEL, target="y"), cast.ann
    keyed = PANEL[PANEL.year >= 2016][["year", "firm", "y"]].astype({"year": float})
    assert contest.submit(student, keyed)["public_score"] == 0
    refused = contest.upload(student, keyed.replace({"year": {2019: 2020}}))
    assert set(error_codes(refused)) == {"unknown_ids", "missing_ids"}
    assert ", 2020" in refused.json()["errors"][0]["message"]
