from django.db import models

from competition.accounts.models import User
from competition.hosting.models import PLAUSIBLE_TIME, Competition, between, new_revision
from scoring.language import _


class Team(models.Model):
    competition = models.ForeignKey(Competition, models.CASCADE, related_name="teams")
    name = models.CharField(_("team name"), max_length=60)
    created_at = models.DateTimeField(auto_now_add=True)
    extension = models.DateTimeField(_("own deadline"), null=True, blank=True, validators=PLAUSIBLE_TIME)
    extra_quota = models.PositiveIntegerField(
        _("extra submissions"), default=0, validators=between(0, 10_000)
    )
    disqualified_reason = models.CharField(_("reason"), max_length=500, blank=True)
    regrouped_at = models.DateTimeField(null=True, blank=True, help_text="When it last merged or split off")
    parted_at = models.DateTimeField(null=True, blank=True, help_text="When a member first left another team")
    # For the Ladder. Of each merge that made this team: the number of the last submission before it, and
    # the numbers of the team that went on and the team that was absorbed.
    merges = models.JSONField(default=list, editable=False)
    # Replaced whenever one of the team's submissions or results changes, so that a board reloads only it.
    revision = models.BigIntegerField(default=new_revision, editable=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["competition", "name"], name="one_team_for_each_name")]

    def __str__(self) -> str:
        return self.name


class LeaveRequest(models.TextChoices):
    """The state of a request to leave a team that has submissions, which needs staff's approval."""

    PENDING = "pending"
    DECLINED = "declined"


class TeamMember(models.Model):
    # Repeats the team's, so that the database can hold a person to one team.
    competition = models.ForeignKey(Competition, models.CASCADE, related_name="+")
    team = models.ForeignKey(Team, models.CASCADE, related_name="members")
    user = models.ForeignKey(User, models.PROTECT, related_name="+")
    joined_at = models.DateTimeField(auto_now_add=True)
    leave_request = models.CharField(max_length=10, choices=LeaveRequest, blank=True, default="")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["competition", "user"], name="one_team_each")]


class Invitation(models.Model):
    """An offer to merge. One to an unknown address waits for its owner, and looks the same to its sender."""

    team = models.ForeignKey(Team, models.CASCADE, related_name="invitations")
    addressee = models.CharField(_("team name or email address"), max_length=254)
    to_team = models.ForeignKey(Team, models.CASCADE, null=True, related_name="+")
    to_user = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
