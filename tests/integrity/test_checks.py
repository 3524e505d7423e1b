import numpy as np
import pandas as pd
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from competition.core.models import Job, Status
from competition.integrity.queries import SIGNS
from competition.submissions.models import Submission
from competition.teams.models import Team
from scoring.similarity import Sign, standard
from tests.support import data
from tests.support.cast import drain, error_codes
from tests.support.teams import allow_teams, join, leave


@pytest.fixture(autouse=True)
def no_standard_models_to_fit(monkeypatch):
    """No match here is such a model, and trying them all on it takes seconds."""
    monkeypatch.setattr(standard, "_BUDGET", 0)


def own_work(contest, seed):
    return data.noisy(contest.solution, 90, seed)


def check(contest, **query):
    assert contest.cast.assistant.post(f"{contest.path}/integrity").status_code == 202
    drain()
    return result(contest, **query)


def result(contest, **query):
    return contest.cast.teacher.get(f"{contest.path}/integrity", **query).json()["result"]


def authors(finding):
    return [file["author"] for file in finding["files"]]


def page(contest, query=""):
    return contest.cast.teacher.web.get(f"{contest.page}/manage/integrity{query}").text


@pytest.fixture
def copied(cast, contest):
    """Ann has copied Bob."""
    for person, seed in ((cast.bob, 1), (cast.cy, 2), (cast.ann, 1)):
        contest.submit(person, own_work(contest, seed))
    return contest


def test_every_sign_has_a_place_on_the_page():
    assert set(SIGNS) == set(Sign)


def test_a_copy_is_shown_with_real_names_and_who_was_first(copied):
    (finding,) = check(copied)["findings"]
    assert (finding["sign"], authors(finding)) == ("identical", ["Bob", "Ann"])
    text = page(copied)
    assert text.index("bob@example.org") < text.index(">First<") < text.index("ann@example.org")
    assert "cy@example.org" not in text


def test_a_trend_with_seasons_is_a_plain_model(cast):
    days = pd.date_range("2020-01-01", periods=1500)
    series = pd.DataFrame(
        {"date": days.strftime("%Y-%m-%d"), "y": np.random.default_rng(0).normal(size=1500)}
    )
    contest = cast.contest(data=series, target="y", time_column="date")
    test = contest.file("test.csv")
    when = pd.to_datetime(test.date).dt
    for person in (cast.ann, cast.bob):
        contest.submit(person, test[["id"]].assign(y=when.day_of_week**2 + when.month % 3))
    found = check(contest)
    assert (found["findings"], len(found["groups"])) == ([], 1)


def test_a_disguised_copy_and_probing_are_found(cast, contest):
    original = own_work(contest, 1)
    contest.submit(cast.ann, original)
    contest.submit(cast.bob, original.assign(wage=original.wage * 1.01 + 3).sample(frac=1, random_state=0))
    for value in (100, 200, 300, 400):
        contest.submit(cast.cy, original.assign(wage=value))
    found = {finding["concern"]: set(authors(finding)) for finding in check(contest)["findings"]}
    assert found == {"copy": {"Ann", "Bob"}, "probing": {"Cy"}}


def test_the_same_regression_is_one_unflagged_group(cast, contest):
    train, test = contest.file("train.csv"), contest.file("test.csv")
    slope, intercept = np.polyfit(train.education, train.wage, 1)
    for person in (cast.ann, cast.bob, cast.cy):
        contest.submit(person, test.iloc[:, :1].assign(wage=intercept + slope * test.education))
    found = check(contest, private=True)
    assert found["findings"] == []
    assert [authors(group) for group in found["groups"]] == [["Ann", "Bob", "Cy"]]


@pytest.mark.parametrize("shown", [True, False])
def test_the_sample_and_shown_baselines_are_everyones(cast, contest, shown):
    baseline = contest.submit(cast.teacher, own_work(contest, 1))
    Submission.objects.filter(pk=baseline["id"]).update(on_board=shown)
    for person in (cast.ann, cast.bob):
        contest.submit(person, contest.file("sample_submission.csv"))
        contest.submit(person, own_work(contest, 1))
    assert len(check(contest)["findings"]) == (0 if shown else 1)


def test_teammates_share_files_freely(cast, contest):
    contest.submit(cast.ann, own_work(contest, 1))
    contest.submit(cast.bob, own_work(contest, 2))
    contest.submit(cast.cy, own_work(contest, 3))
    allow_teams(contest)
    join(contest, cast.bob, cast.ann)
    contest.submit(cast.bob, own_work(contest, 1))
    assert check(contest)["findings"] == []


def test_merging_does_not_hide_a_copy_from_the_solo_period(cast, copied):
    check(copied)
    allow_teams(copied)
    join(copied, cast.bob, cast.ann)
    assert "teams" in result(copied)["out_of_date"]
    (finding,) = check(copied)["findings"]
    assert (finding["before_merging"], authors(finding)) == (True, ["Bob", "Ann"])


def test_a_file_that_a_leaver_takes_to_a_second_team_is_shown(cast, contest):
    allow_teams(contest)
    join(contest, cast.bob, cast.ann)
    contest.submit(cast.ann, work := own_work(contest, 1))
    leave(contest, cast.ann)
    join(contest, cast.cy, cast.ann)
    contest.submit(cast.ann, work.assign(wage=work.wage + np.random.default_rng(0).normal(0, 2, len(work))))
    (finding,) = check(contest)["findings"]
    assert (authors(finding), len({file["team"] for file in finding["files"]})) == (["Ann", "Ann"], 2)


def test_evidence_from_private_rows_waits_to_be_asked_for(cast, contest):
    for seed in range(5):
        contest.submit(cast.student(f"honest{seed}"), own_work(contest, seed))
    contest.submit(cast.ann, data.noisy(contest.solution, 1, 9))
    (finding,) = check(contest, private=True)["findings"]
    assert (finding["concern"], authors(finding)) == ("too_good", ["Ann"])
    cast.teacher.put(f"{contest.path}/integrity/{finding['key']}/review", note="Found the data online")
    assert contest.log()[0] == "Marked an integrity finding as looked at."
    assert result(contest)["findings"] == result(contest)["other_notes"] == []
    assert "ann@example.org" not in page(contest)
    assert "ann@example.org" in page(contest, "?private")
    contest.reveal()
    assert "ann@example.org" in page(contest)


def test_a_note_survives_and_new_evidence_reopens_the_finding(cast, copied):
    (finding,) = check(copied)["findings"]
    review = f"{copied.page}/manage/integrity/{finding['key']}/review"
    assert cast.teacher.web.post(review, {"note": "<script>Same seed</script>"}).status_code == 302
    (again,) = check(copied)["findings"]
    assert (again["looked_at"], again["notes"][0]["text"]) == (True, "<script>Same seed</script>")
    assert "&lt;script&gt;Same seed" in page(copied)

    for person in (cast.bob, cast.ann):
        copied.submit(person, own_work(copied, 7))
    assert result(copied)["out_of_date"] == "2 submissions have arrived since."
    (grown,) = check(copied)["findings"]
    assert (grown["looked_at"], len(grown["notes"]), result(copied)["out_of_date"]) == (False, 1, "")

    path = f"{copied.path}/integrity/{grown['key']}/review"
    assert cast.assistant.put(path).json()["looked_at"]
    reopened = cast.assistant.delete(path).json()
    assert (reopened["looked_at"], len(reopened["notes"])) == (False, 2)


@pytest.mark.parametrize("note", ["\0", "x" * 2001])
def test_bad_notes_are_refused(cast, copied, note):
    (finding,) = check(copied)["findings"]
    assert cast.teacher.put(f"{copied.path}/integrity/{finding['key']}/review", note=note).status_code == 422
    assert cast.teacher.put(f"{copied.path}/integrity/0000/review").status_code == 404


def test_only_staff_have_access_and_students_see_no_change(cast, copied):
    paths = (copied.path, f"{copied.path}/submissions", f"{copied.path}/leaderboard")
    drain()
    before = [cast.ann.get(path).content for path in paths]
    key = check(copied)["findings"][0]["key"]
    cast.teacher.put(f"{copied.path}/integrity/{key}/review", note="Ask Ann")
    assert [cast.ann.get(path).content for path in paths] == before
    api, web = f"{copied.path}/integrity", f"{copied.page}/manage/integrity"
    for person, status in ((cast.ann, 403), (cast.outsider, 404), (cast.colleague, 404)):
        answers = [person.get(api), person.post(api), person.web.get(web), person.web.post(web)]
        answers.append(person.web.get(f"{web}/progress"))
        for each in (key, "unknown"):
            answers += [person.put(f"{api}/{each}/review"), person.delete(f"{api}/{each}/review")]
            answers += [person.web.get(f"{web}/{each}/review"), person.web.post(f"{web}/{each}/reopen")]
        assert {answer.status_code for answer in answers} == {status}


def test_one_run_at_a_time_and_a_failure_keeps_the_last_result(cast, copied):
    check(copied)
    for _ in range(2):
        cast.teacher.web.post(f"{copied.page}/manage/integrity")
    assert "<progress" in page(copied)
    assert Job.objects.filter(status=Status.PENDING).update(status=Status.FAILED) == 1
    assert "The last check failed" in page(copied)
    assert len(result(copied)["findings"]) == 1


def test_an_empty_competition_and_a_draft(cast, contest):
    assert "No check has been run" in page(contest)
    assert check(contest)["findings"] == []
    assert error_codes(cast.teacher.post(f"{cast.draft().path}/integrity")) == ["draft"]


def test_queries_do_not_grow_with_the_class(cast, copied):
    def count():
        check(copied)
        page(copied)
        with CaptureQueriesContext(connection) as queries:
            page(copied)
        return len(queries)

    few = count()
    for number in range(8):
        copied.submit(cast.student(f"s{number}"), own_work(copied, 10 + number // 2))
    assert count() == few
    assert (Team.objects.count(), len(result(copied)["findings"])) == (11, 5)


def test_a_correction_dates_the_result_and_leaves_out_files_that_no_longer_fit(cast):
    contest = cast.contest(data=data.claims(800), target="claim", metric="auc")
    chances = data.noisy(contest.solution, 2)
    for person, scale in ((cast.ann, 1), (cast.bob, 1), (cast.cy, 50)):
        contest.submit(person, chances.assign(claim=chances.claim * scale))
    assert {name for finding in check(contest)["findings"] for name in authors(finding)} == {
        "Ann",
        "Bob",
        "Cy",
    }
    contest.change(metric="brier")
    assert "metric" in result(contest)["out_of_date"]
    found = check(contest)
    assert (found["unreadable"], [authors(finding) for finding in found["findings"]]) == (1, [["Ann", "Bob"]])
