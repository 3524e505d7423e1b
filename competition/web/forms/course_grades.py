from typing import Any

from django import forms

from competition.grading.course_scheme import MAX_DROPPED, MAX_GRACE_DAYS, CourseRules, Item
from competition.grading.scheme import MAX_POINTS
from competition.web.forms.base import Form
from scoring.language import _


class CourseRulesForm(Form):
    drop_lowest = forms.IntegerField(
        label=_("Lowest grades dropped"),
        min_value=0,
        max_value=MAX_DROPPED,
        help_text=_(
            "For each student, among those that can be dropped. The rest of those take over the weight. One "
            "always counts, and so does a disqualification."
        ),
    )
    grace_days = forms.IntegerField(
        label=_("Grace days"),
        min_value=0,
        max_value=MAX_GRACE_DAYS,
        help_text=_(
            "Free late days for each student, spent on predictions and hand-ins in order of deadline. They "
            "work only within a late period."
        ),
    )

    def __init__(self, *posted: Any, items: list[Item], rules: CourseRules) -> None:
        self.items = {"{}_{}".format(*one.key, one.subject.pk): one for one in items}
        current: dict[str, Any] = {"drop_lowest": rules.drop_lowest, "grace_days": rules.grace_days}
        added: dict[str, forms.Field] = {}
        for name, item in self.items.items():
            added[f"weight_{name}"] = forms.FloatField(
                label=_("Weight of {title}", title=item.subject),
                required=False,
                show_hidden_initial=True,
                min_value=0,
                max_value=MAX_POINTS,
            )
            added[f"drop_{name}"] = forms.BooleanField(
                label=_("{title} can be dropped", title=item.subject),
                required=False,
                show_hidden_initial=True,
            )
            current[f"weight_{name}"] = f"{item.weight:.15g}" if rules.weights and item.weight else None
            current[f"drop_{name}"] = item.can_drop
        super().__init__(*posted, current=current)
        self.fields |= added

    def rows(self) -> list[tuple[Item, forms.BoundField, forms.BoundField]]:
        return [(item, self[f"weight_{name}"], self[f"drop_{name}"]) for name, item in self.items.items()]

    def clean(self) -> None:
        is_weighted = any(self.cleaned_data.get(f"weight_{name}") is not None for name in self.items)
        kept = any(
            f"initial-drop_{name}" in self.data and not self.cleaned_data[f"drop_{name}"]
            for name in self.items
        )
        if kept and not is_weighted and not self.errors:
            raise forms.ValidationError(_("To keep one from being dropped, fill in the weights."))

    def rules(self) -> CourseRules:
        typed = self.cleaned_data
        weights = [
            item.key | {"weight": typed[f"weight_{name}"], "can_drop": typed[f"drop_{name}"]}
            for name, item in self.items.items()
            if typed[f"weight_{name}"] is not None
        ]
        return CourseRules.model_validate(
            {"weights": weights, "drop_lowest": typed["drop_lowest"], "grace_days": typed["grace_days"]}
        )
