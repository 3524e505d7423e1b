"""The instructor's files, and the choices about them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict
from functools import partial
from typing import Any

from django import forms
from django.utils.text import capfirst

from competition.hosting.plan import ONE_TABLE, OWN_FILES, PARAMETER_NAMES, Plan, Source, secret_seed
from competition.web.forms.base import FileField, Form, PercentField
from competition.web.sources import TablePreview
from scoring.language import _
from scoring.metrics import Metric, all_metrics, all_parameters
from scoring.preparing import DISGUISE_CAVEAT, Recipe, Split
from scoring.reading import Table
from scoring.task import Kind

_SPLITS = {
    Split.AUTOMATIC: _("Automatic: stratified for classes, otherwise random"),
    Split.RANDOM: _("Random"),
    Split.STRATIFIED: _("Stratified by the target"),
    Split.GROUP: _("By group: each group's rows stay together"),
    Split.TIME: _("By time: train first, then public, then private"),
}
_COLUMN_FIELDS = ("split_column", "weight_column", "truth_column")


def metric_choice(metric: Metric) -> tuple[str, str]:
    title = _("{metric} (easily gamed)", metric=metric.title) if metric.warning else metric.title
    return metric.name, title


def metric_choices(if_empty: str) -> list[Any]:
    return [("", if_empty), *metric_groups(all_metrics())]


def metric_groups(metrics: Iterable[Metric]) -> list[Any]:
    groups = defaultdict(list)
    for metric in metrics:
        if metric.ranks:
            groups[_purpose(metric)].append(metric_choice(metric))
    return list(groups.items())


def _purpose(metric: Metric) -> str:
    if Kind.REGRESSION not in metric.needs:
        return _("To predict a class")
    return _("To predict a number") if len(metric.needs) == 1 else _("For either")


def column_choices(table: Table, if_empty: str = "") -> list[tuple[str, str]]:
    columns = [(name, name) for name in table.names]
    return [("", if_empty), *columns] if if_empty else columns


class FilesForm(Form):
    data = FileField(label=_("Your table"), required=False)  # type: ignore[assignment]
    train = FileField(label=_("Train"), required=False, help_text=_("The features and the target."))
    test = FileField(label=_("Test"), required=False, help_text=_("An id and the features, with no target."))
    solution = FileField(
        label=_("Solution"),
        required=False,
        help_text=_("The id, the target, and optionally Usage (Public, Private or Ignored) and Weight."),
    )

    def clean(self) -> dict[str, Any]:
        chosen = {role: file for role, file in self.cleaned_data.items() if file is not None}
        if set(chosen) not in (set(ONE_TABLE), set(OWN_FILES)):
            raise forms.ValidationError(
                _("Choose either one table, or all three of train, test and solution.")
            )
        return chosen


class ParameterForm(Form):
    """Has a field for each parameter of any metric."""

    def parameter_fields(self) -> list[forms.BoundField]:
        return [field for field in self if field.name in PARAMETER_NAMES]


_PARAMETER_FIELDS: dict[type, Callable[..., forms.Field]] = {
    float: forms.FloatField,
    str: partial(forms.CharField, empty_value=None),
}
ParameterForm.declared_fields.update(
    (each.name, _PARAMETER_FIELDS[each.type](label=capfirst(each.label), help_text=each.help, required=False))
    for each in all_parameters()
)


class PlanForm(ParameterForm):
    target = forms.ChoiceField(label=_("Target"), help_text=_("The column that students will predict."))
    metric = forms.ChoiceField(
        label=_("Metric"),
        required=False,
        help_text=_("It ranks the teams. Others show beside it."),
    )
    positive = forms.CharField(
        label=_("Positive class"),
        required=False,
        empty_value=None,
        help_text=_("Of two classes, the one whose probability is predicted. Empty: Podium chooses."),
    )
    drop = forms.MultipleChoiceField(
        label=_("Columns to leave out"), required=False, widget=forms.CheckboxSelectMultiple
    )
    split = forms.TypedChoiceField(label=_("How to split the rows"), choices=_SPLITS, coerce=Split)
    split_column = forms.ChoiceField(
        label=_("Group or time column"), required=False, help_text=_("For a split by group or by time.")
    )
    train_share = PercentField(label=_("Training rows (%)"), initial=0.8, min_value=1, max_value=99)
    public_share = PercentField(
        label=_("Public rows (% of the test rows)"), initial=0.3, min_value=1, max_value=99
    )
    weight_column = forms.ChoiceField(label=_("Row weights"), required=False)
    truth_column = forms.ChoiceField(
        label=_("Known truth"),
        required=False,
        help_text=_(
            "For simulated data, the column with the true mean or probability. It is never handed out."
        ),
    )
    seed = forms.IntegerField(
        label=_("Seed"),
        required=False,
        min_value=0,
        max_value=2**128 - 1,
        widget=forms.TextInput,
        help_text=_(
            "The same seed gives the same split. Empty is safest: a secret one that can't be guessed."
        ),
    )
    disguise = forms.BooleanField(
        label=_("Disguise the data, as it can be found online"), required=False, help_text=DISGUISE_CAVEAT
    )
    ladder = forms.BooleanField(
        label=_("Use the Ladder"),
        required=False,
        help_text=_(
            "A team's public score moves only when it beats their last by over a standard error. This "
            "blunts overfitting to the public rows, but can hide small real gains."
        ),
    )

    def __init__(
        self, *posted: Any, sources: Mapping[str, Source], glimpse: TablePreview, earlier: Plan | None = None
    ) -> None:
        table, scored = glimpse.table, glimpse.test or glimpse.table
        super().__init__(*posted, current=_initial(earlier, table, scored) if earlier else None)
        self.sources, self.earlier = sources, earlier
        self.set_choices("target", column_choices(table, _("Choose…")))
        self.set_choices("metric", metric_choices(_("Automatic: MSE, or Brier for classes")))
        only_in_test = [(name, name) for name in scored.names if table.find(name) is None]
        self.set_choices("drop", column_choices(table) + only_in_test)
        for name in _COLUMN_FIELDS:
            # A column that other files lack stays chosen, to be refused by name and not lost unseen.
            earlier_column = [(self.initial[name],) * 2] if self.initial.get(name) else []
            self.set_choices(name, dict.fromkeys(column_choices(scored, _("None")) + earlier_column))
        if glimpse.test:
            del self.fields["target"], self.fields["train_share"]
            self.fields["split"].label = _("How to split the test rows")
            self.fields["public_share"].help_text = _("Only for a solution with no Usage column.")

    @property
    def has_folded_errors(self) -> bool:
        return bool(self.errors.keys() - {"target", "metric", "drop"})

    def plan(self) -> Plan:
        chosen = dict(self.cleaned_data, sources=self.sources)
        chosen["metric_name"] = chosen.pop("metric")
        if chosen["seed"] is None:
            del chosen["seed"]
        earlier = self.earlier or Plan({}, Recipe(secret_seed()), "")
        if earlier.sources != self.sources:
            chosen.setdefault("target", "")  # other own files name their own
        return earlier.choosing(**chosen)


def _initial(plan: Plan, table: Table, scored: Table) -> dict[str, Any]:
    """The API takes a column's name in any case, and a select needs it as spelled in the file."""
    recipe = plan.recipe
    columns = {name: scored.find(column := getattr(recipe, name)) or column for name in _COLUMN_FIELDS}
    return {
        **asdict(recipe),
        **columns,
        "target": table.find(recipe.target),
        "drop": [found for name in recipe.drop if (found := table.find(name) or scored.find(name))],
        "metric": plan.metric_name,
        **plan.parameters,
        "ladder": plan.ladder,
        "seed": None,
    }
