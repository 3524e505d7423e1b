"""Cross-validated tuning within a budget of work, which decides how many rows and settings to use."""

from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import accumulate

import numpy as np

from scoring.arrays import Floats
from scoring.baselines.costs import Cost, ProblemSize
from scoring.baselines.decisions import Goal, Loss, Predictor
from scoring.baselines.features import Design
from scoring.baselines.learning import FittedModel, Learner
from scoring.baselines.models import MODELS
from scoring.baselines.sampling import FOLDS, Outcomes, shuffled
from scoring.language import _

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
    predictor: Predictor
    predictor_text: str


@dataclass(frozen=True, eq=False)
class Tuned:
    fit: FittedModel
    trial: Trial
    training_score: float | None
    parameters: int | None
    rows: int
    text: str


class Search:
    def __init__(self, name: str, design: Design, outcomes: Outcomes, goal: Goal, seed: int) -> None:
        self.design, self.outcomes, self.goal = design, outcomes, goal
        # A model that can't aim at quantiles is fitted once, and its errors give them.
        loss = Loss() if goal.loss.levels and not MODELS[name].is_direct(goal.loss) else goal.loss
        self.learner = Learner(MODELS[name], loss, design.continuous, seed)
        self.order = shuffled(outcomes.y, bool(goal.task.classes), seed)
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
        fit = self._fit(x, y, best.setting)
        scored = slice(max(min(rows_to_predict // 4, _MAX_SCORED), search_rows))
        seen = y.take(scored)
        training_score = self.goal.score(seen, best.predictor(fit.predict(x[scored]), seen.exposure))
        parameters = self.learner.count_parameters(fit)
        text = "; ".join(filter(None, (fit.text, best.predictor_text))) + "."
        return Tuned(
            fit, best, training_score, parameters, rows, text + self._cuts(rows, search_rows, trials)
        )

    def _sample(self, rows: int) -> tuple[Floats, Outcomes]:
        return self.design.matrix(self.order[:rows]), self.outcomes.take(self.order[:rows])

    def _fit(self, x: Floats, y: Outcomes, setting: tuple[float, ...]) -> FittedModel:
        return self.learner.fit(x, self.goal.response(y), setting, y.fitting_weights)

    def _cost(self, setting: tuple[float, ...]) -> Cost:
        learner = self.learner
        losses = learner.loss.by_level or [learner.loss]
        shape = ProblemSize(self.width, len(learner.continuous), losses[0], learner.effort)
        return learner.model.cost(shape, *setting).times(len(losses))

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

    def _cross_validate(self, x: Floats, y: Outcomes, setting: tuple[float, ...]) -> Trial:
        splits, loss = y.splits(bool(self.goal.task.classes)), self.goal.loss
        raw = np.concatenate([self._fit(x[fit], y.take(fit), setting).predict(x[out]) for fit, out in splits])
        folds = [out for _fit, out in splits]
        held = y.take(np.concatenate(folds))
        predictor, text = self.goal.aimed_predictor(held, raw, is_direct=self.learner.model.is_direct(loss))
        return Trial(setting, self.goal.cv_score(held, predictor(raw, held.exposure), folds), predictor, text)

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
