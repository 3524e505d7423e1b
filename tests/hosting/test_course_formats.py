"""Courses' own formats, from creating them to the reveal, and again from a clone."""

import pytest

from tests.support.cast import Contest, drain
from tests.support.formats import FORMATS, store_items
from tests.support.leagues import ok
from tests.support.outcomes import private_scores, supply


@pytest.mark.thorough
@pytest.mark.parametrize("make", FORMATS)
def test_the_private_score_is_the_one_worked_out_by_hand(cast, make):
    given = make()
    original = cast.contest(**{"metric": "automatic", "target": ""} | given.fields)
    clone = Contest(cast, ok(cast.teacher.send(f"{original.path}/clone", days=7))["slug"])
    ok(cast.teacher.post(f"{clone.path}/publish"))

    for contest in (original, clone):
        test = contest.file("test.csv")
        ok(contest.upload(cast.ann, given.predict(test)))
        drain(jobs=False)
        if "outcomes" in given.fields:
            ok(supply(contest, given.truth))
        contest.reveal()

        private = contest.solution.query("Usage == 'Private'").iloc[:, :1]
        expected = given.score(given.labelled(test).merge(private))
        assert private_scores(contest) == {"Ann": pytest.approx(expected, rel=1e-9)}


@pytest.mark.parametrize(
    ("order", "is_telling"), [(["id"], False), (["date", "id"], False), (["sales"], True)]
)
def test_test_rows_in_order_of_series_and_time_give_nothing_away(cast, order, is_telling):
    fields = store_items().fields
    test = fields["test"].merge(fields["solution"]).sort_values(order).drop(columns="sales")
    findings = ok(cast.teacher.get(f"{cast.draft(**fields | {'test': test}).path}/checkup"))["findings"]
    assert any(finding["code"] in ("order_leak", "ids_leak") for finding in findings) == is_telling
