from django.db import models
from django.db.models.signals import post_delete
from django.dispatch import receiver

from competition.core.model_settings import SettingGroup, model_settings
from competition.courses.models import Course
from competition.hosting.models import Competition, between, new_revision
from scoring.language import _
from scoring.settings import Section

MAX_ROUNDS = 60


class RankBy(models.TextChoices):
    SKILL = "skill", _("Mean skill against the baseline")
    SCORE = "score", _("Mean score")
    RANK = "rank", _("Mean rank")


class MissedRound(models.TextChoices):
    POOR = "poor", _("A poor result")
    BASELINE = "baseline", _("The baseline's result")
    FIXED = "fixed", _("A fixed result")


_about = SettingGroup(section=Section.ABOUT)
_standing = SettingGroup(section=Section.METRIC)


class League(models.Model):
    """Rounds that share teams, with a running standing."""

    course = models.ForeignKey(Course, models.CASCADE, related_name="leagues")
    slug = models.SlugField(max_length=60, unique=True, editable=False)
    title = _about(models.CharField(_("title"), max_length=130))

    rank_by = _standing(
        models.CharField(_("standing by"), max_length=10, choices=RankBy, default=RankBy.SKILL),
        help=_("Skill and rank give easy and hard rounds the same weight. A mean score does not."),
        type=RankBy,
    )
    drop_worst = _standing(
        models.PositiveSmallIntegerField(
            _("worst rounds dropped"), default=0, validators=between(0, MAX_ROUNDS)
        ),
        help=_("For each team. One round always counts, and so does a disqualification."),
    )
    missed_round = _standing(
        models.CharField(
            _("a missed round counts as"), max_length=10, choices=MissedRound, default=MissedRound.POOR
        ),
        help=_(
            "A poor result is twice the baseline's error, or by rank the last place. No file counts for "
            "less than a missed round, so skipping never pays."
        ),
        type=MissedRound,
    )
    missed_value = _standing(
        models.FloatField(_("fixed result"), null=True, blank=True, validators=between(-1e100, 1e100)),
        help=_("Only for a fixed result: a score, a rank, or a skill such as -0.5."),
    )
    baseline = _standing(
        models.CharField(_("baseline"), max_length=30, blank=True),
        help=_("A standard model. Automatic: the seasonal naive or naive forecast, or else the constant."),
    )

    # Replaced whenever its settings or what staff gave for its grades change.
    revision = models.BigIntegerField(default=new_revision, editable=False)

    def __str__(self) -> str:
        return self.title

    @property
    def uses_baseline(self) -> bool:
        if self.missed_round == MissedRound.POOR:
            return self.rank_by != RankBy.RANK
        return self.rank_by == RankBy.SKILL or self.missed_round == MissedRound.BASELINE


LEAGUE_SETTINGS = model_settings(League)


class Round(models.Model):
    """A competition's place in a league."""

    league = models.ForeignKey(League, models.CASCADE, related_name="rounds")
    competition = models.OneToOneField(Competition, models.CASCADE, related_name="+")
    number = models.PositiveSmallIntegerField()
    is_automatic = models.BooleanField(default=False, help_text="Published when the earlier rounds are over")
    hold = models.TextField(blank=True, help_text="For staff: why it was not published automatically")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["league", "number"], name="one_round_each")]


@receiver(post_delete, sender=Round)
def _delete_if_empty(instance: Round, origin: object, **signal: object) -> None:
    """A league goes with its last round, by whichever route that draft was deleted."""
    if isinstance(origin, Competition):
        League.objects.filter(pk=instance.league_id, rounds=None).delete()


def has_one_subject(name: str) -> models.CheckConstraint:
    either = models.Q(competition=None, league__isnull=False) | models.Q(
        competition__isnull=False, league=None
    )
    return models.CheckConstraint(condition=either, name=f"{name}_has_one_subject")
