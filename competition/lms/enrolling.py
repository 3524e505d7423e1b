"""What a launch does in Podium: it links two courses, and gives its person their place."""

from django.db import IntegrityError, transaction
from django.db.models import Q
from django.utils import timezone

from competition.accounts.models import User
from competition.core.refusals import Invalid, NotAllowed
from competition.courses.access import CourseAccess, people_locked
from competition.courses.models import Course, JoinRequest, Membership, Role
from competition.courses.places import occupy, require_not_dropped
from competition.hosting.access import automatic_access
from competition.hosting.models import Competition
from competition.lms.launches import TEST_USER, VerifiedLaunch
from competition.lms.models import REOPENED, CourseLink, Delivery, GradeColumn
from scoring.language import _


def require_admissible(arrival: VerifiedLaunch) -> None:
    """Refuses a launch that would get no place. Call before making an account, so none is made for
    nothing."""
    launch, link = arrival.launch, arrival.course_link()
    if TEST_USER in launch.roles:
        raise NotAllowed(
            _("The LMS's test student gets no place. Staff can preview a competition in Podium.")
        )
    if launch.role is None:
        raise NotAllowed(
            _(
                "You are not a student, assistant or teacher of this course in {platform}.",
                platform=arrival.platform,
            )
        )
    if link is None and launch.role != Role.INSTRUCTOR:
        raise NotAllowed(
            _("This course is not set up yet. Its teacher must open this link first."), "not_tied"
        )


def linkable_courses(user: User) -> list[Course]:
    taught = Membership.objects.joined().filter(user=user, role=Role.INSTRUCTOR).values("course")
    return list(
        Course.objects.filter(pk__in=taught)
        .exclude(pk__in=CourseLink.objects.values("course"))
        .order_by("-pk")
    )


def link_course(access: CourseAccess, arrival: VerifiedLaunch) -> CourseLink:
    access.require_instructor()
    if arrival.launch.role != Role.INSTRUCTOR:
        raise NotAllowed(
            _("Only a teacher of the course in {platform} can tie it.", platform=arrival.platform)
        )
    try:
        with transaction.atomic():
            link = CourseLink.objects.create(
                course=access.course, title=arrival.launch.context.title, **arrival.lms_course
            )
            access.log(_("Tied the course to {link}.", link=link))
    except IntegrityError:
        raise Invalid(
            _("One of the two courses is tied already. Untie it on its LMS tab."), "course"
        ) from None
    return link


def place_holder(link: CourseLink, subject: str) -> User | None:
    """The account that has taken this person's place, if any."""
    place = _recorded_place(link, subject)
    return place.user if place and place.joined_at else None


def enter(user: User, link: CourseLink, arrival: VerifiedLaunch) -> CourseAccess:
    """Gives the user a place, in the role that the LMS says. It never changes a role or undoes a drop."""
    require_admissible(arrival)
    launch = arrival.launch
    with people_locked(link.course):
        link.enrolments.filter(REOPENED, subject=launch.sub).delete()
        own = link.course.memberships.filter(user=user).first()
        place = _recorded_place(link, launch.sub) or _listed_place(link, arrival, own)
        for member in filter(None, (own, place)):
            require_not_dropped(member)
        if own and link.enrolments.filter(membership=own).exclude(subject=launch.sub).exists():
            raise NotAllowed(
                _(
                    "In this course, the account {email} is another person's in {platform}.",
                    email=user.email,
                    platform=link.platform,
                )
            )
        if place and place != own:
            _take(place, user, link)
        elif not own:
            _add(user, link, arrival)
        member = link.course.memberships.get(user=user)
        if link.enrolments.get_or_create(subject=launch.sub, defaults={"membership": member})[1]:
            link.columns.update(due_at=timezone.now())
        _note_services(link, arrival)
    return CourseAccess(user, link.course, Role(member.role))


def linked_competition(access: CourseAccess, link: CourseLink, arrival: VerifiedLaunch) -> Competition | None:
    """The competition that the link names. If the link has a gradebook column, grades will go there."""
    launch = arrival.launch
    named = Q(slug=launch.competition_slug) | Q(former_slugs__slug=launch.competition_slug)
    competition = Competition.objects.filter(named, course=link.course).first()
    if competition and launch.grades and (url := launch.grades.lineitem):
        _note_column(competition, link, url, may_move=access.role == Role.INSTRUCTOR)
    return competition if competition and (competition.published_at or access.is_staff) else None


def _note_column(competition: Competition, link: CourseLink, url: str, may_move: bool) -> None:
    """Records a graded link's column. The first stays unless grades fail there, as when it was deleted."""
    column, _created = GradeColumn.objects.get_or_create(competition=competition, link=link)
    failed = column.deliveries.filter(state=Delivery.State.FAILED)
    if url == column.line_item_url or (column.line_item_url and not (may_move and failed.exists())):
        return
    with transaction.atomic():
        column.deliveries.all().delete()
        GradeColumn.objects.filter(pk=column.pk).update(line_item_url=url, due_at=timezone.now())
    if column.is_on:
        automatic_access(competition).log(
            _("Released grades will go to the graded link in {platform}.", platform=link.platform)
        )


def _recorded_place(link: CourseLink, subject: str) -> Membership | None:
    found = (
        link.enrolments.exclude(REOPENED).filter(subject=subject).select_related("membership__user").first()
    )
    return found.membership if found else None


def _listed_place(link: CourseLink, arrival: VerifiedLaunch, own: Membership | None) -> Membership | None:
    """An open place on the class list. In some LMSs, people can choose their own address and student id."""
    launch, proofs = arrival.launch, Q(pk=None)
    if not arrival.platform.verifies_addresses or (own and (own.is_listed or own.role != launch.role)):
        return None
    if launch.student_id:
        proofs |= Q(student_id=launch.student_id)
    if launch.email:
        proofs |= Q(listed_email=launch.email)
    unclaimed = link.course.memberships.exclude(pk__in=link.enrolments.values("membership"))
    found = list(unclaimed.filter(proofs, joined_at=None, role=launch.role))
    return found[0] if len(found) == 1 else None


def _take(place: Membership, user: User, link: CourseLink) -> None:
    if place.joined_at:
        raise NotAllowed(
            _(
                "Another account has your place in {course}. If it is yours, unlink {platform} from this "
                "one and link it there. If not, ask the course's staff to reopen the place.",
                course=link.course,
                platform=link.platform,
            ),
            "place_taken",
        )
    text = _(
        "Took the place listed for {place} through {platform}, as {email}.",
        place=place,
        platform=link.platform,
        email=user.email,
    )
    occupy(place, user)
    CourseAccess(user, link.course, Role(place.role)).log(text)


def _add(user: User, link: CourseLink, arrival: VerifiedLaunch) -> None:
    role = arrival.launch.role or Role.STUDENT
    Membership.objects.create(course=link.course, user=user, role=role)
    link.course.join_requests.filter(user=user).delete()
    if role != Role.STUDENT:
        CourseAccess(user, link.course, role).log(
            _("Joined as {role} through {platform}.", role=role.label.lower(), platform=link.platform)
        )
    elif link.course.memberships.not_joined().filter(listed_email=user.email).exists():
        # The address alone proves nothing, so staff are asked whether the listed place is theirs.
        JoinRequest.objects.create(course=link.course, user=user)


def _note_services(link: CourseLink, arrival: VerifiedLaunch) -> None:
    launch = arrival.launch
    offered: dict[str, object] = {"title": launch.context.title}
    if launch.roster:
        offered["members_url"] = launch.roster.context_memberships_url
    if launch.grades:
        offered |= {"line_items_url": launch.grades.lineitems, "grade_scopes": launch.grades.scope}
    if changes := {name: value for name, value in offered.items() if value and value != getattr(link, name)}:
        CourseLink.objects.filter(pk=link.pk).update(**changes)
