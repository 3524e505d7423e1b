"""Choices for simulated data: a generator, a model to redraw from, or a lab."""

from typing import Any

from django import forms

from competition.hosting.plan import PLAN_SETTINGS, Plan, Source
from competition.simulations.origins import GeneratorOrigin, RedrawOrigin
from competition.web.forms.base import FileField, Form
from competition.web.forms.metrics import metric_choices
from competition.web.forms.plan import column_choices
from competition.web.forms.settings import form_field
from scoring.language import _
from scoring.metrics import Metric, all_metrics
from scoring.reading import Table
from scoring.simulation import GENERATORS, LAB_ROWS, NOISE, REDRAW_MODELS


def _suits_drawn_rows(metric: Metric) -> bool:
    """They form no series, and this form asks for no formula."""
    return not (metric.inputs or any(parameter.is_required for parameter in metric.parameters))


class _NoiseForm(Form):
    noise = forms.FloatField(
        label=_("Noise level"),
        initial=NOISE.default,
        min_value=NOISE.least,
        max_value=NOISE.most,
        help_text=_(
            "From {least} to {most}. The higher, the harder the signal is to find.",
            least=NOISE.least,
            most=NOISE.most,
        ),
    )


class _DrawingForm(Form):
    metric = forms.ChoiceField(
        label=_("Metric"),
        choices=lambda: metric_choices(
            _("Automatic: MSE, or Brier for classes"),
            filter(_suits_drawn_rows, all_metrics()),
        ),
        required=False,
    )
    seed = form_field(
        PLAN_SETTINGS["seed"],
        help_text=_(
            "Leave it empty for a secret one. Whoever guesses the seed has the truth and every label."
        ),
    )

    def plan(self) -> Plan:
        return Plan().choosing(seed=self.cleaned_data["seed"], metric=self.cleaned_data["metric"])


class GeneratorForm(_NoiseForm, _DrawingForm):
    rows = forms.IntegerField(label=_("Rows in all"))

    def __init__(self, *posted: Any, generator: str) -> None:
        super().__init__(*posted)
        self.generator, rows = generator, GENERATORS[generator].rows
        self.initial = {"rows": rows.default}
        self.fields["rows"].help_text = _(
            "From {least:,} to {most:,}. Four in five are for training.", least=rows.least, most=rows.most
        )
        self.fields["rows"].widget.attrs |= {"min": rows.least, "max": rows.most}

    def origin(self) -> GeneratorOrigin:
        return GeneratorOrigin(self.generator, self.cleaned_data["rows"], self.cleaned_data["noise"])


class TableForm(Form):
    table = FileField(label=_("Your table"))


class RedrawForm(_DrawingForm):
    target = form_field(
        PLAN_SETTINGS["target"],
        required=True,
        help_text=_("A number, or two classes. Its values are replaced by new draws."),
    )
    model = forms.ChoiceField(
        label=_("True model"),
        choices=REDRAW_MODELS,
        help_text=_("Students who use the same kind will tend to win."),
    )
    drop = form_field(
        PLAN_SETTINGS["drop"], help_text=_("Leave out whatever was computed from the original outcome.")
    )
    positive = form_field(PLAN_SETTINGS["positive"], help_text=_("Empty: Podium chooses."))

    def __init__(self, *posted: Any, source: Source, table: Table) -> None:
        super().__init__(*posted)
        self.source = source
        self.set_choices("target", column_choices(table, _("Choose…")))
        self.set_choices("drop", column_choices(table))

    def origin(self) -> RedrawOrigin:
        chosen = self.cleaned_data
        return RedrawOrigin(
            self.source, chosen["target"], chosen["model"], chosen["positive"], chosen["drop"]
        )


class LabForm(_NoiseForm):
    title = forms.CharField(label=_("Title"), initial=_("Bias and variance"))
    generator = forms.ChoiceField(
        label=_("Data"),
        choices={name: generator.title for name, generator in GENERATORS.items()},
        initial="curve",
        help_text=_("With one variable, students see their fits as curves."),
    )
    rows = forms.IntegerField(
        label=_("Rows in each training set"),
        initial=LAB_ROWS.default,
        min_value=int(LAB_ROWS.least),
        max_value=int(LAB_ROWS.most),
        help_text=_("Fewer rows, more variance. For motor claims use 1,000 or more."),
    )


class AttemptForm(Form):
    file = FileField(label=_("Your predictions"))
    method = forms.CharField(
        label=_("Method"), required=False, max_length=100, help_text=_("A short name, such as “Degree 3”.")
    )
