from django import forms

from competition.web.forms.base import Form
from scoring.language import _


class OverrideForm(Form):
    points = forms.FloatField(
        label=_("Points"), min_value=0, help_text=_("Replaces the whole grade, late penalty included.")
    )
    reason = forms.CharField(
        label=_("Reason"), max_length=500, help_text=_("The student sees this with the released grade.")
    )
