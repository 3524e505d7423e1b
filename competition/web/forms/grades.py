from collections.abc import Sequence
from typing import Any

from django import forms

from competition.grading.models import TeamReport
from competition.submissions.models import Submission
from competition.web.forms.base import FileField, Form, PercentField
from scoring.language import _


class ReportForm(Form):
    file = FileField(
        label=_("Report or notebook"),
        error_messages={"required": _("Choose a file first.")},
    )

    def __init__(self, *posted: Any, finals: Sequence[Submission], report: TeamReport | None) -> None:
        super().__init__(*posted, initial={"submission": report and report.submission_id})
        self.report = report
        self.fields["submission"] = forms.TypedChoiceField(
            label=_("The final pick that it describes"),
            coerce=int,
            choices=[
                (
                    final.pk,
                    _("No. {number}: {title}", number=final.pk, title=final.description or final.filename),
                )
                for final in finals
            ],
            error_messages={"invalid_choice": _("Your team's final picks have changed. Choose again.")},
        )

    def clean(self) -> None:
        if self.report and self.data.get("shown_report") not in (None, str(self.report.pk)):
            self.refusal_status = 409
            raise forms.ValidationError(
                _(
                    "Your team attached “{filename}” while your page was open, so nothing was saved. Send "
                    "yours again to replace it.",
                    filename=self.report.filename,
                )
            )


class MarkForm(Form):
    share = PercentField(label=_("Mark (%)"), min_value=0, max_value=100)
    comment = forms.CharField(
        label=_("Comment"),
        required=False,
        max_length=2_000,
        widget=forms.Textarea(attrs={"rows": 4}),
        help_text=_("The team sees this with its released grade."),
    )
    report_id = forms.IntegerField(widget=forms.HiddenInput, required=False)


class OverrideForm(Form):
    points = forms.FloatField(
        label=_("Points"), min_value=0, help_text=_("Replaces the whole grade, late penalty included.")
    )
    reason = forms.CharField(
        label=_("Reason"), max_length=500, help_text=_("The student sees this with the released grade.")
    )
