"""Teams joining and parting.

A submission changes team only when its whole team merges, so no score ever stands for two teams. Whoever
leaves is still charged for the entries that they have seen, so no order of steps gains quota.
"""

from collections.abc import Iterable

from django.db.models import Max, Q
from django.utils import timezone

from competition.accounts.models import User
from competition.core.refusals import NotAllowed, NotFound
from competition.grading.models import Mark
from competition.hosting.access import Access
from competition.hosting.locking import locked
from competition.hosting.models import Competition
from competition.submissions.models import Charge, Purpose, Submission
from competition.submissions.quota import counted_submissions, quota_at, quota_so_far
from competition.teams.actions import new_team, received_invitation, team_free_to_change
from competition.teams.models import Invitation, Team, TeamMember
from competition.teams.queries import active_members, team_for_staff, team_size
from competition.teams.revisions import mark_teams_changed


def accept_invitation(access: Access, invitation_id: int) -> Team:
    """The student's whole team joins the one that invited it."""
    with locked(access.competition):
        own = team_free_to_change(access)
        inviter = received_invitation(access, invitation_id).team
        if inviter.disqualified_reason or not team_size(access.competition, inviter):
            raise NotAllowed("That team can no longer merge.", "cannot_merge")
        merge(access, inviter, own)
    return inviter


def leave_team(access: Access) -> Team:
    with locked(access.competition):
        return split_off(access, team_free_to_change(access), access.user)


def remove_member(access: Access, team_id: int, user_id: int) -> Team:
    with locked(access.competition):
        team = team_for_staff(access, team_id)
        access.require_unrevealed()
        if not (member := team.members.filter(user=user_id).first()):
            raise NotFound("The team has no such member.")
        return split_off(access, team, member.user)


def merge(access: Access, team: Team, other: Team, *, beyond_quota: bool = False) -> None:
    """`other` becomes part of `team`. Call with the competition locked."""
    competition = access.competition
    require_room(competition, active_members(competition).filter(team__in=[team, other]).count())
    if not beyond_quota:
        _require_quota_fits(competition, team, other)
    access.log(f"Merged the team “{other}” into “{team}”.")
    inherit(access, team, other)
    team.regrouped_at = timezone.now()
    last = Submission.objects.filter(team__in=[team, other]).aggregate(last=Max("pk", default=0))["last"]
    team.merges = [*team.merges, *other.merges, [last, team.pk, other.pk]]
    team.save(update_fields=["regrouped_at", "merges"])
    other.members.update(team=team)
    other.submissions.filter(sent_by_team=None).update(sent_by_team=other.pk)
    other.submissions.update(team=team)
    _charge(team, other.charges.values_list("submission", flat=True))
    other.delete()
    drop_invitations_to(competition, [team.pk])
    mark_teams_changed(competition, [team.pk])


def drop_invitations_to(competition: Competition, grown_ids: list[int]) -> None:
    """They were made to a smaller team than the one that would now accept."""
    members = TeamMember.objects.filter(team__in=grown_ids).values("user")
    to_them = Q(to_team__in=grown_ids) | Q(to_user__in=members)
    Invitation.objects.filter(to_them, team__competition=competition).delete()


def inherit(access: Access, team: Team, other: Team) -> None:
    """What staff gave to `other`, which is about to go: its exceptions and its mark."""
    if any(one.extension or one.extra_quota for one in (team, other)):
        _combine_exceptions(access, team, other)
        team.save(update_fields=["extension", "extra_quota"])
    if not Mark.objects.filter(team=team).exists():
        Mark.objects.filter(team=other).update(team=team)


def split_off(access: Access, team: Team, user: User) -> Team:
    """The user goes on alone, with the team's deadline and none of its scores. Call with the lock held."""
    competition = access.competition
    if not active_members(competition).filter(team=team).exclude(user=user).exists():
        raise NotAllowed("A team's last member can't leave it.", "alone")
    alone = new_team(competition)
    alone.extension, alone.regrouped_at = team.extension, timezone.now()
    alone.save(update_fields=["extension", "regrouped_at"])
    team.members.filter(user=user).update(team=alone)
    # Failed entries too: staff may have them scored again.
    _charge(alone, Submission.objects.entries().filter(team=team).values_list("pk", flat=True))
    _charge(alone, team.charges.values_list("submission", flat=True))
    team.invitations.all().delete()
    mark_teams_changed(competition, [team.pk, alone.pk])
    access.log(f"{access.course.memberships.get(user=user)} left the team “{team}”, and is now “{alone}”.")
    return alone


def require_room(competition: Competition, size: int) -> None:
    if size > competition.max_team_size:
        raise NotAllowed(
            f"Together the teams would have {size} people, and the most is {competition.max_team_size}.",
            "team_too_large",
        )


def _require_quota_fits(competition: Competition, team: Team, other: Team) -> None:
    used = counted_submissions([team, other], Purpose.ENTRY).filter(uses_extra=False).count()
    most = quota_so_far(competition, timezone.now())
    if used > most:
        outlook = (
            f"That grows by {competition.daily_limit} each midnight, so try again later."
            if used <= (competition.total_limit or used)
            else f"The limit for the whole competition is {competition.total_limit}, so they can't merge."
        )
        raise NotAllowed(
            f"Together the teams have made {used} submissions, and one team could have made {most} so far. "
            + outlook,
            "over_quota",
        )


def _combine_exceptions(access: Access, team: Team, other: Team) -> None:
    """Students can't get an exception by merging with a team that has one. Staff can pass it on."""
    competition, pair, now = access.competition, (team, other), timezone.now()
    keep = max if access.is_staff else min
    left = [quota_at(competition, one, now, Purpose.ENTRY).extra_left for one in pair]
    deadlines = [one.extension for one in pair]
    spent = counted_submissions(pair, Purpose.ENTRY).filter(team__in=pair, uses_extra=True).count()
    team.extra_quota = spent + keep(left)
    team.extension = keep(deadlines, key=lambda extension: extension or competition.deadline)
    if not access.is_staff and (len(set(left)) > 1 or len(set(deadlines)) > 1):
        access.log(f"The merge into “{team}” ended an extension or extra quota that only one team had.")


def _charge(team: Team, submission_ids: Iterable[int]) -> None:
    charges = [Charge(team=team, submission_id=pk) for pk in submission_ids]
    Charge.objects.bulk_create(charges, ignore_conflicts=True)
