from django import forms

from competition.web.forms.base import Form
from scoring.language import _


class ReviewForm(Form):
    note = forms.CharField(
        label=_("Note"),
        required=False,
        widget=forms.Textarea({"rows": 4}),
        help_text=_("Only staff see it, and it stays when the check is run again."),
    )
