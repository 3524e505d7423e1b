import io
import tomllib
from dataclasses import replace

import pandas as pd
import pytest

from competition.core import downloads
from competition.handouts import files
from competition.handouts.checking import check_files
from competition.handouts.tasks import start_checks
from competition.hosting import drafts
from scoring.limits import Limits
from tests.support import data
from tests.support.cast import Contest, as_file, body_of, drain, error_codes, in_days
from tests.support.handouts import add_file, extra_names, picture, unzipped, zipped

REGIONS = pd.DataFrame({"region": ["north", "south", "west"], "rate": [4.5, 7.25, 6.0]})


def notices(contest):
    return [each["title"] for each in contest.cast.ann.get(f"{contest.path}/announcements").json()["items"]]


def test_a_file_is_added_replaced_and_removed_with_notices(cast, contest):
    assert add_file(contest, b"%PDF-1", "Codebook.pdf", description="All <b>codes</b>").status_code == 201
    assert "All &lt;b&gt;codes" in cast.ann.web.get(f"{contest.page}/data").text
    assert add_file(contest, b"%PDF-2", "codebook.pdf").status_code == 201
    assert body_of(cast.ann.get(f"{contest.path}/files/codebook.pdf")) == b"%PDF-2"
    assert unzipped(cast.ann.get(f"{contest.path}/files.zip"))["codebook.pdf"] == b"%PDF-2"
    listed = cast.ann.post("/competitions.CompetitionApiService/ListDataFiles", competitionName=contest.slug)
    assert "codebook.pdf" in [file["name"] for file in listed.json()["files"]]
    assert cast.ann.get(f"{contest.path}/layout").json()["files"][3:] == ["codebook.pdf"]
    assert cast.teacher.delete(f"{contest.path}/files/codebook.pdf").status_code == 204
    assert len(unzipped(cast.ann.get(f"{contest.path}/files.zip"))) == 3
    assert [title.split(":")[0] for title in notices(contest)] == [
        "A file was removed",
        "A file was replaced",
        "A new file",
    ]


def test_nothing_shows_before_the_opening(cast):
    contest = cast.contest(opens_at=in_days(1))
    add_file(contest, REGIONS)
    assert cast.ann.get(f"{contest.path}/files/side.csv").status_code == 403
    assert cast.ann.get(f"{contest.path}/files.zip").status_code == 403
    assert (extra_names(contest, cast.ann), notices(contest)) == ([], [])


def test_names_limits_and_headers(cast, contest, settings, monkeypatch):
    assert add_file(contest, b"x", "Train.CSV").status_code == 422
    assert add_file(contest, b"", "empty.txt").status_code == 422
    assert add_file(contest, b"x", "..\\.a b;c.txt").json()["name"] == "a_b_c.txt"
    add_file(contest, b"<script>alert(1)</script>", "page.html")
    page = cast.ann.web.get(f"{contest.page}/data/page.html")
    assert (page["Content-Type"], page["X-Content-Type-Options"]) == ("application/octet-stream", "nosniff")
    assert page["Content-Disposition"].startswith("attachment")
    monkeypatch.setattr(files, "MAX_FILES", 2)
    assert error_codes(add_file(contest, b"x", "third.txt")) == ["too_many_files"]
    settings.LIMITS = replace(settings.LIMITS, upload_bytes=100_000)
    assert add_file(contest, b"x" * 100_001, "page.html").status_code == 413


def test_the_zip_is_packed_once(cast, contest, monkeypatch):
    first = body_of(cast.ann.get(f"{contest.path}/files.zip"))
    monkeypatch.delattr(downloads, "_zip_into")
    assert body_of(cast.bob.get(f"{contest.path}/files.zip")) == first


def test_labels_are_refused_in_any_wrapping(contest):
    sheets = io.BytesIO()
    with pd.ExcelWriter(sheets) as book:
        REGIONS.to_excel(book, sheet_name="regions", index=False)
        contest.solution.to_excel(book, sheet_name="more", index=False)
    data.wages().to_stata(stata := io.BytesIO(), write_index=False)
    for content in (
        zipped({"a/b.zip": zipped({"x.csv": REGIONS, "y.bin": data.wages()})}),
        sheets.getvalue(),
        stata.getvalue(),
        contest.solution.to_json(orient="records").encode(),
    ):
        assert error_codes(add_file(contest, content, "more.dat")) == ["unsafe_file"]
    assert add_file(contest, contest.file("train.csv")).status_code == 201


def test_the_rest_of_a_zip_becomes_extra_files(cast):
    members = {
        "wages/wages.csv": data.wages(),
        "wages/README.md": b"Wages of 1987",
        "starter.R": b"library(x)",
    }
    members |= {"answers.pdf": b"%PDF-1", "copy.bak": data.wages().assign(n=1), "__MACOSX/._a": b"x"}
    contest = cast.contest(data=zipped(members))
    assert extra_names(contest, cast.ann) == ["README.md", "starter.R"]
    findings = cast.teacher.get(f"{contest.path}/checkup").json()["findings"]
    assert sum(finding["code"] == "withheld_file" for finding in findings) == 2
    assert cast.teacher.patch(f"{contest.path}/files/copy.bak", approve=True).status_code == 422
    assert cast.teacher.patch(f"{contest.path}/files/answers.pdf", approve=True).json()["is_handed_out"]


def test_a_zip_of_several_tables_gives_side_tables_and_no_solution(cast):
    own = data.own_files()
    train = zipped({"train.csv": own["train"], "regions.csv": REGIONS, "y.csv": own["solution"]})
    assert extra_names(cast.contest(**own | {"train": train}), cast.ann) == ["regions.csv"]
    one = zipped({"regions.csv": REGIONS, "codebook.txt": b"Wages, in euros.", "cps.csv": data.wages()})
    assert extra_names(cast.contest(data=one), cast.ann) == ["regions.csv", "codebook.txt"]


def test_files_are_checked_again_for_other_data(cast):
    draft, other = cast.draft(), data.wages(seed=1)
    assert add_file(draft, other).status_code == 201
    assert cast.teacher.send(f"{draft.path}/data", data=as_file(other, "data.csv")).status_code == 200
    assert cast.teacher.post(f"{draft.path}/publish").status_code == 200
    assert cast.ann.get(f"{draft.path}/files/side.csv").status_code == 404


def test_files_are_checked_again_after_a_correction(cast, contest):
    truth = contest.solution.assign(wage=data.wages(120, seed=5).wage)
    assert add_file(contest, truth).status_code == 201
    cast.teacher.send(f"{contest.path}/corrections", solution=as_file(truth), note="Wrong file", switch=True)
    drain()
    start_checks()
    drain()
    assert extra_names(contest, cast.ann) == []


@pytest.mark.parametrize("content", [REGIONS, b"education is in years, and experience too"])
def test_a_disguise_is_not_undone(cast, content):
    contest = cast.draft(disguise=True, title="Mystery")
    assert "disguise" in add_file(contest, content).json()["errors"][0]["message"]
    assert add_file(contest, b"fit <- lm(y ~ x1 + x2, train)", "starter.R").status_code == 201


def with_everything(cast):
    contest = cast.contest(data=zipped({"wages.csv": data.wages(), "README.md": b"Removed later"}))
    cast.teacher.delete(f"{contest.path}/files/README.md")
    add_file(contest, REGIONS, description="Rates")
    cast.teacher.patch(f"{contest.path}/dictionary", columns=[{"name": "wage", "unit": "-€"}])
    made = cast.teacher.send(f"{contest.path}/pictures", file=as_file(picture(), "map.png"), alt="A map")
    contest.change(description=made.json()["markdown"])
    return contest


def assert_has_everything(cast, slug):
    new = Contest(cast, slug)
    assert cast.teacher.post(f"{new.path}/publish").status_code == 200
    assert extra_names(new, cast.ann) == ["side.csv", "dictionary.csv"]
    assert cast.ann.get(new.path).json()["files"][3]["description"] == "Rates"
    assert cast.ann.get(f"{new.path}/dictionary").json()["columns"][-1]["unit"] == "-€"
    assert f'src="{new.page}/pictures/map.png"' in cast.ann.web.get(f"{new.page}/").text


def test_a_clone_has_everything(cast):
    contest = with_everything(cast)
    made = cast.teacher.send(f"{contest.path}/clone", course=cast.course.slug, days=7).json()
    assert_has_everything(cast, made["slug"])


def test_an_export_has_everything(cast):
    members = unzipped(cast.teacher.get(f"{with_everything(cast).path}/export"))
    toml = tomllib.loads(members["competition.toml"].decode())
    sent = {key: as_file(members[toml[key]], toml[key]) for key in ("data", "description_file")}
    sent |= {key: [as_file(members[each["path"]]) for each in toml[key]] for key in ("files", "pictures")}
    made = cast.teacher.send("/competition-files", definition=as_file(members["competition.toml"]), **sent)
    assert_has_everything(cast, made.json()["competition"]["slug"])


def test_rounds_get_the_files_but_none_with_a_later_rounds_labels(cast):
    panel = data.panel()
    draft = cast.draft(data=zipped({"panel.csv": panel, "README.md": b"Firms"}), target="sales", horizon=1)
    add_file(draft, pd.DataFrame({"year": range(2000, 2020), "rate": [1.5, 3, 2, 4] * 5}), "rates.csv")
    league = cast.teacher.post("/leagues", rounds=[draft.slug], rolling={"rounds": 2}).json()
    first, second = (Contest(cast, each["slug"]) for each in league["rounds"])
    assert extra_names(second) == ["README.md", "rates.csv"]
    assert cast.teacher.post(f"{first.path}/publish").status_code == 200
    assert extra_names(first) == extra_names(second)
    assert "later round" in add_file(first, panel[panel.year == 2019]).json()["errors"][0]["message"]


def test_a_middle_round_holds_back_a_file_with_the_next_rounds_labels(cast):
    panel = data.panel()
    draft = cast.draft(data=panel, target="sales", horizon=1)
    assert add_file(draft, panel[panel.year == 2018], "recent.csv").status_code == 201
    league = cast.teacher.post("/leagues", rounds=[draft.slug], rolling={"rounds": 4}).json()
    rounds = [Contest(cast, each["slug"]) for each in league["rounds"]]
    for each in rounds:
        check_files(each.competition)
    assert [extra_names(each) for each in rounds] == [[], [], [], ["recent.csv"]]


def test_a_file_waits_for_a_later_rounds_large_data(cast, monkeypatch):
    panel = data.panel()
    first = cast.draft(data=panel[panel.year < 2019], target="sales", horizon=1)
    league = cast.teacher.post("/leagues", rounds=[first.slug]).json()
    monkeypatch.setattr(drafts, "SMALL_DATA", Limits(rows=10))
    assert cast.teacher.send(f"/leagues/{league['slug']}/rounds", data=as_file(panel)).status_code == 201
    assert add_file(first, panel[panel.year == 2019]).status_code == 201

    assert "still being checked" in cast.teacher.post(f"{first.path}/publish").text
    drain()
    assert cast.teacher.post(f"{first.path}/publish").status_code == 200
    assert extra_names(first) == []


def test_each_of_several_targets_is_guarded(cast):
    table = data.wages().assign(hours=data.wages(seed=3).experience)
    contest = cast.draft(data=table, target=["wage", "hours"])
    assert "hours" in add_file(contest, table.drop(columns="wage")).json()["errors"][0]["message"]
    assert add_file(contest, REGIONS).status_code == 201


def test_a_file_can_be_added_before_the_outcomes_are_known(cast):
    own = data.own_files()
    contest = cast.contest(train=own["train"], test=own["test"], outcomes="later")
    assert add_file(contest, REGIONS).json()["is_handed_out"]
