"""Grace days: each student's budget of free late days in a course. They are spent in order of deadline.

No private score has a say: a late final pick spends them whether or not it turns out to be the team's best.
So a student may see their account at any time, and one competition's grade tells nothing of another's labels.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import reduce
from operator import xor
from typing import NamedTuple

from django.db.models import Q
from django.utils import timezone

from competition.courses.models import Course
from competition.grading.models import CourseScheme, Release, StoredScheme
from competition.grading.scheme import Scheme
from competition.handins.models import HandIn
from competition.handins.parties import parties, party_of
from competition.hosting.models import Competition
from competition.hosting.timeline import daily_penalty, late_share
from competition.leaderboards.records import team_records
from competition.leagues.models import Round
from competition.leagues.subjects import Subject, mark_subject_changed, owned_by, revision_of
from competition.teams.models import TeamMember

# What has a deadline: a competition's predictions with all that is due with them, or a hand-in with its own.
Work = Competition | HandIn


class Spending(NamedTuple):
    title: str
    days_late: int
    grace_days: int


@dataclass
class GraceLedger:
    budget: int
    spent: dict[Work, dict[int, Spending]] = field(default_factory=dict)  # in order of deadline, by user

    def days_on(self, work: Work) -> dict[int, int]:
        return {user: own.grace_days for user, own in self.spent.get(work, {}).items() if own.grace_days}

    def of_student(self, user_id: int) -> list[Spending]:
        return [own[user_id] for own in self.spent.values() if user_id in own]


def grace_days_of(course: Course) -> int:
    return CourseScheme.objects.filter(course=course).values_list("grace_days", flat=True).first() or 0


def days_to_spend(days_late: int, left: int, penalty: float, is_flat: bool) -> int:
    """As many as are needed or left, but none where they would save nothing."""
    days = min(days_late, left)
    return (
        days
        if late_share(days_late - days, penalty, is_flat) < late_share(days_late, penalty, is_flat)
        else 0
    )


def grace_ledger(course: Course, user_id: int | None = None) -> GraceLedger:
    """Everyone's spending, or one student's."""
    ledger, used = GraceLedger(grace_days_of(course)), defaultdict[int, int](int)
    if not ledger.budget:
        return ledger
    competitions, hand_ins = _graded_work(course)
    works: list[Work] = [*competitions, *(one for one in hand_ins if one.deadline)]
    for work in sorted(works, key=lambda one: (one.deadline, isinstance(one, HandIn), one.pk)):
        if not (work.late_days and work.late_penalty):
            continue
        if isinstance(work, HandIn):
            title, lateness = f"{work.subject}: {work}", list(_late_files(work, user_id))
        else:
            along = [one for one in hand_ins if not one.deadline and one.competition_id == work.pk]
            files = [late for one in along for late in _late_files(one, user_id)]
            title, lateness = work.title, [*_late_picks(work, user_id), *files]
        ledger.spent[work] = {}
        for user, days in dict(sorted(lateness)).items():  # each user's latest
            spent = days_to_spend(
                days, ledger.budget - used[user], work.late_penalty, work.late_penalty_is_flat
            )
            ledger.spent[work][user] = Spending(title, days, spent)
            used[user] += spent
    return ledger


def grading_revision(subject: Subject) -> int:
    """`revision_of`, and with grace days also that of whatever else may have used them up."""
    if not grace_days_of(subject.course):
        return revision_of(subject)
    now = timezone.now()
    is_due = Q(deadline__lte=now) | Q(hand_ins__deadline__lte=now)
    # A set, so that a revision that is found twice doesn't cancel itself.
    others = {
        *Competition.objects.filter(is_due, course=subject.course).values_list("revision", flat=True),
        *subject.course.leagues.values_list("revision", flat=True),
    }
    return reduce(xor, others | {revision_of(subject)})


def mark_grades_changed(subject: Subject) -> None:
    """Has the sweep compare its release with the present grades, and with grace days the others' too."""
    if Release.objects.filter(**owned_by(subject)).exists() or grace_days_of(subject.course):
        mark_subject_changed(subject)


def _graded_work(course: Course) -> tuple[list[Competition], list[HandIn]]:
    """What is not graded has no penalty, and so spends nothing."""
    stored = StoredScheme.objects.filter(Q(competition__course=course) | Q(league__course=course))
    schemes = {one: scheme for one in stored if (scheme := Scheme.model_validate(one.definition)).parts}
    rounds = Round.objects.filter(league__in=[one.league_id for one in schemes if one.league_id])
    competitions = Competition.objects.filter(
        Q(pk__in=[one.competition_id for one in schemes if one.competition_id])
        | Q(pk__in=rounds.values("competition")),
        published_at__isnull=False,
    )
    marked = [part.hand_in for scheme in schemes.values() for part in scheme.marked_parts]
    hand_ins = HandIn.objects.filter(pk__in=marked).select_related("competition", "league")
    return list(competitions.select_related("current_scoring")), list(hand_ins)


def _late_picks(competition: Competition, user_id: int | None) -> Iterator[tuple[int, int]]:
    """Each user and the days late of each of their team's late final picks."""
    members = TeamMember.objects.filter(Q(user=user_id) if user_id else Q(), competition=competition)
    seats = dict(members.values_list("user", "team")) if daily_penalty(competition) else {}
    days = {
        team.team_id: max(entry.days_late for entry in team.record.finals(competition.final_picks))
        for team in team_records(competition, set(seats.values()) if user_id else None)
    }
    return ((user, days[team]) for user, team in seats.items() if days.get(team))


def _late_files(hand_in: HandIn, user_id: int | None) -> Iterator[tuple[int, int]]:
    for party in filter(None, [party_of(hand_in, user_id)] if user_id else parties(hand_in)):
        if (days := party.days_late) and not party.team.disqualified_reason:
            yield from ((user, days) for user in ([user_id] if user_id else party.user_ids))
