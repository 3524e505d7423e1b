"""The instructor says how their files are read, on the page, in the API and in competition files."""

import pytest

from competition.cloning.actions import clone_competition
from competition.core.storage import store
from competition.courses.access import course_access
from competition.hosting.models import Competition
from competition.hosting.plan import Plan
from competition.hosting.reading import later_reading
from competition.hosting.stored import handed_out
from scoring.reading import read_table
from tests.scoring.reading.files import workbook, written
from tests.support import data
from tests.support.cast import Contest, as_file, error_codes
from tests.support.competition_files import exported, from_file
from tests.support.pages import form_values

TABLE = data.wages(120)
CSV = data.to_csv(TABLE)
ROWS = [list(TABLE), *TABLE.to_numpy().tolist()]


def with_line(content, line):
    """With this as its second line."""
    return content.replace(b"\n", b"\n" + line + b"\n", 1)


def rows_of(contest):
    files = contest.competition.scoring.dataset.files
    return files["train.csv"]["rows"] + files["test.csv"]["rows"]


def cloned(cast, contest, content=None):
    sources = content and {"data": {"key": store(content), "filename": "next.csv"}}
    into = course_access(cast.teacher.user, cast.course.slug)
    return clone_competition(contest.access(cast.teacher), into, 0, sources=sources).access.competition


def test_a_refused_file_is_kept_until_the_choices_settle_it(cast):
    web, new = cast.teacher.web, f"/courses/{cast.course.slug}/new"
    book = workbook(Old=[["a", "b"], *[[1, 2]] * 99], New=ROWS)
    address = web.post(new, {"data": as_file(book, "pay.xlsx")}).url
    asked = web.get(address).text
    assert "several sheets" in asked
    assert '<option value="New">' in asked
    assert 'name="target"' not in asked

    shown = web.post(address, form_values(web.get(address)) | {"reread": 1, "sheet": "New"})
    assert form_values(shown)["title"] == "pay"
    shown = web.post(address, form_values(shown) | {"reread": 1, "title": "Pay", "text_columns": "education"})
    assert (shown.status_code, form_values(shown)["title"]) == (200, "Pay")
    # A choice counts also if the table was not read again for it.
    assert web.post(address, form_values(shown) | {"target": "wage", "skip_rows": "2, 3"}).status_code == 302
    contest = Contest(cast, Competition.objects.get().slug)
    assert rows_of(contest) == 118

    # They stay in force when other choices change.
    page = f"{contest.page}/manage/data"
    assert web.post(page, form_values(web.get(page)) | {"metric": "mae"}).status_code == 302
    assert rows_of(contest) == 118
    for competition in (contest.competition, cloned(cast, contest)):
        assert "education" not in handed_out(competition.scoring.dataset, "train.csv").numeric


def test_what_no_choice_can_settle_is_refused_at_once(cast):
    response = cast.teacher.web.post(f"/courses/{cast.course.slug}/new", {"data": as_file(b"%PDF-1.7")})
    assert "This is a PDF" in response.text


@pytest.mark.parametrize(
    "options",
    [
        {"sheet": "Sheet9"},
        {"encoding": "rot13"},
        {"header_row": 500},
        {"header_row": -1},
        {"skip_rows": [500]},
        {"skip_rows": [0]},
        {"missing_values": ["-999"]},
        {"missing_values": ["region=12"]},
        {"text_columns": ["nothing"]},
        {"number_columns": ["region"]},
        {"number_columns": ["wage"], "text_columns": ["wage"]},
        {"header_row": 1, "data": written(TABLE.to_parquet)},
        {"encoding": "latin1", "data": written(TABLE.to_parquet)},
    ],
    ids=lambda options: next(iter(options)),
)
def test_an_option_that_does_nothing_is_refused(cast, options):
    response = cast.create(**{"data": CSV} | options)
    assert (response.status_code, error_codes(response)) == (422, [next(iter(options))])


def test_a_line_is_skipped_in_new_data_only_if_it_is_the_same(cast):
    junk = b",".join([b"0"] * len(TABLE.columns))
    contest = cast.draft(data=with_line(CSV, junk), skip_rows=[2])
    other = data.to_csv(data.wages(150))
    for content, kept in ((with_line(other, junk), (2,)), (other, ())):
        clone = cloned(cast, contest, content)
        assert Plan.of(clone.scoring).recipe.skip_rows == kept
        assert rows_of(Contest(cast, clone.slug)) == 150


def test_own_files_take_the_options_that_suit_them(cast):
    table = data.wages(200).assign(id=range(200), town="Plzeň")[["id", "education", "town", "wage"]]
    table.loc[[0, 199], "education"] = 99
    train, test = table[:90], table[90:]
    contest = cast.draft(
        train=b"Pay,survey,of,Plzen\n" + with_line(train.to_csv(index=False).encode("cp1250"), b"0,0,x,0"),
        test=test.drop(columns="wage"),
        solution=test[["id", "wage"]],
        header_row=2,
        skip_rows=[3],
        encoding="cp1250",
        missing_values=["99"],
    )
    dataset = contest.competition.scoring.dataset
    files = [handed_out(dataset, name).cells for name in ("train.csv", "test.csv")]
    assert [len(cells) for cells in files] == [90, 110]
    assert [cells["education"].null_count for cells in files] == [1, 1]
    assert {town for cells in files for town in cells["town"].to_pylist()} == {"Plzeň"}
    later = read_table(b"key,wage\n99,1\n2,99\n3,4\n", reading=later_reading(dataset))
    assert later.cells.to_pydict() == {"key": ["99", "2", "3"], "wage": ["1", None, "4"]}


def test_a_first_release_export_is_read_as_it_was_then(cast):
    lines = [f'{1950 + row},"${1000 + row:,}",Gdańsk,{row * 7 % 31}.5' for row in range(60)]
    content = "\n".join([",rent,town,y", "Transform:,5,1,2", *lines, "Notes:,,,", "mean,,,8"]).encode(
        "cp1250"
    )
    text = """title = "Rents"
        deadline = 2099-01-01T00:00:00Z
        data = "data.csv"
        target = "y"
        metric = "mse"
        seed = "1"
        split = "random"
        train_share = 0.8
        public_share = 0.3
        disguise = false
        ladder = false
        open_board = false"""
    early = Contest(cast, from_file(cast, text, data=content).json()["competition"]["slug"])
    assert rows_of(early) == 62
    assert "rent" not in handed_out(early.competition.scoring.dataset, "train.csv").numeric
    again = Contest(cast, from_file(cast, exported(early), data=content).json()["competition"]["slug"])
    for copy in (again.competition, cloned(cast, early)):
        for name in ("train.csv", "test.csv"):
            assert copy.scoring.dataset.files[name] == early.competition.scoring.dataset.files[name]
    assert not Plan.of(cloned(cast, early, CSV.replace(b"wage", b"y")).scoring).recipe.legacy_reading
    early.change(split="rows", encoding="windows-1250")
    assert rows_of(early) == 60
