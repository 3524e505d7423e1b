"""The formats of twelve courses' competitions, on made-up data, each with a model and its score by hand."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn import metrics

HUB_LEVELS = [0.025, 0.25, 0.5, 0.75, 0.975]


@dataclass
class Format:
    fields: dict  # of `POST /competitions`
    truth: pd.DataFrame  # the targets, and columns that find their rows in the test file
    predict: Callable  # from the test file to a submission
    score: Callable  # from test rows with their targets

    def labelled(self, test):
        rows = test.merge(self.truth, validate="1:1")
        assert len(rows) == len(test)
        return rows


def people(rows=500):
    random = np.random.default_rng(1)
    table = pd.DataFrame(random.normal(size=(rows, 3)).round(6), columns=["a", "b", "noise"])
    noise = table.pop("noise")
    return table.assign(region=random.choice(["east", "west", "north"], rows)), noise


def series(names, times, season=7):
    """`level` is what a model can know of the target `y`."""
    random = np.random.default_rng(2)
    table = pd.DataFrame([(name, time) for name in names for time in times], columns=["name", "time"])
    steps = np.tile(np.arange(len(times)), len(names))
    level = 50 + 10 * np.repeat(np.arange(len(names)), len(times))
    return table.assign(
        y=(level + 6 * np.sin(2 * np.pi * steps / season) + random.normal(0, 4, len(table))).round(2)
    )


def days(count, step="D", start="2024-01-01"):
    return pd.date_range(start, periods=count, freq=step).astype(str)


def interval_score(y, lower, upper, level):
    return upper - lower + 2 / (1 - level) * ((lower - y).clip(lower=0) + (y - upper).clip(lower=0))


def analytics_edge():
    """Kaggle's three files, under AUC."""
    table, noise = people()
    table = table.assign(UniqueID=range(1, 501), Popular=(table.a + noise > 0.5).astype(int))
    truth = table[["UniqueID", "Popular"]][350:]
    return Format(
        {
            "train": table[:350],
            "test": table[350:].drop(columns="Popular"),
            "solution": truth,
            "metric": "auc",
        },
        truth,
        lambda test: test[["UniqueID"]].assign(Probability1=1 / (1 + np.exp(-test.a))),
        lambda rows: metrics.roc_auc_score(rows.Popular, rows.a),
    )


def bike_share():
    """The id is an hour, each month's last days are tested, and two training columns add up to the target."""
    hours = pd.date_range("2011-01-01", "2011-02-28 23:00", freq="h")
    table, noise = people(len(hours))
    count = np.exp(4 + table.a / 2 + noise / 2).astype(int)
    table = table.assign(
        datetime=hours.astype(str), casual=count // 3, registered=count - count // 3, count=count
    )
    test = table[hours.day > 19]
    return Format(
        {
            "train": table[hours.day <= 19],
            "test": test.drop(columns=["casual", "registered", "count"]),
            "solution": test[["datetime", "count"]],
            "metric": "rmsle",
        },
        test[["datetime", "count"]],
        lambda test: test[["datetime"]].assign(count=np.exp(4 + test.a / 2)),
        lambda rows: metrics.root_mean_squared_log_error(rows["count"], np.exp(4 + rows.a / 2)),
    )


def store_items():
    """Two columns name a series, and only the test file has ids."""
    table = series(range(12), days(120))
    table = pd.DataFrame(
        {
            "date": table.time,
            "store": table.name // 4 + 1,
            "item": table.name % 4 + 1,
            "sales": table.y.round(),
        }
    )
    test = table[table.date > "2024-04-09"].reset_index(drop=True).reset_index(names="id")
    return Format(
        {
            "train": table[table.date <= "2024-04-09"],
            "test": test.drop(columns="sales"),
            "solution": test[["id", "sales"]],
            "metric": "smape",
        },
        test[["id", "sales"]],
        lambda test: test[["id"]].assign(sales=40 * test.store),
        lambda rows: (200 * (40 * rows.store - rows.sales).abs() / (40 * rows.store + rows.sales)).mean(),
    )


def raw_materials():
    """Rows keyed by material and date, under a loss for which too much costs four times too little."""
    table = series([342, 365, 379, 2130], days(100)).set_axis(["rm_id", "date", "weight"], axis=1)
    test = table[table.date > "2024-03-20"]
    return Format(
        {
            "train": table.drop(test.index),
            "test": test[["rm_id", "date"]],
            "solution": test,
            "metric": "formula",
            "formula": "max(0.2 * (y - p), 0.8 * (p - y))",
        },
        test,
        lambda test: test[["rm_id", "date"]].assign(predicted_weight=55 + test.rm_id / 100)[::-1],
        lambda rows: metrics.mean_pinball_loss(rows.weight, 55 + rows.rm_id / 100, alpha=0.2),
    )


def air_passengers():
    """One table of routes and dates, under RMSE."""
    table, noise = people(900)
    random = np.random.default_rng(3)
    table = table.assign(
        DateOfDeparture=random.choice(days(300), 900),
        Departure=random.choice(["ORD", "LAX", "ATL", "DEN"], 900),
        Arrival=random.choice(["SFO", "JFK", "BOS", "SEA"], 900),
        log_PAX=(11 + table.a / 2 + noise / 2).round(4),
    )
    return Format(
        {"data": table, "target": "log_PAX", "metric": "rmse"},
        table[["a", "b", "log_PAX"]],
        lambda test: test[["id"]].assign(log_PAX=11 + test.a / 2),
        lambda rows: metrics.root_mean_squared_error(rows.log_PAX, 11 + rows.a / 2),
    )


def one_hand_in():
    """Named classes, one file for each team and no public board."""
    table, noise = people()
    table = table.assign(status=np.where(table.a + noise > 0, "bad", "good"))
    return Format(
        {"data": table, "target": "status", "metric": "accuracy", "public_share": 0, "total_limit": 1},
        table[["a", "b", "status"]],
        lambda test: test[["id"]].assign(status=np.where(test.a > 0, "bad", "good")),
        lambda rows: ((rows.a > 0) == (rows.status == "bad")).mean(),
    )


def assessed_values():
    """A training file and a labelled test file, with account numbers as ids."""
    table, noise = people()
    table = table.assign(
        acct=[f"{number * 7919:013}" for number in range(500)],
        value=np.exp(12 + table.a / 3 + noise / 4).round(),
    )
    return Format(
        {"train": table[:350], "test": table[350:], "target": "value", "metric": "rmse"},
        table[["a", "b", "value"]],
        lambda test: test.iloc[:, :1].assign(value=np.exp(12 + test.a / 3)),
        lambda rows: metrics.root_mean_squared_error(rows.value, np.exp(12 + rows.a / 3)),
    )


def no_ids():
    """No file has ids, and the solution is one column in the test file's order."""
    table, noise = people()
    table = table.assign(Diagnosis=np.where(table.a + noise > 0, "Yes", "No"))
    return Format(
        {
            "train": table[:350],
            "test": table[350:].drop(columns="Diagnosis"),
            "solution": table[350:][["Diagnosis"]],
            "metric": "accuracy",
        },
        table[["a", "b", "Diagnosis"]],
        lambda test: test[["id"]].assign(Diagnosis=np.where(test.a > 0, "Yes", "No")),
        lambda rows: ((rows.a > 0) == (rows.Diagnosis == "Yes")).mean(),
    )


def medical_events():
    """Two events under AUC and a vital sign under R²."""
    table, noise = people(600)
    random = np.random.default_rng(4)
    table = table.assign(
        LABEL_Sepsis=(table.a + noise > 0.8).astype(float),
        LABEL_Lactate=(table.b + random.normal(size=600) > 0).astype(float),
        LABEL_Heartrate=(80 + 8 * table.b + random.normal(0, 8, 600)).round(1),
    )
    names = list(table.columns[-3:])

    def score(rows):
        aucs = (
            metrics.roc_auc_score(rows.LABEL_Sepsis, rows.a),
            metrics.roc_auc_score(rows.LABEL_Lactate, rows.b),
        )
        return np.mean([*aucs, metrics.r2_score(rows.LABEL_Heartrate, 80 + 8 * rows.b)])

    return Format(
        {"data": table, "target": names, "target_metrics": ["auc", "auc", "r2"]},
        table[["a", "b", *names]],
        lambda test: test[["id"]].assign(
            LABEL_Sepsis=test.a, LABEL_Lactate=test.b, LABEL_Heartrate=80 + 8 * test.b
        ),
        score,
    )


def next_month():
    """One figure that is not published yet, with a point forecast and an 80% interval."""
    table = series(["jobs"], days(60, "MS", "2019-01-01"), 12)[["time", "y"]]
    levels = {0.1: 40, 0.5: 46, 0.9: 53}
    return Format(
        {"data": table[:-1], "target": "y", "horizon": 1, "outcomes": "later", "quantiles": list(levels)},
        table[-1:],
        lambda test: test[["time"]].assign(**{"median": 46, "Lo 80": 40, "Hi 80": 53}),
        lambda rows: np.mean(
            [metrics.mean_pinball_loss(rows.y, [q], alpha=level) for level, q in levels.items()]
        ),
    )


def weekly_quantiles():
    """Several series' next days as quantiles, in the long form of forecast hubs."""
    table = series(["DAX", "energy", "bikes"], days(75)).set_axis(
        ["target", "target_end_date", "observed"], axis=1
    )
    is_past = table.target_end_date <= "2024-03-10"

    def predict(test):
        rows = test[["target", "target_end_date"]].merge(
            pd.DataFrame({"output_type_id": HUB_LEVELS}), how="cross"
        )
        return rows.assign(output_type="quantile", value=45 + 30 * rows.output_type_id)

    def score(rows):
        losses = (
            metrics.mean_pinball_loss(rows.observed, [45 + 30 * q] * len(rows), alpha=q) for q in HUB_LEVELS
        )
        return 2 * np.mean(list(losses))

    return Format(
        {
            "data": table[is_past],
            "target": "observed",
            "horizon": 5,
            "outcomes": "later",
            "quantiles": HUB_LEVELS,
            "metric": "wis",
        },
        table[~is_past],
        predict,
        score,
    )


def m4():
    """A column for each series, of unequal lengths, under MSIS."""
    table = series(["H1", "H2", "H3", "H4"], range(1, 121), 24)
    table = table[table.time <= table.name.map({"H1": 120, "H2": 96, "H3": 110, "H4": 120})]
    scales = table.groupby("name").y.apply(lambda y: y[:-12].diff(24).abs().mean())
    return Format(
        {
            "data": table.pivot(index="time", columns="name", values="y").reset_index(),
            "horizon": 12,
            "season_length": 24,
            "interval": 0.95,
            "metric": "msis",
        },
        table.set_axis(["series", "time", "value"], axis=1),
        lambda test: test[["id"]].assign(lower=50, upper=75),
        lambda rows: (interval_score(rows.value, 50, 75, 0.95) / rows.series.map(scales)).mean(),
    )


def pricing_game():
    """Claim amounts, mostly 0, with each policy's time at risk."""
    table, _ = people(1500)
    random = np.random.default_rng(5)
    years = random.uniform(0.1, 1, 1500).round(3)
    amounts = random.gamma(2 * random.poisson(0.4 * years * np.exp(table.a / 2)), 500).round(2)
    table = table.assign(years=years, amount=amounts)
    return Format(
        {
            "data": table,
            "target": "amount",
            "exposure_column": "years",
            "metric": "tweedie_deviance",
            "power": 1.5,
        },
        table[["a", "b", "amount"]],
        lambda test: test[["id"]].assign(premium=400 * test.years * np.exp(test.a / 2)),
        lambda rows: metrics.mean_tweedie_deviance(
            rows.amount, 400 * rows.years * np.exp(rows.a / 2), power=1.5
        ),
    )


FORMATS = [
    *(analytics_edge, bike_share, store_items, raw_materials, air_passengers, one_hand_in, assessed_values),
    *(no_ids, medical_events, next_month, weekly_quantiles, m4, pricing_game),
]
