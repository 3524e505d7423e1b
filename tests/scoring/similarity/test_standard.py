import numpy as np
import pandas as pd
import pytest
from sklearn import ensemble, neighbors, pipeline, preprocessing, tree

from scoring.baselines.decisions import Goal
from scoring.metrics import get_metric
from scoring.reading import read_table
from scoring.similarity import StandardModels
from scoring.structure import Structure
from tests.scoring.similarity.classroom import AGE, INCOME, NUMBERS, REGION, TRUTH, TWO, noise

FRAME = pd.DataFrame({"age": AGE, "region": np.array(list("nesw"))[REGION], "income": INCOME})[:400].round(3)
X, Y = pd.get_dummies(FRAME, drop_first=True), (TRUTH + noise(0) / 2)[:150].round(3)


def models_of(train, test, goal):
    return StandardModels(*(read_table(each.to_csv(index=False).encode()) for each in (train, test)), goal)


@pytest.fixture(scope="module")
def standard():
    return models_of(FRAME[:150].assign(y=Y), FRAME[150:], Goal(NUMBERS, get_metric("mse")))


@pytest.mark.parametrize(
    ("model", "name"),
    [
        (pipeline.make_pipeline(preprocessing.StandardScaler(), neighbors.KNeighborsRegressor(7)), "k = 7"),
        (tree.DecisionTreeRegressor(max_depth=3), "tree"),
        (ensemble.GradientBoostingRegressor(random_state=42), "boosting"),
        (ensemble.RandomForestRegressor(random_state=123), "seed 123"),
    ],
)
def test_a_librarys_defaults_are_recognised_even_if_rounded(standard, model, name):
    assert name in standard.name_of(model.fit(X[:150], Y).predict(X[150:]).round(3))


def test_a_forest_with_a_seed_of_its_own_is_not(standard):
    forest = ensemble.RandomForestRegressor(random_state=8191).fit(X[:150], Y)
    assert standard.name_of(forest.predict(X[150:])) == ""


def test_probabilities_of_a_class():
    y = (Y > 3) * 1
    standard = models_of(FRAME[:150].assign(y=y), FRAME[150:], Goal(TWO, get_metric("auc")))
    shares = neighbors.KNeighborsClassifier().fit(X[:150], y).predict_proba(X[150:])
    assert standard.name_of(shares[:, 1]) == "a nearest-neighbour model with k = 5"


def test_a_seasonal_naive_forecast_of_any_usual_season():
    shop, t = np.divmod(np.arange(1500), 50)
    panel = pd.DataFrame({"shop": shop, "t": t, "y": noise(0)})
    goal = Goal(NUMBERS, get_metric("mse"), Structure(unit_columns=("shop",), time_columns=("t",)))
    standard = models_of(panel[t < 43], panel[t >= 43].drop(columns="y"), goal)
    assert "seasonal naive" in standard.name_of(noise(0)[(t >= 36) & (t < 43)])
