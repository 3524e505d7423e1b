"""What an analysis reads."""

from collections.abc import Sequence
from typing import Any

from competition.hosting.models import Scoring
from competition.submissions.models import Submission
from competition.submissions.predictions import values_for


class LazyPredictions(Sequence[Any]):
    """Each submission's predictions, read when asked for: a whole class's need not fit in memory."""

    def __init__(self, scoring: Scoring, submission_ids: Sequence[int]) -> None:
        found = Submission.objects.only("predictions", "original", "read_as").in_bulk(submission_ids)
        self._submissions = [found[pk] for pk in submission_ids]
        self._scoring = scoring

    def __len__(self) -> int:
        return len(self._submissions)

    def __getitem__(self, index: Any) -> Any:
        return values_for(self._submissions[index], self._scoring)
