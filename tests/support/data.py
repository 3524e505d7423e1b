"""Generated tables, and predictions for them."""

import io

import numpy as np
import pandas as pd
from scipy.signal import lfilter


def wages(rows=600, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "education": rng.integers(8, 19, rows),
            "experience": rng.uniform(0, 40, rows).round(3),
            "region": rng.choice(["north", "south", "west"], rows),
        }
    )
    return table.assign(
        wage=(100 + 40 * table.education + 6 * table.experience + rng.normal(0, 90, rows)).round(2)
    )


def own_files():
    """An instructor's train, test and solution files, of 400 and 200 rows."""
    table = wages()
    table.insert(0, "Person", range(1, len(table) + 1))
    train, test = table[:400].copy(), table[400:].reset_index(drop=True)
    usage = np.random.default_rng(0).choice(["Public", "Private"], len(test))
    solution = test[["Person", "wage"]].assign(Usage=usage)
    return {"train": train, "test": test.drop(columns="wage"), "solution": solution}


def claims(rows=2500, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {"age": rng.uniform(18, 80, rows).round(2), "power": rng.normal(0, 1, rows).round(3)}
    )
    chance = 1 / (1 + np.exp(0.2 + 0.02 * table.age - 0.9 * table.power))
    return table.assign(claim=rng.binomial(1, chance))


def panel(firms=30, years=20, seed=0):
    """Firms' yearly sales, which persist. A firm's `staff` can serve as its weight."""
    rng = np.random.default_rng(seed)
    shocks = lfilter([1], [1, -0.8], rng.normal(0, 3, (firms, years)))
    table = pd.DataFrame(
        {
            "firm": np.repeat([f"F{number}" for number in range(firms)], years),
            "year": np.tile(2000 + np.arange(years), firms),
            "staff": rng.integers(1, 50, firms * years),
            "price": rng.uniform(1, 9, firms * years).round(3),
        }
    )
    level = rng.normal(100, 15, (firms, 1)) + np.arange(years) + shocks
    return table.assign(sales=(level.ravel() - 2 * table.price).round(2))


def series(lengths=(60, 48, 75), season=4, seed=0):
    """Shops' seasonal sales in the long layout. All start at `t` = 1, so they end at different times."""
    rng = np.random.default_rng(seed)
    shops = []
    for number, length in enumerate(lengths):
        t = np.arange(1, length + 1)
        sales = rng.uniform(80, 200) + 15 * np.sin(2 * np.pi * t / season) + rng.normal(0, 2, length).cumsum()
        shops.append(pd.DataFrame({"shop": f"S{number}", "t": t, "sales": sales.round(2)}))
    return pd.concat(shops, ignore_index=True)


def to_csv(table):
    return table.to_csv(index=False).encode()


def from_csv(content):
    return pd.read_csv(io.BytesIO(content))


def noisy(solution, error, seed=0):
    """Predictions that miss the solution's target by noise of this size: smaller scores better."""
    id_column, target = solution.columns[:2]
    values = solution[target] + error * np.random.default_rng(seed).normal(size=len(solution))
    if set(solution[target]) == {0, 1}:
        values = 1 / (1 + np.exp(1 - 2 * values))
    return solution[[id_column]].assign(**{target: values})


def off_by(solution, public, private):
    """Predictions whose MSE is exactly public² on one board and private² on the other."""
    id_column, target = solution.columns[:2]
    errors = np.where(solution.Usage == "Public", public, private)
    return solution[[id_column]].assign(**{target: solution[target] + errors})


def oracle(score, solution, predictions, usage):
    """A scikit-learn score of the predictions on one board's rows."""
    id_column, target = solution.columns[:2]
    rows = solution[solution.Usage == usage].merge(predictions, on=id_column, suffixes=("", "_predicted"))
    return score(rows[target], rows[f"{target}_predicted"])
