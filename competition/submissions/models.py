from django.db import models

from competition.accounts.models import User
from competition.core.fields import StorageKeyField
from competition.core.models import Status, Work
from competition.hosting.models import Competition, Dataset, Scoring, between
from competition.teams.models import Team
from scoring.language import _


class Purpose(models.TextChoices):
    ENTRY = "entry"  # a team's, in time: the only kind that is ranked and graded
    PRACTICE = "practice"  # a team's, after the reveal
    BASELINE = "baseline"  # staff's, uploaded or fitted


class ModelFamily(models.TextChoices):
    LINEAR = "linear", _("OLS or logit")
    PENALISED = "penalised", _("Ridge, lasso or elastic net")
    ADDITIVE = "additive", _("Splines or additive model")
    DISCRIMINANT = "discriminant", _("Discriminant analysis")
    NEIGHBOURS = "neighbours", _("Nearest neighbours")
    TREE = "tree", _("Single tree")
    FOREST = "forest", _("Random forest")
    BOOSTING = "boosting", _("Boosting")
    SVM = "svm", _("Support vector machine")
    NETWORK = "network", _("Neural network")
    ENSEMBLE = "ensemble", _("Blend of several")
    OTHER = "other", _("Other")


class SubmissionQuerySet(models.QuerySet["Submission"]):
    def valid(self) -> "SubmissionQuerySet":
        return self.filter(invalidated_reason="").exclude(status=Status.FAILED)

    def entries(self) -> "SubmissionQuerySet":
        return self.filter(purpose=Purpose.ENTRY)


class Submission(Work):
    queue = "scoring"

    competition = models.ForeignKey(Competition, models.CASCADE, related_name="submissions")
    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="+")
    team = models.ForeignKey(Team, models.RESTRICT, null=True, related_name="submissions")
    author = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    purpose = models.CharField(max_length=10, choices=Purpose)
    sent_alone = models.BooleanField(default=False, help_text="Its author had no teammate at the time")
    sent_by_team = models.BigIntegerField(
        null=True, editable=False, help_text="If a merge has since moved it"
    )
    uses_extra = models.BooleanField(default=False, help_text="Paid for from the team's extra quota")
    received_at = models.DateTimeField()
    idempotency_key = models.CharField(max_length=64, unique=True)

    filename = models.CharField(_("filename"), max_length=255)
    size = models.PositiveBigIntegerField()
    original = StorageKeyField(help_text="The bytes as uploaded")
    predictions = StorageKeyField(help_text="The aligned array")
    read_as = models.CharField(max_length=20, help_text="The `Needs` under which the file was read")
    notes = models.JSONField(default=list, blank=True)

    description = models.CharField(_("description"), max_length=500, blank=True)
    model_family = models.CharField(_("model family"), max_length=20, choices=ModelFamily, blank=True)
    parameters = models.PositiveBigIntegerField(_("number of parameters"), null=True, blank=True)
    cv_score = models.FloatField(
        _("own cross-validated score"), null=True, blank=True, validators=between(-1e100, 1e100)
    )

    is_picked = models.BooleanField(default=False, help_text="Chosen by its team as a final pick")
    on_board = models.BooleanField(default=False, help_text="For a baseline: shown to students")
    invalidated_reason = models.CharField(_("reason"), max_length=500, blank=True)

    objects = SubmissionQuerySet.as_manager()

    class Meta(Work.Meta):
        indexes = [
            *Work.Meta.indexes,
            models.Index(fields=["competition", "team"], name="submissions_by_team"),
        ]
        constraints = [
            models.CheckConstraint(
                condition=models.Q(team=None, purpose=Purpose.BASELINE)
                | (models.Q(team__isnull=False) & ~models.Q(purpose=Purpose.BASELINE)),
                name="only_baselines_lack_a_team",
            )
        ]


class Charge(models.Model):
    """Another team's entry that counts against this team's quota, because a member has seen its score."""

    team = models.ForeignKey(Team, models.CASCADE, related_name="charges")
    submission = models.ForeignKey(Submission, models.CASCADE, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["team", "submission"], name="one_charge_each")]


class PublicResult(models.Model):
    """What a team may see at once. Values are stored rounded, so no route can send more digits."""

    submission = models.ForeignKey(Submission, models.CASCADE, related_name="public_results")
    scoring = models.ForeignKey(Scoring, models.CASCADE, related_name="+")
    score = models.FloatField(null=True, help_text="Null with no public board, or if it isn't scorable")
    is_scorable = models.BooleanField(default=True, help_text="This scoring version can take the file")
    file_lost = models.BooleanField(default=False, help_text="It has no score, as its file is damaged")
    held = models.BooleanField(default=False, help_text="The Ladder repeated the team's earlier score")
    rung = models.BigIntegerField(null=True, help_text="Under the Ladder, the submission that it had to beat")
    side = models.JSONField(default=dict)
    notes = models.JSONField(default=list)
    reliability = models.JSONField(default=list)
    histogram = models.JSONField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["submission", "scoring"], name="one_public_result")]


class PrivateResult(models.Model):
    """No relation leads here. Judging writes it, and only `leaderboards.private` reads it."""

    submission = models.ForeignKey(Submission, models.CASCADE, related_name="+")
    scoring = models.ForeignKey(Scoring, models.CASCADE, related_name="+")
    score = models.FloatField(null=True)
    side = models.JSONField(default=dict)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["submission", "scoring"], name="one_private_result")]
