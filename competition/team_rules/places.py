"""What becomes of teams when an account takes a listed place, or has to give it back."""

from contextlib import suppress

from django.dispatch import receiver

from competition.accounts.models import User
from competition.core.refusals import NotAllowed
from competition.courses.models import Membership
from competition.courses.places import combining
from competition.handins.models import Seat
from competition.hosting.access import Access, automatic_access
from competition.hosting.locking import locked, mark_changed
from competition.team_rules.extensions import set_exceptions
from competition.team_rules.merging import inherit, merge, split_off
from competition.teams.actions import ensure_team, mark_teams_changed
from competition.teams.models import Team, TeamMember
from competition.teams.queries import team_of
from scoring.language import _, ngettext


@receiver(combining)
def combine_teams(place: Membership, account: User, **signal: object) -> None:
    """Leaves an account that takes a place with one team in each competition."""
    for competition in place.course.competitions.order_by("pk"):
        with locked(competition):
            own, listed = team_of(competition, account), team_of(competition, place.user)
            if own is None or listed is None or own == listed:
                continue
            if listed.disqualified_reason and not own.disqualified_reason:
                raise NotAllowed(
                    _(
                        "This place is in a disqualified team in {competition}, and the account is in "
                        "another. An instructor must first reinstate the team, or take the place out of it.",
                        competition=competition,
                    ),
                    "disqualified",
                )
            listed.members.filter(user=place.user).delete()
            if not _combined(access := automatic_access(competition), own, listed):
                access.log(
                    _(
                        "{place} was listed in the team “{listed}”, but stays in “{own}”, as the two can't "
                        "merge by themselves. Assign the student by hand, or override the grade.",
                        place=place,
                        listed=listed,
                        own=own,
                    )
                )


def _combined(access: Access, own: Team, listed: Team) -> bool:
    if not (listed.members.exists() or listed.submissions.exists()):
        inherit(access, {own: [listed]})
        listed.delete()
        mark_changed(access.competition)
        return True
    # After the reveal it is known which score would help.
    brings_scores = access.is_revealed and own.submissions.entries().exists()
    if own.members.count() > 1 or own.disqualified_reason or listed.disqualified_reason or brings_scores:
        return False
    with suppress(NotAllowed):
        merge(access, listed, own, beyond_quota=not (own.submissions.exists() or own.charges.exists()))
        return True
    return False


def return_team(access: Access, team: Team, holder: Membership, place: Membership) -> None:
    """Gives a reopened place the teammates and exceptions that were meant for it."""
    competition = access.competition
    exceptions = {"extension": team.extension, "extra_quota": team.extra_quota}
    if team.members.count() > 1:
        TeamMember.objects.create(competition=competition, team=team, user=place.user)
        # As for anyone who leaves, the scores stay, and the account is charged for those that it has seen.
        alone = split_off(access, team, holder.user)
        Seat.objects.filter(folder__team=team, user=holder.user).delete()
        Team.objects.filter(pk=alone.pk).update(extension=None)
        access.log(_("{place} has the seat in the team “{team}” again.", place=place, team=team))
        if sent := team.submissions.entries().filter(author=holder.user).count():
            access.log(
                ngettext(
                    "“{team}” keeps {count} submission by {email}. Invalidate it if it should not count.",
                    "“{team}” keeps {count:,} submissions by {email}. Invalidate any that should not count.",
                    sent,
                    team=team,
                    email=holder.user.email,
                )
            )
    elif not (team.submissions.exists() or team.charges.exists() or team.disqualified_reason):
        team.members.update(user=place.user)
        team.invitations.all().delete()
    elif any(exceptions.values()) and not access.is_revealed:
        set_exceptions(access, team.pk, extension=None, extra_quota=0)
        Team.objects.filter(pk=ensure_team(competition, place.user).pk).update(**exceptions)
    mark_teams_changed(competition, [team.pk])
