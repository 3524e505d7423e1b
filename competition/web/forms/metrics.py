"""Choosing a metric: a list in groups, and parameters that show only with a metric that takes them."""

from collections.abc import Iterable
from typing import Any

from django import forms

from competition.hosting.plan import PARAMETERS
from scoring.language import _
from scoring.metrics import Group, Metric, all_metrics
from scoring.task import Kind

# The style sheet matches a parameter to its metrics by its place, so it needs no list of their names.
_PLACES = {name: str(place) for place, name in enumerate(PARAMETERS)}
_NUMBER, _CLASS, _EITHER = _("To predict a number"), _("To predict a class"), _("For either")
_HEADINGS = {
    Group.FORECASTS: _("For forecasts"),
    Group.QUANTILES: _("For quantiles and intervals"),
    Group.COUNTS: _("For claims and amounts"),
    Group.OWN: _("Your own"),
}


def metric_choices(if_empty: str, metrics: Iterable[Metric]) -> list[Any]:
    return [("", if_empty), *metric_groups(metrics)]


def metric_groups(metrics: Iterable[Metric]) -> list[Any]:
    """The usual ones come first."""
    groups: dict[str, list[Any]] = {name: [] for name in (_NUMBER, _CLASS, *_HEADINGS.values(), _EITHER)}
    for metric in metrics:
        if metric.ranks:
            title = _("{metric} (easily gamed)", metric=metric.title) if metric.warning else metric.title
            groups[_heading(metric)].append((metric.name, title))
    return [(name, choices) for name, choices in groups.items() if choices]


def _heading(metric: Metric) -> str:
    if metric.group in _HEADINGS:
        return _HEADINGS[metric.group]
    if Kind.REGRESSION not in metric.needs:
        return _CLASS
    return _NUMBER if len(metric.needs) == 1 else _EITHER


class _NamesParameters(forms.widgets.ChoiceWidget):
    def create_option(self, name: str, value: Any, *others: Any, **named: Any) -> dict[str, Any]:
        option = super().create_option(name, value, *others, **named)
        taken = [each.name for metric in all_metrics() if metric.name == value for each in metric.parameters]
        if places := [_PLACES[each] for each in taken if each in _PLACES]:
            option["takes"] = " ".join(places)  # the template of a select writes no option's attributes
            option["attrs"] = {**option["attrs"], "data-takes": option["takes"]}
        return option


class MetricSelect(_NamesParameters, forms.Select):
    pass


class MetricCheckboxes(_NamesParameters, forms.CheckboxSelectMultiple):
    pass


def mark_parameters(form: forms.BaseForm) -> None:
    """Lets the style sheet hide each while it is empty and no chosen metric takes it."""
    for name in _PLACES.keys() & form.fields.keys():
        form.fields[name].widget.attrs |= {"data-parameter": _PLACES[name], "placeholder": " "}
