"""Competitions with a horizon: creating one of M4's size, and scoring a million forecasts by series."""

import io
import os
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from utilsforecast.losses import mase, smape

from benchmarks.stage import Results, Stage, spelled, timed
from scoring.feedback import judge
from scoring.inputs import StudentFiles, with_inputs
from scoring.matching import SubmissionSpec
from scoring.matching.row_keys import RowKeys
from scoring.metrics import get_metric
from scoring.predictions import read_predictions
from scoring.preparing import Recipe, prepare_table
from scoring.reading import read_table
from scoring.shapes import shape_of
from scoring.solution import Solution, Usage
from tests.support.data import from_csv, series, to_csv

SEASON, HORIZON = 24, 48


def horizon(stage: Stage) -> None:
    """M4's hourly series if the reference data has them, and otherwise generated ones of their lengths."""
    path = Path(os.environ.get("PODIUM_REFERENCE_DATA", "")) / "m4_hourly.csv.gz"
    if path.exists():
        name, table = "M4's hourly series", pd.read_csv(path)
    else:
        name, table = "414 generated series", series([748] * 169 + [1008] * 245, SEASON)
    files = {"data": to_csv(table)}
    taken = timed(lambda: stage.draft(files, target=table.columns[-1], horizon=HORIZON, metric="mase"), 3)
    stage.results.seconds(f"Create a competition from {name} ({len(table):,} rows)", taken, 5)


def podium(solution: Solution, form: SubmissionSpec, keys: RowKeys, file: bytes) -> float:
    """The private MASE. The series' scales are part of the stored solution, and a site keeps the keys."""
    metric = get_metric("mase")
    values = read_predictions(file, form, shape_of(metric, solution.task), load_keys=lambda _: keys).values
    private = judge(solution, values, metric, [get_metric("smape")]).private
    assert private
    return private.score


def plain_script(solution: pd.DataFrame, train: pd.DataFrame, on: list[str], file: bytes) -> float:
    """The same with pandas and utilsforecast, which takes the scales from the training rows each time."""
    rows = solution.merge(pd.read_csv(io.BytesIO(file)), on=on)
    for usage in (Usage.PUBLIC, Usage.PRIVATE):
        part = rows[rows.usage == usage]
        smape(part, ["sales"])
        score = mase(part, ["sales"], SEASON, train).sales.mean()
    return float(score)


def scoring(results: Results) -> None:
    _scoring(results, {"id": ["id"], "series and period number": ["unique_id", "ds"]}, with_dates=False)
    _scoring(results, {"series and date": ["unique_id", "ds"]}, with_dates=True)


def _scoring(results: Results, keyed_by: dict[str, list[str]], *, with_dates: bool) -> None:
    count, length, metric = 21_000, 4 * SEASON + 2, get_metric("mase")
    random, (shop, t) = np.random.default_rng(0), np.divmod(np.arange(count * length), length)
    sales = 100 + 15 * np.sin(2 * np.pi * t / SEASON) + random.normal(size=(count, length)).cumsum(1).ravel()
    table = pd.DataFrame({"unique_id": pd.Series(shop).map("S{}".format), "ds": t, "sales": sales.round(2)})
    if with_dates:
        table["ds"] = pd.date_range("2024-01-01", periods=length).strftime("%Y-%m-%d").to_numpy()[t]
    recipe = Recipe(
        1, "sales", unit_column="unique_id", time_column="ds", season_length=SEASON, horizon=HORIZON
    )
    prepared = prepare_table(read_table(to_csv(table)), recipe, metric)
    solution = with_inputs(prepared.solution, [metric], StudentFiles.of(prepared))
    labels = from_csv(prepared.test_csv()).assign(y=solution.y, usage=solution.usage)
    train = from_csv(prepared.train_csv()).rename(columns={"sales": "y"}).sort_values(["unique_id", "ds"])
    forecasts = labels.assign(sales=labels.y + random.normal(size=len(labels))).sample(frac=1, random_state=0)
    form = SubmissionSpec(solution.task, solution.ids)
    keys = RowKeys.of(read_table(prepared.test_csv()), prepared.structure, skip=["id"])
    for name, on in keyed_by.items():
        file = to_csv(forecasts[[*on, "sales"]])
        ours, theirs = (
            partial(podium, solution, form, keys, file),
            partial(plain_script, labels, train, on, file),
        )
        if not np.isclose(ours(), theirs(), rtol=1e-9):
            raise RuntimeError("The scores differ")
        taken, script = timed(ours, 7), timed(theirs, 3)
        results.show(
            f"Read, check and score 1M forecasts of {count:,} series by MASE and sMAPE, keyed by {name}",
            f"{spelled(taken)}, {script / taken:.1f}× the speed of utilsforecast",
            "3×",
            script / taken >= 3,
        )
