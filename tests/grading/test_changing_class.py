"""Grades while people join, leave and are anonymised."""

from datetime import timedelta

from django.utils import timezone

from competition.grading.tasks import notice_outdated_releases
from tests.courses.office import Office
from tests.grading import schemes as s
from tests.support.cast import drain, error_codes, in_days
from tests.support.teams import allow_teams, grant, join, leave


def anonymise(cast, person):
    s.succeeded(cast.teacher.post(f"/courses/{cast.course.slug}/people/{person.user.pk}/anonymise"))


def test_anonymising_the_winner_moves_no_grade(cast, contest):
    s.add_baseline(contest, "Ann")
    di = cast.student("di")
    for person, error in ((di, 1), (cast.ann, 2), (cast.bob, 6), (cast.cy, 8)):
        contest.submit_off_by(person, error, error)
    cast.teacher.post(Office(cast).url("Di", "/drop"))
    solo = s.line("Ann", kind="solo_line", title="Solo", points=10)
    s.save(contest, s.line("Ann"), solo, s.bands({1: 1, 2: 0.8}, lift_near_ties=False))
    # 110 * (0.5 + 0.5 * 64/96) + 80; 110 * (0.5 + 0.5 * 36/96) + 50
    expected = {"Bob": 171.67, "Cy": 125.63}
    assert s.points(contest) == expected | {"Ann": 210}
    anonymise(cast, cast.ann)
    anonymise(cast, di)
    assert s.points(contest) == expected


def test_anonymising_a_report_s_author_leaves_the_teammate_s_grade(cast, contest):
    allow_teams(contest)
    s.save(contest, s.report())
    join(contest, cast.ann, cast.bob)
    contest.submit(cast.ann)
    s.succeeded(s.attach(contest, cast.bob, b"draft"))
    s.succeeded(s.attach(contest, cast.ann, b"final"))
    s.mark(contest, "Bob", 0.9)
    contest.reveal()
    s.succeeded(s.release(contest))
    anonymise(cast, cast.ann)
    assert (s.points(contest)["Bob"], s.book(contest)["out_of_date"]) == (90, False)


def test_no_grade_leaves_while_a_student_has_two_rows(cast, contest):
    office = Office(cast)
    contest.submit(cast.ann)
    contest.submit(cast.bob)
    s.save(contest, s.taking_part((in_days(1), 1)))
    office.enrol("Name,Email\nAnn Abbot,ann@example.org\nBob Best,best@uni.edu\n")
    contest.reveal()
    assert error_codes(s.release(contest)) == ["incomplete"]
    assert cast.teacher.get(f"{contest.path}/grades.csv", layout="canvas").status_code == 409
    cast.teacher.post(f"{office.path}/requests/approve", users=[cast.ann.user.pk])
    assert s.points(contest) == {"Ann Abbot": 100, "Bob": 100, "Bob Best": 0, "Cy": 0}
    (note,) = s.book(contest)["notes"]
    assert "not on the class list: “Bob”." in note
    s.succeeded(s.release(contest))


def test_a_leaver_keeps_the_dates_that_their_own_submissions_met(cast, contest):
    allow_teams(contest)
    contest.submit(cast.ann)
    join(contest, cast.bob, cast.ann)
    contest.submit(cast.bob)
    leave(contest, cast.ann)
    join(contest, cast.cy, cast.ann)
    s.save(contest, s.taking_part((in_days(1), 1), (in_days(2), 2)))
    assert s.points(contest) == {"Ann": 50, "Bob": 100, "Cy": 0}


def test_ending_an_extension_makes_no_report_late(cast, contest, time_machine):
    contest.change(late_days=3)
    s.save(contest, s.report())
    contest.submit(cast.ann)
    grant(contest, cast.ann, extension=in_days(9))
    time_machine.move_to(timezone.now() + timedelta(days=8))
    s.succeeded(s.attach(contest, cast.ann))
    s.mark(contest, "Ann", 1)
    s.succeeded(grant(contest, cast.ann, extension=None))
    assert s.points(contest)["Ann"] == 100


def test_a_release_is_not_called_outdated_while_ranks_are_being_worked_out(cast, contest):
    for person, error in ((cast.ann, 1), (cast.bob, 2)):
        contest.submit_off_by(person, error, error)
    s.save(contest, s.bands({1: 1}, lift_near_ties=True))
    contest.reveal()
    drain()
    s.succeeded(s.release(contest))
    contest.change(side_metrics=[])
    assert s.book(contest)["problems"]
    for _ in range(2):
        notice_outdated_releases()
        drain()
    assert not any("out of date" in line for line in contest.log())
    assert not s.book(contest)["out_of_date"]
