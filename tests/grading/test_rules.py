"""Curves, fixed tiers, bonuses, caps, adjustments, grace days and presets, through pages and the API."""

import html
import re

import pytest

from competition.grading.tasks import notice_outdated_releases
from tests.grading import schemes as s
from tests.grading.test_interfaces import editor
from tests.support.cast import body_of, drain, error_codes, in_days
from tests.support.competition_files import exported
from tests.support.leagues import Season, ok
from tests.support.teams import team_path

CURVE = {"kind": "curve", "title": "Curve", "points": 100}
BELL = {"kind": "mean_and_spread", "title": "Bell", "points": 100}


def fixed(shares, **fields):
    steps = [{"score": score, "share": share} for score, share in shares.items()]
    return {"kind": "tiers", "title": "Fixed", "points": 100, "tiers": steps} | fields


def text_of(person, address):
    response = person.web.get(address)
    assert response.status_code == 200
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", response.content.decode())).split())


def give_grace(cast, days):
    ok(cast.teacher.put(f"/courses/{cast.course.slug}/grades/scheme", grace_days=days))


def grace_left(person, cast):
    return ok(person.get(f"/courses/{cast.course.slug}/grade"))["grace_days_left"]


def test_noise_the_idle_and_the_disqualified_move_no_curve(cast, contest):
    di = cast.student("di")
    s.save(contest, CURVE, BELL)
    contest.submit_off_by(cast.ann, 3, 3)
    contest.submit_off_by(cast.bob, 3, 3 + 1e-7)
    contest.submit_off_by(di, 1, 1)
    ok(cast.teacher.post(f"{team_path(contest, di)}/disqualify", reason="Copied"))
    assert s.points(contest) == {"Ann": 160, "Bob": 160, "Cy": 0, "Di": 0}
    assert "rests on 2 scores only" in s.book(contest)["notes"][0]


def test_a_fixed_score_is_reached_from_the_metric_s_better_side(cast, binary_contest):
    binary_contest.submit(cast.ann, binary_contest.solution.iloc[:, :2])
    binary_contest.submit(cast.bob, binary_contest.solution.iloc[:, :1].assign(claim=0.5))
    s.save(binary_contest, fixed({0.5: 0.6, 0.9: 1}))
    assert s.points(binary_contest) == {"Ann": 100, "Bob": 60, "Cy": 0}


@pytest.mark.parametrize(
    "part",
    [
        fixed({1: 1}, is_bonus=True),
        fixed({None: 1}),
        CURVE | {"low_percentile": 90},
        CURVE | {"at_low": 1, "at_high": 0.5},
        BELL | {"floor": 0.9},
    ],
)
def test_a_scheme_that_makes_no_sense_is_refused(cast, part):
    assert cast.teacher.put(f"{cast.draft().path}/grades/scheme", parts=[part]).status_code == 422


def test_every_step_shows_in_the_working_the_exports_and_a_clone(cast, contest, time_machine):
    contest.change(late_days=3, late_penalty=0.1, late_penalty_is_flat=True)
    parts = [fixed({9: 1}, points=80), CURVE | {"points": 20}, BELL | {"points": 20, "is_bonus": True}]
    saved = ok(cast.teacher.put(f"{contest.path}/grades/scheme", parts=parts, cap=105))
    time_machine.move_to(in_days(9.5))
    contest.submit_off_by(cast.ann, 3, 3)
    adjustment = f"{contest.path}/grades/adjustments/{cast.ann.user.pk}"
    ok(cast.teacher.put(adjustment, share=0.1, reason="Led the team"))
    time_machine.move_to(in_days(1))
    ok(cast.teacher.post(f"{contest.path}/reveal"))
    ok(s.release(contest))

    # (80 + 16 + 16) × 0.9 = 100.8, and a tenth more is 110.88.
    page = text_of(cast.ann, f"{contest.page}/grade")
    for words in ("105 out of 100", "3 days begun takes off a flat 10%", "Led the team +10.08", "−5.88"):
        assert words in page
    moodle = body_of(cast.teacher.get(f"{contest.path}/grades.csv", layout="moodle")).decode()
    assert "Personal adjustment: +10.08. Above the cap: 5.88." in moodle
    assert "Led the team,5.88" in body_of(cast.teacher.get(f"{contest.path}/grades.csv")).decode()
    written = exported(contest)
    assert all(line in written for line in ("cap = 105", "is_bonus = true", "late_penalty_is_flat = true"))
    clone = ok(cast.teacher.send(f"{contest.path}/clone", days=100))
    assert ok(cast.teacher.get(f"/competitions/{clone['slug']}/grades/scheme")) == saved

    ok(cast.teacher.delete(adjustment))
    assert (s.book(contest)["out_of_date"], s.points(contest)["Ann"]) == (True, 100.8)
    assert s.own(contest, cast.ann)["grade"]["points"] == 105


def test_an_automatic_pick_is_the_least_late_and_grace_ignores_private_scores(cast, contest, time_machine):
    contest.change(late_days=4, late_penalty=1, late_penalty_is_flat=True, final_picks=2)
    s.save(contest, fixed({100: 1}))
    give_grace(cast, 2)
    on_time = [contest.submit_off_by(person, 5, 5)["id"] for person in (cast.bob, cast.cy)]
    time_machine.move_to(in_days(7.5))
    assert "grace days that you have left" in text_of(cast.ann, f"{contest.page}/submissions")
    contest.submit_off_by(cast.ann, 5, 5)
    for person, first, private in zip((cast.bob, cast.cy), on_time, (1, 9), strict=True):
        late = contest.submit_off_by(person, 4, private)["id"]
        ok(person.put(f"{contest.path}/finals", submissions=[first, late]))
    time_machine.move_to(in_days(2))
    contest.submit_off_by(cast.ann, 1, 1)
    assert s.points(contest) == {"Ann": 100, "Bob": 100, "Cy": 100}
    assert [grace_left(person, cast) for person in (cast.ann, cast.bob, cast.cy)] == [1, 1, 1]


def test_a_late_hand_in_s_page_says_that_grace_days_come_first(cast, contest, time_machine):
    rule = {"deadline": in_days(1), "late_days": 3, "late_penalty": 0.1}
    essay = ok(cast.teacher.post(f"{contest.path}/hand-ins", title="Essay", **rule))
    give_grace(cast, 2)
    time_machine.move_to(in_days(1.5))
    assert "grace days that you have left" in text_of(cast.ann, f"{contest.page}/hand-ins/{essay['id']}")


def test_grace_days_that_earlier_work_takes_put_a_release_out_of_date(cast, time_machine):
    early, later = (cast.contest(title=title, deadline=in_days(days)) for title, days in [("A", 1), ("B", 2)])
    give_grace(cast, 1)
    for contest, late_days in ((early, 9), (later, 1)):
        contest.change(late_days=late_days)
        s.save(contest, fixed({100: 1}))
    time_machine.move_to(in_days(2.5))
    later.submit_off_by(cast.ann, 1, 1)
    time_machine.move_to(in_days(1))
    ok(cast.teacher.post(f"{later.path}/reveal"))
    ok(s.release(later))
    assert s.own(later, cast.ann)["grade"]["points"] == 100
    early.submit_off_by(cast.ann, 1, 1)
    notice_outdated_releases()
    assert any("out of date" in line for line in later.log())
    assert (s.points(early)["Ann"], s.points(later)["Ann"]) == (80, 90)


def test_a_league_is_curved_after_grace_days(cast, time_machine):
    fields = {"late_days": 2, "late_penalty": 0.25, "deadline": in_days(1)}
    season = Season(cast, 2, fields, rank_by="score", missed_round="fixed", missed_value=10)
    ok(cast.teacher.put(f"{season.path}/grades/scheme", parts=[CURVE, fixed({2: 1})]))
    season.rounds[0].submit_off_by(cast.bob, 3, 3)
    time_machine.move_to(in_days(1.5))
    season.rounds[0].submit_off_by(cast.ann, 2, 2)
    time_machine.move_to(in_days(2))
    season.play(1)
    assert s.points(season) == {"Ann": 60, "Bob": 100, "Cy": 0}
    give_grace(cast, 3)
    assert s.points(season) == {"Ann": 200, "Bob": 60, "Cy": 0}
    assert (season.by_member()["Ann"], grace_left(cast.ann, cast)) == (pytest.approx(4), 2)


def test_every_preset_grades_as_it_is(cast, contest):
    contest.submit_off_by(cast.ann, 0.01, 0.01)
    drain()
    presets = ok(cast.teacher.get(f"{contest.path}/grades/presets"))["items"]
    points = {}
    for preset in presets:
        ok(cast.teacher.put(f"{contest.path}/grades/scheme", **preset["scheme"]))
        assert (s.book(contest)["out_of"], s.book(contest)["problems"]) == (100, [])
        points[preset["name"]] = s.points(contest)["Ann"]
    assert points == {"baselines": 100, "curve": 80, "bonus": 105, "project": 28}


def stability(subject, *parts):
    teacher, address = subject.cast.teacher, f"{subject.path}/grades/preview?resample=true"
    if (first := teacher.post(address, parts=parts)).status_code != 200:
        assert error_codes(first) == ["still_computing"]
        drain()
    return ok(teacher.post(address, parts=parts))["stability"]


def test_only_grades_near_a_bar_would_change_under_other_rows(cast, contest):
    contest.submit(cast.ann)
    contest.submit_off_by(cast.bob, 100, 100)
    drain()
    score = next(row["score"] for row in contest.rows("private") if not row["baseline"])
    near = stability(contest, fixed({score: 1}))
    assert near["changed"] == near["changed_much"] == pytest.approx(0.5, abs=0.15)
    assert stability(contest, fixed({score * 3: 1}))["changed"] == 0
    assert stability(contest, fixed({score: 1}, board="public")) is None
    editor = f"{contest.page}/manage/grades/scheme"
    s.save(contest, fixed({score: 1}))
    assert "other test rows" not in text_of(cast.teacher, editor)
    assert "Under other test rows" in text_of(cast.teacher, f"{editor}?results")


def test_a_league_s_grades_are_resampled_round_by_round(cast):
    season = Season(cast, 2, rank_by="score")
    for number in (1, 2):
        season.rounds[number - 1].submit(cast.ann)
        season.play(number)
    total = season.by_member()["Ann"]
    assert stability(season, fixed({total: 1}))["changed"] == pytest.approx(0.5, abs=0.2)
    assert stability(season, fixed({total * 3: 1}))["changed"] == 0
    assert len(ok(cast.teacher.get(f"{season.path}/grades/presets"))["items"]) == 3


def test_fixed_scores_wait_to_be_checked_after_a_change_of_metric(cast, contest):
    contest.submit_off_by(cast.ann, 5, 5)
    s.save(contest, fixed({9: 1}))
    ok(cast.teacher.send(f"{contest.path}/corrections", metric="mae", switch=True))
    drain()
    assert "Check its fixed scores" in s.book(contest)["problems"][0]
    s.save(contest, fixed({9: 1}))
    assert s.book(contest)["problems"] == []


def test_the_editor_saves_each_preset_and_curve_as_the_api_has_it(cast, contest):
    path = f"{contest.path}/grades"
    for preset in ok(cast.teacher.get(f"{path}/presets"))["items"]:
        s.save(contest)
        editor(contest, editor(contest, editor(contest), preset=preset["name"]), save="")
        assert ok(cast.teacher.get(f"{path}/scheme")) == s.save(contest, *preset["scheme"]["parts"])
    saved = ok(cast.teacher.put(f"{path}/scheme", parts=[BELL, fixed({0: 1}, is_bonus=True)], cap=101))
    assert editor(contest, editor(contest), save="").status_code == 302
    assert ok(cast.teacher.get(f"{path}/scheme")) == saved
