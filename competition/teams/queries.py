from collections import defaultdict
from collections.abc import Collection
from datetime import datetime
from typing import Any

from django.db.models import BigIntegerField, Exists, Max, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce, Lower

from competition.accounts.models import User
from competition.core.prepared import prepared
from competition.core.refusals import or_not_found
from competition.courses.access import CourseAccess
from competition.courses.models import Membership
from competition.hosting.access import Access
from competition.hosting.models import Competition
from competition.hosting.timeline import Phase, last_moment, phase_at
from competition.teams.models import Invitation, LeaveRequest, Team, TeamMember
from scoring.language import _


def own_team(access: Access) -> Team | None:
    if not access.is_student:
        return None
    return team_of(access.competition, access.user)


def own_team_id(access: Access) -> int | None:
    if not access.is_student:
        return None
    return next(iter(_team_ids_of(access.competition.pk, access.user.pk)), None)


def team_of(competition: Competition, user: User) -> Team | None:
    return next(iter(_teams_of(competition.pk, user.pk)), None)


def _own_teams(competition_id: int, user_id: int) -> QuerySet[Team]:
    return Team.objects.filter(members__competition=competition_id, members__user=user_id)


_teams_of = prepared(_own_teams)
_team_ids_of = prepared(lambda *ids: _own_teams(*ids).values_list("pk", flat=True))


def team_for_staff(access: Access, team_id: int) -> Team:
    access.require_staff()
    return or_not_found(
        access.competition.teams.filter(pk=team_id).first(), _("The competition has no such team.")
    )


def members_by_team(access: Access, among: Collection[int] | None = None) -> dict[int, list[Membership]]:
    """Each team's members for staff, as the course lists them: a student can edit their account's name."""
    access.require_staff()
    seats = TeamMember.objects.filter(competition=access.competition).order_by("pk")
    seats = seats if among is None else seats.filter(team__in=among)
    in_course = access.course.memberships.filter(user__in=seats.values("user")).select_related("user")
    people, members = {one.user_id: one for one in in_course}, defaultdict(list)
    for team_id, user_id in seats.values_list("team", "user"):
        if user_id in people:
            members[team_id].append(people[user_id])
    return dict(members)


def active_members(competition: Competition) -> QuerySet[TeamMember]:
    """The team members who are still enrolled. Dropped students stay in history, but take up no place."""
    student = Membership.objects.students().filter(course=competition.course_id, user=OuterRef("user"))
    return TeamMember.objects.filter(Exists(student), competition=competition)


def team_size(competition: Competition, team: Team) -> int:
    return len(_active_member_ids(competition.pk, competition.course_id, team.pk))


@prepared
def _active_member_ids(competition_id: int, course_id: int, team_id: int) -> QuerySet[TeamMember, int]:
    members = active_members(Competition(pk=competition_id, course_id=course_id))
    return members.filter(team=team_id).values_list("pk", flat=True)


def student_for_staff(access: CourseAccess, user_id: int) -> Membership:
    access.require_staff()
    found = access.course.memberships.students().filter(user=user_id).first()
    return or_not_found(found, _("The course has no such student."))


def leave_requests(access: Access) -> list[tuple[Team, Membership]]:
    """Who waits for staff's answer, with the team that they want to leave."""
    access.require_staff()
    pending = active_members(access.competition).filter(leave_request=LeaveRequest.PENDING)
    teams = {} if access.is_revealed else {one.user_id: one.team for one in pending.select_related("team")}
    members = access.course.memberships.filter(user__in=teams).select_related("user").order_by("pk")
    return [(teams[member.user_id], member) for member in members]


def invitations_in(competition: Competition) -> QuerySet[Any]:
    """All invitations, with `recipient`: whom an address stood for when it was sent, or else stands for
    now."""
    students = Membership.objects.students().filter(course=competition.course_id).values("user")
    # What staff listed outranks an address that someone typed.
    owners = [
        Subquery(students.filter(**{field: Lower(OuterRef("addressee"))})[:1])
        for field in ("listed_email", "user__email")
    ]
    sent = Invitation.objects.filter(team__competition=competition.pk)
    return sent.alias(recipient=Coalesce("to_user", *owners, output_field=BigIntegerField()))


def invitations_to(competition: Competition, user: User) -> list[Invitation]:
    """The invitations that the user can answer: those to their team, and those to their own address."""
    return _invitations_to(competition.pk, competition.course_id, user.pk)


@prepared
def _invitations_to(competition_id: int, course_id: int, user_id: int) -> QuerySet[Invitation]:
    own = TeamMember.objects.filter(competition=competition_id, user=user_id).values("team")
    sent = invitations_in(Competition(pk=competition_id, course_id=course_id))
    addressed = sent.filter(Q(recipient=user_id) | Q(to_team__in=own))
    return addressed.exclude(team__in=own).select_related("team").order_by("pk")


def phase_for(competition: Competition, team: Team | None, moment: datetime) -> Phase:
    return phase_at(competition, moment, team.extension if team else None)


def last_moment_of_anyone(competition: Competition) -> datetime:
    return last_moment(competition, competition.teams.aggregate(latest=Max("extension"))["latest"])
