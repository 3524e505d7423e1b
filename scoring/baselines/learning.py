"""One fit of one model, and its predictions: means in regression, otherwise a probability for each class."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from scoring.arrays import Floats
from scoring.baselines.features import Design
from scoring.baselines.models import Estimator, FitContext, ModelSpec
from scoring.language import _

_CELLS_AT_ONCE = 2_000_000


@dataclass(frozen=True, eq=False)
class FittedModel:
    estimator: Estimator | None  # None where the rows left nothing to learn
    text: str
    centre: Floats  # the mean, or each class's share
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
class Learner:
    model: ModelSpec
    classes: int
    continuous: list[int]
    seed: int
    effort: float = 1.0

    def fit(self, x: Floats, y: Floats, setting: tuple[float, ...]) -> FittedModel:
        centre = np.bincount(y.astype(int), minlength=self.classes) / len(y) if self.classes else y.mean()
        present = len(np.unique(y))
        if present == 1 or (self.classes and present == len(y)) or not np.ptp(x, axis=0).any():
            return FittedModel(None, _("The training rows allow no more than a constant"), np.asarray(centre))
        spread = float(y.std()) or 1.0
        outcome = y.astype(int) if self.classes else (y - centre) / spread
        job = FitContext(
            outcome, present if self.classes else 0, x.shape[1], self.continuous, self.seed, self.effort
        )
        estimator, text = self.model.build(job, *setting)
        return FittedModel(estimator.fit(x, outcome), text, np.asarray(centre), spread)


@contextmanager
def quietly_on_one_core() -> Iterator[None]:
    """Iterations are capped on purpose, and the other cores are for scoring."""
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        yield
