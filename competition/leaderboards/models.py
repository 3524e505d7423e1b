from django.db import models

from competition.core.models import Job
from competition.hosting.models import Scoring


class Analysis(models.Model):
    """A heavy calculation on private rows, with its result. Only `leaderboards.analyses` reads it."""

    class Urgency(models.IntegerChoices):
        WHOLE_CLASS_WAITS = 0
        SOMEONE_WAITS = 1
        AHEAD_OF_NEED = 2

    scoring = models.ForeignKey(Scoring, models.CASCADE, related_name="+")
    key = models.CharField(max_length=64, help_text="A digest of the function and its inputs")
    function = models.CharField(max_length=200)
    inputs = models.JSONField()
    urgency = models.PositiveSmallIntegerField(choices=Urgency)
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    tries = models.PositiveSmallIntegerField(default=0)

    finished_at = models.DateTimeField(null=True)
    result = models.TextField(blank=True, help_text="JSON")
    problem = models.TextField(blank=True, help_text="Why there is no result")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["scoring", "key"], name="one_analysis")]
