"""No relation leads here from below, so nothing that students get can pick any of this up."""

from django.core.validators import MaxLengthValidator
from django.db import models

from competition.accounts.models import User
from competition.core.models import Job
from competition.hosting.models import Competition
from scoring.language import _

MAX_NOTE_LENGTH = 2_000


class Check(models.Model):
    """A competition's latest integrity check. A result stays until the next one is complete."""

    competition = models.OneToOneField(Competition, models.CASCADE, related_name="+")
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")

    checked_at = models.DateTimeField(null=True, help_text="When the submissions were listed")
    inputs = models.CharField(max_length=64, blank=True, help_text="A digest of all that the result rests on")
    submissions = models.PositiveIntegerField(default=0)
    unreadable = models.PositiveIntegerField(default=0, help_text="Files that the metric can't take")
    lost = models.JSONField(default=list, help_text="Submissions left out, as their files are damaged")
    teams = models.PositiveIntegerField(default=0)
    rows_compared = models.PositiveIntegerField(default=0)
    # These hold submissions' numbers and no names, so they follow merges, renaming and anonymising.
    findings = models.JSONField(default=list)
    groups = models.JSONField(default=list)


class Review(models.Model):
    """Staff have looked at a finding of this sign about these submissions."""

    competition = models.ForeignKey(Competition, models.CASCADE, related_name="+")
    sign = models.CharField(max_length=40)
    submissions = models.JSONField()
    matches = models.PositiveIntegerField(default=1, help_text="Pairs that matched then; 0 if reopened")
    note = models.TextField(_("note"), blank=True, validators=[MaxLengthValidator(MAX_NOTE_LENGTH)])
    reviewer = models.ForeignKey(User, models.PROTECT, related_name="+")
    at = models.DateTimeField(auto_now=True)
