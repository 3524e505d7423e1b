from django.db import transaction

from competition.accounts.links import password_path
from competition.accounts.models import User
from competition.core.refusals import NotAllowed, validate
from competition.core.slugs import save_with_free_slug
from competition.courses.access import CourseAccess
from competition.courses.changes import apply_changes
from competition.courses.models import STAFF_ROLES, Course, Membership, Role, new_join_code
from competition.courses.queries import course_with_code, member


@transaction.atomic
def create_course(user: User, name: str, timezone: str) -> Course:
    if not user.can_create_courses:
        raise NotAllowed("Only instructors can create courses. Ask the site's administrator.")
    course = Course(name=name.strip(), timezone=timezone)
    validate(course)
    save_with_free_slug(course, name)
    Membership.objects.create(course=course, user=user, role=Role.INSTRUCTOR)
    CourseAccess(user, course, Role.INSTRUCTOR).log("Created the course.")
    return course


@transaction.atomic
def change_course(access: CourseAccess, **changes: object) -> None:
    access.require_instructor()
    apply_changes(access, access.course, changes)


@transaction.atomic
def replace_join_code(access: CourseAccess) -> None:
    access.require_instructor()
    access.course.join_code = new_join_code()
    access.course.save(update_fields=["join_code"])
    access.log("Replaced the join link.")


def join_course(user: User, code: str) -> Course:
    """Joining again changes nothing, least of all a staff role."""
    course = course_with_code(code)
    membership = course.memberships.filter(user=user).first()
    if membership and membership.dropped_at:
        raise NotAllowed("You were removed from this course. Ask its staff to restore your place.")
    if not membership:
        if not course.joining_open:
            raise NotAllowed("This course is not taking new students. Ask its instructor.", "joining_closed")
        Membership.objects.get_or_create(course=course, user=user)
    return course


def password_link_from_staff(access: CourseAccess, user_id: int) -> tuple[User, str]:
    """The link opens the whole account, so it must give its maker nothing that they don't already have."""
    user = member(access, user_id).user
    theirs = Membership.objects.active().filter(user=user)
    elsewhere = theirs.exclude(course=access.course).values("course")
    is_classmate = Membership.objects.students().filter(user=access.user, course__in=elsewhere).exists()
    if user.can_create_courses or theirs.filter(role__in=STAFF_ROLES).exists():
        raise NotAllowed(f"{user} teaches on this site, so only an administrator can reset their password.")
    if is_classmate or (elsewhere.exists() and not access.is_instructor):
        raise NotAllowed(f"{user} is in other courses too. Ask an instructor or administrator for the link.")
    access.log(f"Made a password link for {user}.")
    return user, password_path(user)
