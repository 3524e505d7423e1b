"""Choices for simulated data: a generator, a model to redraw from, or a lab."""

from typing import Any

from django import forms

from competition.hosting.plan import Plan, Source
from competition.simulations.actions import blank_plan
from competition.simulations.origins import Generated, Redrawn
from competition.web.forms.base import Form
from competition.web.forms.plan import metric_choices
from scoring.reading import Table
from scoring.simulation import GENERATORS, LAB_ROWS, NOISE, REDRAW_MODELS


class _NoiseForm(Form):
    noise = forms.FloatField(
        label="Noise level",
        initial=NOISE.default,
        min_value=NOISE.least,
        max_value=NOISE.most,
        help_text=f"From {NOISE.least} to {NOISE.most}. The higher, the harder the signal is to find.",
    )


class _DrawingForm(Form):
    metric = forms.ChoiceField(
        choices=lambda: [("", "Squared error, or Brier for two classes"), *metric_choices()[1:]],
        required=False,
    )
    seed = forms.IntegerField(
        required=False,
        min_value=0,
        max_value=2**128 - 1,
        widget=forms.TextInput,
        help_text="Leave it empty for a secret one. Whoever guesses the seed has the truth and every label.",
    )

    def plan(self) -> Plan:
        return blank_plan(self.cleaned_data["seed"], self.cleaned_data["metric"])


class GeneratorForm(_NoiseForm, _DrawingForm):
    rows = forms.IntegerField(label="Rows in all")

    def __init__(self, *posted: Any, generator: str) -> None:
        super().__init__(*posted)
        self.generator, rows = generator, GENERATORS[generator].rows
        self.initial = {"rows": rows.default}
        self.fields[
            "rows"
        ].help_text = f"From {rows.least:,} to {rows.most:,}. Four in five are for training."
        self.fields["rows"].widget.attrs |= {"min": rows.least, "max": rows.most}

    def origin(self) -> Generated:
        return Generated(self.generator, self.cleaned_data["rows"], self.cleaned_data["noise"])


class TableForm(Form):
    table = forms.FileField(label="Your table", allow_empty_file=True)


class RedrawForm(_DrawingForm):
    target = forms.ChoiceField(help_text="A number, or two classes. Its values are replaced by new draws.")
    model = forms.ChoiceField(
        label="True model",
        choices=REDRAW_MODELS,
        help_text="Students who use the same kind will tend to win.",
    )
    drop = forms.MultipleChoiceField(
        label="Columns to leave out",
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="Leave out whatever was computed from the original outcome.",
    )
    positive = forms.CharField(
        label="Positive class", required=False, empty_value=None, help_text="Empty: Podium chooses."
    )

    def __init__(self, *posted: Any, source: Source, table: Table) -> None:
        super().__init__(*posted)
        self.source, columns = source, [(name, name) for name in table.names]
        for name, choices in (("target", [("", "Choose…"), *columns]), ("drop", columns)):
            field = self.fields[name]
            assert isinstance(field, forms.ChoiceField)
            field.choices = choices

    def origin(self) -> Redrawn:
        chosen = self.cleaned_data
        return Redrawn(self.source, chosen["target"], chosen["model"], chosen["positive"], chosen["drop"])


class LabForm(_NoiseForm):
    title = forms.CharField(initial="Bias and variance")
    generator = forms.ChoiceField(
        label="Data",
        choices={name: generator.title for name, generator in GENERATORS.items()},
        initial="curve",
        help_text="With one variable, students see their fits as curves.",
    )
    rows = forms.IntegerField(
        label="Rows in each training set",
        initial=LAB_ROWS.default,
        min_value=int(LAB_ROWS.least),
        max_value=int(LAB_ROWS.most),
        help_text="Fewer rows, more variance. For motor claims use 1,000 or more.",
    )


class AttemptForm(Form):
    file = forms.FileField(label="Your predictions", allow_empty_file=True)
    method = forms.CharField(required=False, max_length=100, help_text="A short name, such as “Degree 3”.")
