"""One fit of one model, and its predictions: numbers, or a probability for each class."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri
from sklearn.pipeline import Pipeline
from threadpoolctl import threadpool_limits

from scoring.arrays import Floats
from scoring.baselines.decisions import Loss
from scoring.baselines.features import Design
from scoring.baselines.models import Estimator, FitContext, ModelSpec
from scoring.language import _

_CELLS_AT_ONCE = 2_000_000


@dataclass(frozen=True, eq=False)
class FittedModel:
    estimator: Estimator | None  # None where the rows left nothing to learn
    text: str
    centre: Floats  # the best constant: a number, or each class's share
    spread: float = 1.0

    def predict(self, x: Floats) -> Floats:
        if self.estimator is None:
            return np.full((len(x), *self.centre.shape), self.centre)
        if not self.centre.ndim:
            return np.asarray(self.centre + self.spread * self.estimator.predict(x))
        shares = np.zeros((len(x), len(self.centre)))
        shares[:, self.estimator.classes_] = self.estimator.predict_proba(x)
        return shares

    def predict_all(self, design: Design) -> Floats:
        step = _CELLS_AT_ONCE // max(len(design.labels), 100)
        pieces = np.split(np.arange(design.rows), range(step, design.rows, step))
        return np.concatenate([self.predict(design.matrix(rows)) for rows in pieces])


@dataclass(frozen=True, eq=False)
class ByLevel:
    """A fit for each of a few levels. Any between them are interpolated, exactly so for a normal outcome."""

    fits: list[FittedModel]
    loss: Loss

    def predict(self, x: Floats) -> Floats:
        known = ndtri([each.quantile for each in self.loss.by_level])
        shares = np.array([np.interp(ndtri(self.loss.levels), known, one) for one in np.eye(len(known))])
        return np.asarray(np.column_stack([fit.predict(x) for fit in self.fits]) @ shares)


@dataclass(frozen=True, eq=False)
class Learner:
    model: ModelSpec
    loss: Loss
    continuous: list[int]
    seed: int
    effort: float = 1.0

    def fit(
        self, x: Floats, y: Floats, setting: tuple[float, ...], weights: Floats | None = None
    ) -> FittedModel:
        if self.loss.levels:
            fits = [replace(self, loss=each).fit(x, y, setting, weights) for each in self.loss.by_level]
            is_constant = fits[0].estimator is None
            text = (
                fits[0].text
                if is_constant
                else _("{settings}; a fit for each quantile", settings=fits[0].text)
            )
            return FittedModel(ByLevel(fits, self.loss), text, np.zeros(()))
        classes, present = self.loss.classes, len(np.unique(y))
        centre = self.loss.best_constant(y, weights)
        if present == 1 or (classes and present == len(y)) or not np.ptp(x, axis=0).any():
            return FittedModel(None, _("The training rows allow no more than a constant"), centre)
        # Scaled, so that a penalty means the same in any units.
        spread = float(np.sqrt(np.cov(y, aweights=weights, ddof=0))) or 1.0
        if self.loss.is_poisson:
            centre, spread = np.zeros(()), float(centre)
        outcome = y.astype(int) if classes else (y - centre) / spread
        loss = replace(self.loss, classes=present if classes else 0)
        job = FitContext(outcome, loss, x.shape[1], self.continuous, self.seed, self.effort)
        estimator, text = self.model.build(job, *setting)
        last_step = f"{estimator.steps[-1][0]}__" if isinstance(estimator, Pipeline) else ""
        weighting = {} if weights is None else {f"{last_step}sample_weight": weights / weights.mean()}
        return FittedModel(estimator.fit(x, outcome, **weighting), text, centre, spread)

    def count_parameters(self, fit: FittedModel) -> int | None:
        if not isinstance(fit.estimator, ByLevel):
            return None if fit.estimator is None else self.model.parameters(fit.estimator)
        return sum(self.count_parameters(each) or 0 for each in fit.estimator.fits) or None


@contextmanager
def quietly_on_one_core() -> Iterator[None]:
    """Iterations are capped on purpose, and the other cores are for scoring."""
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        yield
