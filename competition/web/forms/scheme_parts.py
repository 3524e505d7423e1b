"""A form for each kind of part. Lists, such as tiers, are rows of fields with a spare row or two."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass
from datetime import datetime
from typing import Any, ClassVar
from zoneinfo import ZoneInfo

from django import forms
from pydantic import ValidationError

from competition.grading import scheme
from competition.leaderboards.boards import BoardKind
from competition.web.forms.base import Form, LocalTimeField, PercentField
from scoring.language import _

_SPARE_ROWS = 2


@dataclass(frozen=True)
class SchemeContext:
    """What the fields need to know of the competition."""

    baselines: Mapping[scheme.BaselineName, str]  # with their labels
    arrived: Mapping[str, str]  # what an awaited title has come to mean, both by `baseline_value`
    zone: ZoneInfo
    saved_times: Mapping[str, datetime]  # by how they are typed
    is_league: bool
    hand_ins: Mapping[int, str]  # their titles, by id


def baseline_value(ref: scheme.BaselineName) -> str:
    """A standard model's value is the same before and after it is fitted."""
    return ref.name or str(ref.submission or f"{'upload' if ref.awaits_upload else 'title'}:{ref.title}")


class _BaselineField(forms.ChoiceField):
    def set_context(self, context: SchemeContext) -> None:
        self.refs, self.arrived = {baseline_value(ref): ref for ref in context.baselines}, context.arrived
        self.choices = [("", ""), *((value, context.baselines[ref]) for value, ref in self.refs.items())]

    def prepare_value(self, value: Any) -> Any:
        """An awaited baseline may have been uploaded since the page was shown."""
        return self.arrived.get(value, value)

    def clean(self, value: Any) -> scheme.BaselineName | None:
        return self.refs.get(super().clean(self.prepare_value(value)))


class _HandInField(forms.TypedChoiceField):
    def set_context(self, context: SchemeContext) -> None:
        self.required = context.is_league
        new = [] if context.is_league else [("", _("A new one, due with the predictions"))]
        self.choices = [*context.hand_ins.items(), *new]


class _TimeField(LocalTimeField):
    def set_context(self, context: SchemeContext) -> None:
        self.set_zone(context.zone)
        self.saved_times = context.saved_times

    def clean(self, value: Any) -> datetime | None:
        """A time that was left alone stays as it is, to the second."""
        return self.saved_times.get(value) or self.unambiguous(super().clean(value))


def _share(label: str) -> PercentField:
    return PercentField(label=_("{label} (%)", label=label), min_value=0, max_value=100)


def _tick(label: str, **options: Any) -> forms.BooleanField:
    return forms.BooleanField(label=label, required=False, **options)


_BOARDS = [(BoardKind.PRIVATE, _("Private")), (BoardKind.PUBLIC, _("Public"))]


class PartForm(Form):
    """One part's form. It is always bound, to what was typed or a saved part, so the preview agrees."""

    model: ClassVar[type[scheme.Part]]
    label: ClassVar[str]
    purpose: ClassVar[str]
    list_name: ClassVar[str] = ""
    columns: ClassVar[dict[str, forms.Field]] = {}  # of that list's rows
    optional_columns: ClassVar[tuple[str, ...]] = ()
    do_not_call_in_templates = True

    title = forms.CharField(label=_("Title"), max_length=scheme.MAX_TITLE_LENGTH)
    points = forms.FloatField(label=_("Points"), min_value=0.01, max_value=scheme.MAX_POINTS)
    is_bonus = _tick(_("A bonus, on top of the other parts"))

    def __init__(self, data: Mapping[str, Any], prefix: str, context: SchemeContext) -> None:
        super().__init__(data, prefix=prefix, use_required_attribute=False)
        self.kind: str = self.model.model_fields["kind"].default
        self.part: scheme.Part | None = None
        for name in ("board", "lift_near_ties") if context.is_league else ():
            self.fields.pop(name, None)  # a league has one standing, with no test of differences
        self.singles = list(self.fields)
        self.filled = [row for row in range(scheme.MAX_STEPS) if self._is_filled(row)]
        self.row_count = min(max(self.filled, default=-1) + 1 + _SPARE_ROWS, scheme.MAX_STEPS)
        for row in range(self.row_count):
            for column, field in deepcopy(self.columns).items():
                field.required = row in self.filled and column not in self.optional_columns
                self.fields[f"{column}_{row}"] = field
        for field in self.fields.values():
            if isinstance(field, _BaselineField | _TimeField | _HandInField):
                field.set_context(context)

    def _is_filled(self, row: int) -> bool:
        return any(self.data.get(self.add_prefix(f"{column}_{row}")) for column in self.columns)

    def plain_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in self.singles if self[name].widget_type != "checkbox"]

    def ticks(self) -> list[forms.BoundField]:
        ticks = [self[name] for name in self.singles if self[name].widget_type == "checkbox"]
        return sorted(ticks, key=lambda field: field.name == "is_bonus")

    def rows(self) -> list[list[forms.BoundField]]:
        rows = range(self.row_count if self.columns else 0)
        return [[self[f"{column}_{row}"] for column in self.columns] for row in rows]

    def clean(self) -> None:
        if self.errors:
            return
        values = {name: self.cleaned_data[name] for name in self.singles}
        if self.list_name:
            if not self.filled:
                raise forms.ValidationError(_("Fill in at least one row."))
            values[self.list_name] = [
                {column: self.cleaned_data[f"{column}_{row}"] for column in self.columns}
                for row in self.filled
            ]
        try:
            self.part = self.model.model_validate(values)
        except ValidationError as error:
            raise forms.ValidationError([f"{fault['msg']}." for fault in error.errors()]) from None


class TiersForm(PartForm):
    model: ClassVar[type[scheme.Part]] = scheme.Tiers
    label, list_name = _("Tiers at baselines or fixed scores"), "tiers"
    purpose = _("Each baseline beaten, or score reached, is worth a share of the points; the highest counts.")
    columns = {
        "baseline": _BaselineField(label=_("Baseline")),
        "score": forms.FloatField(label=_("Or a score")),
        "share": _share(_("Earns")),
    }
    optional_columns = ("baseline", "score")

    board = forms.ChoiceField(label=_("Scores"), choices=_BOARDS)
    floor = _share(_("If it passes no tier"))
    matching_counts = _tick(_("Matching a baseline is enough"))


class LineForm(PartForm):
    model: ClassVar[type[scheme.Part]] = scheme.Line
    label = _("Line from baseline to best")
    purpose = _("Points rise in a straight line from a baseline's score to the best in the class.")

    board = forms.ChoiceField(label=_("Scores"), choices=_BOARDS)
    baseline = _BaselineField(label=_("Baseline"))
    at_baseline = _share(_("At the baseline"))
    floor = _share(_("If it is worse"))


class CurveForm(PartForm):
    model, label = scheme.Curve, _("Curve between two percentiles")
    purpose = _("Points rise in a straight line from one percentile of the teams' scores to another.")

    low_percentile = forms.FloatField(label=_("Lower percentile"), min_value=0, max_value=100)
    at_low = _share(_("At or below it"))
    high_percentile = forms.FloatField(label=_("Upper percentile"), min_value=0, max_value=100)
    at_high = _share(_("At or above it"))
    board = forms.ChoiceField(label=_("Scores"), choices=_BOARDS)


class MeanAndSpreadForm(PartForm):
    model, label = scheme.MeanAndSpread, _("Curve with a set mean and spread")
    purpose = _("The teams' scores are moved and stretched to the mean and standard deviation that you set.")

    mean = _share(_("Mean"))
    spread = _share(_("Standard deviation"))
    floor = _share(_("At least"))
    board = forms.ChoiceField(label=_("Scores"), choices=_BOARDS)


class CapForm(Form):
    cap = forms.FloatField(
        label=_("The most points that anyone gets"),
        required=False,
        min_value=0.01,
        max_value=scheme.MAX_PARTS * scheme.MAX_POINTS,
        help_text=_("Empty: bonuses and personal adjustments can take a grade past what it is out of."),
    )


_UNTIL = _TimeField(
    label=_("Until"),
    required=False,
    help_text=_("Leave it empty to count solo submissions until the deadline."),
)


class SoloTiersForm(TiersForm):
    model, label = scheme.SoloTiers, _("Solo period, in tiers")
    purpose = _("Tiers, for what each student submits before joining a team.")
    until = _UNTIL


class SoloLineForm(LineForm):
    model, label = scheme.SoloLine, _("Solo period, on a line")
    purpose = _("A line, for what each student submits before joining a team.")
    until = _UNTIL


class BandsForm(PartForm):
    model, label, list_name = scheme.Bands, _("Bands of private rank"), "bands"
    purpose = _("Teams in the same stretch of the private leaderboard earn the same share.")
    columns = {
        "up_to": forms.FloatField(label=_("Down to (rank, or % of teams)")),
        "share": _share(_("Earns")),
    }

    floor = _share(_("Below the last band"))
    in_percent = _tick(_("Bands end at a percentage of the teams, not a rank"))
    lift_near_ties = _tick(
        _("A team that can't be told from the last team of the band above joins that band"),
        help_text=_("Scores are often too close to tell apart, so this can lift most of a class."),
    )


class TakingPartForm(PartForm):
    model, label, list_name = scheme.TakingPart, _("Taking part by set dates"), "dates"
    purpose = _("Submitting by each date earns an equal share, whatever the score.")
    columns = {
        "by": _TimeField(label=_("Before")),
        "submissions": forms.IntegerField(label=_("Submissions"), min_value=1),
    }

    own_only = _tick(_("Each person must submit, not just their team"))
    since_previous = _tick(_("Count only submissions since the date before"))


class MarkedForm(PartForm):
    model, label = scheme.Marked, _("Marked hand-in")
    purpose = _("Staff mark a report, code or other file. The hand-in sets its deadline and late rule.")
    hand_in = _HandInField(label=_("Hand-in"), coerce=int, empty_value=None)


PART_FORMS: dict[str, type[PartForm]] = {
    form.model.model_fields["kind"].default: form
    for form in (
        TiersForm,
        LineForm,
        CurveForm,
        MeanAndSpreadForm,
        BandsForm,
        SoloLineForm,
        SoloTiersForm,
        TakingPartForm,
        MarkedForm,
    )
}
