"""Everything that grades are made from, each thing read once and only if a part asks for it."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from copy import copy
from datetime import datetime
from functools import cached_property
from typing import NamedTuple, Self

from django.db.models import CharField, Count, F, Q, Value
from django.db.models.functions import Coalesce, NullIf

from competition.core.models import Status
from competition.core.refusals import NotReady
from competition.courses.models import MembershipQuerySet
from competition.grading.baselines import Baselines, SchemeBaseline
from competition.grading.grace import GraceLedger, grace_ledger
from competition.grading.hand_ins import find_hand_in
from competition.grading.scheme import BaselineName, Marked, Scheme, Solo
from competition.grading.wording import BOARD_NAMES
from competition.handins.models import HandIn
from competition.handins.parties import Party, parties
from competition.hosting.access import Access
from competition.hosting.timeline import deadline_with
from competition.leaderboards.boards import BoardKind, board
from competition.leaderboards.private import private_scores
from competition.leaderboards.records import ScoredEntry, best_first, latest_first, team_records
from competition.leagues.subjects import (
    Subject,
)
from competition.submissions.models import PublicResult, SubmissionQuerySet
from competition.submissions.queries import entries_without_files
from competition.teams.models import TeamMember
from scoring.language import _


class GradedTeam(NamedTuple):
    id: int
    name: str
    deadline: datetime
    disqualified_reason: str


class GradedStudent(NamedTuple):
    user_id: int
    name: str
    email: str
    student_id: str
    section: str
    lms_fields: dict[str, str]
    team: GradedTeam | None

    @property
    def team_id(self) -> int:
        """0, which no team has, for a student without one."""
        return self.team.id if self.team else 0

    def matches(self, search: str) -> bool:
        texts = (self.name, self.email, self.student_id, self.section, self.team.name if self.team else "")
        return any(search.casefold() in text.casefold() for text in texts)


class CountedSubmission(NamedTuple):
    """The submission that stands for a team or a person. With no score, the metric was undefined for it."""

    submission_id: int
    score: float | None
    received_at: datetime


class Unscored(NamedTuple):
    submission_id: int
    team_id: int
    status: str


def _listed_or_own(field: str) -> Coalesce:
    """`Membership.name` or `email`, without the cost of making a model of each row."""
    return Coalesce(
        NullIf(f"listed_{field}", Value(""), output_field=CharField()),
        f"user__{field}",
        output_field=CharField(),
    )


def graded_students(members: MembershipQuerySet, team_of: Mapping[int, GradedTeam]) -> list[GradedStudent]:
    """By name."""
    enrolled = members.values_list(
        "user", _listed_or_own("name"), _listed_or_own("email"), "student_id", "section", "lms_fields"
    )
    students = [
        GradedStudent(pk, name or email, email, student_id, section, lms, team_of.get(pk))
        for pk, name, email, student_id, section, lms in enrolled
    ]
    return sorted(students, key=lambda student: (student.name.casefold(), student.email))


class GradingEvidence:
    counts_lateness = True

    def __init__(self, access: Access) -> None:
        access.require_staff()
        self.access, self.competition = access, access.competition
        self.metric = self.competition.scoring.metric
        self.subject: Subject = self.competition
        self.loss: Callable[[float], float] = self.metric.sort_key
        self.problems: list[str] = []  # that could change anyone's grade
        self._parties: dict[int, dict[int, Party]] = {}
        self._supposed: Mapping[int, float] = {}

    def on_scores(self, scores: Mapping[int, float]) -> Self:
        """The evidence as it would be if submissions had these private scores."""
        other, real = copy(self), self._baseline_scores
        other._supposed, other._private_board = scores, dict(self._private_board)
        for team_id, finals in self._finals.items():
            picks = [
                CountedSubmission(one.submission_id, scores[one.submission_id], one.received_at)
                for one in finals
                if one.submission_id in scores
            ]
            if picks:
                other._private_board[team_id] = min(
                    picks, key=lambda one: (self.metric.sort_key(one.score or 0), one.received_at)
                )
        baselines = {pk: scores.get(pk, score) for pk, score in real[BoardKind.PRIVATE].items()}
        other._baseline_scores = real | {BoardKind.PRIVATE: baselines}
        return other

    def scored_submissions(self, scheme: Scheme) -> list[tuple[Access, set[int]]]:
        """For each competition, those whose private scores the scheme's grades may rest on."""
        ids = {one.submission_id for finals in self._finals.values() for one in finals}
        for part in scheme.parts:
            if isinstance(part, Solo):
                ids |= {one.submission_id for one in self.solo_scores(BoardKind.PUBLIC, part.until).values()}
        return [(self.access, ids and ids | set(self._baseline_scores[BoardKind.PRIVATE]))]

    @cached_property
    def grace(self) -> GraceLedger:
        return grace_ledger(self.access.course)

    @cached_property
    def grace_days(self) -> dict[int, int]:
        """By user: those spent on the predictions, and on what is due with them."""
        return self.grace.days_on(self.competition)

    @cached_property
    def _finals(self) -> dict[int, list[ScoredEntry]]:
        teams = (team for team in team_records(self.competition) if team.team_id in self._contending_teams)
        return {team.team_id: team.record.finals(self.competition.final_picks) for team in teams}

    def standard_scores(self) -> dict[str, float]:
        """The private scores of the standard models, by name."""
        scores = self._baseline_scores[BoardKind.PRIVATE]
        return {one.name: scores[one.id] for one in self._baselines.valid if one.name and one.id in scores}

    @cached_property
    def teams(self) -> dict[int, GradedTeam]:
        rows = self.competition.teams.values_list("pk", "name", "extension", "disqualified_reason")
        return {
            pk: GradedTeam(pk, name, deadline_with(self.competition, extension), reason)
            for pk, name, extension, reason in rows
        }

    @cached_property
    def students(self) -> list[GradedStudent]:
        """Everyone who is enrolled, by name."""
        return self._as_students(self.access.course.memberships.students())

    def _team_ids(self, members: MembershipQuerySet) -> dict[int, int]:
        seats = TeamMember.objects.filter(competition=self.competition, user__in=members.values("user"))
        return dict(seats.values_list("user", "team"))

    def _as_students(self, members: MembershipQuerySet) -> list[GradedStudent]:
        seats = self._team_ids(members).items()
        return graded_students(members, {user: self.teams[pk] for user, pk in seats if pk in self.teams})

    @cached_property
    def students_by_team(self) -> dict[int, list[GradedStudent]]:
        teams: dict[int, list[GradedStudent]] = {}
        for student in self.students:
            if student.team:
                teams.setdefault(student.team.id, []).append(student)
        return teams

    @cached_property
    def contenders(self) -> list[GradedStudent]:
        """Those who set the best score and take up ranks: enrolled or anonymised, and not disqualified."""
        anonymised = self._as_students(self.access.course.memberships.filter(still_ranked=True))
        return [
            one for one in [*self.students, *anonymised] if not (one.team and one.team.disqualified_reason)
        ]

    @cached_property
    def _contending_teams(self) -> set[int]:
        return {student.team.id for student in self.contenders if student.team}

    @cached_property
    def unscored(self) -> list[Unscored]:
        waiting = self._entries.exclude(status=Status.DONE).order_by("pk").values_list("pk", "team", "status")
        return [Unscored._make(row) for row in waiting if row[1] in self._contending_teams]

    @cached_property
    def lost(self) -> dict[int, int]:
        """The team of each entry that has no score because its stored file is damaged."""
        rows = entries_without_files(self.competition).values_list("pk", "team")
        return {pk: team_id for pk, team_id in rows if team_id in self._contending_teams}

    @cached_property
    def _hand_ins(self) -> list[HandIn]:
        return list(self.subject.hand_ins.all())

    def parties_of(self, part: Marked) -> dict[int, Party]:
        """By user. Empty for a part whose hand-in is yet to be made."""
        if not (hand_in := find_hand_in(part, self._hand_ins)):
            return {}
        if hand_in.pk not in self._parties:
            self._parties[hand_in.pk] = {user: one for one in parties(hand_in) for user in one.user_ids}
        return self._parties[hand_in.pk]

    @cached_property
    def _public_board(self) -> dict[int, CountedSubmission]:
        """Each team's best public score, unless that is a late file which it has not picked."""
        best = {team.team_id: team.record.eligible[0] for team in team_records(self.competition)}
        return {
            team_id: CountedSubmission(entry.submission_id, entry.score, entry.received_at)
            for team_id, entry in best.items()
            if team_id in self._contending_teams
        }

    @cached_property
    def _private_board(self) -> dict[int, CountedSubmission]:
        finals = {team.team_id: team.record.finals(1)[0] for team in team_records(self.competition)}
        undefined = {
            team_id: CountedSubmission(entry.submission_id, None, entry.received_at)
            for team_id, entry in finals.items()
            if team_id in self._contending_teams
        }
        return undefined | {
            row.team_id: CountedSubmission(row.submission_id, row.score, row.received_at)
            for row in board(self.access, BoardKind.PRIVATE).rows
            if row.team_id and row.team_id in self._contending_teams
        }

    def team_scores(self, kind: BoardKind) -> dict[int, CountedSubmission]:
        return self._public_board if kind is BoardKind.PUBLIC else self._private_board

    def score_in_words(self, own: CountedSubmission, shown: str, board_name: str) -> str:
        return _(
            "Submission {submission_id} scored {score} on the {board} rows.",
            submission_id=own.submission_id,
            score=shown,
            board=board_name,
        )

    def solo_scores(self, kind: BoardKind, until: datetime | None) -> dict[int, CountedSubmission]:
        """Each user's score from before joining a team. It is chosen as for empty picks."""
        ends = {}
        for student in self.contenders:
            deadline = student.team.deadline if student.team else self.competition.deadline
            ends[student.user_id] = min(deadline, until or deadline)
        # Being alone again after a team has parted is not the solo period.
        before_merging = Q(team__regrouped_at=None) | Q(team__regrouped_at__gte=F("received_at"))
        authors = dict(self._entries.filter(before_merging, sent_alone=True).values_list("pk", "author"))
        own: dict[int, list[ScoredEntry]] = {}
        for team in team_records(self.competition):
            for entry in team.record.entries:
                author = authors.get(entry.submission_id)
                if author in ends and entry.received_at < ends[author]:
                    own.setdefault(author, []).append(entry)
        best = {
            user: (
                latest_first(each)
                if self.competition.scoring.latest_counts
                else best_first(each, self.metric)
            )[0]
            for user, each in own.items()
        }
        scores: Mapping[int, float | None] = {entry.submission_id: entry.score for entry in best.values()}
        if kind is BoardKind.PRIVATE:
            scores = self._private_scores(scores)
        return {
            user: CountedSubmission(entry.submission_id, scores.get(entry.submission_id), entry.received_at)
            for user, entry in best.items()
        }

    def submissions_before(self, dates: Sequence[datetime], by_author: bool) -> dict[int, list[int]]:
        """By user: their own, and unless `by_author` their team's, even if Podium failed to score them."""
        counts = {f"before_{n}": Count("pk", filter=Q(received_at__lt=date)) for n, date in enumerate(dates)}
        rows = (
            self._entries.values("team", "author").annotate(**counts).values_list("team", "author", *counts)
        )
        sent = defaultdict(list)
        for team_id, author, *own in rows:
            teammates = [] if by_author else self.students_by_team.get(team_id, [])
            for user_id in {author, *(student.user_id for student in teammates)}:
                sent[user_id].append(own)
        return {user_id: list(map(sum, zip(*lots, strict=True))) for user_id, lots in sent.items()}

    def baseline(self, ref: BaselineName, kind: BoardKind) -> tuple[SchemeBaseline, float]:
        found = self._baselines.find_scored(ref)
        if (score := self._baseline_scores[kind].get(found.id)) is None:
            raise NotReady(
                _(
                    "The baseline “{title}” has no {board} score in this metric. If it is being fitted "
                    "again, wait. Otherwise choose another.",
                    title=found.title,
                    board=BOARD_NAMES[kind],
                )
            )
        return found, score

    @cached_property
    def _baselines(self) -> Baselines:
        return Baselines(self.competition)

    @cached_property
    def _baseline_scores(self) -> dict[BoardKind, dict[int, float]]:
        ids = [baseline.id for baseline in self._baselines.all]
        public = PublicResult.objects.filter(scoring=self.competition.scoring, submission__in=ids)
        return {
            BoardKind.PUBLIC: {pk: s for pk, s in public.values_list("submission", "score") if s is not None},
            BoardKind.PRIVATE: self._private_scores(ids),
        }

    @property
    def submissions(self) -> SubmissionQuerySet:
        return self.competition.submissions.all()

    @property
    def _entries(self) -> SubmissionQuerySet:
        return self.submissions.entries().filter(invalidated_reason="")

    def _private_scores(self, ids: Collection[int]) -> dict[int, float]:
        real = private_scores(self.access, [pk for pk in ids if pk not in self._supposed])
        supposed = {pk: self._supposed[pk] for pk in ids if pk in self._supposed}
        return {pk: result.score for pk, result in real.items()} | supposed
