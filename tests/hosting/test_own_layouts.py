"""What an instructor may have in place of three files that share an id."""

import numpy as np
import pandas as pd
import pytest

from competition.hosting.models import Competition
from tests.support.cast import Contest, as_file, body_of, error_codes
from tests.support.outcomes import private_scores, supply
from tests.support.pages import form_values

RANDOM = np.random.default_rng(0)
PEOPLE = pd.DataFrame({"x": RANDOM.normal(size=500).round(5), "z": RANDOM.normal(size=500).round(5)})
PEOPLE["wage"] = (10 + 2 * PEOPLE.x + RANDOM.normal(size=500)).round(3)
TRAIN, TEST = PEOPLE[:300], PEOPLE[300:].reset_index(drop=True)
FEATURES = TEST.drop(columns="wage")

KEY = ["store", "item", "date"]
SALES = pd.MultiIndex.from_product(
    [[1, 2, 3], ["tea", "jam"], pd.date_range("2024-01-01", periods=40)], names=KEY
).to_frame(index=False)
SALES["sales"] = (20 * SALES.store + RANDOM.normal(size=len(SALES))).round(2)
PAST, FUTURE = SALES[SALES.date < "2024-02-01"], SALES[SALES.date >= "2024-02-01"]


def labels_by(contest, columns):
    rows = contest.file("test.csv").merge(contest.file("solution.csv"))
    return rows.sort_values(columns).reset_index(drop=True)


def notes(contest):
    return " ".join(contest.competition.scoring.dataset.notes)


def correct(contest, solution):
    return contest.cast.teacher.send(f"{contest.path}/corrections", solution=as_file(solution), switch=True)


def test_a_key_of_three_columns_from_the_solution_to_a_correction(cast):
    solution = FUTURE.assign(date=FUTURE.date.dt.strftime("%d/%m/%Y")).sample(frac=1, random_state=0)
    contest = cast.contest(train=PAST, test=FUTURE[KEY], solution=solution, metric="mae")
    assert labels_by(contest, KEY).sales.tolist() == FUTURE.sort_values(KEY).sales.tolist()
    assert contest.submit(cast.ann, FUTURE.eval("sales = sales + 2")[::-1])["public_score"] == 2
    assert correct(contest, solution.eval("sales = sales - 1")).status_code == 202
    assert contest.rows("private")[0]["score"] == pytest.approx(3)

    refused = cast.create(train=PAST, test=FUTURE[KEY], solution=pd.concat([FUTURE[1:], FUTURE[1:2]]))
    assert error_codes(refused) == ["repeated_ids", "missing_ids"]
    assert "“1, tea, 2024-02-02” on line 55" in " ".join(e["message"] for e in refused.json()["errors"])


def test_a_column_for_each_series_in_a_solution_a_submission_and_outcomes(cast):
    past, future = (rows[rows["item"] == "tea"].drop(columns="item") for rows in (PAST, FUTURE))
    history, truth = (
        rows.pivot(index="date", columns="store", values="sales").add_prefix("s") for rows in (past, future)
    )
    later = cast.contest(data=history.reset_index(), target="", horizon=9, outcomes="later", metric="mae")
    later.submit(cast.ann, (truth + 2).reset_index())
    later.close()
    assert supply(later, truth[:4][["s2"]].reset_index()).json()["known_rows"] == 4
    assert supply(later, pd.concat([history, truth]).reset_index()).json()["known_rows"] == 27
    later.reveal()
    assert private_scores(later) == {"Ann": pytest.approx(2)}

    wide = future.pivot(index="date", columns="store", values="sales").add_prefix("s").reset_index()
    past, future = (rows.assign(store="s" + rows.store.astype(str)) for rows in (past, future))
    own = cast.draft(train=past, test=future[["store", "date"]], solution=wide)
    assert labels_by(own, ["store", "date"]).sales.tolist() == future.sales.tolist()


def test_nothing_of_a_test_files_labels_reaches_students(cast):
    ranked = TEST.sort_values("wage").assign(Id=range(1000, 1200), line=range(300, 500), rich=TEST.wage > 10)
    train = TRAIN.assign(Id=range(300), line=range(300))
    worlds = [
        cast.contest(train=train, test=ranked.assign(wage=wage), target="wage", seed=1)
        for wage in (ranked.wage, 40 - ranked.wage)
    ]
    for name in ("train.csv", "test.csv", "sample_submission.csv"):
        one, other = (body_of(cast.ann.get(f"{world.path}/files/{name}")) for world in worlds)
        assert one == other
    contest = worlds[0]
    assert list(contest.file("test.csv")) == ["id", "x", "z"]
    assert abs(contest.solution.wage.corr(contest.solution.id)) < 0.25
    assert labels_by(contest, "x").wage.tolist() == TEST.sort_values("x").wage.tolist()

    for gain, columns in enumerate((list(ranked), ["Id", "wage"], ["wage"]), 1):
        assert correct(contest, ranked.assign(wage=ranked.wage + gain)[columns]).status_code == 202
        assert labels_by(contest, "x").wage.tolist() == pytest.approx(TEST.sort_values("x").wage + gain)


@pytest.mark.parametrize(("name", "start"), [("t", 1), ("v1", 1951)])
def test_a_labelled_series_keeps_its_time(cast, name, start):
    rows = PEOPLE[:60].assign(**{name: range(start, start + 60)})
    assert name in cast.draft(train=rows[:45], test=rows[45:], target="wage").file("test.csv")


def test_a_labelled_test_file_may_have_usage_and_several_targets(cast):
    test = TEST.assign(Usage=np.where(TEST.index < 50, "Public", "Private"))
    contest = cast.draft(train=TRAIN, test=test, target=["wage", "z"])
    assert list(contest.file("test.csv")) == ["id", "x"]
    assert labels_by(contest, "x")[list(test)].equals(test.sort_values("x").reset_index(drop=True))


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"test": FEATURES}, "no values for “wage”"),
        ({"test": FEATURES, "target": ""}, "no values for “wage”"),
        ({"target": ""}, "Name the target"),
        ({"test": TEST.assign(wage=TEST.wage.mask(TEST.index == 3))}, "line 5"),
    ],
)
def test_a_test_file_without_labels_is_refused_with_the_cause(cast, fields, words):
    refused = cast.create(**{"train": TRAIN, "test": TEST, "target": "wage"} | fields)
    assert words in refused.json()["errors"][0]["message"]


@pytest.mark.parametrize(
    "solution",
    [
        TEST.wage.to_csv(index=False, header=False),
        TEST.wage.rename("inf").to_csv(index=False),
        TEST.wage.rename(None).to_csv(index=False),
        TEST.wage.rename("x").to_csv().replace(",x", ",Prediction"),
        pd.DataFrame({"Id": TEST.index + 1, "wage": TEST.wage}).to_csv(index=False),
    ],
    ids=["bare", "inflation", "pandas", "indexed", "numbered"],
)
def test_a_solution_in_the_test_files_order(cast, solution):
    contest = cast.draft(train=TRAIN, test=FEATURES, solution=solution.encode())
    assert labels_by(contest, "x").wage.tolist() == TEST.sort_values("x").wage.tolist()
    assert "by their order" in notes(contest)
    assert "order is plausible" in notes(contest)


@pytest.mark.parametrize(
    ("labels", "words"),
    [
        (np.sort(TEST.wage), "sorted"),
        (np.roll(TEST.wage, 1), "fit better"),
        (np.r_[TEST.wage[:130], np.roll(TEST.wage[130:], -1)], "fit better"),
        (RANDOM.permutation(TEST.wage), "correlation"),
        (TEST.wage[1:], "199 rows"),
    ],
)
def test_a_solution_in_another_order_is_refused(cast, labels, words):
    refused = cast.create(train=TRAIN, test=FEATURES, solution=pd.DataFrame({"wage": labels}))
    assert words in refused.json()["errors"][0]["message"]


def test_an_order_that_nothing_bears_out_is_said_to_be_unknown(cast):
    train = TRAIN.assign(wage=np.where(RANDOM.random(300) < 0.5, "high", "low"))
    labels = "\n".join(RANDOM.choice(["high", "low"], 200)).encode()
    assert "can't be told" in notes(cast.draft(train=train, test=FEATURES, solution=labels, metric="auc"))


@pytest.mark.parametrize(
    ("files", "chosen"),
    [
        ({"test": TEST}, {"target": "wage"}),
        ({"test": FEATURES, "solution": TEST.wage.to_csv(index=False, header=False).encode()}, {}),
        (
            {"test": FEATURES.drop(columns="z"), "solution": TEST.wage.rename("y").to_frame()},
            {"target": "wage"},
        ),
        ({"train": PAST, "test": FUTURE[KEY], "solution": FUTURE[::-1]}, {}),
    ],
    ids=["labelled", "in order", "target left open", "keyed"],
)
def test_through_the_form_and_into_a_clone(cast, files, chosen):
    sent = {role: as_file(table, f"{role}.csv") for role, table in ({"train": TRAIN} | files).items()}
    address = cast.teacher.web.post(f"/courses/{cast.course.slug}/new", sent).url
    values = form_values(cast.teacher.web.get(address))
    assert ("target" in values) == bool(chosen)
    assert cast.teacher.web.post(address, values | chosen).status_code in (302, 303)
    contest = Contest(cast, Competition.objects.get().slug)
    truth = FUTURE.sales if "train" in files else TEST.wage
    assert sorted(contest.solution[truth.name]) == sorted(truth)
    assert cast.teacher.post(f"{contest.path}/publish").status_code == 200
    clone = Contest(cast, cast.teacher.send(f"{contest.path}/clone", days=182).json()["slug"])
    for name in ("train.csv", "test.csv", "solution.csv"):
        assert clone.file(name).equals(contest.file(name))
