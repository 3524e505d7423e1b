"""Generated sequences of steps: none gains quota or a second score."""

from collections import Counter
from contextlib import suppress
from datetime import timedelta

import pytest
from django.db import transaction
from django.utils import timezone
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from competition.core.uploads import Upload
from competition.submissions.intake import SubmissionDetails, submit
from competition.submissions.models import Purpose, Submission
from competition.submissions.quota import quota_at
from competition.team_rules import assigning, leaving, merging
from competition.team_rules.invitations import invite
from competition.teams.queries import own_team, own_team_id
from scoring.faults import Refusal
from tests.support import data
from tests.support.cast import in_days
from tests.support.teams import allow_teams, join

LIMIT, TOTAL, FIRST_DAY = 2, 11, 4
KINDS = ["upload"] * 3 + ["resend", "join", "assign", "leave", "remove", "midnight"]
STEPS = st.lists(st.tuples(st.sampled_from(KINDS), st.permutations(range(3))), min_size=12, max_size=20)


class Story:
    """Three students. Two start as a team that has let some days' quota go unused."""

    def __init__(self, contest, students, clock):
        self.contest, self.students, self.clock = contest, students, clock
        self.staff = contest.access(contest.cast.assistant)
        self.day, self.done = FIRST_DAY, Counter()
        self.sent = {}  # by submission: its day, and the model that it is a file of
        self.seen = {student.user: set() for student in students}
        self.left_on = {}

    def take(self, kind, student, other):
        before, teams_before = self.quotas(), self.teams()
        with suppress(Refusal):
            getattr(self, kind)(student, other)
            self.done[kind] += 1
        owners = dict(Submission.objects.values_list("pk", "team"))
        for one, had, left, team in zip(self.students, before, self.quotas(), self.teams(), strict=True):
            seen = self.seen[one.user]
            seen |= {pk for pk, owner in owners.items() if owner == team}
            assert kind == "midnight" or left <= had
            assert len(seen) + left <= min(LIMIT * self.day, TOTAL)
        if kind in ("leave", "remove") and self.teams() != teams_before:
            self.left_on.setdefault(student.user, self.day)
        self.check_daily_limits(owners)
        models = {model for _day, model in self.sent.values()}
        assert len({(model, owners[pk]) for pk, (_day, model) in self.sent.items()}) == len(models)
        assert set(owners.values()) <= set(self.teams())

    def check_daily_limits(self, owners):
        """Since someone left a team, no run of days up to today gives their team more than its limits."""
        for one, left, team in zip(self.students, self.quotas(), self.teams(), strict=True):
            days = [self.sent[pk][0] for pk, owner in owners.items() if owner == team]
            for first in range(self.left_on.get(one.user, self.day + 1), self.day + 1):
                assert sum(day >= first for day in days) + left <= LIMIT * (self.day - first + 1)

    def teams(self):
        return [own_team_id(one) for one in self.students]

    def quotas(self):
        now = timezone.now()
        return [
            quota_at(one.competition, own_team(one), now, Purpose.ENTRY).remaining for one in self.students
        ]

    def send(self, student, model, decimals):
        file = data.to_csv(data.noisy(self.contest.solution, 50, model).round(decimals))
        self.sent[submit(student, Upload("p.csv", file, timezone.now()), SubmissionDetails()).pk] = (
            self.day,
            model,
        )

    def upload(self, student, other):
        self.send(student, len(self.sent), 12)

    def resend(self, student, other):
        for pk in sorted(self.seen[student.user])[:1]:
            self.send(student, self.sent[pk][1], 1)

    def join(self, student, other):
        merging.accept_invitation(other, invite(student, other.user.email).pk)

    def assign(self, student, other):
        assigning.assign_teams(self.staff, [("", [student.user.email, other.user.email])])

    def leave(self, student, other):
        if leaving.leave_team(student) is None:
            leaving.approve_leave_request(self.staff, own_team_id(student), student.user.pk)

    def remove(self, student, other):
        leaving.remove_member(self.staff, own_team_id(student) or 0, student.user.pk)

    def midnight(self, student, other):
        self.clock.shift(timedelta(days=1))
        self.day += 1


@pytest.mark.long
def test_no_order_of_steps_gains_quota_or_a_second_score(cast, contest, time_machine):
    allow_teams(contest)
    contest.change(daily_limit=LIMIT, total_limit=TOTAL, deadline=in_days(100))
    join(contest, cast.ann, cast.bob)
    assert len(contest.solution)  # fetched before anything is rolled back
    start, done = timezone.now() + timedelta(days=FIRST_DAY - 1), Counter()

    @settings(
        max_examples=25,
        derandomize=True,
        deadline=None,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(STEPS)
    def check(steps):
        time_machine.move_to(start)
        with transaction.atomic():
            story = Story(
                contest, [contest.access(one) for one in (cast.ann, cast.bob, cast.cy)], time_machine
            )
            for kind, (student, other, _third) in steps:
                story.take(kind, story.students[student], story.students[other])
            transaction.set_rollback(True)
        done.update(story.done)

    check()
    assert min(done[kind] for kind in KINDS) >= 5
