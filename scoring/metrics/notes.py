"""Hints that follow from the public score."""

from scoring.language import _
from scoring.metrics.metric import Metric
from scoring.rounding import SCORE_DIGITS, round_significant
from scoring.sample import Sample
from scoring.task import Task

_REVERSED_AUC = 0.45


def public_notes(metric: Metric, sample: Sample) -> list[str]:
    score = metric.score(sample)
    return [] if score is None else notes_on_score(metric, score, sample.task)


def notes_on_score(metric: Metric, score: float, task: Task) -> list[str]:
    """Only the rounded score is looked at, so that a note tells nothing more than the board does."""
    if metric.name == "auc" and round_significant(score, SCORE_DIGITS) < _REVERSED_AUC:
        return [
            _(
                "Your public AUC is well below 0.5, which is what guessing scores. Check that higher values "
                "mean that {target} is more likely to be {positive}: you may have sent the probability of "
                "the other class.",
                target=task.target_column,
                positive=task.positive,
            )
        ]
    return []
