"""Teams joining and parting.

A submission changes team only when its whole team merges, so no score ever stands for two teams. Whoever
leaves is still charged for the entries that they have seen, so no order of steps gains quota.
"""

from collections.abc import Iterable, Mapping, Sequence

from django.db.models import F, Max, Q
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
from scoring.language import _


def accept_invitation(access: Access, invitation_id: int) -> Team:
    """The student's whole team joins the one that invited it."""
    with locked(access.competition):
        own = team_free_to_change(access)
        inviter = received_invitation(access, invitation_id).team
        if inviter.disqualified_reason or not team_size(access.competition, inviter):
            raise NotAllowed(_("That team can no longer merge."), "cannot_merge")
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
            raise NotFound(_("The team has no such member."))
        return split_off(access, team, member.user)


def merge(access: Access, team: Team, other: Team, *, beyond_quota: bool = False) -> None:
    """`other` becomes part of `team`. Call with the competition locked."""
    competition = access.competition
    require_room(competition, active_members(competition).filter(team__in=[team, other]).count())
    if not beyond_quota:
        require_quota_fits(competition, [team, other])
    absorb(access, {team: [other]})


def absorb(access: Access, merges: Mapping[Team, Sequence[Team]]) -> None:
    """Each team takes in its others, unchecked. One with none has grown by students who had no team."""
    competition = access.competition
    gone = [other for others in merges.values() for other in others]
    sent = Submission.objects.filter(team__in=[*merges, *gone])
    lasts = dict(sent.values_list("team").annotate(Max("pk")))
    sent.filter(team__in=gone, sent_by_team=None).update(sent_by_team=F("team"))
    inherit(access, merges)
    for team, others in merges.items():
        last = lasts.get(team.pk, 0)
        for other in others:
            access.log(_("Merged the team “{other}” into “{team}”.", other=other, team=team))
            last = max(last, lasts.get(other.pk, 0))
            team.merges = [*team.merges, *other.merges, [last, team.pk, other.pk]]
            if other.regrouped_at:
                _charge(team, other.charges.values_list("submission", flat=True))
        if others:
            team.save(update_fields=["merges"])
            TeamMember.objects.filter(team__in=others).update(team=team)
            Submission.objects.filter(team__in=others).update(team=team)
    grown = [team.pk for team in merges]
    Team.objects.filter(pk__in=[other.pk for other in gone]).delete()
    Team.objects.filter(pk__in=grown).update(regrouped_at=timezone.now())
    # They were made to a smaller team than the one that would now accept.
    to_them = Q(to_team__in=grown) | Q(to_user__in=TeamMember.objects.filter(team__in=grown).values("user"))
    Invitation.objects.filter(to_them, team__competition=competition).delete()
    mark_teams_changed(competition, grown)


def inherit(access: Access, heirs: Mapping[Team, Sequence[Team]]) -> None:
    """Each team gets what staff gave to its others, which are about to go: exceptions and a mark."""
    marked = set(Mark.objects.filter(team__competition=access.competition).values_list("team", flat=True))
    for team, others in heirs.items():
        if others and any(one.extension or one.extra_quota for one in (team, *others)):
            _combine_exceptions(access, team, others)
        if (first := next((one for one in (team, *others) if one.pk in marked), team)) != team:
            Mark.objects.filter(team=first).update(team=team)


def split_off(access: Access, team: Team, user: User) -> Team:
    """The user goes on alone, with the team's deadline and none of its scores. Call with the lock held."""
    competition = access.competition
    if not active_members(competition).filter(team=team).exclude(user=user).exists():
        raise NotAllowed(_("A team's last member can't leave it."), "alone")
    alone = new_team(competition)
    alone.extension, alone.regrouped_at = team.extension, timezone.now()
    alone.save(update_fields=["extension", "regrouped_at"])
    team.members.filter(user=user).update(team=alone)
    # Failed entries too: staff may have them scored again.
    _charge(alone, Submission.objects.entries().filter(team=team).values_list("pk", flat=True))
    _charge(alone, team.charges.values_list("submission", flat=True))
    team.invitations.all().delete()
    mark_teams_changed(competition, [team.pk, alone.pk])
    access.log(
        _(
            "{member} left the team “{team}”, and is now “{alone}”.",
            member=access.course.memberships.get(user=user),
            team=team,
            alone=alone,
        )
    )
    return alone


def require_room(competition: Competition, size: int) -> None:
    if size > competition.max_team_size:
        raise NotAllowed(
            _(
                "Together the teams would have {size} people, and the most is {most}.",
                size=size,
                most=competition.max_team_size,
            ),
            "team_too_large",
        )


def require_quota_fits(competition: Competition, teams: Sequence[Team]) -> None:
    used = counted_submissions(teams, Purpose.ENTRY).filter(uses_extra=False).count()
    most = quota_so_far(competition, timezone.now())
    if used > most:
        outlook = (
            _(
                "That grows by {daily_limit} each midnight, so try again later.",
                daily_limit=competition.daily_limit,
            )
            if used <= (competition.total_limit or used)
            else _(
                "The limit for the whole competition is {total_limit}, so they can't merge.",
                total_limit=competition.total_limit,
            )
        )
        made = _(
            "Together the teams have made {used} submissions, and one team could have made {most} so far.",
            used=used,
            most=most,
        )
        raise NotAllowed(f"{made} {outlook}", "over_quota")


def _combine_exceptions(access: Access, team: Team, others: Sequence[Team]) -> None:
    """Students can't get an exception by merging with a team that has one. Staff can pass it on."""
    competition, teams, now = access.competition, (team, *others), timezone.now()
    keep = max if access.is_staff else min
    left = [quota_at(competition, one, now, Purpose.ENTRY).extra_left for one in teams]
    deadlines = [one.extension for one in teams]
    spent = counted_submissions(teams, Purpose.ENTRY).filter(team__in=teams, uses_extra=True).count()
    team.extra_quota = spent + keep(left)
    team.extension = keep(deadlines, key=lambda extension: extension or competition.deadline)
    team.save(update_fields=["extension", "extra_quota"])
    if not access.is_staff and (len(set(left)) > 1 or len(set(deadlines)) > 1):
        access.log(
            _("The merge into “{team}” ended an extension or extra quota that only one team had.", team=team)
        )


def _charge(team: Team, submission_ids: Iterable[int]) -> None:
    charges = [Charge(team=team, submission_id=pk) for pk in submission_ids]
    Charge.objects.bulk_create(charges, ignore_conflicts=True)
