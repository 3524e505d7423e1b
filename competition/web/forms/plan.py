"""The instructor's files, and the choices about them."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from django import forms

from competition.hosting.plan import (
    FILE_SETS,
    PARAMETERS,
    PLAN_SETTINGS,
    Plan,
    Source,
)
from competition.web.forms.base import FileField, Form
from competition.web.forms.metrics import MetricSelect, mark_parameters, metric_choices
from competition.web.forms.settings import SettingsForm, form_field
from competition.web.forms.targets import TargetFields
from competition.web.sources import TablePreview
from scoring.checkup.split import SplitSummary
from scoring.combined import COMBINED
from scoring.faults import Refusal
from scoring.language import _
from scoring.metrics import all_metrics
from scoring.preparing.later import evident_target
from scoring.preparing.recipe import OPTIONAL_COLUMNS, Outcomes
from scoring.reading import Table
from scoring.settings import Section
from scoring.structure import Split
from scoring.task import Kind

_COLUMN_LISTS = ("drop", "keep")
_EVERY_COLUMN = "(every column)"


def column_choices(table: Table, if_empty: str = "") -> list[tuple[str, str]]:
    columns = [(name, name) for name in table.names]
    return [("", if_empty), *columns] if if_empty else columns


class FilesForm(Form):
    data = FileField(label=_("Your table"), required=False)  # type: ignore[assignment]
    train = FileField(label=_("Train"), required=False, help_text=_("The features and the target."))
    test = FileField(
        label=_("Test"),
        required=False,
        help_text=_("The features. If it has the target too, Podium takes that out."),
    )
    solution = FileField(
        label=_("Solution"),
        required=False,
        help_text=_(
            "An id or key, the target, and optionally Usage (Public, Private or Ignored) and Weight. "
            "Leave it out if the test file has the target, or if the outcomes come later."
        ),
    )

    def clean(self) -> dict[str, Any]:
        chosen = {role: file for role, file in self.cleaned_data.items() if file is not None}
        if set(chosen) not in FILE_SETS:
            raise forms.ValidationError(
                _("Choose either one table, or train and test, with a solution if you have one.")
            )
        return chosen


class PlanForm(SettingsForm):
    # A parameter stands beside its metric, and is out of sight until that is chosen.
    settings = {name: each for name, each in PLAN_SETTINGS.items() if each.section is not Section.READING} | {
        name: replace(each, section=Section.TASK) for name, each in PARAMETERS.items()
    }

    target = form_field(settings["target"], required=True)
    metric = forms.ChoiceField(
        label=settings["metric"].label, help_text=settings["metric"].help, required=False, widget=MetricSelect
    )

    def __init__(
        self,
        *posted: Any,
        sources: Mapping[str, Source],
        table_preview: TablePreview,
        reading: Mapping[str, Any],
        earlier: Plan | None = None,
    ) -> None:
        table, scored = table_preview.table, table_preview.test or table_preview.table
        super().__init__(*posted, current=_initial(earlier, table, scored) if earlier else None)
        self.sources, self.reading, self.earlier = sources, reading, earlier
        mark_parameters(self)
        wide = [(_EVERY_COLUMN, _("Every column, as series"))]
        self.set_choices("target", column_choices(table, _("Choose…")) + wide)
        self.set_choices("metric", metric_choices(_("Automatic: MSE, or Brier for classes"), all_metrics()))
        self.set_choices("more_targets", column_choices(table))
        self.target_fields = self._target_fields(table_preview)
        only_in_test = [(name, name) for name in scored.names if table.find(name) is None]
        for name in _COLUMN_LISTS:
            self.set_choices(name, column_choices(table) + only_in_test)
        for name in OPTIONAL_COLUMNS:
            # A column that other files lack stays chosen, to be refused by name and not lost unseen.
            if_empty = _("Automatic") if name in ("unit_column", "time_column") else _("None")
            earlier_column = [(self.initial[name],) * 2] if self.initial.get(name) else []
            self.set_choices(name, dict.fromkeys(column_choices(scored, if_empty) + earlier_column))
        self.test = table_preview.test
        is_same = earlier and earlier.sources == sources
        is_later = earlier.is_later if earlier and is_same else not all(map(scored.has_values, table.names))
        if table_preview.test and "solution" not in sources and is_later:
            for name in ("outcomes", "train_share", "public_share", "test_from", "disguise", "ladder"):
                del self.fields[name]
            with suppress(Refusal):
                self.initial["target"] = self.initial.get("target") or evident_target(table, scored)
        elif table_preview.test:
            del self.fields["train_share"], self.fields["outcomes"]
            if table_preview.targets:
                del self.fields["target"], self.fields["more_targets"]
            self.fields["split"].label = _("How to split the test rows")
            self.fields["public_share"].help_text = _("Only for a solution with no Usage column.")

    def _target_fields(self, table_preview: TablePreview) -> TargetFields:
        earlier, choices = self.earlier or Plan(), metric_choices(_("As above"), all_metrics())
        if earlier.sources != self.sources and table_preview.targets:
            return TargetFields(self, table_preview.targets, choices)
        targets = earlier.recipe.targets if earlier.recipe.target else table_preview.targets
        return TargetFields(self, targets, choices, earlier.target_metrics, earlier.target_weights)

    @property
    def folded_rows(self) -> list[list[forms.BoundField]]:
        return self.rows(*(section for section in Section if section is not Section.TASK))

    @property
    def has_folded_errors(self) -> bool:
        return bool(self.errors.keys() - {field.name for row in self.rows(Section.TASK) for field in row})

    def clean_target(self) -> str:
        target: str = self.cleaned_data["target"]
        return "" if target == _EVERY_COLUMN else target

    def clean_more_targets(self) -> list[str]:
        """Those that stay keep their order, which is that of the boards' columns."""
        chosen = [name for name in self.cleaned_data["more_targets"] if name != self.data.get("target")]
        return sorted(chosen, key=[*self.initial.get("more_targets", ()), *chosen].index)

    def clean_horizon(self) -> int | None:
        horizon: int | None = self.cleaned_data["horizon"]
        if self.data.get("target") == _EVERY_COLUMN and not horizon:
            raise forms.ValidationError(_("Say how many periods of each series to hold out."))
        return horizon

    def plan(self) -> Plan:
        own = self.target_fields.names
        chosen = {name: value for name, value in self.cleaned_data.items() if name not in own}
        chosen |= {"sources": self.sources, **self.reading}
        earlier = self.earlier or Plan()
        if earlier.sources != self.sources:
            chosen.setdefault("target", "")  # other own files name their own
        if self.test and "solution" not in self.sources:
            chosen["outcomes"] = Outcomes.NOW if self.test.has_values(chosen["target"]) else Outcomes.LATER
        if not (for_each := self.target_fields.chosen()):
            return earlier.choosing(**chosen)
        if "target" not in self.fields:
            return earlier.choosing(**chosen, **for_each)
        # They are for the targets that the page showed, and follow them by name.
        return earlier.choosing(metric=chosen["metric"], **for_each).choosing(**chosen)


class SplitForm(Form):
    """The check-up's one control: which question the split asks."""

    split = forms.TypedChoiceField(coerce=Split, widget=forms.RadioSelect)

    def __init__(self, *posted: Any, made: SplitSummary, kind: Kind) -> None:
        super().__init__(*posted, initial={"split": made.split})
        by_row = Split(made.split) if not Split(made.split).needs_column else Split.ROWS.for_kind(kind)
        choices = [
            *([(Split.GROUP, _("New units"))] if made.units else []),
            *([(Split.TIME, _("Future periods"))] if made.periods else []),
            (by_row, _("Rows drawn at random, which students can partly look up")),
        ]
        self.set_choices("split", choices)
        is_panel = made.units and made.periods
        self.fields["split"].label = _("New units, or future periods?") if is_panel else _("What to predict")


def _initial(plan: Plan, table: Table, scored: Table) -> dict[str, Any]:
    """The API takes a column's name in any case, and a select needs it as spelled in the file."""
    recipe = plan.recipe
    columns = {name: scored.find(column := getattr(recipe, name)) or column for name in OPTIONAL_COLUMNS}
    return {
        **plan.values,
        **columns,
        "target": _EVERY_COLUMN if recipe.is_wide and plan.is_one_table else table.find(recipe.target),
        **{
            each: [
                found for name in getattr(recipe, each) if (found := table.find(name) or scored.find(name))
            ]
            for each in _COLUMN_LISTS
        },
        "metric": "" if plan.metric == COMBINED else plan.metric,
        "more_targets": list(filter(None, map(table.find, recipe.more_targets))),
        "seed": None,
    }
