import hashlib
import json

from django.db import models

from competition.core.models import Job, Status
from competition.hosting.models import Competition, Dataset, Scoring
from competition.hosting.weighting import training_weights
from competition.submissions.models import Submission
from scoring.task import TEST_FILE, TRAIN_FILE


class BaselineChoice(models.Model):
    """What staff asked for. It outlives a draft's data, and publishing fits whatever is still missing."""

    competition = models.ForeignKey(Competition, models.CASCADE, related_name="+")
    name = models.CharField(max_length=30)
    wanted = models.BooleanField(default=True)
    shown = models.BooleanField(default=True, help_text="Until there is a submission to say so")
    seconds = models.PositiveSmallIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["competition", "name"], name="one_baseline_choice")]


class Fit(models.Model):
    """One model fitted to one dataset. While it is fitted again, the earlier result stands."""

    competition = models.ForeignKey(Competition, models.CASCADE, related_name="+")
    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="+")
    name = models.CharField(max_length=30)
    job = models.ForeignKey(
        Job, models.SET_NULL, null=True, related_name="+", help_text="Null once it is done"
    )
    submission = models.OneToOneField(Submission, models.SET_NULL, null=True, related_name="+")

    problem = models.CharField(max_length=64, blank=True, help_text="What the scores below are valid for")
    training_score = models.FloatField(null=True)
    cv_score = models.FloatField(null=True)
    tuning = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["competition", "name"], name="one_baseline_fit")]

    @property
    def is_current(self) -> bool:
        return self.submission_id is not None and self.problem == problem_digest(self.competition.scoring)

    @property
    def is_under_way(self) -> bool:
        return self.job is not None and self.job.status == Status.PENDING


def problem_digest(scoring: Scoring) -> str:
    """A digest of all that a fit depends on. Of the solution, that is only which column has its weights."""
    dataset = scoring.dataset
    files = [dataset.files[name]["key"] for name in (TRAIN_FILE, TEST_FILE)]
    values = [value for _name, value in sorted(scoring.parameters.items())] or [None]  # as in stored digests
    parts = [scoring.metric_name, *values, dataset.task_json, files]
    parts += [*scoring.target_metrics, *scoring.target_weights]
    # Release 0.1.0's digests have no weights, so these count once a correction has changed them.
    first = scoring.first_version
    if first.solution != scoring.solution and (weights := training_weights(scoring)) != training_weights(
        first
    ):
        parts.append(weights)
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()
