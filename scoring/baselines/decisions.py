"""What a baseline aims at: the predictions that the metric rewards, in the shape that it takes."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from scoring.arrays import Floats, Ints
from scoring.baselines.adjusting import best_adjustment
from scoring.baselines.sampling import Outcomes
from scoring.language import _
from scoring.matching.bounds import MAX_MAGNITUDE
from scoring.metrics import Metric, Sample
from scoring.quantile_calibration import spread_places
from scoring.shapes import Pooling, Rule, Shape, shape_of
from scoring.solution import Part
from scoring.structure import Structure
from scoring.task import Task

# From a model's estimates and the rows' exposure to predictions.
Predictor = Callable[[Floats, Floats | None], Floats]

_MAX_FITTED_LEVELS = 9


@dataclass(frozen=True)
class Loss:
    """What a model minimises. By default it is the squared error, or the log loss where there are classes."""

    classes: int = 0
    is_poisson: bool = False
    quantile: float | None = None
    power: float = 1  # under Poisson's log link, the variance is the mean to this power
    levels: tuple[float, ...] = ()  # of several quantiles at once

    @property
    def by_level(self) -> list["Loss"]:
        """The losses to fit one by one: for all the levels, or for a few with the outermost."""
        places = spread_places(len(self.levels), _MAX_FITTED_LEVELS)
        return [Loss(quantile=self.levels[place]) for place in places]

    def best_constant(self, y: Floats, weights: Floats | None) -> Floats:
        """The mean, the quantiles or the classes' shares."""
        if self.classes:
            totals = np.bincount(y.astype(int), weights, minlength=self.classes)
            return np.asarray(totals / totals.sum())
        if (aim := self.levels or self.quantile) is None:
            return np.asarray(np.average(y, weights=weights))
        return np.asarray(np.quantile(y, aim, weights=weights, method="inverted_cdf"))


@dataclass(frozen=True)
class Goal:
    task: Task
    metric: Metric
    structure: Structure = field(default_factory=Structure)
    columns: tuple[str, ...] = ()  # of the training file, where they are known

    @cached_property
    def shape(self) -> Shape:
        return shape_of(self.metric, self.task)

    @property
    def is_bare_panel(self) -> bool:
        """Whether it is a horizon of series with no features, whose scales one regression can't bridge."""
        task, structure = self.task, self.structure
        features = set(self.columns) - {task.id_column, *task.target_columns, *structure.columns}
        return bool(structure.horizon and structure.unit_columns and self.columns and not features)

    @property
    def has_offset(self) -> bool:
        """Whether predictions are a rate times the exposure. Neither a class nor ln(1 + y) can be."""
        return bool(self.structure.exposure_column) and self.task.is_numeric and not self.metric.in_logs

    @property
    def mean_model(self) -> str:
        """The linear model of the mean, or of the classes, as `Shape.linear_model` names it."""
        if not self.has_offset:
            return self.shape.linear_model
        return "poisson" if self.task.train_range and self.task.train_range[0] >= 0 else "ols"

    @cached_property
    def loss(self) -> Loss:
        if self.shape.levels:
            return Loss(levels=self.shape.levels)
        quantile = None if self.task.classes else self.metric.aimed_quantile
        is_poisson = self.mean_model == "poisson" and quantile is None
        return Loss(len(self.task.classes), is_poisson, quantile, self.metric.variance_power)

    @property
    def linear_title(self) -> str:
        if self.task.classes:
            return _("Logit") if self.task.is_binary else _("Multinomial logit")
        if self.loss.quantile is not None or self.loss.levels:
            return _("Median regression") if self.loss.quantile == 0.5 else _("Quantile regression")
        if self.loss.is_poisson:
            titles: dict[float, str] = {1: _("Poisson regression"), 2: _("Gamma regression")}
            return titles.get(self.loss.power, _("Tweedie regression"))
        return _("WLS") if self.structure.weight_column or self.has_offset else _("OLS")

    def response(self, rows: Outcomes) -> Floats:
        """What the model is fitted to."""
        if rows.exposure is not None:
            return rows.y / rows.exposure
        return np.log1p(rows.y) if self.metric.in_logs else rows.y

    def score(self, rows: Outcomes, predictions: Floats) -> float | None:
        part = Part(np.arange(len(rows)), rows.y, rows.weights, inputs=rows.inputs)
        if rows.importance is not None and not rows.importance.all():
            part = part.take(np.flatnonzero(rows.importance))
        return self.metric.score(Sample(part, predictions, self.task))

    def cv_score(self, held: Outcomes, predictions: Floats, folds: list[Ints]) -> float | None:
        """Pooled over the folds, except that rankings made by different fits aren't compared.

        `held` and `predictions` have the folds' rows one fold after another.
        """
        if self.shape.pooling is not Pooling.RANK:
            return self.score(held, predictions)
        parts = np.split(np.arange(len(held)), np.cumsum([len(fold) for fold in folds])[:-1])
        scores = [self.score(held.take(part), predictions[part]) for part in parts if np.ptp(held.y[part])]
        known = [score for score in scores if score is not None]
        return float(np.mean(known)) if known else None

    def badness(self, score: float | None) -> float:
        return np.inf if score is None else self.metric.sort_key(score)

    def predictor(
        self, rows: Outcomes, estimates: Floats, *, is_direct: bool = True
    ) -> tuple[Predictor, str]:
        """The best way from these estimates to predictions, and a few words if it needs any.

        `is_direct` says that the model minimised the loss itself, so that its estimates need no repair.
        """
        repair, repair_words = (np.asarray, "") if is_direct else self._repair(rows, estimates)

        def of(rule: Rule) -> Predictor:
            return lambda raw, exposure: rule(
                repair(raw) if exposure is None else (repair(raw).T * exposure).T
            )

        options = [
            (of(rule), words or repair_words)
            for rule, words in self.shape.baseline_rules(self.metric, rows.y, estimates)
        ]
        if len(options) == 1:
            return options[0]
        return min(options, key=lambda option: self.badness(self.score(rows, option[0](estimates, None))))

    def aimed_predictor(
        self, rows: Outcomes, estimates: Floats, *, is_direct: bool = True
    ) -> tuple[Predictor, str]:
        """Like `predictor`, and shifted or scaled if no model minimises the metric and that gains enough."""
        plain, words = self.predictor(rows, estimates, is_direct=is_direct)
        if not (self.metric.is_aim_searched and self.task.is_numeric):
            return plain, words
        fitted = plain(np.broadcast_to(estimates, len(rows)), rows.exposure)
        (valid, _words), *_others = self.shape.baseline_rules(self.metric, rows.y, fitted)
        adjust, how = best_adjustment(rows.y, fitted, lambda p: self.badness(self.score(rows, valid(p))))
        return lambda raw, exposure: valid(adjust(plain(raw, exposure))), how or words

    def _repair(self, rows: Outcomes, estimates: Floats) -> tuple[Rule, str]:
        response, weights = self.response(rows), rows.fitting_weights
        if self.loss.levels:
            shifts = self.loss.best_constant(response - estimates, weights)
            return lambda raw: raw[:, None] + shifts, _("with the quantiles of its cross-validated errors")
        if self.loss.quantile is not None:
            shift = self.loss.best_constant(response - estimates, weights)
            words = _("shifted by the {quantile:g} quantile of its errors", quantile=self.loss.quantile)
            return lambda raw: raw + shift, words
        if self.loss.is_poisson:
            floor = self.loss.best_constant(response, weights) / 100
            return lambda raw: raw.clip(floor, MAX_MAGNITUDE), _("fitted by least squares, and kept positive")
        return np.asarray, ""

    def constant(self, rows: Outcomes, count: int, exposure: Floats | None) -> Floats:
        """The one prediction, or the one rate, that does best on these rows, for `count` others."""
        if self.shape.is_label:
            labels = range(len(self.task.classes))
            best = min(labels, key=lambda k: self.badness(self.score(rows, np.full(len(rows), float(k)))))
            return np.full(count, float(best))
        estimate = self.loss.best_constant(self.response(rows), rows.fitting_weights)[None]
        return self.aimed_predictor(rows, estimate)[0](estimate.repeat(count, axis=0), exposure)

    @property
    def constant_words(self) -> str:
        if self.shape.is_label:
            return _("The one class that scores best on the training rows")
        if self.task.classes:
            return _("The class shares of the training rows")
        if self.loss.levels:
            return _("The quantiles of the training rows")
        if self.metric.is_aim_searched or (self.metric.row_importance and self.metric.aimed_quantile):
            return _("The value that scores best on the training rows")
        if (aim := self.metric.aimed_quantile) is not None:
            return _("The {quantile:g} quantile of the training rows", quantile=aim)
        if self.metric.in_logs:
            return _("The mean of log(1 + y) in the training rows")
        return _("The mean of the training rows")
