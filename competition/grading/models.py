from django.db import models

from competition.accounts.models import User
from competition.core.fields import StorageKeyField
from competition.hosting.models import Competition, between
from competition.leagues.models import League, has_one_subject
from competition.submissions.models import Submission
from competition.teams.models import Team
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


class TeamReport(models.Model):
    """An attached report; a team's newest counts. It belongs to a submission, and follows it in a merge."""

    submission = models.ForeignKey(Submission, models.CASCADE, related_name="+")
    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    received_at = models.DateTimeField()
    filename = models.CharField(_("filename"), max_length=255)
    size = models.PositiveBigIntegerField()
    file = StorageKeyField()


class Mark(models.Model):
    team = models.OneToOneField(Team, models.CASCADE, related_name="+")
    # The file that was marked; none if the report was handed in elsewhere.
    report = models.ForeignKey(TeamReport, models.SET_NULL, null=True, related_name="+")
    share = models.FloatField(_("mark"), validators=between(0, 1))
    comment = models.CharField(_("comment"), max_length=2_000, blank=True)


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
