"""Cross-validated tuning within a budget of work, which decides how many rows and settings to use."""

from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import accumulate

import numpy as np

from scoring.arrays import Floats
from scoring.baselines.costs import Cost, ProblemSize
from scoring.baselines.decisions import Goal
from scoring.baselines.features import Design
from scoring.baselines.learning import FittedModel, Learner
from scoring.baselines.models import MODELS
from scoring.baselines.sampling import FOLDS, folds_of, shuffled
from scoring.language import _
from scoring.shapes import Rule

_FIRST_ROWS = 300
_MAX_CELLS = 30_000_000
_MAX_SCORED = 100_000
_SPLINE_COLUMNS = 14
_MIN_EFFORT = 0.1
# Shares of the budget that is left at each stage. They leave room for costs that were underestimated.
_PREDICTION, _SEARCH, _FINAL_FIT = 0.2, 0.5, 0.7


@dataclass(frozen=True, eq=False)
class Trial:
    """One setting's cross-validation."""

    setting: tuple[float, ...]
    score: float | None
    rule: Rule
    rule_text: str


@dataclass(frozen=True, eq=False)
class Tuned:
    fit: FittedModel
    trial: Trial
    training_score: float | None
    parameters: int | None
    rows: int
    text: str


class Search:
    def __init__(self, name: str, design: Design, y: Floats, goal: Goal, seed: int) -> None:
        self.design, self.y, self.goal = design, y, goal
        self.learner = Learner(MODELS[name], len(goal.task.classes), design.continuous, seed)
        self.order = shuffled(y, bool(goal.task.classes), seed)
        self.width = len(design.labels)
        width = self.width + (_SPLINE_COLUMNS * len(design.continuous) if name == "additive" else 0)
        self.most = min(len(self.order), _MAX_CELLS // max(width, 1))
        self.least = min(self.most, _FIRST_ROWS)

    def run(self, budget: float, rows_to_predict: int) -> Tuned:
        settings = self.learner.model.settings
        self.learner = replace(self.learner, effort=self._effort(budget, rows_to_predict))
        budget -= min(self._cost(settings[0]).predicting(rows_to_predict), budget / 2)
        search_rows = self._affordable(lambda rows: self._search_costs(rows)[-1], _SEARCH * budget)
        spent = self._search_costs(search_rows)
        tried = max(bisect_right(spent, _SEARCH * budget), 1)
        x, y = self._sample(search_rows)
        trials = [self._cross_validate(x, y, setting) for setting in settings[:tried]]
        best = min(trials, key=lambda trial: self.goal.badness(trial.score))
        rows = self._affordable(self._cost(best.setting).fitting, _FINAL_FIT * (budget - spent[tried - 1]))
        x, y = self._sample(rows)
        fit = self.learner.fit(x, self.goal.outcome(y), best.setting)
        scored = slice(max(min(rows_to_predict // 4, _MAX_SCORED), search_rows))
        training_score = self.goal.score(y[scored], best.rule(fit.predict(x[scored])))
        parameters = None if fit.estimator is None else self.learner.model.parameters(fit.estimator)
        text = "; ".join(filter(None, (fit.text, best.rule_text))) + "."
        return Tuned(
            fit, best, training_score, parameters, rows, text + self._cuts(rows, search_rows, trials)
        )

    def _sample(self, rows: int) -> tuple[Floats, Floats]:
        return self.design.matrix(self.order[:rows]), self.y[self.order[:rows]]

    def _cost(self, setting: tuple[float, ...]) -> Cost:
        learner = self.learner
        shape = ProblemSize(self.width, len(learner.continuous), learner.classes, learner.effort)
        return learner.model.cost(shape, *setting)

    def _effort(self, budget: float, rows_to_predict: int) -> float:
        """The share of its full size at which the model can be tried on the fewest rows, and applied."""
        cost = self._cost(self.learner.model.settings[0])
        for_prediction = _PREDICTION * budget / cost.predicting(max(rows_to_predict, 1))
        for_search = _SEARCH * budget / self._search_costs(self.least)[0]
        return float(np.clip(min(for_prediction, for_search), _MIN_EFFORT, 1))

    def _search_costs(self, rows: int) -> list[float]:
        """The running total, setting by setting, of cross-validating on so many rows."""
        costs = map(self._cost, self.learner.model.settings)
        return list(accumulate(FOLDS * c.fitting(rows - rows / FOLDS) + c.predicting(rows) for c in costs))

    def _affordable(self, cost_of: Callable[[int], float], allowed: float) -> int:
        """The most rows whose cost is within what is allowed."""
        return self.least + bisect_right(range(self.least + 1, self.most + 1), allowed, key=cost_of)

    def _cross_validate(self, x: Floats, y: Floats, setting: tuple[float, ...]) -> Trial:
        classes = self.learner.classes
        folds = folds_of(y, bool(classes))
        raw = np.empty((len(y), classes) if classes else len(y))
        for fold in np.unique(folds):
            held = folds == fold
            raw[held] = self.learner.fit(x[~held], self.goal.outcome(y[~held]), setting).predict(x[held])
        rule, text = self.goal.rule(y, raw)
        return Trial(setting, self.goal.cv_score(y, rule(raw), folds), rule, text)

    def _cuts(self, rows: int, search_rows: int, trials: list[Trial]) -> str:
        total, settings = len(self.order), len(self.learner.model.settings)
        cuts = {
            _("fitted on {rows:,} of {total:,} rows", rows=rows, total=total): rows < total,
            _("cross-validated on {rows:,} rows", rows=search_rows): search_rows < total,
            _("tried {tried} of {settings} settings", tried=len(trials), settings=settings): len(trials)
            < settings,
        }
        made = ", ".join(text for text, applies in cuts.items() if applies)
        return " " + _("To keep within its budget and memory: {cuts}.", cuts=made) if made else ""
