from typing import Any

from django import forms

from competition.baselines.queries import suitable_baselines
from competition.courses.access import CourseAccess
from competition.hosting.models import Competition
from competition.hosting.plan import Plan
from competition.leagues.access import LeagueAccess
from competition.leagues.models import LEAGUE_SETTINGS, MAX_ROUNDS
from competition.rounds.making import USUAL_DAYS, can_be_cut, usual_days
from competition.rounds.outcomes import rounds_awaiting
from competition.web.forms.base import EditForm, FileField, Form
from competition.web.forms.cloning import ShiftField
from competition.web.forms.plan import FilesForm
from competition.web.forms.settings import SettingsForm
from scoring.language import _
from scoring.reading.wording import listing


class StartLeagueForm(SettingsForm):
    settings = {name: LEAGUE_SETTINGS[name] for name in ("title", "rank_by")}

    cut_into = forms.IntegerField(
        label=_("Rounds to cut it into"),
        required=False,
        min_value=2,
        max_value=MAX_ROUNDS,
        help_text=_("Empty: it stays whole, and you bring each round's data."),
    )
    horizon = forms.IntegerField(label=_("Periods in each round"), min_value=1)
    days = forms.IntegerField(label=_("Days between deadlines"), min_value=1, initial=USUAL_DAYS)

    def __init__(self, *posted: Any, first: Competition) -> None:
        horizon = Plan.of(first.scoring).recipe.horizon or 1
        super().__init__(*posted, initial={"title": first.title, "horizon": horizon})
        if not can_be_cut(first):
            self.fields = {name: self.fields[name] for name in self.settings}


class LeagueSettingsForm(EditForm, SettingsForm):
    settings = LEAGUE_SETTINGS

    baseline = forms.ChoiceField(
        label=settings["baseline"].label, help_text=settings["baseline"].help, required=False
    )

    def __init__(self, *posted: Any, access: LeagueAccess) -> None:
        super().__init__(*posted, initial=dict(vars(access.league)))
        first = access.rounds[0].competition
        models = suitable_baselines(first) if first.scoring.dataset.is_ready else []
        self.set_choices("baseline", [("", _("Automatic")), *((one.name, one.title) for one in models)])


class NextRoundForm(Form):
    """Puts first the kind of files that the last round was made from."""

    def __init__(self, *posted: Any, access: LeagueAccess) -> None:
        super().__init__(*posted)
        last = access.rounds[-1].competition
        plan = Plan.of(last.scoring)
        self.roles = [role for role in FilesForm.base_fields if role in plan.sources]
        for role, field in FilesForm.base_fields.items():
            self.fields[role] = FileField(label=field.label, help_text=field.help_text, required=False)
        if cut := plan.recipe.test_from:
            self.fields["test_from"] = forms.CharField(
                label=_("First date of the test rows"), max_length=40, help_text=_("It was {date}.", date=cut)
            )
        self.fields["days"] = ShiftField(last, _("Date of the deadline"), usual_days(access))
        if awaiting := rounds_awaiting(access):
            self.fields["outcomes"] = forms.BooleanField(
                label=_(
                    "Take the outcomes of {rounds} from this data",
                    rounds=listing([str(one.competition) for one in awaiting]),
                ),
                required=False,
                initial=True,
            )
        self.fields["publish"] = forms.BooleanField(
            label=_("Publish it as soon as the round before is over"), required=False, initial=True
        )

    def other_files(self) -> list[forms.BoundField]:
        return [self[role] for role in FilesForm.base_fields if role not in self.roles]

    def usual_fields(self) -> list[forms.BoundField]:
        return [field for field in self if field not in self.other_files()]


class LeagueCloneForm(Form):
    course = forms.ChoiceField(label=_("Into the course"))

    def __init__(self, *posted: Any, first: Competition, courses: list[CourseAccess]) -> None:
        super().__init__(*posted)
        self.set_choices("course", ((each.course.slug, each.course.name) for each in courses))
        self.fields["days"] = ShiftField(first, _("New date of the first deadline ({first})", first=first))
