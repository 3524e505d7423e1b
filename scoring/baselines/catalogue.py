"""The baselines on offer, from the simplest to the most flexible."""

from dataclasses import dataclass, replace

from scoring.baselines.decisions import Goal
from scoring.faults import Fault, Refusal
from scoring.language import _
from scoring.metrics import Metric
from scoring.reading.wording import listing, quote
from scoring.task import Kind, Task


@dataclass(frozen=True)
class Baseline:
    name: str
    title: str
    lesson: str
    default: bool = False
    kinds: frozenset[Kind] = frozenset(Kind)
    is_forecast: bool = False  # made from each series' own past, so it needs a split by time
    series_title: str = ""  # of a regression that is fitted to each series, where there is nothing else

    def suits(self, task: Task, metric: Metric) -> bool:
        pairs = zip(task.each, metric.each, strict=True)
        return all(each.kind in self.kinds and each.kind in term.needs for each, term in pairs)

    def is_offered(self, goal: Goal) -> bool:
        structure = goal.structure
        if not self.suits(goal.task, goal.metric):
            return False
        if not self.is_forecast:
            return bool(self.series_title) or not goal.is_bare_panel
        has_season = self.name != "seasonal_naive" or structure.horizon or structure.season_length > 1
        return bool(structure.by_time and structure.time_columns and has_season)

    def is_default(self, goal: Goal | None) -> bool:
        """Whether publishing fits it, unless staff choose otherwise."""
        return self.default and not (self.is_forecast and not (goal and goal.structure.horizon))

    def is_by_series(self, goal: Goal) -> bool:
        return self.is_forecast or bool(self.series_title and goal.is_bare_panel)

    def title_for(self, goal: Goal) -> str:
        """The title for a board, where the task and the metric are known."""
        if self.series_title and goal.is_bare_panel:
            return self.series_title
        if self.name != "linear":
            return self.title
        pairs = zip(goal.task.each, goal.metric.each, strict=True)
        titles = {replace(goal, task=task, metric=metric).linear_title for task, metric in pairs}
        return titles.pop() if len(titles) == 1 else self.title


_ALL = (
    Baseline(
        "constant",
        _("Constant"),
        _("It predicts the same whatever a row holds, so a model that can't beat it has learnt nothing."),
        default=True,
        series_title=_("Series mean"),
    ),
    Baseline(
        "naive",
        _("Naive"),
        _("It repeats each series' last value, which is the best forecast of a random walk."),
        default=True,
        is_forecast=True,
    ),
    Baseline(
        "seasonal_naive",
        _("Seasonal naive"),
        _("It repeats each series' last season, which is hard to beat where seasons are strong."),
        default=True,
        is_forecast=True,
    ),
    Baseline(
        "drift",
        _("Drift"),
        _("It extends the line from each series' first value to its last: a trend, but no season."),
        kinds=frozenset({Kind.REGRESSION}),
        is_forecast=True,
    ),
    Baseline(
        "smoothing",
        _("Exponential smoothing"),
        _("It tracks each series' level, trend and season, and trusts recent values the most."),
        is_forecast=True,
    ),
    Baseline(
        "autoregression",
        _("Autoregression"),
        _("It regresses each series on its own past, and feeds each forecast into the next."),
        is_forecast=True,
    ),
    Baseline(
        "linear",
        _("Linear model"),
        _("It gives each variable one slope, which is easy to read but misses curves and interactions."),
        default=True,
        series_title=_("Trend and season"),
    ),
    Baseline(
        "ridge",
        _("Ridge"),
        _("It shrinks every slope towards zero, accepting a little bias in return for less variance."),
    ),
    Baseline(
        "lasso",
        _("Lasso"),
        _("It shrinks some slopes to exactly zero, so it chooses variables as it fits them."),
    ),
    Baseline(
        "lda",
        _("Linear discriminant analysis"),
        _("It treats each class as a normal cloud of the same shape, and turns that round with Bayes' rule."),
        kinds=frozenset({Kind.BINARY, Kind.MULTICLASS}),
    ),
    Baseline(
        "additive",
        _("Additive splines"),
        _("It gives each variable its own smooth curve and adds them up: curvature, but no interactions."),
    ),
    Baseline(
        "tree",
        _("Decision tree"),
        _("It asks yes-or-no questions, which finds interactions but changes a lot from sample to sample."),
    ),
    Baseline(
        "forest",
        _("Random forest"),
        _("It averages many unpruned trees, which cuts their variance but may leave it badly calibrated."),
    ),
    Baseline(
        "boosting",
        _("Gradient boosting"),
        _(
            "It adds small trees that each correct the errors so far, and overfits if it isn't stopped in "
            "time."
        ),
    ),
    Baseline(
        "svm",
        _("Support vector machine"),
        _("It predicts from likeness to training rows, and needs Platt scaling to give probabilities."),
    ),
    Baseline(
        "network",
        _("Neural network"),
        _("It builds its own variables in a hidden layer, and needs plenty of rows to do that well."),
    ),
)
BASELINES = {baseline.name: baseline for baseline in _ALL}


def get_baseline(name: str) -> Baseline:
    if name not in BASELINES:
        choices = listing(list(BASELINES), len(BASELINES))
        raise Refusal(
            Fault(
                "unknown_baseline",
                _("There is no baseline {name}. There are {choices}.", name=quote(name), choices=choices),
            )
        )
    return BASELINES[name]
