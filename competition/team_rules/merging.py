"""Teams joining and parting.

A submission changes team only when its whole team merges, so no score ever stands for two teams. Whoever
leaves is still charged for the entries that they have seen, and can merge again only within the daily limits
since they left, so no order of steps gains quota.
"""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime

from django.db.models import Count, F, Max, Q
from django.utils import timezone

from competition.accounts.models import User
from competition.core.refusals import NotAllowed
from competition.handins.regrouping import merge_folders, split_folders
from competition.hosting.access import Access
from competition.hosting.locking import locked
from competition.hosting.models import Competition
from competition.submissions.models import Charge, Purpose, Submission
from competition.submissions.quota import counted_submissions, excess_since, quota_at, quota_so_far
from competition.team_rules.invitations import received_invitation, team_free_to_change
from competition.teams.actions import mark_teams_changed, new_team
from competition.teams.models import Team, TeamMember
from competition.teams.queries import active_members, invitations_in, team_size
from scoring.language import _


def accept_invitation(access: Access, invitation_id: int) -> Team:
    """The student's whole team joins the one that invited it."""
    with locked(access.competition):
        own = team_free_to_change(access)
        inviter = received_invitation(access, invitation_id).team
        require_acceptable(access.competition, inviter, own)
        absorb(access, {inviter: [own]})
    return inviter


def require_acceptable(competition: Competition, inviter: Team, own: Team | None) -> None:
    """Refuses an invitation that a student with this team, or with none yet, can't accept now."""
    size = team_size(competition, inviter)
    if inviter.disqualified_reason or not size:
        raise NotAllowed(_("That team can no longer merge."), "cannot_merge")
    require_room(competition, size + (team_size(competition, own) if own else 1))
    require_quota_fits(competition, [inviter, own] if own else [inviter])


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
            team.parted_at = _first_parting([team, *others])
            team.save(update_fields=["merges", "parted_at"])
            TeamMember.objects.filter(team__in=others).update(team=team)
            Submission.objects.filter(team__in=others).update(team=team)
    grown = [team.pk for team in merges]
    Team.objects.filter(pk__in=[other.pk for other in gone]).delete()
    Team.objects.filter(pk__in=grown).update(regrouped_at=timezone.now())
    _withdraw_invitations(competition, grown)
    mark_teams_changed(competition, grown)


def _withdraw_invitations(competition: Competition, grown: Sequence[int]) -> None:
    """Deletes invitations to the grown teams, which were smaller when invited, and from any now full."""
    members = active_members(competition).filter(team__in=grown)
    full = members.values("team").annotate(size=Count("pk")).filter(size__gte=competition.max_team_size)
    to_them = Q(to_team__in=grown) | Q(recipient__in=members.values("user"))
    invitations_in(competition).filter(to_them | Q(team__in=full.values("team"))).delete()


def inherit(access: Access, heirs: Mapping[Team, Sequence[Team]]) -> None:
    """Each team gets the exceptions and hand-ins of its others, which are about to go."""
    merge_folders(heirs, by_staff=access.is_staff)
    for team, others in heirs.items():
        if others and any(one.extension or one.extra_quota for one in (team, *others)):
            _combine_exceptions(access, team, others)


def split_off(access: Access, team: Team, user: User) -> Team:
    """The user goes on alone, with the team's deadline and none of its scores. Call with the lock held."""
    competition = access.competition
    require_may_split(access, team, user)
    alone, now = new_team(competition), timezone.now()
    alone.extension, alone.regrouped_at, alone.parted_at = team.extension, now, team.parted_at or now
    alone.save(update_fields=["extension", "regrouped_at", "parted_at"])
    team.members.filter(user=user).update(team=alone, leave_request="")
    if team_size(competition, team) == 1:
        team.members.update(leave_request="")
    # Failed entries too: staff may have them scored again.
    _charge(alone, Submission.objects.entries().filter(team=team).values_list("pk", flat=True))
    _charge(alone, team.charges.values_list("submission", flat=True))
    split_folders(team, user.pk, alone)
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


def require_may_split(access: Access, team: Team, user: User) -> None:
    if team.disqualified_reason and not access.is_instructor:
        raise NotAllowed(
            _("Only an instructor can take a student out of a disqualified team."), "disqualified"
        )
    if not active_members(access.competition).filter(team=team).exclude(user=user).exists():
        raise NotAllowed(_("A team's last member can't leave it."), "alone")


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
    """Refuses a merge that would give one team more submissions than it could have made by itself."""
    regular, now = counted_submissions(teams, Purpose.ENTRY).filter(uses_extra=False), timezone.now()
    times = list(regular.values_list("received_at", flat=True))
    used, most = len(times), quota_so_far(competition, now)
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
    parted_at = _first_parting(teams)
    if parted_at and (excess := excess_since(competition, parted_at, times, now)) > 0:
        raise NotAllowed(
            _(
                "Since one of the students left a team, these teams together have gone over one team's "
                "daily limit by {excess}. Each midnight makes up for {daily_limit}, so try again later.",
                excess=excess,
                daily_limit=competition.daily_limit,
            ),
            "over_quota",
        )


def _first_parting(teams: Iterable[Team]) -> datetime | None:
    return min((team.parted_at for team in teams if team.parted_at), default=None)


def _combine_exceptions(access: Access, team: Team, others: Sequence[Team]) -> None:
    """Sets a merged team's exceptions. Students can't gain one by merging, but staff can pass it on."""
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
