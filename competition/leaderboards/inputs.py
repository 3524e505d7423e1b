"""What an analysis reads."""

from collections.abc import Sequence
from typing import Any, TypedDict

from competition.hosting.models import Scoring
from competition.submissions.models import Submission
from competition.submissions.predictions import is_lost, values_for
from scoring.arrays import Floats
from scoring.language import _


class PredictionsFile(TypedDict):
    """Where a submission's predictions are stored. Equal predictions share one, and so their analyses."""

    predictions: str
    original: str
    read_as: str


def file_of(submission: Submission, scoring: Scoring) -> PredictionsFile:
    original = "" if submission.read_as == scoring.shape.key else submission.original
    return PredictionsFile(predictions=submission.predictions, original=original, read_as=submission.read_as)


def values_in(file: PredictionsFile, scoring: Scoring) -> Floats:
    return values_for(Submission(**file), scoring)


def with_files(submission_ids: Sequence[int]) -> list[Submission]:
    """The submissions in this order, with only what says where their predictions are."""
    found = Submission.objects.only(*PredictionsFile.__annotations__).in_bulk(submission_ids)
    return [found[pk] for pk in submission_ids]


def split_off_lost(scoring: Scoring, submission_ids: Sequence[int]) -> tuple[list[int], list[int]]:
    """The submissions whose predictions can be read, and those whose files are damaged."""
    lost = [submission.pk for submission in with_files(submission_ids) if is_lost(submission, scoring)]
    return [pk for pk in submission_ids if pk not in lost], lost


def lost_note(lost: Sequence[int]) -> str:
    if not lost:
        return ""
    return _(
        "Submissions left out, as their stored files are damaged: {numbers}.",
        numbers=", ".join(map(str, lost)),
    )


class LazyPredictions(Sequence[Any]):
    """Each submission's predictions, read when asked for: a whole class's need not fit in memory."""

    def __init__(self, scoring: Scoring, submission_ids: Sequence[int]) -> None:
        self._submissions = with_files(submission_ids)
        self._scoring = scoring

    def __len__(self) -> int:
        return len(self._submissions)

    def __getitem__(self, index: Any) -> Any:
        return values_for(self._submissions[index], self._scoring)
