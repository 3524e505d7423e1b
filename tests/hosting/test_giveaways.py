"""A column that gives labels away stops publishing until it is dropped or kept."""

import tomllib

import numpy as np
import pytest

from competition.cloning.actions import clone_competition
from competition.courses.access import course_access
from competition.publishing import actions
from tests.support import data
from tests.support.cast import Contest, error_codes
from tests.support.competition_files import exported, from_file

TABLE = data.wages().assign(monthly=lambda rows: rows.wage * 4, lwage=lambda rows: np.log(rows.wage).round(4))


@pytest.fixture
def draft(cast):
    return cast.draft(data=TABLE)


def blocking(contest):
    findings = contest.cast.teacher.get(f"{contest.path}/checkup").json()["findings"]
    return [finding["column"] for finding in findings if finding["blocks"]]


def publish(contest):
    return contest.cast.teacher.post(f"{contest.path}/publish")


def test_each_column_must_be_dropped_or_kept(cast, draft):
    assert blocking(draft) == ["monthly", "lwage"]
    refused = publish(draft)
    assert (refused.status_code, set(error_codes(refused))) == (422, {"leak"})
    cast.teacher.patch(draft.path, drop=["monthly"])
    assert publish(draft).status_code == 422
    assert cast.teacher.patch(draft.path, keep=["nothing"]).status_code == 422
    cast.teacher.patch(draft.path, keep=["LWAGE"])
    assert publish(draft).status_code == 200
    assert {"monthly", "lwage"} & set(draft.file("test.csv")) == {"lwage"}


def test_staff_can_try_a_draft_that_gives_labels_away(cast, draft):
    assert draft.submit(cast.teacher)["status"] == "scored"


def test_the_page_drops_them_all_or_keeps_one(cast, draft):
    web, before = cast.teacher.web, draft.solution
    assert "Drop all 2" in web.get(f"{draft.page}/manage/").text
    web.post(f"{draft.page}/manage/data/drop", {"keep": "lwage"})
    assert blocking(draft) == ["monthly"]
    web.post(f"{draft.page}/manage/data/drop", {"column": ["monthly", "lwage"]})
    assert blocking(draft) == []
    assert not {"monthly", "lwage"} & set(draft.file("train.csv"))
    assert draft.file("solution.csv").equals(before)


def test_a_clone_and_an_export_keep_what_was_kept(cast):
    contest = cast.draft(data=TABLE, keep=["monthly", "lwage"])
    assert publish(contest).status_code == 200
    document = exported(contest)
    assert tomllib.loads(document)["keep"] == ["monthly", "lwage"]
    again = Contest(cast, from_file(cast, document, data=TABLE).json()["competition"]["slug"])
    assert publish(again).status_code == 200
    course = course_access(cast.teacher.user, cast.course.slug)
    clone = clone_competition(contest.access(cast.teacher), course, 0).access
    actions.publish(clone)
    assert clone.competition.published_at


def test_disguised_data_with_a_kept_column_can_be_cloned(cast):
    contest = cast.contest(data=TABLE, drop=["monthly"], keep=["lwage"], disguise=True)
    course = course_access(cast.teacher.user, cast.course.slug)
    clone = Contest(cast, clone_competition(contest.access(cast.teacher), course, 0).access.competition.slug)
    assert clone.file("test.csv").equals(contest.file("test.csv"))
