from django.db import models

from competition.accounts.models import User
from competition.core.fields import StorageKeyField
from competition.core.models import Job
from competition.hosting.models import Competition, Scoring
from scoring.language import _


class Correction(models.Model):
    """A new scoring version for a published competition. Until its switch, only staff know of it."""

    competition = models.ForeignKey(Competition, models.CASCADE, related_name="corrections")
    scoring = models.OneToOneField(Scoring, models.CASCADE, related_name="+")
    author = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    summary = models.TextField(help_text="What changes, in words that students may read")
    note = models.CharField(_("note to students"), max_length=500, blank=True)
    sample = StorageKeyField(blank=True, help_text="A new sample submission")
    sample_size = models.PositiveBigIntegerField(default=0)
    automatic = models.BooleanField(default=False, help_text="It switches as soon as everything is rescored")
    brings_outcomes = models.BooleanField(default=False, help_text="It adds outcomes that came later")
    created_at = models.DateTimeField(auto_now_add=True)
    switched_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["competition"], condition=models.Q(switched_at=None), name="one_open_correction"
            )
        ]
