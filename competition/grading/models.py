from django.db import models

from competition.accounts.models import User
from competition.courses.models import Course
from competition.hosting.models import Competition
from competition.leagues.models import League, has_one_subject
from scoring.language import _


class OnePerSubject(models.Model):
    """A row that a competition or a league has at most one of."""

    competition = models.OneToOneField(Competition, models.CASCADE, null=True, related_name="+")
    league = models.OneToOneField(League, models.CASCADE, null=True, related_name="+")

    class Meta:
        abstract = True
        constraints = [has_one_subject("%(class)s")]

    @property
    def subject(self) -> Competition | League:
        subject = self.competition or self.league
        assert subject is not None
        return subject


class StoredScheme(OnePerSubject):
    definition = models.JSONField(help_text="A `scheme.Scheme`")
    score_unit = models.TextField(blank=True, help_text="What scores were measured in when it was saved")


class Override(models.Model):
    competition = models.ForeignKey(Competition, models.CASCADE, null=True, related_name="+")
    league = models.ForeignKey(League, models.CASCADE, null=True, related_name="+")
    user = models.ForeignKey(User, models.PROTECT, related_name="+")
    points = models.FloatField(_("points"))
    reason = models.CharField(_("reason"), max_length=500)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["competition", "user"], name="one_override_each"),
            models.UniqueConstraint(fields=["league", "user"], name="one_league_override_each"),
            has_one_subject("override"),
        ]


class Adjustment(models.Model):
    """What one student gets more or less than their team."""

    competition = models.ForeignKey(Competition, models.CASCADE, null=True, related_name="+")
    league = models.ForeignKey(League, models.CASCADE, null=True, related_name="+")
    user = models.ForeignKey(User, models.PROTECT, related_name="+")
    share = models.FloatField(help_text="Of the points for the team's work, from -1 to 1")
    points = models.FloatField(_("points"))
    reason = models.CharField(_("reason"), max_length=500)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["competition", "user"], name="one_adjustment_each"),
            models.UniqueConstraint(fields=["league", "user"], name="one_league_adjustment_each"),
            has_one_subject("adjustment"),
        ]


class CourseScheme(models.Model):
    course = models.OneToOneField(Course, models.CASCADE, related_name="+")
    drop_lowest = models.PositiveSmallIntegerField(default=0)
    grace_days = models.PositiveSmallIntegerField(default=0)


class Weight(OnePerSubject):
    """Its place in the course's grade."""

    weight = models.FloatField()
    can_drop = models.BooleanField(default=True)


class Release(OnePerSubject):
    """What students see. It changes only when an instructor releases the grades again."""

    released_at = models.DateTimeField()
    out_of = models.FloatField()
    rules = models.JSONField(help_text="The scheme in words")
    # The subject's revision when the sweep last compared these grades with the present ones.
    compared = models.BigIntegerField()
    staff_told = models.BooleanField(default=False, help_text="That the release is out of date")


class ReleasedGrade(models.Model):
    release = models.ForeignKey(Release, models.CASCADE, related_name="grades")
    user = models.ForeignKey(User, models.PROTECT, related_name="+")
    points = models.FloatField()
    working = models.JSONField(help_text="A `grade.Grade`")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["release", "user"], name="one_released_grade_each")]
