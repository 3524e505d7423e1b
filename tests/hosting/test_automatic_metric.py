"""The metric that Podium chooses depends on the whole target column, and not on how it is spelled."""

import pytest

from competition.hosting import drafts
from competition.hosting.plan import usual_metric
from scoring.limits import Limits
from scoring.reading import read_table
from scoring.task import Kind
from tests.support import data
from tests.support.cast import Contest, as_file, drain
from tests.support.competition_files import exported, from_file
from tests.support.pages import form_values

SORTED_CLASSES = [0] * 1500 + [1] * 500
COUNTS = [0, 1] * 600 + list(range(8)) * 100


def choose_automatically(cast, target, **chosen):
    draft = cast.draft(data=data.wages(len(target)).assign(wage=target))
    page = f"{draft.page}/manage/data"
    values = form_values(cast.teacher.web.get(page)) | {"metric": ""} | chosen
    assert cast.teacher.web.post(page, values).status_code == 302
    return draft


@pytest.mark.parametrize("rows_at_once", [10, 10_000])
@pytest.mark.parametrize(
    ("target", "metric", "kind"), [(SORTED_CLASSES, "brier", Kind.BINARY), (COUNTS, "mse", Kind.REGRESSION)]
)
def test_the_last_rows_count_too(cast, monkeypatch, rows_at_once, target, metric, kind):
    monkeypatch.setattr(drafts, "SMALL_DATA", Limits(rows=rows_at_once))
    draft = choose_automatically(cast, target)
    for page in ("/", "/leaderboard", "/submissions", "/manage/", "/manage/settings", "/projector"):
        assert cast.teacher.web.get(draft.page + page).status_code == 200
    drain()
    scoring = draft.competition.scoring
    assert (scoring.metric_name, scoring.task.kind) == (metric, kind)
    assert f"ranked by {scoring.metric.title}" in cast.teacher.web.get(f"{draft.page}/manage/").text


def test_the_metric_stays_automatic_after_a_preparation_that_failed(cast, monkeypatch):
    monkeypatch.setattr(drafts, "SMALL_DATA", Limits(rows=10))
    draft = choose_automatically(cast, SORTED_CLASSES, positive="2")
    drain()
    assert not draft.competition.scoring.dataset.is_ready
    assert form_values(cast.teacher.web.get(f"{draft.page}/manage/data"))["metric"] == ""
    draft.change(positive="1")
    drain()
    assert draft.competition.scoring.metric_name == "brier"


@pytest.mark.parametrize(
    ("cells", "metric"),
    [("0 1 0.0 1.0 -0.0 NA", "brier"), ("1 1.0", "mse"), ("0 1 2", "mse"), ("a b c", "brier")],
)
def test_numbers_are_counted_and_not_spellings(cells, metric):
    table = read_table("\n".join(f"5,{cell}" for cell in ["y", *cells.split()]).replace("5", "x", 1).encode())
    assert usual_metric(table, "y").name == metric


def test_a_program_must_name_the_metric(cast):
    assert cast.create(metric="").status_code == 422
    assert cast.teacher.patch(cast.draft().path, metric="").status_code == 422


def with_union(cast):
    """A draft that ranks `wage` by the automatic metric, and has a column of 0 and 1."""
    table = data.wages().assign(union=[0, 0, 1] * 200)
    return cast.draft(data=table, metric="automatic"), table


def ranked(contest):
    answer = contest.cast.teacher.get(contest.path).json()
    return answer["metric"], answer["task"]["kind"], answer["side_metrics"][0]


def test_the_metric_follows_the_target_on_the_form(cast):
    draft = choose_automatically(cast, COUNTS)
    page = f"{draft.page}/manage/data"
    cast.teacher.web.post(page, form_values(cast.teacher.web.get(page)) | {"target": "region"})
    assert ranked(draft) == ("brier", "multiclass", "accuracy")


@pytest.mark.parametrize("rows_at_once", [10, 10_000])
def test_the_metric_follows_the_target_until_a_metric_is_named(cast, monkeypatch, rows_at_once):
    monkeypatch.setattr(drafts, "SMALL_DATA", Limits(rows=rows_at_once))
    draft, _ = with_union(cast)
    drain()
    draft.change(target="union")
    drain()
    assert ranked(draft) == ("brier", "binary", "auc")
    draft.change(target="wage")
    drain()
    dataset = draft.competition.scoring.dataset
    draft.change(metric="mse")
    assert draft.competition.scoring.dataset == dataset
    draft.change(target="union")
    drain()
    assert ranked(draft) == ("mse", "regression", "rmse")


def test_the_metric_follows_the_target_in_a_clone_and_in_a_file(cast):
    draft, table = with_union(cast)
    clone = cast.teacher.send(f"{draft.path}/clone", days=7, data=as_file(table[1:]), target="union")
    assert ranked(Contest(cast, clone.json()["slug"])) == ("brier", "binary", "auc")
    edited = exported(draft).replace('target = "wage"', 'target = "union"')
    slug = from_file(cast, edited, data=table).json()["competition"]["slug"]
    assert ranked(Contest(cast, slug)) == ("brier", "binary", "auc")


@pytest.mark.parametrize(("highest", "metric"), [(1, "brier"), (2, "mse")])
def test_own_files_have_it_too(cast, highest, metric):
    files = data.own_files()
    files["train"]["wage"], files["solution"]["wage"] = [0, 1] * 200, [0, highest] * 100
    assert ranked(cast.draft(**files, metric="automatic"))[0] == metric
