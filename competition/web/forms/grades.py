from django import forms

from competition.web.forms.base import Form, PercentField
from scoring.language import _


class OverrideForm(Form):
    points = forms.FloatField(
        label=_("Points"), min_value=0, help_text=_("Replaces the whole grade, late penalty included.")
    )
    reason = forms.CharField(
        label=_("Reason"), max_length=500, help_text=_("The student sees this with the released grade.")
    )


class AdjustmentForm(Form):
    share = PercentField(
        label=_("Change to the points for the team's work (%)"),
        required=False,
        min_value=-100,
        max_value=100,
        help_text=_("Such as -20. Solo parts and the student's own hand-ins stay as they are."),
    )
    points = forms.FloatField(
        label=_("Extra points"), required=False, help_text=_("A negative number takes some off.")
    )
    reason = forms.CharField(
        label=_("Why"), max_length=500, help_text=_("The student sees this with the released grade.")
    )
