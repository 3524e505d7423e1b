from typing import Any

from django import forms

from competition.hosting.models import Scoring
from competition.hosting.plan import CORRECTABLE, PARAMETERS
from competition.web.forms.base import EditForm, FileField, Form
from competition.web.forms.metrics import MetricCheckboxes, MetricSelect, mark_parameters, metric_groups
from competition.web.forms.settings import SettingsForm
from competition.web.forms.targets import TargetFields
from scoring.language import _
from scoring.metrics import all_metrics
from scoring.sides import MAX_SIDE_METRICS


class OutcomesForm(Form):
    file = FileField(label=_("New outcomes"))
    close = forms.BooleanField(
        label=_("Close uploads now, as students could find these outcomes too"), required=False, initial=True
    )


class CorrectionForm(EditForm, SettingsForm):
    settings = CORRECTABLE

    solution = FileField(
        label=_("Corrected solution"),
        required=False,
        help_text=_("The same ids, and the target. Usage and weights stay unless the file has them."),
    )
    metric = forms.ChoiceField(label=_("Metric"), widget=MetricSelect)
    positive = forms.ChoiceField(
        label=_("Positive class"),
        help_text=_("Each file is read again, as if it had been sent for this class."),
    )
    side_metrics = forms.MultipleChoiceField(
        label=_("Side metrics"),
        required=False,
        widget=MetricCheckboxes,
        help_text=_(
            "At most {most}. If you change the metric and leave these, Podium chooses.",
            most=MAX_SIDE_METRICS,
        ),
    )
    note = forms.CharField(
        label=_("Note to students"),
        required=False,
        max_length=500,
        help_text=_("Shown after the switch, with what changed. Say nothing about single rows or labels."),
    )
    confirmed = forms.BooleanField(
        label=_("Score the intervals that were sent at the new level"), required=False
    )

    def __init__(self, *posted: Any, scoring: Scoring) -> None:
        task = scoring.task
        initial = {
            "metric": scoring.metric_name,
            **scoring.parameters,
            "positive": task.positive,
            "side_metrics": scoring.side_metric_names,
            "ladder": scoring.ladder,
        }
        super().__init__(*posted, initial=initial)
        mark_parameters(self)
        suited = [metric for metric in all_metrics() if any(each.kind in metric.needs for each in task.each)]
        offered = all_metrics() if _may_be_either_kind(scoring) else suited
        self.set_choices("metric", metric_groups(offered))
        self.set_choices("side_metrics", ((metric.name, metric.title) for metric in suited))
        classes = dict.fromkeys(name for each in task.each if each.is_binary for name in each.classes)
        as_they_are = [("", _("As they are"))] if task.targets else []
        self.set_choices("positive", [*as_they_are, *((name, name) for name in classes)])
        self.fields["positive"].required = not task.targets
        self.target_fields = TargetFields(
            self, task.target_columns, metric_groups(offered), scoring.target_metrics, scoring.target_weights
        )
        if task.targets:
            del self.fields["metric"], self.fields["side_metrics"]
        if scoring.outcomes_come_later:
            self.fields["solution"].help_text = _(
                "The id and the target, for the rows to revise. An empty cell withdraws an outcome."
            )
        if not classes:
            del self.fields["positive"]
        for name in PARAMETERS.keys() - {each.name for metric in offered for each in metric.parameters}:
            del self.fields[name]

    @property
    def asks_to_confirm(self) -> bool:
        return self.refusal_status == 409 and "interval" in self.changed_data

    def scoring_changes(self) -> dict[str, Any]:
        changes = self.changes()
        for_each = self.target_fields.chosen() if changes.keys() & self.target_fields.names else {}
        return {name: value for name, value in changes.items() if name in CORRECTABLE} | for_each


def _may_be_either_kind(scoring: Scoring) -> bool:
    """Whether a target holds numbers that could as well be the codes of classes."""
    numeric = {column["name"] for column in scoring.dataset.columns if column["type"] == "number"}
    return any(
        task.target_column in numeric
        and all(end == int(end) for end in task.train_range or ())
        and not task.positive
        for task in scoring.task.each
    )
