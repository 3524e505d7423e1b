"""A metric and a weight for each of several targets, as fields of another form."""

from collections.abc import Sequence
from typing import Any

from django import forms

from competition.web.forms.metrics import MetricSelect
from scoring.combined import check_weights
from scoring.language import _


class TargetFields:
    """Adds its fields to a form. For one target there are none."""

    def __init__(
        self,
        form: forms.Form,
        targets: Sequence[str],
        choices: list[Any],
        metrics: Sequence[str] = (),
        weights: Sequence[float] = (),
    ) -> None:
        self.form, self.targets = form, targets if len(targets) > 1 else ()
        for index, target in enumerate(self.targets):
            form.fields[f"target_metric_{index}"] = forms.ChoiceField(
                label=_("Metric for {target}", target=target),
                choices=choices,
                widget=MetricSelect,
                required=False,
                initial=metrics[index] if len(metrics) == len(targets) else "",
            )
            form.fields[f"target_weight_{index}"] = forms.FloatField(
                label=_("Weight of {target}", target=target),
                required=False,
                initial=weights[index] if len(weights) == len(targets) else 1,
                validators=[_positive],
            )

    @property
    def rows(self) -> list[list[forms.BoundField]]:
        """For `forms/rows.html`."""
        return [
            [self.form[f"target_{kind}_{index}"] for kind in ("metric", "weight")]
            for index in range(len(self.targets))
        ]

    @property
    def names(self) -> set[str]:
        return {field.name for row in self.rows for field in row}

    def chosen(self) -> dict[str, Any]:
        """The two settings, from a valid form."""
        if not self.targets:
            return {}
        cleaned = self.form.cleaned_data
        metrics = tuple(cleaned[metric.name] for metric, _weight in self.rows)
        weights = tuple(cleaned[weight.name] or 1.0 for _metric, weight in self.rows)
        return {
            "target_metrics": metrics if any(metrics) else (),
            "target_weights": weights if set(weights) != {1} else (),
        }


def _positive(weight: float) -> None:
    if problem := check_weights([weight]):
        raise forms.ValidationError(problem)
