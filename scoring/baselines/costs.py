"""What each model costs to fit and to apply, worked out from the size of the data.

A budget is spent at these prices and never against a clock, so a fit doesn't depend on the machine or its
load. They are rough timings, in microseconds, of one core of the machine in docs/performance.md.
Changing one changes the baselines of large tables.
"""

from dataclasses import dataclass
from math import log2

from scoring.baselines.decisions import Loss

MAX_CURVES = 40
# Of reweighted least squares.
POISSON_STEPS, QUANTILE_STEPS = 10, 30
_USUAL_ROWS = 10_000


@dataclass(frozen=True)
class ProblemSize:
    """The columns and the loss of a problem. `effort`, up to 1, scales trees, rounds and landmarks."""

    width: int
    continuous: int
    loss: Loss
    effort: float = 1.0

    @property
    def classes(self) -> int:
        return self.loss.classes

    @property
    def is_quantile(self) -> bool:
        return self.loss.quantile is not None

    @property
    def penalised_fits(self) -> int:
        """The equations to solve for a penalised linear model."""
        return QUANTILE_STEPS if self.is_quantile else self.equations

    @property
    def equations(self) -> int:
        return self.classes if self.classes > 2 else 1

    @property
    def sorted_width(self) -> float:
        """The width as a tree feels it: a dummy is much quicker to sort than a number."""
        return self.continuous + (self.width - self.continuous) / 4


@dataclass(frozen=True)
class Cost:
    """In microseconds. A row costs more among many, as trees deepen and arrays leave the cache."""

    start: float
    fit_row: float
    predict_row: float
    growth: float = 0.1

    def fitting(self, rows: float) -> float:
        """In seconds."""
        return float(self.start + self.fit_row * rows * (rows / _USUAL_ROWS) ** self.growth) / 1e6

    def times(self, count: int) -> "Cost":
        return Cost(count * self.start, count * self.fit_row, count * self.predict_row, self.growth)

    def predicting(self, rows: float) -> float:
        """In seconds."""
        return self.predict_row * rows / 1e6


def linear(shape: ProblemSize) -> Cost:
    if shape.is_quantile:
        return Cost(8000, 2 + 0.5 * shape.sorted_width, 0.1 + shape.width / 100)
    return _equations(shape.width, shape.equations)


def ridge(shape: ProblemSize, penalty: float) -> Cost:
    return _equations(shape.width, shape.penalised_fits)


def lasso(shape: ProblemSize, penalty: float) -> Cost:
    # With classes there is no Gram matrix to work from, so every iteration passes over the rows.
    passes = 4 * shape.equations if shape.classes > 2 else 2 if shape.classes else shape.penalised_fits
    return _equations(shape.width, POISSON_STEPS if shape.loss.is_poisson else passes)


def lda(shape: ProblemSize, shrinkage: float) -> Cost:
    return _equations(shape.width, 1)


def additive(shape: ProblemSize, knots: int, penalty: float) -> Cost:
    return _equations(shape.width + (knots + 2) * min(shape.continuous, MAX_CURVES), shape.penalised_fits)


def _equations(width: int, count: int) -> Cost:
    return Cost(count * (2000 + width**3 / 5000), count * width * (0.035 + width / 10_000), 0.1 + width / 100)


def tree(shape: ProblemSize, leaves: int) -> Cost:
    return Cost(1000, 0.07 * shape.sorted_width * log2(2 * leaves), 0.1)


def forest(shape: ProblemSize, share: float, smallest_leaf: int = 0) -> Cost:
    trees = 100 * shape.effort
    per_tree = (0.2 + 0.33 * share * shape.sorted_width) * (
        1 if shape.classes else 0.65
    ) + 0.2 * shape.is_quantile
    return Cost(600 * trees, trees * per_tree, trees * (0.14 + 0.01 * shape.classes), growth=0.2)


def boosting(shape: ProblemSize, depth: int, rounds: int) -> Cost:
    trees, leaves = rounds * shape.effort * shape.equations, min(2**depth, 31)
    start = trees * (100 + leaves * (10 + shape.width / 2 + 200 * shape.is_quantile))
    per_tree = 0.012 + depth * (0.004 + shape.width / 2000) + 0.1 * shape.is_quantile
    return Cost(start, shape.width / 10 + trees * per_tree, trees * (0.005 + 0.006 * depth), growth=0.05)


def svm(shape: ProblemSize, cost: float, reach: float) -> Cost:
    landmarks = 200 * shape.effort
    solving = (0.5 * shape.equations if shape.classes else 0.15) * (cost * reach) ** 0.25
    kernel = 0.012 + shape.width / 20_000
    return Cost(50 * landmarks, landmarks * (kernel + solving), landmarks * kernel, growth=0.45)


def network(shape: ProblemSize, units: int, decay: float) -> Cost:
    rounds = 150 * shape.effort
    per_round = 0.03 + 0.02 * shape.equations + units * (0.008 + shape.width / 6000)
    return Cost(rounds * (100 + units * shape.width / 15), rounds * per_round, per_round, growth=0.15)
