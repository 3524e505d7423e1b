from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone
from sklearn.metrics import roc_auc_score

from competition.courses.models import Membership
from competition.grading.actions import copy_scheme
from competition.grading.queries import scheme_of
from competition.hosting.locking import locked
from competition.submissions.models import Submission
from competition.team_rules.merging import merge, split_off
from competition.teams.actions import mark_teams_changed
from competition.teams.models import Team
from competition.teams.queries import team_of
from tests.grading import schemes as s
from tests.support import data
from tests.support.cast import drain, in_days


def change_team(contest, person, **fields):
    team = team_of(contest.competition, person.user)
    Team.objects.filter(pk=team.pk).update(**fields)
    mark_teams_changed(contest.competition, [team.pk])


def merged(contest, *people):
    access = contest.access(contest.cast.teacher)
    teams = [team_of(access.competition, person.user) for person in people]
    with locked(access.competition):
        merge(access, *teams)
    return teams[0]


def invalidate(contest, submission):
    s.succeeded(
        contest.cast.teacher.post(
            f"/submissions/{submission['id']}/invalidate", reason="Wrong", confirmed=True
        )
    )


def test_each_board_has_its_own_scores(cast, contest):
    s.add_baseline(contest)
    contest.submit_off_by(cast.ann, 9, 11)
    contest.submit_off_by(cast.bob, 11, 9)
    s.save(contest, s.tiers({"OLS": 1}, floor=0.25, board="public"))
    assert s.points(contest) == {"Ann": 100, "Bob": 25, "Cy": 0}
    s.save(contest, s.tiers({"OLS": 1}, floor=0.25))
    assert s.points(contest) == {"Ann": 25, "Bob": 100, "Cy": 0}


def test_a_metric_where_higher_is_better(cast, binary_contest):
    contest, auc = binary_contest, {}
    for person, noise in [(cast.teacher, 1.5), (cast.ann, 0.5), (cast.bob, 0.9), (cast.cy, 9)]:
        predictions = data.noisy(contest.solution, noise)
        contest.submit(person, predictions, description="Logit")
        auc[person.user.name] = data.oracle(roc_auc_score, contest.solution, predictions, "Private")
    s.save(contest, s.line("Logit"))
    bob = 50 + 50 * (auc["Bob"] - auc["Teacher"]) / (auc["Ann"] - auc["Teacher"])
    assert s.points(contest) == {"Ann": 100, "Bob": round(bob, 2), "Cy": 20}
    s.save(contest, s.bands({1: 1, 2: 0.8}))
    assert s.points(contest) == {"Ann": 100, "Bob": 80, "Cy": 50}


def test_no_team_then_one_team(cast, contest):
    s.add_baseline(contest)
    s.save(contest, s.line(), s.bands({10: 1}, in_percent=True), s.tiers({"OLS": 1}))
    assert (s.points(contest), s.book(contest)["problems"]) == ({"Ann": 0, "Bob": 0, "Cy": 0}, [])
    contest.submit_off_by(cast.ann, 9, 9)
    assert (s.points(contest)["Ann"], s.book(contest)["problems"]) == (300, [])


def test_a_hidden_baseline_that_beats_everyone_is_noted(cast, contest):
    s.add_baseline(contest, on_board=False)
    contest.submit_off_by(cast.ann, 12, 12)
    contest.submit_off_by(cast.bob, 10, 10)
    s.save(contest, s.line())
    assert s.points(contest) == {"Ann": 20, "Bob": 50, "Cy": 0}
    hidden, unbeaten = s.book(contest)["notes"]
    assert "is hidden" in hidden
    assert "Nobody beats" in unbeaten


def test_a_baseline_through_its_life(cast, contest):
    def problem():
        assert s.points(contest)["Ann"] is None
        (only,) = s.book(contest)["problems"]
        return only

    contest.submit_off_by(cast.ann, 9, 9)
    s.save(contest, s.tiers({"Mine": 1}))
    assert "doesn't exist yet" in problem()
    first = contest.upload(cast.teacher, data.off_by(contest.solution, 10, 10), description="Mine").json()
    assert "still being scored" in problem()
    drain(jobs=False)
    assert s.points(contest)["Ann"] == 100
    s.add_baseline(contest, "Mine", 8, 8)
    assert s.points(contest)["Ann"] == 100
    invalidate(contest, first)
    assert "was invalidated" in problem()
    s.save(contest, s.tiers({"Mine": 1}))
    assert s.points(contest)["Ann"] == 0


def test_a_near_tie_joins_the_band_above_once_that_is_known(cast, contest):
    first = data.noisy(contest.solution, 10, seed=1)
    errors = first.wage - contest.solution.wage
    private = contest.solution.Usage == "Private"
    # The same errors in another order, a little larger: a worse score, but by far less than chance.
    errors[private] = errors[private].to_numpy()[::-1] * 1.001
    contest.submit(cast.ann, first)
    contest.submit(cast.bob, first.assign(wage=contest.solution.wage + errors))
    contest.submit(cast.cy, data.noisy(contest.solution, 100))
    s.save(contest, s.bands({1: 1, 2: 0.8}, lift_near_ties=True))
    assert set(s.points(contest).values()) == {None}
    assert "still working out" in s.book(contest)["problems"][0]
    drain()
    assert s.points(contest) == {"Ann": 100, "Bob": 100, "Cy": 50}
    s.save(contest, s.bands({1: 1, 2: 0.8}))
    assert s.points(contest) == {"Ann": 100, "Bob": 80, "Cy": 50}


@pytest.mark.parametrize("how", ["dropped", "disqualified"])
def test_who_is_out_sets_no_best_score_and_takes_no_rank(cast, contest, how):
    s.add_baseline(contest)
    contest.submit_off_by(cast.ann, 1, 1)
    contest.submit_off_by(cast.bob, 9, 9)
    solo = s.line(kind="solo_line", title="Solo")
    s.save(contest, s.line(), solo, s.bands({1: 1}), s.taking_part((in_days(1), 1)))
    if how == "dropped":
        Membership.objects.filter(user=cast.ann.user).update(dropped_at=timezone.now())
    else:
        change_team(contest, cast.ann, disqualified_reason="Copied")
    assert s.points(contest) == {"Bob": 400, "Cy": 0} | ({} if how == "dropped" else {"Ann": 0})


def test_the_solo_period_takes_the_best_public_score_from_before_merging(cast, contest):
    s.add_baseline(contest)
    contest.submit_off_by(cast.ann, 5, 8)
    contest.submit_off_by(cast.ann, 6, 1)
    contest.submit_off_by(cast.bob, 9, 9)
    team = merged(contest, cast.ann, cast.bob)
    contest.submit_off_by(cast.bob, 2, 2)
    with locked(competition := (access := contest.access(cast.teacher)).competition):
        split_off(access, competition.teams.get(pk=team.pk), cast.bob.user)
    contest.submit(cast.bob)
    with time_machine.travel(timezone.now() + timedelta(days=3)):
        contest.submit_off_by(cast.cy, 1, 1)
    s.save(contest, s.line(kind="solo_line", until=in_days(2)))
    assert s.points(contest) == {"Ann": 100, "Bob": round(50 + 50 * 19 / 36, 2), "Cy": 0}


def test_taking_part_as_a_team_or_in_person(cast, contest):
    contest.submit(cast.ann)
    contest.submit(cast.ann)
    invalidate(contest, contest.submit(cast.bob))
    merged(contest, cast.ann, cast.bob)
    with time_machine.travel(timezone.now() + timedelta(days=2)):
        contest.submit(cast.cy)
    dates = (in_days(1), 1), (in_days(3), 1)
    for options, expected in [
        ({}, [100, 100, 50]),
        ({"own_only": True}, [100, 0, 50]),
        ({"since_previous": True}, [50, 50, 50]),
    ]:
        s.save(contest, s.taking_part(*dates, **options))
        assert list(s.points(contest).values()) == expected


def test_only_what_counts_is_late_and_only_past_the_team_s_own_deadline(cast, contest):
    contest.change(late_days=5, late_penalty=0.15)
    s.add_baseline(contest)
    deadline = contest.competition.deadline
    for person in (cast.ann, cast.bob, cast.cy):
        contest.submit_off_by(person, 9, 9)
    change_team(contest, cast.bob, extension=deadline + timedelta(days=1))
    s.save(contest, s.tiers({"OLS": 1}))
    with time_machine.travel(deadline + timedelta(hours=25)):
        for person, private in [(cast.ann, 8), (cast.bob, 8), (cast.cy, 20)]:
            late = contest.submit_off_by(person, 8, private)
            s.succeeded(person.put(f"{contest.path}/finals", submissions=[late["id"]]))
    assert s.points(contest) == {"Ann": 70, "Bob": 85, "Cy": 100}
    s.save(contest, s.tiers({"OLS": 1}, board="public"))
    assert s.points(contest)["Cy"] == 70
    contest.change(late_days=0)
    assert set(s.points(contest).values()) == {100}
    assert "no late period now" in s.book(contest)["notes"][0]


def test_a_late_report_makes_the_grade_late(cast, contest):
    contest.change(late_days=2)
    contest.submit(cast.ann)
    s.save(contest, s.report())
    with time_machine.travel(contest.competition.deadline + timedelta(hours=1)):
        s.succeeded(s.attach(contest, cast.ann))
    s.mark(contest, "Ann", 0.8)
    assert s.points(contest)["Ann"] == 72


@pytest.mark.parametrize(
    ("status", "words"), [("pending", "still being scored"), ("failed", "failed to score")]
)
def test_an_unscored_submission_holds_up_the_class_even_under_an_override(cast, contest, status, words):
    s.add_baseline(contest)
    contest.submit_off_by(cast.bob, 9, 9)
    contest.reveal()
    unscored = Submission.objects.entries().get()
    Submission.objects.filter(pk=unscored.pk).update(status=status)
    s.save(contest, s.line())
    assert s.points(contest)["Bob"] is None
    cast.teacher.put(f"{contest.path}/grades/overrides/{cast.bob.user.pk}", points=5, reason="Agreed")
    refused = s.release(contest)
    assert refused.status_code == 409
    assert words in refused.json()["errors"][0]["message"]
    invalidate(contest, {"id": unscored.pk})
    s.succeeded(s.release(contest))


def test_a_copy_keeps_clock_times(cast, contest):
    s.save(contest, s.taking_part(("2027-02-01T17:00+01:00", 1)))
    clone = cast.contest(title="Next term")
    copy_scheme(contest.access(cast.teacher), clone.access(cast.teacher), timedelta(weeks=20))
    assert scheme_of(clone.competition).parts[0].dates[0].by.isoformat() == "2027-06-21T15:00:00+00:00"


def test_the_working_writes_a_large_score_in_full(cast, contest):
    s.add_baseline(contest)
    contest.submit_off_by(cast.ann, 500, 500)
    s.save(contest, s.tiers({"OLS": 1}, board="public"))
    assert "scored 250,000 on the public rows" in cast.teacher.get(f"{contest.path}/grades").text


def test_near_misses_are_off_unless_asked_for(cast, contest):
    assert s.save(contest, s.bands({1: 1}))["parts"][0]["lift_near_ties"] is False
    assert "can't be told" not in s.own(contest, cast.ann)["rules"][0]["text"]
