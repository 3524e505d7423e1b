"""Nothing that students get from a disguised competition leads back to the instructor's files."""

import pytest
from sklearn.metrics import mean_squared_error

from competition.hosting.models import Competition, Dataset
from tests.support import data
from tests.support.cast import Contest, as_file, body_of, in_days
from tests.support.pages import form_values


def findings(contest):
    return [found["code"] for found in contest.cast.teacher.get(f"{contest.path}/checkup").json()["findings"]]


def upload(cast, **tables):
    files = {role: as_file(table, "CPS1988.csv") for role, table in tables.items()}
    return cast.teacher.web.post(f"/courses/{cast.course.slug}/new", files)


def test_own_files_lose_their_ids_and_order_but_keep_each_row_whole(cast):
    files = data.own_files()
    contest = cast.contest(**files, disguise=True, weight_column="experience")
    train, test, solution = contest.file("train.csv"), contest.file("test.csv"), contest.solution
    assert list(test) == ["id", "x1", "x2", "weight"]
    assert not {*train.id, *test.id} & {*files["train"].Person, *files["test"].Person}
    assert list(train.y) != list(files["train"].wage)
    assert abs(solution.y.corr(files["solution"].wage)) < 0.3
    whole = files["test"].merge(files["solution"])
    assert sorted(zip(test.weight, solution.y, solution.Usage, solution.Weight, strict=True)) == sorted(
        zip(whole.experience, whole.wage, whole.Usage, whole.experience, strict=True)
    )
    assert sorted(zip(train.weight, train.y, strict=True)) == sorted(
        zip(files["train"].experience, files["train"].wage, strict=True)
    )
    assert "old_disguise" not in findings(contest)


def test_a_correction_may_use_the_instructors_own_ids(cast):
    files = data.own_files()
    contest = cast.contest(**files, disguise=True)
    predictions = data.noisy(contest.solution, 5)
    contest.submit(cast.ann, predictions)
    doubled = as_file(files["solution"].assign(wage=lambda table: 2 * table.wage)[::-1])
    assert cast.teacher.send(f"{contest.path}/corrections", solution=doubled, switch=True).status_code == 202
    expected = data.oracle(mean_squared_error, contest.solution.eval("y = 2 * y"), predictions, "Private")
    assert contest.rows("private")[0]["score"] == pytest.approx(expected)


def test_a_disguise_that_kept_the_ids_is_pointed_out(cast):
    draft = cast.draft(**data.own_files(), disguise=True)
    key = draft.competition.scoring.dataset.disguise_key
    Dataset.objects.update(disguise_key={name: how for name, how in key.items() if name != "id"})
    assert "old_disguise" in findings(draft)


@pytest.mark.parametrize("at_once", [True, False])
def test_the_suggested_title_goes_with_the_disguise(cast, at_once):
    web, page = cast.teacher.web, upload(cast, data=data.wages()).url
    page = web.post(page, form_values(web.get(page)) | {"target": "wage", "disguise": at_once}).url
    if not at_once:
        assert page == "/c/cps1988/manage/"
        page = web.post(f"{page}data", form_values(web.get(f"{page}data")) | {"disguise": True}).url
    contest = Contest(cast, page.split("/")[2])
    assert cast.teacher.post(f"{contest.path}/publish").status_code == 200
    answers = [cast.ann.web.get(f"{contest.page}/{tab}") for tab in ("", "data")]
    names = ("", "/files.zip", "/files/train.csv", "/starters/starter.R", "/starters/starter.ipynb")
    for answer in (*answers, *(cast.ann.get(contest.path + name) for name in names)):
        assert answer.status_code == 200
        assert b"cps1988" not in (body_of(answer) + answer.serialize_headers()).lower()


@pytest.mark.parametrize("text", ["title", "description", "rules"])
def test_the_check_up_finds_the_files_name_in_any_text(cast, text):
    fields = {"course": cast.course.slug, "metric": "mse", "target": "wage", "deadline": in_days(7)}
    fields |= {"title": "Pay", text: "From the cps1988 survey", "data": as_file(data.wages(), "CPS1988.csv")}
    draft = Contest(cast, cast.teacher.send("/competitions", disguise=True, **fields).json()["slug"])
    assert "names_the_file" in findings(draft)
    assert "names_the_file" not in findings(Contest(cast, draft.change(**{text: "Pay"})["slug"]))


def test_renaming_after_publishing_takes_the_name_out_of_the_address(cast):
    fields = {"course": cast.course.slug, "metric": "mse", "target": "wage", "deadline": in_days(7)}
    table = as_file(data.wages(), "CPS1988.csv")
    cast.teacher.send("/competitions", title="CPS1988", data=table, disguise=True, **fields)
    contest = Contest(cast, "cps1988")
    cast.teacher.post(f"{contest.path}/publish")
    assert contest.change(title="Pay")["slug"] == "pay"
    assert contest.submit(cast.ann)["status"] == "scored"  # her scripts have the old address
    assert contest.change(title="Earnings")["slug"] == "pay"


def test_files_that_do_not_match_are_refused_where_others_can_be_chosen(cast):
    files = data.own_files()
    refused = upload(cast, **files | {"solution": files["solution"][1:]})
    assert "lacks 1 id of the test file" in refused.text
    assert 'name="solution"' in refused.text

    page = upload(cast, **files | {"solution": files["solution"].assign(wage="high")}).url
    refused = cast.teacher.web.post(page, form_values(cast.teacher.web.get(page)))
    assert not Competition.objects.exists()
    assert f'<a href="/courses/{cast.course.slug}/new">Use other files</a>' in refused.text
