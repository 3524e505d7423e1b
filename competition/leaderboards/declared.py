"""What senders say of their own submissions."""

from collections.abc import Collection

from competition.hosting.models import Scoring
from competition.submissions.models import PublicResult


def sent_under_another_metric(scoring: Scoring, submission_ids: Collection[int]) -> set[int]:
    """A stated cross-validated score is in the metric under which the file was first scored."""
    results = PublicResult.objects.filter(submission__in=submission_ids).order_by("-scoring")
    fields = results.values_list("submission", "scoring__metric_name", "scoring__parameters")
    first = {pk: (name, parameters) for pk, name, parameters in fields}
    return {pk for pk, metric in first.items() if not scoring.ranks_by(*metric)}
