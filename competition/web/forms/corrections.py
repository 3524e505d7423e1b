from typing import Any

from django import forms

from competition.hosting.models import Scoring
from competition.web.forms.base import EditForm
from scoring.metrics import MAX_SIDE_METRICS, all_metrics


class CorrectionForm(EditForm):
    solution = forms.FileField(
        label="Corrected solution",
        required=False,
        allow_empty_file=True,
        help_text="The same ids, and the target. Usage and weights stay unless the file has them.",
    )
    metric = forms.ChoiceField()
    quantile = forms.FloatField(required=False, help_text="For the pinball loss only. Empty: the median.")
    positive = forms.ChoiceField(
        label="Positive class", help_text="Each file is read again, as if it had been sent for this class."
    )
    side_metrics = forms.MultipleChoiceField(
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text=f"At most {MAX_SIDE_METRICS}. If you change the metric and leave these, Podium chooses.",
    )
    ladder = forms.BooleanField(
        label="Use the Ladder",
        required=False,
        help_text="A team's public score moves only when it beats their last by over a standard error.",
    )
    note = forms.CharField(
        label="Note to students",
        required=False,
        max_length=500,
        help_text="Shown after the switch, with what changed. Say nothing about single rows or labels.",
    )

    def __init__(self, *posted: Any, scoring: Scoring) -> None:
        task = scoring.task
        initial = {
            "metric": scoring.metric_name,
            "quantile": scoring.quantile,
            "positive": task.positive,
            "side_metrics": scoring.side_metric_names,
            "ladder": scoring.ladder,
        }
        super().__init__(*posted, initial=initial)
        suited = [metric for metric in all_metrics() if task.kind in metric.needs]
        choices = {
            "metric": [
                (m.name, m.title + (" (a constant wins)" if m.warning else "")) for m in suited if m.ranks
            ],
            "side_metrics": [(metric.name, metric.title) for metric in suited],
            "positive": [(name, name) for name in task.classes],
        }
        for name, field in self.fields.items():
            if isinstance(field, forms.ChoiceField):
                field.choices = choices[name]
        self.fields["solution"].show_hidden_initial = False
        if not task.positive:
            del self.fields["positive"]
        if not any(metric.takes_quantile for metric in suited):
            del self.fields["quantile"]

    def scoring_changes(self) -> dict[str, Any]:
        names = {"metric": "metric_name", "side_metrics": "side_metric_names"}
        return {
            names.get(name, name): value
            for name, value in self.changes().items()
            if name not in ("solution", "note")
        }
