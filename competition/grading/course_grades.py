"""The course's gradebook: a weighted mean of released grades, out of 100.

As it reads releases alone, it agrees with what students see and holds nothing from before a reveal.
"""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from django.db.models import Q

from competition.core.refusals import NotAllowed
from competition.courses.access import CourseAccess
from competition.grading.course_scheme import CourseRules, Item, course_items, course_rules, of_course
from competition.grading.evidence import GradedStudent, graded_students
from competition.grading.formulas import Counted, course_total
from competition.grading.grace import Spending, grace_ledger
from competition.grading.models import Release, ReleasedGrade
from scoring.language import _
from scoring.reading.wording import listing

OUT_OF = 100


@dataclass
class Column:
    """A competition or a league that counts."""

    competition: str | None
    league: str | None
    title: str
    weight: float
    can_drop: bool
    out_of: float | None  # None until its grades are released


@dataclass
class CourseGrade:
    points: list[float | None]  # for each column
    dropped: list[int]  # places among the columns, from 0
    total: float | None  # of what is released so far


class CourseRow(NamedTuple):
    student: GradedStudent
    grade: CourseGrade


@dataclass(frozen=True)
class CourseGradebook:
    rules: CourseRules
    items: list[Item]  # one for each column
    columns: list[Column]
    rows: list[CourseRow]
    problems: list[str]  # what stands in the way of a file for an LMS
    notes: list[str]

    @property
    def totals(self) -> list[float]:
        return [row.grade.total for row in self.rows if row.grade.total is not None]


@dataclass(frozen=True)
class OwnCourseGrade:
    """It has weights and a total only once an instructor has set the weights."""

    columns: list[Column]
    grade: CourseGrade
    is_weighted: bool
    drop_lowest: int
    grace_days: int
    grace_days_left: int
    late_work: list[Spending]


def course_gradebook(access: CourseAccess) -> CourseGradebook:
    access.require_staff()
    rules = course_rules(access)
    everything = course_items(access, rules)
    book = _Released(access, rules, [item for item in everything if item.weight], Q())
    students = graded_students(access.course.memberships.students(), {})
    rows = [CourseRow(student, book.grade_of(student.user_id)) for student in students]
    problems = (
        [] if book.items else [_("Nothing counts yet. Give a competition or a league a grading scheme.")]
    )
    for item, release in zip(book.items, book.releases, strict=True):
        if release is None:
            problems.append(_("The grades of “{title}” are not released.", title=item.subject))
        elif release.staff_told or any(one.user_id not in book.points[release.pk] for one in students):
            problems.append(out_of_date(item))
    counted = {item.subject for item in book.items}
    counted |= {item.league for item in book.items if item.league}
    left_out = [
        f"“{item.subject}”"
        for item in everything
        if rules.weights and item.out_of and not {item.subject, item.league} & counted
    ]
    notes = [_("Graded, but with no weight: {titles}.", titles=listing(left_out))] if left_out else []
    return CourseGradebook(rules, book.items, book.columns, rows, problems, notes)


def out_of_date(item: Item) -> str:
    return _("The released grades of “{title}” are out of date. Release them again.", title=item.subject)


def own_course_grade(access: CourseAccess) -> OwnCourseGrade:
    if not access.is_student:
        raise NotAllowed(_("Staff have no grade. The gradebook has everyone's."))
    rules, user_id = course_rules(access), access.user.pk
    book = _Released(
        access, rules, [one for one in course_items(access, rules) if one.weight], Q(user=user_id)
    )
    grade, late = book.grade_of(user_id), grace_ledger(access.course, user_id).of_student(user_id)
    if not rules.weights:
        grade = CourseGrade(grade.points, [], None)
    left = rules.grace_days - sum(one.grace_days for one in late)
    return OwnCourseGrade(
        book.columns, grade, bool(rules.weights), rules.drop_lowest, rules.grace_days, left, late
    )


class _Released:
    """The released points of these items, read in a few queries whatever the size of the class."""

    def __init__(self, access: CourseAccess, rules: CourseRules, items: list[Item], whose: Q) -> None:
        self.items, self.drop_lowest = items, rules.drop_lowest
        releases = Release.objects.filter(of_course(access)).select_related("competition", "league")
        by_subject = {release.subject: release for release in releases.defer("rules")}
        self.releases = [by_subject.get(item.subject) for item in items]
        self.columns = [
            Column(
                item.key.get("competition"),
                item.key.get("league"),
                item.subject.title,
                item.weight,
                item.can_drop,
                release.out_of if release else None,
            )
            for item, release in zip(items, self.releases, strict=True)
        ]
        grades = ReleasedGrade.objects.filter(whose, release__in=[one for one in self.releases if one])
        self.points = defaultdict[int, dict[int, float]](dict)
        for release_id, user_id, points in grades.values_list("release", "user", "points"):
            self.points[release_id][user_id] = points
        disqualified = grades.filter(points=0, working__is_disqualified=True)
        self.disqualified = set(disqualified.values_list("release", "user"))

    def grade_of(self, user_id: int) -> CourseGrade:
        points = [self.points[release.pk].get(user_id) if release else None for release in self.releases]
        counted = {
            place: Counted(
                own / release.out_of, item.weight, item.can_drop, (release.pk, user_id) in self.disqualified
            )
            for place, (own, release, item) in enumerate(zip(points, self.releases, self.items, strict=True))
            if release and own is not None
        }
        if not counted or len(counted) < sum(map(bool, self.releases)):
            return CourseGrade(points, [], None)
        total, dropped = course_total(counted, self.drop_lowest, OUT_OF)
        return CourseGrade(points, dropped, total)
