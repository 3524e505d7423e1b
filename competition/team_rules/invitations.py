"""Inviting another team, or a classmate, to merge."""

from django.utils import timezone

from competition.accounts.models import normalised_email
from competition.core.refusals import Invalid, NotAllowed, NotFound, validate
from competition.hosting.access import Access
from competition.hosting.locking import locked
from competition.team_rules.window import window_obstacle
from competition.teams.actions import ensure_team
from competition.teams.models import Invitation, Team
from competition.teams.queries import invitations_to, own_team, team_size
from scoring.language import _

MAX_INVITATIONS = 20


def invite(access: Access, addressee: str) -> Invitation:
    """Invites by a team's name or an address. The answer never tells whether an address is a classmate's."""
    competition = access.competition
    with locked(competition):
        team = team_free_to_change(access)
        if team_size(competition, team) >= competition.max_team_size:
            raise NotAllowed(
                _(
                    "Your team is full: it may have {max_team_size} people.",
                    max_team_size=competition.max_team_size,
                ),
                "full",
            )
        invitation = Invitation(team=team, addressee=" ".join(addressee.split()))
        validate(invitation)
        if sent := team.invitations.filter(addressee__iexact=invitation.addressee).first():
            invitation = sent  # addressed afresh, as the name or address may be someone else's by now
        elif team.invitations.count() >= MAX_INVITATIONS:
            raise NotAllowed(
                _(
                    "Your team has {most_invitations} open invitations. Withdraw one first.",
                    most_invitations=MAX_INVITATIONS,
                )
            )
        _address(access, invitation)
        invitation.save()
    return invitation


def _address(access: Access, invitation: Invitation) -> None:
    addressee = invitation.addressee
    # An address comes first, so that a team named after one can't catch its invitations.
    if "@" in addressee and " " not in addressee:
        address = normalised_email(addressee)
        students = access.course.memberships.students()
        found = students.filter(listed_email=address).first() or students.filter(user__email=address).first()
        invitation.to_user = found.user if found else None
        is_own = invitation.to_user == access.user
    elif to_team := access.competition.teams.filter(name__iexact=addressee).first():
        invitation.to_team, is_own = to_team, to_team == invitation.team
    else:
        raise Invalid(
            _("No team has this name. Check it, or give your classmate's email address."), "addressee"
        )
    if is_own:
        raise Invalid(_("That is your own team. Invite a classmate."), "addressee")


def drop_invitation(access: Access, invitation_id: int) -> None:
    """Withdraw one that the team sent, or decline one that it got."""
    require_student(access)
    with locked(access.competition):
        team = own_team(access)
        sent = team.invitations.filter(pk=invitation_id).first() if team else None
        (sent or received_invitation(access, invitation_id)).delete()


def received_invitation(access: Access, invitation_id: int) -> Invitation:
    for invitation in invitations_to(access.competition, access.user):
        if invitation.pk == invitation_id:
            return invitation
    raise NotFound(_("There is no such invitation. It may have been withdrawn, or its team may be full."))


def team_free_to_change(access: Access) -> Team:
    """The student's team, if it may invite, merge or split now. Call with the competition locked."""
    require_student(access)
    if obstacle := window_obstacle(access.competition, timezone.now()):
        raise obstacle
    team = ensure_team(access.competition, access.user)
    if team.disqualified_reason:
        raise NotAllowed(_("Your team was disqualified, so it can't change."), "disqualified")
    return team


def require_student(access: Access) -> None:
    if not access.is_student:
        raise NotAllowed(_("Staff have no team."))
