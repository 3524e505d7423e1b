from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pytest
import time_machine
from pandas.testing import assert_frame_equal

from competition.baselines.actions import remove_baseline
from competition.baselines.queries import choices_of
from competition.cloning import actions
from competition.corrections.actions import start_correction
from competition.courses.access import course_access
from competition.courses.models import Course
from competition.grading.actions import save_scheme
from competition.grading.queries import scheme_of
from competition.grading.scheme import Scheme
from competition.hosting.actions import release_solution
from competition.hosting.models import ALL_RULES, Competition
from competition.hosting.plan import Plan
from competition.hosting.stored import solution_of
from competition.simulations.actions import create_simulated
from competition.simulations.labs import add_lab
from competition.simulations.models import Lab
from competition.simulations.origins import GeneratorOrigin
from competition.simulations.queries import is_simulated
from scoring.dependence import Dependence
from scoring.faults import Fault, Refusal
from scoring.preparing.writing import solution_csv
from tests.grading.schemes import line
from tests.support import data
from tests.support.cast import Contest, as_file, body_of, drain, error_codes
from tests.support.pages import form_values

GENERATOR = "wages"
PARIS = ZoneInfo("Europe/Paris")
FILES = ("train.csv", "test.csv", "solution.csv")


def try_clone(contest, **fields):
    return contest.cast.teacher.send(f"{contest.path}/clone", **{"days": 182} | fields)


def clone(contest, **fields):
    response = try_clone(contest, **fields)
    assert response.status_code == 201, response.content
    new = Contest(contest.cast, response.json()["slug"])
    new.warnings = response.json()["warnings"]
    return new


def findings(contest):
    return [each["code"] for each in contest.cast.teacher.get(f"{contest.path}/checkup").json()["findings"]]


def simulated(cast):
    generator = GENERATOR
    deadline = datetime.now(UTC) + timedelta(days=7)
    access = course_access(cast.teacher.user, cast.course.slug)
    made = create_simulated(
        access, GeneratorOrigin(generator, 1000), Plan(), title="Drawn", deadline=deadline
    )
    return Contest(cast, made.competition.slug)


STATE = (
    *("id", "course", "slug", "created_at", "published_at", "revealed_at", "solution_released_at"),
    *("reveal_hold", "current_scoring", "revision", "outcomes_known_at", "outcomes_asked_at"),
)


@pytest.mark.parametrize(
    ("model", "listed"),
    [
        (Competition, (*ALL_RULES, *STATE)),
        (Course, actions.COURSE_COPIED + actions.COURSE_LEFT_BEHIND),
    ],
)
def test_every_field_is_copied_or_listed_as_left_behind(model, listed):
    assert sorted(field.name for field in model._meta.concrete_fields) == sorted(listed)


@time_machine.travel(datetime(2027, 1, 5, tzinfo=UTC))
def test_settings_are_copied_and_times_keep_their_place_on_the_clock(cast, contest):
    settings = {"description": "Hello", "rules": "Be fair", "late_days": 2, "late_penalty": 0.25}
    settings |= {"daily_limit": 7, "total_limit": 30, "final_picks": 3, "open_board": True}
    settings |= {"team_mode": "invited", "max_team_size": 4, "title": "Pay"}
    times = ("opens_at", "merge_opens_at", "merge_closes_at")
    winter = {name: datetime(2027, 1, 10, 9, tzinfo=PARIS) for name in times}
    winter |= {
        "deadline": datetime(2027, 2, 1, 23, 59, tzinfo=PARIS),
        "reveal_at": datetime(2027, 2, 8, 0, 30, tzinfo=PARIS),
    }
    contest.submit(cast.ann)
    Competition.objects.update(**settings, **winter)

    new = clone(contest).competition
    assert {name: getattr(new, name) for name in settings} == settings
    assert new.opens_at == new.merge_opens_at == new.merge_closes_at == datetime(2027, 7, 11, 7, tzinfo=UTC)
    assert (new.deadline, new.reveal_at) == (
        datetime(2027, 8, 2, 21, 59, tzinfo=UTC),
        datetime(2027, 8, 8, 22, 30, tzinfo=UTC),
    )
    assert (new.published_at, new.teams.count(), new.submissions.count()) == (None, 0, 0)

    # The clocks go forward within the clone's late period, which then ends an hour later on the clock.
    Competition.objects.filter(slug=contest.slug).update(reveal_at=winter["deadline"] + timedelta(days=2))
    assert clone(contest, days=54).competition.reveal_at == datetime(2027, 3, 30, 0, 59, tzinfo=PARIS)


@pytest.mark.parametrize(
    "choices",
    [
        {},
        {"disguise": True, "split": "group", "split_column": "education", "weight_column": "experience"},
        {"split": "time", "split_column": "education"},
        {"data": data.claims(800), "target": "claim", "metric": "auc", "positive": "0"},
        {"data": data.wages(), "target": "region", "metric": "log_loss"},
    ],
)
def test_kept_rows_are_exactly_the_old_ones(cast, choices):
    old = cast.contest(**choices)
    new = clone(old)
    for name in (*FILES, "sample_submission.csv"):
        assert len({body_of(cast.teacher.get(f"{each.path}/files/{name}")) for each in (old, new)}) == 1
    was, now = (solution_of(each.competition.scoring) for each in (old, new))
    assert was.task == now.task
    assert Dependence.of(was.private) == Dependence.of(now.private)
    assert (new.warnings, "earlier_competition" in findings(new)) == ([], False)


def test_a_corrected_solution_outlasts_editing_the_draft(cast):
    old = cast.contest(data=data.claims(800), target="claim", metric="mse")
    corrected = old.solution.assign(
        claim=np.where(old.solution.index < 9, 1 - old.solution.claim, old.solution.claim)
    )
    start_correction(old.access(cast.teacher), {}, data.to_csv(corrected), automatic=True)
    drain()
    new = clone(old)
    assert cast.teacher.web.post(f"{new.page}/manage/data/drop", {"column": "age"}).status_code == 302
    new.change(metric="auc", seed=1)
    page = f"{new.page}/manage/data"
    form = form_values(cast.teacher.web.get(page)) | {"metric": "brier"}
    assert cast.teacher.web.post(page, form).status_code == 302
    assert_frame_equal(new.file("solution.csv"), corrected)
    assert_frame_equal(new.file("test.csv"), old.file("test.csv").drop(columns="age"))


def test_the_form_keeps_a_clone_s_groups_and_weights(cast):
    new = clone(cast.contest(split="group", split_column="education", weight_column="experience"))
    was, page = solution_of(new.competition.scoring), f"{new.page}/manage/data"
    form = form_values(cast.teacher.web.get(page)) | {"metric": "mae"}
    assert cast.teacher.web.post(page, form).status_code == 302
    now = solution_of(new.competition.scoring)
    assert solution_csv(now) == solution_csv(was)
    assert now.units is not None


def test_cloning_says_when_the_solution_was_released_even_two_terms_ago(cast):
    old = cast.contest(disguise=True)
    second = clone(old)
    old.reveal()
    release_solution(old.access(cast.teacher))
    assert "was released" in cast.teacher.web.get(f"{old.page}/manage/clone").text
    for source in (old, second):
        new = clone(source)
        assert "was released" in new.warnings[0]
        new.change(drop=[new.file("test.csv").columns[1]])
        assert findings(new).count("known_from_last_term") == 1
    assert "known_from_last_term" in findings(second)
    assert clone(old, data=as_file(data.wages(seed=1))).warnings == []


def test_a_simulation_is_drawn_again(cast):
    old = simulated(cast)
    new = clone(old)
    target = old.solution.columns[1]
    assert is_simulated(new.competition)
    assert not new.solution[target].equals(old.solution[target])
    assert_frame_equal(clone(old, rows="keep").solution, old.solution)


def test_new_data_takes_the_old_choices_as_far_as_they_fit(cast):
    old = cast.contest(drop=["region", "experience"], train_share=0.5)
    assert error_codes(try_clone(old, data=as_file(data.wages()))) == ["data"]
    table = data.wages(seed=1).drop(columns="region").rename(columns={"wage": "pay"})
    new = clone(old, data=as_file(table), target="pay")
    assert list(new.file("train.csv").columns) == ["id", "education", "pay"]
    assert (len(new.solution), "region" in new.warnings[0]) == (300, True)


def test_bad_requests_make_nothing(cast, contest):
    bad = [
        {"days": -30},
        {"days": 10**30},
        {"rows": "redraw"},
        {"rows": "new"},
        {"title": "x" * 151},
        {"title": "\0"},
    ]
    bad += [{"rows": "keep", "data": as_file(data.wages(seed=1))}, {"data": as_file(b"")}, {"course": "\0"}]
    assert [try_clone(contest, **fields).status_code for fields in bad] == [422] * len(bad)
    assert try_clone(contest, course=cast.other_course.slug).status_code == 404
    course = f"/courses/{cast.course.slug}/clone"
    for person, status in ((cast.assistant, 403), (cast.ann, 403), (cast.colleague, 404)):
        answers = [person.send(f"{contest.path}/clone", days=9), person.post(course, name="Next", days=9)]
        answers += [person.web.get(f"{contest.page}/manage/clone"), person.web.get(course)]
        assert {answer.status_code for answer in answers} == {status}
    assert (Competition.objects.count(), Course.objects.count()) == (1, 2)


def test_the_form_works_as_it_is_first_shown(cast, contest):
    page = f"{contest.page}/manage/clone"
    form = form_values(cast.teacher.web.get(page))
    assert cast.teacher.web.post(page, form | {"days": "9999-12-31"}).status_code == 422
    assert cast.teacher.web.post(page, form).url == "/c/wages-2/manage/"
    days = [each.deadline.astimezone(PARIS).date() for each in Competition.objects.order_by("pk")]
    assert days[1] - days[0] == timedelta(weeks=26)


def test_a_whole_course(cast, contest):
    access, path = course_access(cast.teacher.user, cast.course.slug), f"/courses/{cast.course.slug}"
    simulated(cast)
    add_lab(access, "Bias", GENERATOR)
    cast.teacher.put(f"{path}/reminders", hours=48)
    Course.objects.update(admission="domain", mail_domains="example.org")
    remove_baseline(contest.access(cast.teacher), "forest")
    save_scheme(contest.access(cast.teacher), Scheme.model_validate({"parts": [line()]}))
    contest.submit(cast.ann)
    contest.submit(cast.teacher)

    made = cast.teacher.post(f"{path}/clone", name="Next term", days=364).json()
    new = Course.objects.get(slug=made["slug"])
    assert (new.timezone, new.admission, new.mail_domains) == ("Europe/Paris", "domain", "example.org")
    assert made["join_code"] == new.join_code != cast.course.join_code
    assert [member.user for member in new.memberships.all()] == [cast.teacher.user]
    assert [each["rows"] for each in made["competitions"]] == ["keep", "redraw"]
    assert (new.reminder_rule.hours, Lab.objects.filter(course=new).count()) == (48, 1)
    assert "were not copied" in made["warnings"][0]
    wages = new.competitions.get(title="Wages", published_at=None)
    assert not choices_of(wages)["forest"].wanted
    assert (
        scheme_of(wages) == scheme_of(contest.competition) != scheme_of(new.competitions.get(title="Drawn"))
    )


def test_a_course_is_cloned_whole_or_not_at_all(cast, contest, monkeypatch):
    def refuse(*arguments, **options):
        raise Refusal(Fault("broken", "It can't be drawn."))

    simulated(cast)
    monkeypatch.setattr(actions, "redraw_for", refuse)
    page = f"/courses/{cast.course.slug}/clone"
    answer = cast.teacher.web.post(page, form_values(cast.teacher.web.get(page)) | {"name": "Next"})
    assert (answer.status_code, "Drawn: It can" in answer.text) == (422, True)
    assert (Competition.objects.count(), Course.objects.count()) == (2, 2)
