"""Every metric by name: the built-in ones, and those that an administrator has installed."""

import logging
import re
from collections.abc import Container
from functools import cache
from importlib.metadata import EntryPoint, entry_points

from scoring.faults import Fault, Refusal
from scoring.language import _
from scoring.metrics import (
    actuarial,
    agreement,
    calibration_family,
    classes,
    forecasting,
    formula,
    probability,
    quantiles,
    regression,
)
from scoring.metrics.metric import Metric, Parameter

ENTRY_POINT_GROUP = "podium.metrics"

_FAMILIES = (
    regression,
    forecasting,
    quantiles,
    actuarial,
    probability,
    classes,
    agreement,
    calibration_family,
    formula,
)
_BUILT_IN = {metric.name: metric for family in _FAMILIES for metric in family.METRICS}
# A site may have installed a metric of its own under a name that was built in later. Its scores must stay.
_RESERVED = {"pinball"} | {
    metric.name
    for family in (regression, probability, classes, calibration_family)
    for metric in family.METRICS
}

logger = logging.getLogger(__name__)


def all_metrics() -> list[Metric]:
    return list((_BUILT_IN | installed_metrics()).values())


def all_parameters() -> list[Parameter]:
    return list(dict.fromkeys(parameter for metric in all_metrics() for parameter in metric.parameters))


def implied_metric(given: Container[str]) -> str:
    """The name of the metric that these parameters call for, such as a list of quantiles, or nothing."""
    return next((each.implies for each in all_parameters() if each.implies and each.name in given), "")


def get_metric(name: str) -> Metric:
    """The metric with its parameters at their defaults. `bind` gives them other values."""
    if metric := installed_metrics().get(name) or _BUILT_IN.get(name):
        return metric
    known = ", ".join(metric.name for metric in all_metrics())
    raise Refusal(
        Fault(
            "unknown_metric",
            _("There is no metric called {name!r}. Use one of: {known}.", name=name[:60], known=known),
        )
    )


@cache
def installed_metrics() -> dict[str, Metric]:
    """A broken package is logged and left out, so that it can't stop other competitions."""
    installed: dict[str, Metric] = {}
    for entry in entry_points(group=ENTRY_POINT_GROUP):
        try:
            installed[entry.name] = _load(entry, taken=entry.name in _RESERVED or entry.name in installed)
        except Exception:
            logger.exception("The metric %s (%s) could not be added.", entry.name, entry.value)
    return installed


def _load(entry: EntryPoint, *, taken: bool) -> Metric:
    if taken:
        raise ValueError("Another metric has this name.")
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,31}", entry.name):
        raise ValueError("A name has up to 32 lower-case letters, digits and underscores.")
    metric = entry.load()
    if not isinstance(metric, Metric) or metric.name != entry.name:
        raise TypeError("The entry point must be a scoring.metrics.Metric of the same name.")
    return metric
