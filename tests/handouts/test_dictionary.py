import io
import re

from tests.support import data
from tests.support.cast import as_file, body_of, error_codes
from tests.support.handouts import unzipped


def entries(contest):
    columns = contest.cast.teacher.get(f"{contest.path}/dictionary").json()["columns"]
    return {each.pop("name"): each for each in columns}


def stata():
    labels = {"education": "Years of schooling", "wage": "Weekly earnings"}
    data.wages().to_stata(file := io.BytesIO(), write_index=False, variable_labels=labels)
    return file.getvalue()


def test_labels_fill_it_in_and_what_is_typed_overrules_them(cast):
    contest = cast.contest(data=stata())
    assert "Years of schooling" in cast.ann.web.get(f"{contest.page}/data").text
    changes = [{"name": "wage", "unit": "=euro"}, {"name": "Education", "description": ""}]
    assert cast.teacher.patch(f"{contest.path}/dictionary", columns=changes).status_code == 200
    assert entries(contest)["wage"] == {"description": "Weekly earnings", "unit": "=euro", "train_only": True}
    assert entries(contest)["education"]["description"] == ""
    file = unzipped(cast.ann.get(f"{contest.path}/files.zip"))["dictionary.csv"]
    assert b"wage,Weekly earnings,'=euro,yes" in file
    before = entries(contest)
    assert cast.teacher.send(f"{contest.path}/dictionary", file=as_file(file)).status_code == 200
    assert entries(contest) == before


def test_an_upload_names_what_it_leaves_out(cast, contest):
    file = as_file(b"Variable;Label;Units\nregion;Where;\nwages;Pay;euro\n")
    assert cast.teacher.send(f"{contest.path}/dictionary", file=file).json()["unknown"] == ["wages"]
    assert entries(contest)["region"]["description"] == "Where"
    typo = cast.teacher.patch(f"{contest.path}/dictionary", columns=[{"name": "wages", "unit": "euro"}])
    assert "Did you mean" in typo.json()["errors"][0]["message"]


def test_a_column_of_the_training_file_alone_is_marked(cast):
    own = data.own_files()
    contest = cast.contest(**own | {"test": own["test"].drop(columns="region")})
    assert [name for name, each in entries(contest).items() if each["train_only"]] == ["region", "wage"]
    assert cast.ann.web.get(f"{contest.page}/data").text.count("Not in test.csv") == 1


def test_a_disguise_hides_labels_and_earlier_notes(cast):
    draft = cast.draft(data=stata())
    cast.teacher.patch(f"{draft.path}/dictionary", columns=[{"name": "id", "description": "A CPS person"}])
    draft.change(disguise=True)
    assert not any(each["description"] for each in entries(draft).values())
    assert b"dictionary" not in body_of(cast.teacher.get(f"{draft.path}/files.zip"))

    def describe(text):
        return cast.teacher.patch(f"{draft.path}/dictionary", columns=[{"name": "x1", "description": text}])

    assert error_codes(describe("It was education")) == ["undoes_disguise"]
    assert describe("A count").status_code == 200
    real = re.match(r"\w+", draft.competition.scoring.dataset.disguise_key["x1"])[0]
    draft.change(drop=[real])
    assert entries(draft)["x1"]["description"] == ""
