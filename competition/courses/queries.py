import re

from django.db.models import QuerySet

from competition.accounts.models import User
from competition.core.refusals import NotFound
from competition.courses.access import CourseAccess
from competition.courses.models import Course, LogEntry, Membership, Role


def courses_of(user: User) -> list[CourseAccess]:
    memberships = (
        Membership.objects.active().filter(user=user).select_related("course").order_by("-course_id")
    )
    return [CourseAccess(user, membership.course, Role(membership.role)) for membership in memberships]


def course_with_code(code: str) -> Course:
    course = Course.objects.filter(join_code=re.sub(r"[^A-Z0-9]", "", code.upper())).first()
    if course is None:
        raise NotFound("No course has this join code. Check it with your instructor.", "code")
    return course


def members(access: CourseAccess) -> QuerySet[Membership]:
    access.require_staff()
    return access.course.memberships.select_related("user").order_by("role", "user__name", "user__email")


def member(access: CourseAccess, user_id: int) -> Membership:
    if not (found := members(access).filter(user_id=user_id).first()):
        raise NotFound("The course has no such member.")
    return found


def log_entries(access: CourseAccess, competition_slug: str = "") -> QuerySet[LogEntry]:
    access.require_staff()
    entries = access.course.log.select_related("actor").order_by("-pk")
    return entries.filter(competition_slug=competition_slug) if competition_slug else entries
