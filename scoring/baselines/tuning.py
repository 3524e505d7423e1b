"""Cross-validated tuning within a time budget. Timed trial fits decide how many rows to use."""

from dataclasses import dataclass, replace
from time import monotonic

import numpy as np

from scoring.arrays import Floats
from scoring.baselines.decisions import Goal, Rule
from scoring.baselines.features import Design
from scoring.baselines.learning import Fit, Learner
from scoring.baselines.models import MODELS
from scoring.baselines.sampling import FOLDS, folds_of, shuffled
from scoring.language import _

_FIRST_ROWS = 300
_MOST_CELLS = 30_000_000
_MOST_SCORED = 100_000
_TICK = 1e-6
_SPLINE_COLUMNS = 14
# Shares of the time that is left at each stage.
_TRIAL, _SEARCH, _FINAL_FIT, _PREDICTION = 0.02, 0.5, 0.5, 0.2


@dataclass(frozen=True, eq=False)
class Trial:
    """One setting's cross-validation."""

    setting: tuple[float, ...]
    score: float | None
    rule: Rule
    rule_text: str
    seconds: float


@dataclass(frozen=True, eq=False)
class Tuned:
    fit: Fit
    trial: Trial
    training_score: float | None
    parameters: int | None
    rows: int
    text: str


class Search:
    def __init__(self, name: str, design: Design, y: Floats, goal: Goal, deadline: float, seed: int) -> None:
        self.design, self.y, self.goal, self.deadline = design, y, goal, deadline
        self.learner = Learner(MODELS[name], len(goal.task.classes), design.continuous, seed)
        self.order = shuffled(y, bool(goal.task.classes), seed)
        width = len(design.labels) + (_SPLINE_COLUMNS * len(design.continuous) if name == "additive" else 0)
        self.most = min(len(self.order), _MOST_CELLS // max(width, 1))
        self.least = min(self.most, _FIRST_ROWS)

    def run(self, rows_to_predict: int) -> Tuned:
        trial_rows, seconds = self._time_a_fit(rows_to_predict)
        settings = self.learner.model.settings
        allowed = _SEARCH * self._left() / (FOLDS * len(settings))
        search_rows = self._affordable(trial_rows, seconds, allowed)
        trials = self._try_settings(search_rows)
        best = min(trials, key=lambda trial: self.goal.badness(trial.score))
        rows = self._affordable(
            search_rows * (1 - 1 / FOLDS), best.seconds / FOLDS, _FINAL_FIT * self._left()
        )
        x, y = self._sample(rows)
        fit = self.learner.fit(x, self.goal.outcome(y), best.setting)
        scored = slice(max(min(rows_to_predict // 4, _MOST_SCORED), search_rows))
        training_score = self.goal.score(y[scored], best.rule(fit.predict(x[scored])))
        parameters = None if fit.estimator is None else self.learner.model.parameters(fit.estimator)
        text = "; ".join(filter(None, (fit.text, best.rule_text))) + "."
        return Tuned(
            fit, best, training_score, parameters, rows, text + self._cuts(rows, search_rows, trials)
        )

    def _left(self) -> float:
        return max(self.deadline - monotonic(), 0.0)

    def _sample(self, rows: int) -> tuple[Floats, Floats]:
        return self.design.matrix(self.order[:rows]), self.y[self.order[:rows]]

    def _affordable(self, rows: float, seconds: float, allowed: float) -> int:
        return int(
            np.clip(
                rows * (allowed / max(seconds, _TICK)) ** (1 / self.learner.model.growth),
                self.least,
                self.most,
            )
        )

    def _time_a_fit(self, rows_to_predict: int) -> tuple[int, float]:
        """Fits ever more rows while that is quick, sets the effort, and keeps time back for predicting."""
        rows = self.least
        while True:
            x, y = self._sample(rows)
            start = monotonic()
            fit = self.learner.fit(x, self.goal.outcome(y), self.learner.model.settings[0])
            seconds = max(monotonic() - start, _TICK)
            if rows == self.most or seconds > _TRIAL * self._left() / 2:
                break
            rows = min(3 * rows, self.most)
        predicting = self._time_to_predict(fit, rows_to_predict)
        left = self._left()
        # Twice, because the final fit has more rows, and so deeper trees.
        for_prediction = _PREDICTION * left / (2 * predicting)
        for_fitting = _SEARCH * left / (FOLDS * seconds) if rows == self.least else 1
        effort = float(np.clip(min(for_prediction, for_fitting), 0.1, 1))
        self.learner = replace(self.learner, effort=effort)
        self.deadline -= min(predicting, left / 2)
        return rows, seconds

    def _time_to_predict(self, fit: Fit, rows: int) -> float:
        probe = np.resize(self.order, np.clip(rows, 1, 3000))
        start = monotonic()
        fit.predict(self.design.matrix(probe))
        return max(monotonic() - start, _TICK) * max(rows / len(probe), 1)

    def _try_settings(self, rows: int) -> list[Trial]:
        stop = monotonic() + _SEARCH * self._left()
        x, y = self._sample(rows)
        trials: list[Trial] = []
        for setting in self.learner.model.settings:
            if trials and monotonic() + max(trial.seconds for trial in trials) > stop:
                break
            if trial := self._cross_validate(x, y, setting, stop if trials else np.inf):
                trials.append(trial)
        return trials

    def _cross_validate(self, x: Floats, y: Floats, setting: tuple[float, ...], stop: float) -> Trial | None:
        start, classes = monotonic(), self.learner.classes
        folds = folds_of(y, bool(classes))
        raw = np.empty((len(y), classes) if classes else len(y))
        for fold in np.unique(folds):
            if monotonic() > stop:
                return None
            held = folds == fold
            raw[held] = self.learner.fit(x[~held], self.goal.outcome(y[~held]), setting).predict(x[held])
        seconds = monotonic() - start
        rule, text = self.goal.rule(y, raw)
        return Trial(setting, self.goal.cv_score(y, rule(raw), folds), rule, text, seconds)

    def _cuts(self, rows: int, search_rows: int, trials: list[Trial]) -> str:
        total, settings = len(self.order), len(self.learner.model.settings)
        cuts = {
            _("fitted on {rows:,} of {total:,} rows", rows=rows, total=total): rows < total,
            _("cross-validated on {rows:,} rows", rows=search_rows): search_rows < total,
            _("tried {tried} of {settings} settings", tried=len(trials), settings=settings): len(trials)
            < settings,
        }
        made = ", ".join(text for text, applies in cuts.items() if applies)
        return " " + _("To keep within its time and memory: {cuts}.", cuts=made) if made else ""
