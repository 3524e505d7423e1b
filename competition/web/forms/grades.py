from collections.abc import Sequence
from typing import Any

from django import forms

from competition.submissions.models import Submission
from competition.web.forms.base import Form, PercentField


class ReportForm(Form):
    file = forms.FileField(
        label="Report or notebook", allow_empty_file=True, error_messages={"required": "Choose a file first."}
    )

    def __init__(self, *posted: Any, finals: Sequence[Submission], **options: Any) -> None:
        super().__init__(*posted, **options)
        self.fields["submission"] = forms.TypedChoiceField(
            label="The final pick that it describes",
            coerce=int,
            choices=[
                (final.pk, f"No. {final.pk}: {final.description or final.filename}") for final in finals
            ],
            error_messages={"invalid_choice": "Your team's final picks have changed. Choose again."},
        )


class MarkForm(Form):
    share = PercentField(label="Mark (%)", min_value=0, max_value=100)
    comment = forms.CharField(
        required=False,
        max_length=2_000,
        widget=forms.Textarea(attrs={"rows": 4}),
        help_text="The team sees this with its released grade.",
    )
    report_id = forms.IntegerField(widget=forms.HiddenInput, required=False)


class OverrideForm(Form):
    points = forms.FloatField(min_value=0, help_text="Replaces the whole grade, late penalty included.")
    reason = forms.CharField(max_length=500, help_text="The student sees this with the released grade.")
