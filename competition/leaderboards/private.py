"""The one gate for private scores. Nothing else reads their table."""

from collections.abc import Collection
from typing import NamedTuple

from competition.hosting.access import Access
from competition.submissions.models import PrivateResult

# Keeps a query well under any database's limit on parameters.
_BATCH = 5_000


class PrivateScore(NamedTuple):
    score: float
    side: dict[str, float | None]


def private_scores(access: Access, submission_ids: Collection[int]) -> dict[int, PrivateScore]:
    """The private scores by submission. Empty for a viewer who may not see them yet."""
    if not access.can_see_private:
        return {}
    results = PrivateResult.objects.filter(scoring=access.competition.scoring)
    ids = list(submission_ids)
    return {
        pk: PrivateScore(score, side)
        for start in range(0, len(ids), _BATCH)
        for pk, score, side in results.filter(submission__in=ids[start : start + _BATCH]).values_list(
            "submission", "score", "side"
        )
        if score is not None
    }
