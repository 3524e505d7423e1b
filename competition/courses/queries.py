import re
from typing import NamedTuple

from django.db.models import Count, Q, QuerySet, TextChoices, Value
from django.db.models.functions import Coalesce, Lower, NullIf

from competition.accounts.models import User
from competition.core.refusals import NotFound, or_not_found
from competition.courses.access import CourseAccess
from competition.courses.models import Course, JoinRequest, LogEntry, Membership, MembershipQuerySet, Role
from scoring.language import _


class MemberGroup(TextChoices):
    EVERYONE = "everyone", _("Everyone")
    STUDENTS = "students", _("Students")
    NOT_JOINED = "not_joined", _("Not joined")
    UNLISTED = "unlisted", _("Not on the class list")
    STAFF = "staff", _("Staff")
    DROPPED = "dropped", _("Dropped")


_ENROLLED = Q(dropped_at=None, role=Role.STUDENT)
_GROUPS = {
    MemberGroup.EVERYONE: Q(pk__isnull=False),
    MemberGroup.STUDENTS: _ENROLLED,
    MemberGroup.NOT_JOINED: _ENROLLED & Q(joined_at=None),
    MemberGroup.UNLISTED: _ENROLLED & Q(listed_name="", listed_email="", user__is_placeholder=False),
    MemberGroup.STAFF: Q(dropped_at=None) & ~Q(role=Role.STUDENT),
    MemberGroup.DROPPED: ~Q(dropped_at=None),
}
_SEARCHED = ("listed_name", "listed_email", "student_id", "user__name", "user__email")


class PendingRequest(NamedTuple):
    request: JoinRequest
    place: Membership | None  # the open place that is listed under their address
    is_member: bool


def courses_of(user: User) -> list[CourseAccess]:
    memberships = (
        Membership.objects.active().filter(user=user).select_related("course").order_by("-course_id")
    )
    return [CourseAccess(user, membership.course, Role(membership.role)) for membership in memberships]


def course_with_code(code: str) -> Course:
    course = Course.objects.filter(join_code=re.sub(r"[^A-Z0-9]", "", code.upper())).first()
    return or_not_found(course, _("No course has this join code. Check it with your instructor."), "code")


def members(access: CourseAccess) -> MembershipQuerySet:
    access.require_staff()
    name = Lower(Coalesce(NullIf("listed_name", Value("")), "user__name"))
    return Membership.objects.filter(course=access.course).select_related("user").order_by("role", name, "pk")


def find_members(
    access: CourseAccess, group: MemberGroup, section: str = "", search: str = ""
) -> MembershipQuerySet:
    found = members(access).filter(_GROUPS[group])
    for word in search.replace("\0", "").split()[:5]:
        found = found.filter(Q(*((f"{field}__icontains", word) for field in _SEARCHED), _connector=Q.OR))
    return found.filter(section=section.replace("\0", "")) if section else found


def group_sizes(access: CourseAccess) -> dict[str, int]:
    return members(access).aggregate(**{group.value: Count("pk", filter=q) for group, q in _GROUPS.items()})


def sections(access: CourseAccess) -> list[str]:
    return list(
        members(access).exclude(section="").order_by("section").values_list("section", flat=True).distinct()
    )


def place_with_secret(secret: str) -> Membership:
    places = Membership.objects.open_places().select_related("course", "user")
    if not (place := places.filter(link_secret=secret.replace("\0", "")).first()):
        raise NotFound(
            _("This personal link has been used or replaced. If it was you, sign in. If not, tell staff.")
        )
    return place


def places_listed_for(user: User) -> MembershipQuerySet:
    """Open places under an account's address. Until it is verified, that shows nothing of whose they are."""
    return Membership.objects.open_places().filter(listed_email=user.email).select_related("course", "user")


def places_offered_to(user: User) -> list[Membership]:
    return list(places_listed_for(user).order_by("pk")) if user.is_verified else []


def courses_awaited_by(user: User) -> list[Course]:
    return list(
        Course.objects.filter(join_requests__user=user).exclude(memberships__user=user).order_by("pk")
    )


def is_member(user: User, course: Course) -> bool:
    return Membership.objects.active().filter(course=course, user=user).exists()


def waiting(access: CourseAccess) -> list[PendingRequest]:
    places = {place.listed_email: place for place in members(access).not_joined()}
    member_ids = set(members(access).values_list("user", flat=True))
    return [
        PendingRequest(request, places.get(request.user.email), request.user_id in member_ids)
        for request in access.course.join_requests.select_related("user").order_by("pk")
    ]


def member(access: CourseAccess, user_id: int) -> Membership:
    return or_not_found(members(access).filter(user=user_id).first(), _("The course has no such member."))


def log_entries(access: CourseAccess, competition_slug: str = "") -> QuerySet[LogEntry]:
    access.require_staff()
    entries = access.course.log.select_related("actor").order_by("-pk")
    return entries.filter(competition_slug=competition_slug) if competition_slug else entries
