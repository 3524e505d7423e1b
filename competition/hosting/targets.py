"""The metric that ranks one target or several, from what the instructor chose."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from competition.core.refusals import Invalid
from competition.hosting.plan import AUTOMATIC_METRIC, ranking_metric
from scoring.combined import COMBINED, check_weights, combine
from scoring.language import _
from scoring.metrics import Metric
from scoring.reading.wording import listing


def metric_for(
    targets: Sequence[str],
    name: str,
    parameters: Mapping[str, Any],
    own: Sequence[str],
    weights: Sequence[float],
    usual: Callable[[str], str],
) -> Metric:
    """Each target takes its `own` metric, or else the one named for all, or else its `usual` one."""
    for setting, given in (("target_metrics", own), ("target_weights", weights)):
        if given and len(targets) == 1:
            raise Invalid(_("“{name}” is for several targets, and there is one.", name=setting), setting)
        if given and len(given) != len(targets):
            message = _(
                "“{name}” needs one entry for each target, in their order: {targets}.",
                name=setting,
                targets=listing(targets, len(targets)),
            )
            raise Invalid(message, setting)
    if problem := check_weights(weights):
        raise Invalid(problem, "target_weights")
    shared = "" if name == COMBINED and len(targets) > 1 else name
    names = [each or shared for each in own or [""] * len(targets)]
    names = [
        usual(target) if each in ("", AUTOMATIC_METRIC) else each
        for target, each in zip(targets, names, strict=True)
    ]
    return combine([ranking_metric(each, parameters) for each in names], weights)


def metric_fields(metric: Metric, weights: Sequence[float]) -> dict[str, Any]:
    """How a `Scoring` holds it."""
    names = [term.name for term in metric.terms]
    return {"metric_name": metric.name, "target_metrics": names, "target_weights": list(weights)}
