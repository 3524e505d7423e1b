from django import forms

from competition.web.forms.base import Form


class ReviewForm(Form):
    note = forms.CharField(
        required=False,
        widget=forms.Textarea({"rows": 4}),
        help_text="Only staff see it, and it stays when the check is run again.",
    )
