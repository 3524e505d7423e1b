from django import forms

from competition.baselines.actions import DEFAULT_SECONDS, MAX_SECONDS, MIN_SECONDS
from competition.web.forms.base import Form
from scoring.language import _


class FitForm(Form):
    name = forms.CharField(required=False)  # from the button; none means all
    seconds = forms.IntegerField(
        label=_("Time budget for each, in seconds"),
        initial=DEFAULT_SECONDS,
        min_value=MIN_SECONDS,
        max_value=MAX_SECONDS,
        help_text=_(
            "On a large table, a model tries fewer settings or uses fewer rows to keep to it, and says so. "
            "A busy machine takes longer, and gives the same result."
        ),
    )
    hidden = forms.BooleanField(label=_("Hide new ones from students"), required=False)
