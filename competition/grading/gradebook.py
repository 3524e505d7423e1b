"""Everyone's grade as things stand. It is derived each time; only a release is stored.

A student's `Grade` names no classmate and no other team.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from statistics import fmean, median
from typing import Any, NamedTuple, Self

from competition.core.models import Status
from competition.courses.queries import MemberGroup, find_members, members
from competition.grading import formulas
from competition.grading.evidence import GradedStudent, GradingEvidence
from competition.grading.formulas import to_hundredths
from competition.grading.league_evidence import LeagueEvidence
from competition.grading.models import Override
from competition.grading.parts import Assessment, Award, assess
from competition.grading.scheme import Bands, Line, LineRule, Scheme, TierRule, Tiers
from competition.grading.wording import percent
from competition.hosting.timeline import daily_penalty, days_late, late_share
from competition.leaderboards.boards import BoardKind
from competition.leagues.access import LeagueAccess
from competition.leagues.subjects import (
    SubjectAccess,
    owned_by,
)
from scoring.language import _, ngettext
from scoring.reading.wording import listing

# For each part, the figures and the staff's own words that its working quotes.
Grounds = list[list[str | int]]


# Not frozen, as a large class has thousands of them, and frozen ones are slow to make.
@dataclass
class Earned:
    """What one part gives. With no points, `working` says what is missing."""

    title: str
    points: float | None
    out_of: float
    working: str

    def rounded(self) -> "Earned":
        """Rounds once, so that no page, file or LMS rounds in a way of its own."""
        points = self.points and to_hundredths(self.points)
        return Earned(self.title, points, to_hundredths(self.out_of), self.working)


@dataclass
class Grade:
    points: float | None
    out_of: float
    parts: list[Earned]
    days_late: int
    late_share: float
    late_working: str
    before_override: float | None
    override_reason: str

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"parts": [vars(part) for part in self.parts]}

    def as_released(self, grounds: Grounds) -> dict[str, Any]:
        return self.to_json() | {"grounds": grounds}

    def is_as_released(self, grounds: Grounds, stored: dict[str, Any]) -> bool:
        """Whether it equals a released grade, but for its sentences: language and upgrades change those."""
        return _comparable(self.as_released(grounds)) == _comparable(stored)

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        fields: dict[str, Any] = stored | {"parts": [Earned(**part) for part in stored["parts"]]}
        fields.pop("grounds", None)
        return cls(**fields)


def _comparable(stored: dict[str, Any]) -> dict[str, Any]:
    """With no sentences, and in hundredths, which release 0.1.0 gave only for the total."""
    parts = [Earned(**part | {"working": ""}).rounded() for part in stored["parts"]]
    return stored | {"parts": parts, "late_working": "", "out_of": to_hundredths(stored["out_of"])}


class GradeRow(NamedTuple):
    student: GradedStudent
    grade: Grade
    problems: list[str]  # why it has no points
    grounds: Grounds


@dataclass(frozen=True)
class Gradebook:
    scheme: Scheme
    rows: list[GradeRow]
    class_problems: list[str]  # what could change anyone's grade
    notes: list[str]
    awaits_ranks: bool

    @cached_property
    def points(self) -> list[float]:
        return [row.grade.points for row in self.rows if row.grade.points is not None]

    @cached_property
    def problems(self) -> list[str]:
        """Everything that stands in the way of a release or an export."""
        names: dict[str, list[str]] = {}
        for row in self.rows:
            for problem in row.problems:
                names.setdefault(problem, []).append(row.student.name)
        return self.class_problems + [
            _("{problem} This concerns {who}.", problem=problem, who=listing(who))
            for problem, who in names.items()
            if problem not in self.class_problems
        ]

    @property
    def mean(self) -> float | None:
        return fmean(self.points) if self.points else None

    @property
    def median(self) -> float | None:
        return median(self.points) if self.points else None


class _Work(NamedTuple):
    days_late: int
    received_at: datetime
    deadline: datetime
    name: str


class _Lateness(NamedTuple):
    days: int = 0
    share: float = 0
    working: str = ""


def compute_gradebook(access: SubjectAccess, scheme: Scheme) -> Gradebook:
    """Everyone's grade, for staff. It rests on private scores, so before the reveal show it only if asked."""
    access.require_staff()
    evidence = LeagueEvidence(access) if isinstance(access, LeagueAccess) else GradingEvidence(access)
    evidence.access.require_private()
    grader = _Grader(evidence, scheme)
    rows = [grader.row_of(student) for student in grader.evidence.students]
    awaits_ranks = any(assessment.awaits_ranks for assessment in grader.assessments)
    return Gradebook(scheme, rows, list(dict.fromkeys(grader.class_problems())), grader.notes(), awaits_ranks)


class _Grader:
    def __init__(self, evidence: GradingEvidence, scheme: Scheme) -> None:
        self.evidence, self.scheme, self.out_of = evidence, scheme, scheme.out_of
        self.competition = evidence.competition
        self.assessments = [assess(part, evidence) for part in scheme.parts]
        self.overrides = {one.user_id: one for one in Override.objects.filter(**owned_by(evidence.subject))}
        on_scores = [isinstance(part, TierRule | LineRule | Bands) for part in scheme.parts]
        self.assessed = list(zip(scheme.parts, self.assessments, on_scores, strict=True))
        self.waiting = self._waiting() if any(on_scores) or daily_penalty(self.competition) else {}
        boards = {part.board for part in scheme.parts if isinstance(part, Tiers | Line)}
        if not boards or any(isinstance(part, Bands) for part in scheme.parts):
            boards.add(BoardKind.PRIVATE)
        self.boards = sorted(boards)
        self.parties = [evidence.parties_of(part) for part in scheme.marked_parts]
        self.spared: set[str] = set()

    def notes(self) -> list[str]:
        """Remarks for staff. They are complete once every row is made."""
        notes = [note for assessment in self.assessments for note in assessment.notes]
        if self.spared and self.competition.late_penalty:
            notes.append(
                _(
                    "Work of {spared} came after their present deadline. It costs nothing, as the "
                    "competition has no late period now.",
                    spared=listing(sorted(self.spared)),
                )
            )
        return list(dict.fromkeys(notes + self._unmatched()))

    def class_problems(self) -> list[str]:
        if not self.scheme.parts:
            return [_("The scheme has no parts yet.")]
        of_parts = [problem for assessment in self.assessments for problem in assessment.problems]
        return [*of_parts, *self.evidence.problems, *self.waiting.values(), *self._doubled()]

    def _doubled(self) -> list[str]:
        """Reports addresses with two rows, as an LMS would take the empty row's zero for the student."""
        rows = Counter(student.email for student in self.evidence.students if student.email)
        doubled = [email for email, number in rows.items() if number > 1]
        text = _(
            "Both a listed place and an unlisted account have the address {doubled}. On the course's "
            "People page, match the account to its place, or drop it.",
            doubled=listing(doubled),
        )
        return [text] if doubled else []

    def _unmatched(self) -> list[str]:
        access = self.evidence.access
        authors = self.evidence.submissions.values("author")
        unlisted = find_members(access, MemberGroup.UNLISTED).filter(user__in=authors)
        if not (members(access).not_joined().exists() and unlisted):
            return []
        return [
            _(
                "Submitted, but not on the class list: {unlisted}. If they are listed students who seem "
                "not to have joined, match them on the People page, or the listed rows get no credit.",
                unlisted=listing(list(unlisted)),
            )
        ]

    def row_of(self, student: GradedStudent) -> GradeRow:
        parts, grounds, unrounded = [], [], []
        for part, assessment, on_scores in self.assessed:
            share, working, quoted = self._award(student, assessment, on_scores)
            grounds.append(list(quoted))
            unrounded.append((share or 0) * part.points)
            earned_points = None if share is None else share * part.points
            parts.append(Earned(part.title, earned_points, part.points, working).rounded())
        problems = list(dict.fromkeys(part.working for part in parts if part.points is None))
        late = self._lateness(student)
        points = formulas.total(unrounded, late.share)
        earned = None if problems or not parts else points
        grade = Grade(earned, self.out_of, parts, *late, before_override=earned, override_reason="")
        if not (override := self.overrides.get(student.user_id)):
            return GradeRow(student, grade, problems, grounds)
        grade = replace(grade, points=override.points, override_reason=override.reason)
        if override.points > self.out_of:
            return GradeRow(
                student, replace(grade, points=None), [_("An override exceeds the scheme's points.")], grounds
            )
        return GradeRow(student, grade, [], grounds)

    def _award(self, student: GradedStudent, assessment: Assessment, on_scores: bool) -> Award:
        if student.team and (reason := student.team.disqualified_reason):
            return Award(0, _("The team was disqualified: {reason}", reason=reason), (reason,))
        if on_scores and student.team_id in self.waiting:
            return Award(None, self.waiting[student.team_id])
        return assessment.award_of(student)

    def _waiting(self) -> dict[int, str]:
        """Why each team's score is open. Its unscored file may be the best, so it holds up the class."""
        pending, failed = (
            {one.submission_id: one.team_id for one in self.evidence.unscored if one.status == status}
            for status in (Status.PENDING, Status.FAILED)
        )
        lost = self.evidence.lost
        why_pending = _("Submissions still being scored: {numbers}.", numbers=listing(list(pending)))
        why_failed = _(
            "Submissions that Podium failed to score: {numbers}. Retry or invalidate them.",
            numbers=listing(list(failed)),
        )
        why_lost = _(
            "Submissions with no score, as their stored files are damaged: {numbers}. Put the files back "
            "or invalidate the submissions, on their pages.",
            numbers=listing(list(lost)),
        )
        causes = ((pending, why_pending), (failed, why_failed), (lost, why_lost))
        return {team_id: why for teams, why in causes for team_id in teams.values()}

    def _late_work(self, student: GradedStudent) -> Iterator[_Work]:
        """What the parts count that was due with the predictions, and came late."""
        if team := student.team:
            for own in filter(None, (self.evidence.team_scores(kind).get(team.id) for kind in self.boards)):
                if days := days_late(own.received_at, team.deadline):
                    name = _("Submission {number}", number=own.submission_id)
                    yield _Work(days, own.received_at, team.deadline, name)
        for party in filter(None, (parties.get(student.user_id) for parties in self.parties)):
            for file in () if party.hand_in.deadline else party.files:
                if days := party.due.days_late(file):
                    yield _Work(days, file.received_at, party.due.deadline, f"“{party.hand_in}”")

    def _lateness(self, student: GradedStudent) -> _Lateness:
        """The penalty, by the latest of all that the parts count, so no late work comes free."""
        team = student.team
        if (team and team.disqualified_reason) or not self.evidence.counts_lateness:
            return _Lateness()
        if not (work := max(self._late_work(student), default=None)):
            return _Lateness()
        days, received_at, deadline, name = work
        if not (penalty := daily_penalty(self.competition)):
            self.spared.add(team.name if team else student.name)
            return _Lateness()
        format_time = self.evidence.access.course.format_time
        share = late_share(days, penalty)
        working = _(
            "{work} came on {time}, and the deadline was {deadline}: {days} begun at {penalty} a day "
            "takes off {share}.",
            work=name,
            time=format_time(received_at),
            deadline=format_time(deadline),
            days=ngettext("{count} day", "{count:,} days", days),
            penalty=percent(penalty),
            share=percent(share),
        )
        return _Lateness(days, share, working)
