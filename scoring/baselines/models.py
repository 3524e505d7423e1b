"""Each baseline's estimator, and the settings that cross-validation chooses among."""

from collections.abc import Callable
from dataclasses import dataclass
from math import ceil
from typing import Any

import numpy as np
from sklearn import ensemble, linear_model, neural_network, svm, tree
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import ColumnTransformer
from sklearn.kernel_approximation import Nystroem
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import SplineTransformer

from scoring.arrays import Floats
from scoring.baselines import costs
from scoring.baselines.decisions import Loss
from scoring.baselines.estimators import LeafQuantiles, QuantileRegression, Reweighted, WeightedDiscriminant
from scoring.language import _

Estimator = Any


@dataclass(frozen=True, eq=False)
class FitContext:
    """What an estimator is about to be fitted to. `effort`, up to 1, scales trees, rounds and landmarks."""

    y: Floats  # standardised in regression, or under the Poisson loss divided by its mean
    loss: Loss
    width: int
    continuous: list[int]
    seed: int
    effort: float = 1.0

    @property
    def classes(self) -> int:
        return self.loss.classes

    @property
    def rows(self) -> int:
        return len(self.y)

    def scaled(self, number: int) -> int:
        return ceil(number * self.effort)


@dataclass(frozen=True)
class ModelSpec:
    """`settings` start with the safest, because a search that runs out of budget stops early."""

    build: Callable[..., tuple[Estimator, str]]
    cost: Callable[..., costs.Cost]
    settings: tuple[tuple[float, ...], ...] = ((),)
    parameters: Callable[[Estimator], int | None] = lambda estimator: None
    is_direct: Callable[[Loss], bool] = lambda loss: True  # whether it minimises that loss itself


def _penalised(job: FitContext, penalty: float) -> Estimator:
    """The penalty is per row, so that one chosen on a subsample means the same on all rows."""
    if job.loss.is_poisson and job.loss.power != 1:
        return linear_model.TweedieRegressor(
            power=job.loss.power, link="log", alpha=penalty, solver="newton-cholesky", tol=1e-8
        )
    if job.loss.is_poisson:
        return linear_model.PoissonRegressor(alpha=penalty, solver="newton-cholesky", tol=1e-8)
    if not job.classes:
        return _under_loss(job, linear_model.Ridge(alpha=penalty * job.rows))
    solver = "newton-cholesky" if job.width * (job.classes - 1) <= 200 else "lbfgs"
    return linear_model.LogisticRegression(C=1 / (penalty * job.rows), solver=solver, tol=1e-6, max_iter=200)


def _under_loss(job: FitContext, least_squares: Estimator) -> Estimator:
    return least_squares if job.loss == Loss() else Reweighted(least_squares, job.loss)


def _linear(job: FitContext) -> tuple[Estimator, str]:
    if job.loss.quantile is not None:
        estimator = QuantileRegression(job.loss.quantile)
    elif job.classes or job.loss.is_poisson:
        # A trace of penalty keeps it finite when a variable separates the classes, or marks only zeros.
        estimator = _penalised(job, 1e-4 / job.rows)
    else:
        estimator = linear_model.LinearRegression()
    return estimator, _("Every variable, with nothing to tune")


def _ridge(job: FitContext, penalty: float) -> tuple[Estimator, str]:
    return _penalised(job, penalty), _("Penalty {penalty:g}", penalty=penalty)


def _lasso(job: FitContext, penalty: float) -> tuple[Estimator, str]:
    if not job.classes:
        lasso = linear_model.Lasso(alpha=penalty, precompute=True, warm_start=True)
        return _under_loss(job, lasso), _("Penalty {penalty:g}", penalty=penalty)
    # liblinear is much the quicker, but takes two classes only and penalises an unscaled intercept.
    solver = {"solver": "liblinear", "intercept_scaling": 100} if job.classes == 2 else {"solver": "saga"}
    estimator = linear_model.LogisticRegression(
        C=1 / (penalty * job.rows), l1_ratio=1, random_state=job.seed, **solver
    )
    return estimator, _("Penalty {penalty:g}", penalty=penalty)


def _lda(job: FitContext, shrinkage: float) -> tuple[Estimator, str]:
    estimator = WeightedDiscriminant(solver="lsqr", shrinkage=shrinkage)
    return estimator, _("Covariance shrunk by {shrinkage:g}", shrinkage=shrinkage)


def _additive(job: FitContext, knots: int, penalty: float) -> tuple[Estimator, str]:
    splines = SplineTransformer(n_knots=knots, knots="quantile")
    curved = job.continuous[: costs.MAX_CURVES]
    curves = ColumnTransformer(
        [("curves", splines, curved), ("lines", "passthrough", list(range(job.width)))]
    )
    text = _("Cubic splines with {knots} knots, penalty {penalty:.2g}", knots=knots, penalty=penalty)
    return make_pipeline(curves, _penalised(job, penalty)), text


def _trees_under_loss(job: FitContext, trees: Estimator) -> Estimator:
    if job.loss.quantile is not None:
        return LeafQuantiles(trees, job.loss.quantile)
    return trees.set_params(criterion="poisson") if job.loss.is_poisson else trees


def _tree(job: FitContext, leaves: int) -> tuple[Estimator, str]:
    kind = tree.DecisionTreeClassifier if job.classes else tree.DecisionTreeRegressor
    smallest = int(np.clip(job.rows // (8 * leaves), 5, 50))
    estimator = kind(max_leaf_nodes=leaves, min_samples_leaf=smallest, random_state=job.seed)
    return _trees_under_loss(job, estimator), _("At most {leaves} leaves", leaves=leaves)


def _forest(job: FitContext, share: float, smallest_leaf: int = 0) -> tuple[Estimator, str]:
    kind = ensemble.RandomForestClassifier if job.classes else ensemble.RandomForestRegressor
    trees, tried = job.scaled(100), ceil(share * job.width)
    leaf = smallest_leaf or (1 if job.classes else 5)
    estimator = kind(trees, max_features=tried, min_samples_leaf=leaf, random_state=job.seed)
    grown = _("trees with at least {leaf} rows a leaf", leaf=leaf) if smallest_leaf else _("unpruned trees")
    return _trees_under_loss(job, estimator), _(
        "{trees} {grown}, trying {tried} of {width} variables at each split",
        trees=trees,
        grown=grown,
        tried=tried,
        width=job.width,
    )


def _boosting(job: FitContext, depth: int, rounds: int) -> tuple[Estimator, str]:
    kind = ensemble.HistGradientBoostingClassifier if job.classes else ensemble.HistGradientBoostingRegressor
    trees = job.scaled(rounds)
    rate = min(0.1 * rounds / trees, 0.5)
    estimator = kind(
        learning_rate=rate,
        max_iter=trees,
        max_depth=depth,
        min_samples_leaf=int(np.clip(job.rows // 10, 2, 20)),
        l2_regularization=1.0,
        early_stopping=False,
        random_state=job.seed,
    )
    if job.loss.quantile is not None:
        estimator.set_params(loss="quantile", quantile=job.loss.quantile)
    elif job.loss.is_poisson:
        estimator.set_params(loss="gamma" if job.loss.power >= 2 else "poisson")
    return estimator, _(
        "{trees} rounds of depth {depth}, learning rate {rate:.2g}", trees=trees, depth=depth, rate=rate
    )


def _svm(job: FitContext, cost: float, reach: float) -> tuple[Estimator, str]:
    # An exact kernel costs rows squared to fit, and a pass over the support vectors for each prediction.
    landmarks = min(job.scaled(200), job.rows)
    gamma = reach / job.width
    kernel = Nystroem(gamma=gamma, n_components=landmarks, random_state=job.seed)
    text = _(
        "Radial kernel on {landmarks} landmark rows, gamma {gamma:.2g}, cost {cost:g}",
        landmarks=landmarks,
        gamma=gamma,
        cost=cost,
    )
    if not job.classes:
        machine = svm.LinearSVR(C=cost, epsilon=0.1, loss="squared_epsilon_insensitive", dual=False)
        return make_pipeline(kernel, machine), text
    everything = np.arange(job.rows)
    can_hold_out = np.unique(job.y, return_counts=True)[1].min() >= 3
    held_out = {"cv": 3, "ensemble": False} if can_hold_out else {"cv": [(everything, everything)]}
    platt = CalibratedClassifierCV(svm.LinearSVC(C=cost, dual=False, tol=1e-3), **held_out)
    return make_pipeline(kernel, platt), _("{settings}, Platt scaling", settings=text)


def _network(job: FitContext, units: int, decay: float) -> tuple[Estimator, str]:
    kind = neural_network.MLPClassifier if job.classes else neural_network.MLPRegressor
    estimator = kind(
        hidden_layer_sizes=(units,),
        activation="tanh",
        solver="lbfgs",
        alpha=decay,
        max_iter=job.scaled(150),
        random_state=job.seed,
    )
    if job.loss.is_poisson:
        estimator.set_params(loss="poisson")
    return estimator, _("One hidden layer of {units} units, weight decay {decay:g}", units=units, decay=decay)


def _coefficients(estimator: Estimator) -> int:
    """Those that aren't zero. With k classes one equation is the reference, so k − 1 count."""
    slopes = np.atleast_2d(estimator.coef_)
    equations = max(len(slopes) - 1, 1)
    return int(np.minimum(np.count_nonzero(slopes, axis=0), equations).sum()) + equations


def _leaves(estimator: Estimator) -> int:
    return int((estimator.grower if isinstance(estimator, LeafQuantiles) else estimator).get_n_leaves())


def _aims_at_the_mean(loss: Loss) -> bool:
    return loss.quantile is None and not loss.levels


def _weights(network: Estimator) -> int:
    return sum(layer.size for layer in (*network.coefs_, *network.intercepts_))


def _each(*values: float) -> tuple[tuple[float], ...]:
    return tuple((value,) for value in values)


MODELS = {
    "linear": ModelSpec(_linear, costs.linear, parameters=_coefficients),
    "ridge": ModelSpec(_ridge, costs.ridge, _each(1e-3, 0.1, 0.01, 1, 1e-4, 10, 1e-5), _coefficients),
    "lasso": ModelSpec(
        _lasso, costs.lasso, _each(1e-3, 0.01, 0.1, 0.003, 0.03, 3e-4, 0.3, 1e-4), _coefficients
    ),
    "lda": ModelSpec(_lda, costs.lda, _each(0.001, 0.1, 0.5), _coefficients),
    "additive": ModelSpec(
        _additive,
        costs.additive,
        ((5, 1e-4), (5, 0.003), (8, 1e-5), (3, 1e-3), (3, 0.1), (8, 1e-3), (12, 1e-4)),
        lambda pipeline: _coefficients(pipeline[-1]),
    ),
    "tree": ModelSpec(_tree, costs.tree, _each(16, 4, 64, 8, 32, 2, 128, 512), _leaves),
    "forest": ModelSpec(_forest, costs.forest, _each(0.33, 0.15, 0.7), is_direct=_aims_at_the_mean),
    "boosting": ModelSpec(
        _boosting, costs.boosting, ((3, 100), (2, 40), (5, 100), (1, 200), (3, 300), (2, 15), (6, 300))
    ),
    "svm": ModelSpec(
        _svm,
        costs.svm,
        ((1, 1), (1, 0.2), (10, 1), (0.1, 1), (30, 0.2), (10, 4)),
        is_direct=lambda loss: bool(loss.classes) or loss == Loss(),
    ),
    "network": ModelSpec(
        _network, costs.network, ((8, 3), (4, 10), (16, 1), (8, 0.1), (4, 30)), _weights, _aims_at_the_mean
    ),
}
