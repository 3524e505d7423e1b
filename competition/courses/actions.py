from django.db import transaction

from competition.accounts.models import User
from competition.core.refusals import Invalid, NotAllowed, validate
from competition.core.slugs import save_with_free_slug
from competition.courses.access import CourseAccess
from competition.courses.admission import admit
from competition.courses.changes import apply_changes
from competition.courses.links import STAFF_LINKS
from competition.courses.models import Admission, Course, Membership, Role, domains_in, new_join_code
from competition.courses.queries import course_with_code, member
from scoring.language import _


@transaction.atomic
def create_course(user: User, name: str, timezone: str) -> Course:
    if not user.can_create_courses:
        raise NotAllowed(_("Only instructors can create courses. Ask the site's administrator."))
    course = Course(name=name.strip(), timezone=timezone)
    validate(course)
    save_with_free_slug(course, name)
    Membership.objects.create(course=course, user=user, role=Role.INSTRUCTOR)
    CourseAccess(user, course, Role.INSTRUCTOR).log(_("Created the course."))
    return course


@transaction.atomic
def change_course(access: CourseAccess, **changes: object) -> None:
    access.require_instructor()
    apply_changes(access, access.course, changes)
    if access.course.admission == Admission.DOMAIN and not domains_in(access.course.mail_domains):
        raise Invalid(_("Name at least one domain, such as example.edu."), "mail_domains")


@transaction.atomic
def replace_join_code(access: CourseAccess) -> None:
    access.require_instructor()
    access.course.join_code = new_join_code()
    access.course.save(update_fields=["join_code"])
    access.log(_("Replaced the join link."))


def join_course(user: User, code: str) -> Course:
    """Lets the user in or, where the course asks for that, has them wait for approval. Joining again changes
    nothing, least of all a staff role."""
    course = course_with_code(code)
    admit(course, user)
    return course


def password_link_from_staff(access: CourseAccess, user_id: int) -> tuple[User, str]:
    """Makes a member's password link. It opens the whole account, so it must give its maker nothing new."""
    access.require_instructor()
    user = member(access, user_id).user
    if user.is_placeholder:
        raise NotAllowed(_("{user} has no account in this course.", user=user))
    taught = Membership.objects.active().filter(user=access.user, role=Role.INSTRUCTOR).values("course")
    if (
        user.can_create_courses
        or user.memberships.exclude(role=Role.STUDENT, course__in=taught).exists()
        or user.join_requests.exclude(course__in=taught).exists()
    ):
        raise NotAllowed(
            _(
                "This account is used for more than studying in your courses, so its link must come from "
                "“Forgot your password?” or from the site's administrator."
            )
        )
    access.log(_("Made a password link for {user}.", user=user))
    return user, STAFF_LINKS.path(user)
