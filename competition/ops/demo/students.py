"""The demo's made-up students, and the scikit-learn models that they fit to their downloads."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn import ensemble, linear_model, neighbors, tree
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import PolynomialFeatures, SplineTransformer, StandardScaler

from competition.submissions.models import ModelFamily
from scoring.structure import Structure
from scoring.task import TEST_FILE, Task


@dataclass(frozen=True)
class DemoModel:
    description: str
    family: ModelFamily
    build: Callable[[bool], Any]  # told whether the task is to classify


def _linear(*steps: Callable[[], Any]) -> Callable[[bool], Any]:
    def build(classify: bool) -> Any:
        last = linear_model.LogisticRegression(max_iter=300) if classify else linear_model.Ridge(1e-3)
        return make_pipeline(StandardScaler(), *(step() for step in steps), last)

    return build


def _either(classifier: Any, regressor: Any, **settings: Any) -> Callable[[bool], Any]:
    return lambda classify: (classifier if classify else regressor)(**settings)


def _tree(depth: int | None) -> DemoModel:
    build = _either(tree.DecisionTreeClassifier, tree.DecisionTreeRegressor, max_depth=depth, random_state=0)
    return DemoModel(f"Tree of depth {depth}" if depth else "Unpruned tree", ModelFamily.TREE, build)


def _forest(leaf: int) -> DemoModel:
    kinds = ensemble.RandomForestClassifier, ensemble.RandomForestRegressor
    build = _either(*kinds, n_estimators=25, min_samples_leaf=leaf, max_features=3, random_state=leaf)
    return DemoModel(f"Random forest, leaves of {leaf}", ModelFamily.FOREST, build)


def _boosting(rounds: int) -> DemoModel:
    kinds = ensemble.HistGradientBoostingClassifier, ensemble.HistGradientBoostingRegressor
    return DemoModel(
        f"Boosting, {rounds} rounds", ModelFamily.BOOSTING, _either(*kinds, max_iter=rounds, random_state=0)
    )


def _neighbours(count: int) -> DemoModel:
    build = _either(neighbors.KNeighborsClassifier, neighbors.KNeighborsRegressor, n_neighbors=count)
    return DemoModel(f"{count} nearest neighbours", ModelFamily.NEIGHBOURS, build)


_PLAIN = DemoModel("Linear in every column", ModelFamily.LINEAR, _linear())
_PRODUCTS = DemoModel("With squares and products", ModelFamily.LINEAR, _linear(PolynomialFeatures))
_SPLINES = DemoModel("Additive splines", ModelFamily.ADDITIVE, _linear(SplineTransformer))

# Name, team name and models, in the order in which they are submitted. The visitor signs in as the first.
STUDENTS: list[tuple[str, str, list[DemoModel]]] = [
    ("Sam Okafor", "Least Squares Club", [_PLAIN, _tree(6)]),
    ("Mira Lindqvist", "Out of Bag", [_forest(1), _forest(10)]),
    ("Jonas Weber", "Weak Learners", [_boosting(10), _boosting(60)]),
    ("Aiko Tanaka", "Knots Landing", [_PLAIN, _SPLINES]),
    ("Lucía Ferrer", "Deep Roots", [_tree(3), _tree(12), _tree(None)]),
    ("Omar Haddad", "Good Neighbours", [_neighbours(5), _neighbours(40)]),
    ("Priya Nair", "Cross Terms", [_PRODUCTS]),
    ("Tomás Silva", "Bias for Action", [_tree(2), _forest(50)]),
]


_SLOW_FAMILIES = (ModelFamily.FOREST, ModelFamily.BOOSTING, ModelFamily.NEIGHBOURS)
_FEW_ROWS = 5_000


class Coursework:
    def __init__(self, task: Task, structure: Structure, train: pd.DataFrame, test: pd.DataFrame) -> None:
        self.task, self.classify, self.ids = task, task.is_binary, test[[task.id_column]]
        self.test = pd.get_dummies(test.drop(columns=task.id_column), drop_first=True)
        self.x = pd.get_dummies(train)[self.test.columns]
        self.units = train.groupby(list(structure.unit_columns) or task.id_column).ngroup()
        y = train[task.target_column]
        self.y = y.astype(str) == task.positive if self.classify else y

    def fit(self, model: DemoModel) -> tuple[pd.DataFrame, int | None]:
        """The predictions, and the number of parameters if it can be counted."""
        fitted = model.build(self.classify).fit(self.x, self.y)
        values = fitted.predict_proba(self.test)[:, 1] if self.classify else fitted.predict(self.test)
        return self.ids.assign(**{self.task.target_column: values}), _parameters(fitted)

    def cross_validated_squared_error(self, model: DemoModel) -> float | None:
        """The three-fold error by unit, or None where it would make the demo slow to build."""
        if model.family in _SLOW_FAMILIES and len(self.x) > _FEW_ROWS:
            return None
        method = "predict_proba" if self.classify else "predict"
        held_out = cross_val_predict(
            model.build(self.classify), self.x, self.y, groups=self.units, cv=GroupKFold(3), method=method
        )
        return float(np.mean((self.y - (held_out[:, 1] if self.classify else held_out)) ** 2))


def _parameters(fitted: Any) -> int | None:
    """Coefficients, or the leaves of one tree or of a forest."""
    if isinstance(fitted, Pipeline):
        return int(fitted[-1].coef_.size) + 1
    trees = getattr(fitted, "estimators_", [fitted])
    return sum(int(tree.get_n_leaves()) for tree in trees) if hasattr(trees[0], "get_n_leaves") else None


def lab_answer(tables: dict[str, pd.DataFrame], degree: int) -> pd.DataFrame:
    test = tables[TEST_FILE]
    fits = {
        name.removesuffix(".csv"): np.polynomial.Polynomial.fit(train.x, train.y, degree)(test.x.to_numpy())
        for name, train in tables.items()
        if name.startswith("train")
    }
    return test[["id"]].assign(**fits)
