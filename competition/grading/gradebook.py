"""Everyone's grade as things stand. It is derived each time; only a release is stored.

A student's `Grade` names no classmate and no other team.
"""

from collections import Counter
from collections.abc import Iterator, Mapping
from copy import copy
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from statistics import fmean, median
from typing import Any, NamedTuple, Self

from competition.core.models import Status
from competition.courses.queries import MemberGroup, find_members, members
from competition.grading import formulas
from competition.grading.evidence import GradedStudent, GradingEvidence
from competition.grading.fixed_scores import fixed_score_problems
from competition.grading.formulas import to_hundredths
from competition.grading.league_evidence import LeagueEvidence
from competition.grading.models import Adjustment, Override
from competition.grading.parts import Assessment, Award, assess
from competition.grading.scheme import Scheme, Solo, board_of
from competition.grading.wording import late_cost, percent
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
    is_bonus: bool = False

    def rounded(self) -> "Earned":
        """Rounds once, so that no page, file or LMS rounds in a way of its own."""
        points = self.points and to_hundredths(self.points)
        return Earned(self.title, points, to_hundredths(self.out_of), self.working, self.is_bonus)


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
    grace_days: int = 0
    adjustment: float = 0  # in points
    adjustment_working: str = ""
    adjustment_reason: str = ""
    over_cap: float = 0  # the points that the cap took off
    is_disqualified: bool = False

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


# What release 0.1.0 did not store.
_LATER_FIELDS = {"grace_days": 0, "adjustment": 0, "adjustment_reason": "", "over_cap": 0}


def _comparable(stored: dict[str, Any]) -> dict[str, Any]:
    """With no sentences, and in hundredths, which release 0.1.0 gave only for the total."""
    parts = [Earned(**part | {"working": ""}).rounded() for part in stored["parts"]]
    same = {
        "late_working": "",
        "adjustment_working": "",
        "is_disqualified": None,
    }  # the grounds tell of these
    return _LATER_FIELDS | stored | same | {"parts": parts, "out_of": to_hundredths(stored["out_of"])}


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
    grader: "_Grader" = field(repr=False, compare=False)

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
    grace_days: int = 0


def compute_gradebook(access: SubjectAccess, scheme: Scheme) -> Gradebook:
    """Everyone's grade, for staff. It rests on private scores, so before the reveal show it only if asked."""
    access.require_staff()
    evidence = LeagueEvidence(access) if isinstance(access, LeagueAccess) else GradingEvidence(access)
    evidence.access.require_private()
    grader = _Grader(evidence, scheme)
    rows = [grader.row_of(student) for student in grader.evidence.students]
    awaits_ranks = any(assessment.awaits_ranks for assessment in grader.assessments)
    return Gradebook(
        scheme, rows, list(dict.fromkeys(grader.class_problems())), grader.notes(), awaits_ranks, grader
    )


class _Grader:
    def __init__(self, evidence: GradingEvidence, scheme: Scheme) -> None:
        self.evidence, self.scheme, self.out_of = evidence, scheme, scheme.out_of
        self.competition = evidence.competition
        self.assessments = [assess(part, evidence) for part in scheme.parts]
        self.overrides = {one.user_id: one for one in Override.objects.filter(**owned_by(evidence.subject))}
        adjustments = Adjustment.objects.filter(**owned_by(evidence.subject))
        self.adjustments = {one.user_id: one for one in adjustments}
        on_scores = [board_of(part) is not None for part in scheme.parts]
        self.assessed = list(zip(scheme.parts, self.assessments, on_scores, strict=True))
        self.waiting = self._waiting() if any(on_scores) or daily_penalty(self.competition) else {}
        boards = {kind for part in scheme.parts if not isinstance(part, Solo) and (kind := board_of(part))}
        self.boards = sorted(boards or [BoardKind.PRIVATE])
        self.parties = [evidence.parties_of(part) for part in scheme.marked_parts]
        self.spared: set[str] = set()

    def on_scores(self, scores: Mapping[int, float]) -> Self:
        """The grader as it would be if submissions had these private scores."""
        other = copy(self)
        other.evidence, other.spared = self.evidence.on_scores(scores), set()
        other.assessed = [
            (part, assess(part, other.evidence) if board_of(part) is BoardKind.PRIVATE else same, on_scores)
            for part, same, on_scores in self.assessed
        ]
        return other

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
        of_parts += fixed_score_problems(self.scheme, self.evidence.subject)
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
            parts.append(Earned(part.title, earned_points, part.points, working, part.is_bonus).rounded())
        problems = list(dict.fromkeys(part.working for part in parts if part.points is None))
        late = self._lateness(student)
        grade = Grade(
            None, self.out_of, parts, late.days, late.share, late.working, None, "", late.grace_days
        )
        grade.is_disqualified = bool(student.team and student.team.disqualified_reason)
        change = self._adjust(grade, self.adjustments.get(student.user_id), unrounded)
        if parts and not problems:
            uncapped = formulas.total(unrounded, late.share, change)
            grade.points = grade.before_override = min(uncapped, to_hundredths(self.scheme.cap or uncapped))
            grade.over_cap = to_hundredths(uncapped - grade.points)
        if not (override := self.overrides.get(student.user_id)):
            return GradeRow(student, grade, problems, grounds)
        grade = replace(grade, points=override.points, override_reason=override.reason)
        if override.points > self.scheme.with_bonus:
            return GradeRow(
                student, replace(grade, points=None), [_("An override exceeds the scheme's points.")], grounds
            )
        return GradeRow(student, grade, [], grounds)

    def _adjust(self, grade: Grade, adjustment: Adjustment | None, earned: list[float]) -> float:
        """Writes a personal adjustment into the grade, and returns its points before rounding."""
        if adjustment is None or grade.is_disqualified:
            return 0
        of_team = (
            points for points, one in zip(earned, self.assessments, strict=True) if not one.is_own_work
        )
        team_points, steps = sum(of_team) * (1 - grade.late_share), []
        if adjustment.share:
            share = ("+" if adjustment.share > 0 else "") + percent(adjustment.share)
            steps.append(
                _(
                    "{share} of the {points:.2f} points for the team's work.",
                    share=share,
                    points=to_hundredths(team_points),
                )
            )
        if adjustment.points:
            steps.append(_("Points: {points:+g}.", points=adjustment.points))
        change = adjustment.share * team_points + adjustment.points
        grade.adjustment, grade.adjustment_reason = to_hundredths(change), adjustment.reason
        grade.adjustment_working = " ".join(steps)
        return change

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
        grace_days = self.evidence.grace_days.get(student.user_id, 0)
        if grace_days and not self.evidence.counts_lateness:
            working = ngettext(
                "{count} grace day went to late rounds. Your mean allows for it; the standing doesn't.",
                "{count} grace days went to late rounds. Your mean allows for them; the standing doesn't.",
                grace_days,
            )
            return _Lateness(working=working, grace_days=grace_days)
        if (team and team.disqualified_reason) or not self.evidence.counts_lateness:
            return _Lateness()
        if not (work := max(self._late_work(student), default=None)):
            return _Lateness()
        days, received_at, deadline, name = work
        if not (penalty := daily_penalty(self.competition)):
            self.spared.add(team.name if team else student.name)
            return _Lateness()
        format_time = self.evidence.access.course.format_time
        grace_days, is_flat = min(grace_days, days), self.competition.late_penalty_is_flat
        working = _(
            "{work} came on {time}, and the deadline was {deadline}: {cost}.",
            work=name,
            time=format_time(received_at),
            deadline=format_time(deadline),
            cost=late_cost(days, grace_days, penalty, is_flat),
        )
        return _Lateness(days, late_share(days - grace_days, penalty, is_flat), working, grace_days)
