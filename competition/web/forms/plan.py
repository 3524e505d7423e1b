"""The instructor's files, and the choices about them."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from django import forms

from competition.hosting.plan import ONE_TABLE, OWN_FILES, Plan, Source, secret_seed
from competition.web.forms.base import Form, PercentField
from scoring.metrics import all_metrics
from scoring.preparing import DISGUISE_CAVEAT, Recipe, Split
from scoring.reading import Table
from scoring.task import Kind

_SPLITS = {
    Split.AUTOMATIC: "Automatic: stratified for classes, otherwise random",
    Split.RANDOM: "Random",
    Split.STRATIFIED: "Stratified by the target",
    Split.GROUP: "By group: each group's rows stay together",
    Split.TIME: "By time: train first, then public, then private",
}
_ONLY_FOR_ONE_TABLE = ("target", "split", "split_column", "train_share", "weight_column", "truth_column")


def metric_choices() -> list[Any]:
    ranking = [metric for metric in all_metrics() if metric.ranks]
    groups = {
        "To predict a number": [metric for metric in ranking if set(metric.needs) == {Kind.REGRESSION}],
        "To predict a class": [metric for metric in ranking if Kind.REGRESSION not in metric.needs],
    }
    groups["For either"] = [
        metric for metric in ranking if not any(metric in group for group in groups.values())
    ]
    return [
        ("", "Choose…"),
        *(
            (
                label,
                [
                    (metric.name, metric.title + (" (a constant wins)" if metric.warning else ""))
                    for metric in metrics
                ],
            )
            for label, metrics in groups.items()
        ),
    ]


class FilesForm(Form):
    data = forms.FileField(label="Your table", required=False, allow_empty_file=True)  # type: ignore[assignment]
    train = forms.FileField(required=False, allow_empty_file=True, help_text="The features and the target.")
    test = forms.FileField(
        required=False, allow_empty_file=True, help_text="An id and the features, with no target."
    )
    solution = forms.FileField(
        required=False,
        allow_empty_file=True,
        help_text="The id, the target, and optionally Usage (Public, Private or Ignored) and Weight.",
    )

    def clean(self) -> dict[str, Any]:
        chosen = {role: file for role, file in self.cleaned_data.items() if file is not None}
        if set(chosen) not in (set(ONE_TABLE), set(OWN_FILES)):
            raise forms.ValidationError("Choose either one table, or all three of train, test and solution.")
        return chosen


class PlanForm(Form):
    target = forms.ChoiceField(help_text="The column that students will predict.")
    metric = forms.ChoiceField(
        choices=metric_choices, help_text="It ranks the teams. Others that suit the task show beside it."
    )
    positive = forms.CharField(
        label="Positive class",
        required=False,
        empty_value=None,
        help_text="Of two classes, the one whose probability is predicted. Empty: Podium chooses.",
    )
    quantile = forms.FloatField(
        required=False, help_text="For the pinball loss only, such as 0.9. Empty: the median."
    )
    drop = forms.MultipleChoiceField(
        label="Columns to leave out", required=False, widget=forms.CheckboxSelectMultiple
    )
    split = forms.TypedChoiceField(label="How to split the rows", choices=_SPLITS, coerce=Split)
    split_column = forms.ChoiceField(label="Group or time column", required=False)
    train_share = PercentField(label="Training rows (%)", initial=0.8, min_value=1, max_value=99)
    public_share = PercentField(
        label="Public rows (% of the test rows)", initial=0.3, min_value=1, max_value=99
    )
    weight_column = forms.ChoiceField(label="Row weights", required=False)
    truth_column = forms.ChoiceField(
        label="Known truth",
        required=False,
        help_text="For simulated data, the column with the true mean or probability. It is never handed out.",
    )
    seed = forms.IntegerField(
        required=False,
        min_value=0,
        max_value=2**128 - 1,
        widget=forms.TextInput,
        help_text="The same seed gives the same split. Empty is safest: a secret one that can't be guessed.",
    )
    disguise = forms.BooleanField(
        label="Disguise the data, as it can be found online", required=False, help_text=DISGUISE_CAVEAT
    )
    ladder = forms.BooleanField(
        label="Use the Ladder",
        required=False,
        help_text="A team's public score moves only when it beats their last by over a standard error. "
        "This blunts overfitting to the public rows, but can hide small real gains.",
    )

    def __init__(
        self, *posted: Any, sources: Mapping[str, Source], table: Table, earlier: Plan | None = None
    ) -> None:
        super().__init__(*posted)
        self.initial = _initial(earlier) if earlier else {}
        self.sources, self.earlier = sources, earlier
        columns = [(name, name) for name in table.names]
        for name, field in self.fields.items():
            if isinstance(field, forms.ChoiceField) and name not in ("metric", "split"):
                field.choices = (
                    columns if name == "drop" else [("", "Choose…" if field.required else "None"), *columns]
                )
        if "data" not in sources:
            for name in _ONLY_FOR_ONE_TABLE:
                del self.fields[name]
            self.fields["public_share"].help_text = "Used only if the solution has no Usage column."

    def plan(self) -> Plan:
        chosen = dict(self.cleaned_data)
        metric, quantile, ladder = chosen.pop("metric"), chosen.pop("quantile"), chosen.pop("ladder")
        if chosen["seed"] is None:
            chosen["seed"] = self.earlier.recipe.seed if self.earlier else secret_seed()
        chosen["drop"] = tuple(chosen["drop"])
        # A clone's own three files come with choices for which this form has no field.
        if self.earlier and self.earlier.sources == self.sources:
            chosen = asdict(self.earlier.recipe) | chosen
        return Plan(self.sources, Recipe(**chosen), metric, quantile, ladder=ladder)


def _initial(plan: Plan) -> dict[str, Any]:
    scoring = {"metric": plan.metric_name, "quantile": plan.quantile, "ladder": plan.ladder}
    return asdict(plan.recipe) | scoring | {"seed": None}
