"""Who is asking about a course, and the lock on who is in it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from django.db import transaction

from competition.accounts.models import User
from competition.core.refusals import NotAllowed, NotSignedIn, or_not_found
from competition.courses.models import STAFF_ROLES, Course, LogEntry, Membership, Role
from scoring.language import _


@dataclass(frozen=True)
class CourseAccess:
    """A viewer and their role in a course. A stranger, who can reach only a public board, has no role."""

    viewer: User | None
    course: Course
    role: Role | None

    @property
    def user(self) -> User:
        if self.viewer is None:
            raise NotSignedIn(_("Sign in first."))
        return self.viewer

    @property
    def is_staff(self) -> bool:
        return self.role in STAFF_ROLES

    @property
    def is_instructor(self) -> bool:
        return self.role == Role.INSTRUCTOR

    @property
    def is_student(self) -> bool:
        return self.role == Role.STUDENT

    def require_staff(self) -> None:
        if not self.is_staff:
            raise NotAllowed(_("Only the course's staff can do this."))

    def require_instructor(self) -> None:
        if not self.is_instructor:
            raise NotAllowed(_("Only the course's instructors can do this."))

    def log(self, text: str) -> None:
        LogEntry.objects.create(course=self.course, actor=self.viewer, text=text)


def course_access(user: User, slug: str) -> CourseAccess:
    found = Membership.objects.active().select_related("course").filter(user=user, course__slug=slug).first()
    member = or_not_found(found, _("There is no such course, or you are not a member of it."))
    return CourseAccess(user, member.course, Role(member.role))


@contextmanager
def people_locked(course: Course) -> Iterator[None]:
    """A transaction with the course's lock, which orders every change to who is in it."""
    with transaction.atomic():
        Course.objects.select_for_update(no_key=True).values("pk").get(pk=course.pk)
        yield
