"""Reading schemes, gradebooks and released grades."""

from dataclasses import dataclass
from typing import NamedTuple

from competition.core.refusals import NotAllowed, NotFound, NotReady
from competition.grading.gradebook import Grade, Gradebook, GradeRow, compute_gradebook
from competition.grading.models import Adjustment, Release, ReleasedGrade, StoredScheme
from competition.grading.scheme import Scheme
from competition.grading.wording import GradingRule, rules_of
from competition.leagues.access import LeagueAccess
from competition.leagues.subjects import (
    Subject,
    SubjectAccess,
    owned_by,
    subject_of,
)
from scoring.language import _


class ReleasedPoints(NamedTuple):
    user_id: int
    points: float
    out_of: float


@dataclass(frozen=True)
class OwnGrade:
    """What a student may know. Before a release, it depends on no score."""

    rules: list[GradingRule]
    out_of: float
    release: Release | None = None
    grade: Grade | None = None


def scheme_of(subject: Subject) -> Scheme:
    stored = StoredScheme.objects.filter(**owned_by(subject)).first()
    return Scheme.model_validate(stored.definition) if stored else Scheme()


def gradebook(access: SubjectAccess) -> Gradebook:
    return compute_gradebook(access, scheme_of(subject_of(access)))


def row_in(book: Gradebook, user_id: int) -> GradeRow:
    for row in book.rows:
        if row.student.user_id == user_id:
            return row
    raise NotFound(_("The course has no such student."))


def adjustment_of(access: SubjectAccess, user_id: int) -> Adjustment | None:
    access.require_staff()
    return Adjustment.objects.filter(**owned_by(subject_of(access)), user=user_id).first()


def release_of(subject: Subject) -> Release | None:
    return Release.objects.filter(**owned_by(subject)).first()


def released_grades(subject: Subject) -> list[ReleasedPoints]:
    """The points as last released, for those who are still enrolled. Empty before a release."""
    enrolled = subject.course.memberships.students().values("user")
    grades = ReleasedGrade.objects.filter(**owned_by(subject, "release__"), user__in=enrolled)
    rows = grades.order_by("user").values_list("user", "points", "release__out_of")
    return list(map(ReleasedPoints._make, rows))


def changed_since(release: Release | None, book: Gradebook) -> dict[int, float | None]:
    """The released points of each student whose grade, or its grounds, is no longer what they see."""
    if release is None:
        return {}
    seen = dict(release.grades.values_list("user", "working"))
    return {
        row.student.user_id: seen.get(row.student.user_id, {}).get("points")
        for row in book.rows
        if row.student.user_id not in seen
        or not row.grade.is_as_released(row.grounds, seen[row.student.user_id])
    }


def require_final(access: SubjectAccess, book: Gradebook) -> None:
    if isinstance(access, LeagueAccess) and not access.is_revealed:
        raise NotAllowed(_("Grades are final only after the last round's reveal."), "not_revealed")
    if not access.is_revealed:
        raise NotAllowed(_("Grades are final only after the reveal."), "not_revealed")
    if book.problems:
        raise NotReady(" ".join([_("Some grades can't be worked out yet."), *book.problems]), "incomplete")


def own_grade(access: SubjectAccess) -> OwnGrade:
    if not access.is_student:
        raise NotAllowed(_("Staff have no grade. The gradebook has everyone's."))
    # One query for the grade and its release, so that both are of the same moment.
    own = ReleasedGrade.objects.filter(**owned_by(subject_of(access), "release__"), user=access.user)
    released = own.select_related("release").first()
    if not (release := released.release if released else release_of(subject_of(access))):
        scheme = scheme_of(subject_of(access))
        return OwnGrade(rules_of(scheme, subject_of(access)), scheme.out_of)
    grade = Grade.from_json(released.working) if released else None
    return OwnGrade([GradingRule._make(rule) for rule in release.rules], release.out_of, release, grade)
