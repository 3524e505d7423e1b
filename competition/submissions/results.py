"""A submission's results under one scoring version, before the Ladder has its say."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Self

from competition.core.storage import DamagedFile
from competition.hosting.models import Scoring
from competition.hosting.stored import solution_of
from competition.submissions.models import PrivateResult, PublicResult, Submission
from competition.submissions.predictions import LostFile, values_for
from scoring.arrays import Floats
from scoring.faults import Refusal
from scoring.feedback import judge
from scoring.language import _

PUBLIC_FIELDS = [
    "score",
    "is_scorable",
    "held",
    "rung",
    "side",
    "notes",
    "reliability",
    "histogram",
    "file_lost",
]


@dataclass(frozen=True)
class ResultPair:
    public: PublicResult
    private: PrivateResult


@dataclass(frozen=True)
class ResultChanges:
    """Results that are yet to be written."""

    public: list[PublicResult] = field(default_factory=list)
    private: list[PrivateResult] = field(default_factory=list)

    @classmethod
    def of(cls, results: list[ResultPair]) -> Self:
        return cls([result.public for result in results], [result.private for result in results])

    def save(self) -> None:
        """Upserts them, so that a submission judged again under one scoring version keeps one result."""
        pair = ["submission", "scoring"]
        PublicResult.objects.bulk_create(
            self.public, update_conflicts=True, unique_fields=pair, update_fields=PUBLIC_FIELDS
        )
        PrivateResult.objects.bulk_create(
            self.private, update_conflicts=True, unique_fields=pair, update_fields=["score", "side"]
        )


def evaluate(
    submission: Submission, scoring: Scoring, load: Callable[[Submission, Scoring], Floats] = values_for
) -> ResultPair:
    try:
        values = load(submission, scoring)
    except LostFile as refusal:
        lost = unscored(submission, scoring, str(refusal))
        lost.public.file_lost = True
        return lost
    except DamagedFile:  # one of the competition's own, which says nothing of this submission
        raise
    except Refusal as refusal:
        note = _("This file doesn't count, as {metric} can't take it.", metric=scoring.metric.title)
        return unscored(submission, scoring, f"{note} {refusal}")
    public = PublicResult(submission=submission, scoring=scoring)
    private = PrivateResult(submission=submission, scoring=scoring)
    # Where later outcomes give no private scores yet, a student must get what they would get otherwise.
    judgement = judge(
        solution_of(scoring), values, scoring.metric, scoring.side_metrics, bool(scoring.outcomes_problem)
    )
    feedback = judgement.public
    public.score, public.side, public.notes = feedback.score, feedback.side, feedback.notes
    public.reliability, public.histogram = feedback.reliability, feedback.histogram
    if judgement.private:
        private.score, private.side = judgement.private.score, judgement.private.side
    return ResultPair(public, private)


def unscored(submission: Submission, scoring: Scoring, why: str) -> ResultPair:
    return ResultPair(
        PublicResult(submission=submission, scoring=scoring, is_scorable=False, notes=[why]),
        PrivateResult(submission=submission, scoring=scoring),
    )


def save_results(results: list[ResultPair]) -> None:
    ResultChanges.of(results).save()
