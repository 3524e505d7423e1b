"""What the demo's students compute, from the files that any student gets."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import Pipeline

from competition.ops.demo.cast import DemoModel
from competition.submissions.models import ModelFamily
from scoring.task import TEST_FILE, Task

_SLOW_FAMILIES = (ModelFamily.FOREST, ModelFamily.BOOSTING, ModelFamily.NEIGHBOURS)
_FEW_ROWS = 5_000


class Coursework:
    def __init__(self, task: Task, train: pd.DataFrame, test: pd.DataFrame) -> None:
        self.task, self.classify, self.ids = task, task.is_binary, test[[task.id_column]]
        self.test = pd.get_dummies(test.drop(columns=task.id_column), drop_first=True)
        self.x = pd.get_dummies(train)[self.test.columns]
        y = train[task.target_column]
        self.y = y.astype(str) == task.positive if self.classify else y

    def fit(self, model: DemoModel) -> tuple[pd.DataFrame, int | None]:
        """The predictions, and the number of parameters if it can be counted."""
        fitted = model.build(self.classify).fit(self.x, self.y)
        values = fitted.predict_proba(self.test)[:, 1] if self.classify else fitted.predict(self.test)
        return self.ids.assign(**{self.task.target_column: values}), _parameters(fitted)

    def cross_validated_squared_error(self, model: DemoModel) -> float | None:
        """None where it would make the demo slow to build."""
        if model.family in _SLOW_FAMILIES and len(self.x) > _FEW_ROWS:
            return None
        method = "predict_proba" if self.classify else "predict"
        held_out = cross_val_predict(model.build(self.classify), self.x, self.y, cv=3, method=method)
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
