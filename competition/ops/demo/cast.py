"""The demo's made-up students, and the scikit-learn models that they fit."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from sklearn import ensemble, linear_model, neighbors, tree
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, SplineTransformer, StandardScaler

from competition.submissions.models import ModelFamily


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
