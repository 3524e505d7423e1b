"""Scaled metrics and formulas, from creating a competition to correcting and cloning it."""

import json

import numpy as np
import pytest

from scoring.command import main
from tests.support import data
from tests.support.cast import Contest, as_file, body_of, drain, error_codes

SHOPS = {"data": data.series(), "target": "sales", "horizon": 8, "season_length": 4}
SHOPS |= {"unit_column": "shop", "time_column": "t"}
FORMULA = "Experience * where(p < y, 3, 1) * abs(p - y)"


def blockers(contest):
    found = contest.cast.teacher.get(f"{contest.path}/checkup").json()["findings"]
    return {each["code"] for each in found if each["blocks"]}


def cloned(contest):
    answer = contest.cast.teacher.send(f"{contest.path}/clone", days=1)
    assert answer.status_code == 201, answer.content
    drain()
    clone = Contest(contest.cast, answer.json()["slug"])
    assert contest.cast.teacher.post(f"{clone.path}/publish").status_code == 200
    return clone


def score_when_one_too_high(contest, person):
    """The exact public score, as each row's error is 1."""
    return contest.submit_off_by(person, 1, 1)["public_score"]


def public_rows(contest):
    return contest.file("test.csv").merge(contest.solution.query("Usage == 'Public'"))


def expected_mase(contest, unit="shop", time="t", target="sales"):
    train = contest.file("train.csv").sort_values(time)
    scales = train.groupby(unit)[target].apply(lambda y: y.diff(4).abs().mean())
    return pytest.approx((1 / public_rows(contest)[unit].map(scales)).mean(), rel=1e-4)


def test_scales_come_with_a_correction_and_go_with_a_clone(cast):
    contest = cast.contest(**SHOPS, metric="mae")
    contest.change(metric="mase")
    assert score_when_one_too_high(contest, cast.ann) == expected_mase(contest)
    assert score_when_one_too_high(cloned(contest), cast.ann) == expected_mase(contest)


def test_a_disguised_competitions_own_files_give_its_score_offline(cast, tmp_path, capsys):
    contest = cast.contest(**SHOPS, metric="mase", disguise=True)
    expected = expected_mase(contest, "group", "time", "y")
    assert score_when_one_too_high(contest, cast.ann) == expected
    solution, submission, train = (tmp_path / name for name in ("solution.csv", "p.csv", "train.csv"))
    for path in (solution, train):
        path.write_bytes(body_of(cast.teacher.get(f"{contest.path}/files/{path.name}")))
    submission.write_bytes(data.to_csv(data.off_by(contest.solution, 1, 1)))

    def run(options):
        main([str(solution), str(submission), "--metric=mase", "--json", *options.split()])
        return json.loads(capsys.readouterr().out)

    options = f"--train={train} --unit-column=group --time-column=time --season-length="
    assert run("")["public"]["mase"] == run(f"{options}4")["public"]["mase"] == expected
    assert run(f"{options}2")["errors"][0]["code"] == "no_series"


FLAT = data.series().eval("sales = sales.where(shop != 'S1' or t > 40, 7)")
WITH_ZEROS = data.wages().eval("wage = wage.where(index % 40 > 0, 0)")


@pytest.mark.parametrize(
    ("fields", "scoring", "code"),
    [
        (SHOPS | {"data": FLAT}, {"metric": "mase"}, "constant_series"),
        (SHOPS | {"season_length": 45}, {"metric": "rmsse"}, "short_series"),
        ({}, {"metric": "mase"}, "no_time"),
        ({"data": WITH_ZEROS}, {"metric": "mape"}, "zero_target"),
        ({"data": WITH_ZEROS}, {"metric": "formula", "formula": "abs(p - y) / y"}, "undefined_formula"),
        ({}, {"metric": "formula", "formula": "1 / (p - y)"}, "unbounded_formula"),
        ({}, {"metric": "formula", "formula": "where(p < y, 3, 1) * (p - y)"}, "unbounded_formula"),
    ],
)
def test_what_would_be_undefined_stops_publishing_and_corrections(cast, fields, scoring, code):
    contest = cast.draft(**fields, **scoring)
    assert blockers(contest) == {code}
    assert cast.teacher.post(f"{contest.path}/publish").status_code == 422
    contest.change(metric="mae")
    assert cast.teacher.post(f"{contest.path}/publish").status_code == 200
    assert set(error_codes(cast.teacher.patch(contest.path, **scoring))) == {code}


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"metric": "formula"}, "Give the formula"),
        ({"metric": "formula", "formula": "abs(p - wage)"}, "The outcome is y"),
        ({"metric": "formula", "formula": "region * p"}, "no column of numbers"),
        ({"metric": "tweedie_deviance", "power": 0.5}, "from 1 to 3"),
        ({"side_metrics": ["mase"]}, "order in time"),
    ],
)
def test_a_mistake_is_named_at_once(cast, fields, words):
    answer = cast.create(**fields)
    assert (answer.status_code, words in answer.json()["errors"][0]["message"]) == (422, True)


def test_the_instructor_sees_a_formula_tried_before_publishing(cast):
    contest = cast.draft(metric="formula", formula="where(p < y, 3, 1) * abs(p - y)")
    tried = dict(cast.teacher.get(f"{contest.path}/checkup").json()["formula_trial"])
    errors = contest.solution.wage - contest.file("train.csv").wage.mean()
    assert tried["the training mean"] == pytest.approx(np.maximum(3 * errors, -errors).mean())
    assert tried["the true outcomes"] == 0 < tried["a linear regression"] < tried["the training mean"]
    assert "Your formula, tried on" in cast.teacher.web.get(f"{contest.page}/manage", follow=True).text


@pytest.mark.parametrize("is_corrected", [False, True])
@pytest.mark.parametrize(
    "fields", [{}, {"drop": ["experience"]}, {"disguise": True}, {"disguise": True, "drop": ["experience"]}]
)
def test_a_formula_has_the_instructors_own_values(cast, fields, is_corrected):
    scoring, wages = {"metric": "formula", "formula": FORMULA}, data.wages().drop_duplicates("wage")
    contest = cast.contest(data=wages, **fields, **({} if is_corrected else scoring))
    if is_corrected:
        contest.change(**scoring)
    rows = public_rows(contest)
    own = rows[contest.solution.columns[1]].map(wages.set_index("wage").experience)
    assert cast.teacher.get(contest.path).json()["formula"] == FORMULA
    for each in (contest, cloned(contest)):
        assert score_when_one_too_high(each, cast.ann) == pytest.approx(own.mean(), rel=1e-4)
        name = cast.ann.get(each.path).json()["formula"].split()[0]
        is_handed_out = "drop" not in fields and not (is_corrected and fields)
        assert rows[name].equals(own) if is_handed_out else name not in rows
        seen = cast.ann.get(each.path).text + cast.ann.web.get(f"{each.page}/").text
        assert ("experience" in seen.lower()) == ("disguise" not in fields)


def test_a_formula_beside_the_score_keeps_the_disguise_through_a_correction(cast):
    contest = cast.contest(disguise=True, side_metrics=["formula"], formula=FORMULA)
    assert contest.submit_off_by(cast.ann, 1, 1)["public_side"]["formula"] > 10
    contest.change(formula="education * abs(p - y)")
    drain()
    seen = cast.ann.get(contest.path).text + cast.ann.web.get(f"{contest.page}/").text
    assert ("The formula is now hidden1" in seen, "education" in seen) == (True, False)


def test_predictions_outside_a_formulas_domain_are_refused_by_line(cast):
    contest = cast.contest(metric="formula", formula="log(p / y)^2")
    file = data.off_by(contest.solution, 1, 1)
    file.loc[3, "wage"] = -1
    answer = cast.ann.send(f"{contest.path}/submissions", file=as_file(file))
    assert (error_codes(answer), "line 5" in answer.text) == (["undefined_loss"], True)


def test_ordered_classes_are_asked_for_and_shown(cast):
    table = data.wages()
    table["wage"] = np.array(["bronze", "silver", "gold"])[np.digitize(table.wage, [650, 800])]
    contest = cast.draft(data=table, metric="qwk")
    assert blockers(contest) == {"unknown_order"}
    contest.change(class_order=["bronze", "silver", "gold"])
    assert cast.teacher.post(f"{contest.path}/publish").status_code == 200
    assert "bronze, silver, gold" in cast.ann.web.get(f"{contest.page}/").text
