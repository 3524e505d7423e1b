from django.db import models

from competition.core.fields import StorageKeyField
from competition.hosting.models import Competition, Scoring
from scoring.language import _

MAX_NAME_LENGTH = 100


class ExtraFile(models.Model):
    competition = models.ForeignKey(Competition, models.CASCADE, related_name="extra_files")
    name = models.CharField(max_length=MAX_NAME_LENGTH, editable=False)
    description = models.CharField(_("description"), max_length=300, blank=True)
    key = StorageKeyField(editable=False)
    size = models.BigIntegerField(editable=False)
    changed_at = models.DateTimeField(editable=False)
    came_with = models.CharField(
        max_length=10, blank=True, help_text="The role of the zip that held it, until an instructor approves"
    )

    # What the check found. Students get the file only once it is checked and has no problem.
    checked_under = models.ForeignKey(Scoring, models.SET_NULL, null=True, related_name="+")
    problem = models.TextField(blank=True, help_text="Secret. Why it is not handed out")
    needs_approval = models.BooleanField(default=False, help_text="The problem is only a doubt")
    is_opaque = models.BooleanField(default=False, help_text="Some of it is neither a table nor text")
    rows = models.BigIntegerField(default=0, help_text="If it is one table")

    class Meta:
        ordering = ("pk",)
        constraints = (models.UniqueConstraint(fields=["competition", "name"], name="one_extra_file_a_name"),)

    @property
    def is_handed_out(self) -> bool:
        return self.checked_under_id is not None and not self.problem


class ColumnNote(models.Model):
    """What an instructor says of a column, by the name that students see. It overrules the file's label."""

    competition = models.ForeignKey(Competition, models.CASCADE, related_name="column_notes")
    column = models.TextField()
    description = models.CharField(_("description"), max_length=500, blank=True)
    unit = models.CharField(_("unit"), max_length=50, blank=True)
    disguise = models.TextField(blank=True, help_text="Secret. What the name stood for when this was written")


class Picture(models.Model):
    competition = models.ForeignKey(Competition, models.CASCADE, related_name="pictures")
    name = models.CharField(max_length=MAX_NAME_LENGTH, editable=False)
    alt = models.CharField(_("alt text"), max_length=300)
    key = StorageKeyField(editable=False)
    content_type = models.CharField(max_length=20, editable=False)
    width = models.PositiveIntegerField(editable=False)
    height = models.PositiveIntegerField(editable=False)

    class Meta:
        ordering = ("pk",)
        constraints = (models.UniqueConstraint(fields=["competition", "name"], name="one_picture_a_name"),)
