"""Reading, checking and scoring a million quantiles with no server, beside pandas with scoringrules."""

import io
from functools import partial

import numpy as np
import pandas as pd
import scoringrules
from scipy.stats import norm

from benchmarks.stage import Results, spelled, timed
from scoring.feedback import judge
from scoring.matching import SubmissionSpec, read_solution
from scoring.metrics import Metric, get_metric
from scoring.predictions import read_predictions
from scoring.shapes import shape_of
from scoring.sides import side_metrics
from scoring.solution import Solution
from tests.support.data import to_csv

VALUES, GOAL = 1_000_000, 3
FEW = (0.025, 0.25, 0.5, 0.75, 0.975)
OF_HUBS = (0.01, 0.025, *(step / 20 for step in range(1, 20)), 0.975, 0.99)


def tables(levels: tuple[float, ...]) -> tuple[pd.DataFrame, dict[str, pd.DataFrame]]:
    """The solution, and one forecast in both forms, with its ids in another order."""
    rng, rows = np.random.default_rng(0), VALUES // len(levels)
    ids, mean = rng.permutation(3 * rows)[:rows] + 4 * rows, rng.normal(100, 20, rows)
    usage = np.where(rng.random(rows) < 0.3, "Public", "Private")
    solution = pd.DataFrame({"id": ids, "y": rng.normal(mean, 5), "Usage": usage})
    wide = pd.DataFrame(mean[:, None] + 5 * norm.ppf(levels), pd.Index(ids, name="id"), list(levels))
    wide = wide.sample(frac=1, random_state=0)
    long = wide.rename_axis(columns="output_type_id").stack().reset_index(name="value")
    long.insert(1, "output_type", "quantile")
    return solution, {"wide": wide.add_prefix("q").reset_index(), "long": long}


def script(solution: pd.DataFrame, levels: tuple[float, ...], file: bytes) -> float:
    """What an instructor would write. Returns the public WIS."""
    table, names = pd.read_csv(io.BytesIO(file)), [f"q{level}" for level in levels]
    if "output_type" in table:
        table = table[table.output_type == "quantile"]
        table = table.pivot(index="id", columns="output_type_id", values="value").add_prefix("q")
    rows, wis = solution.merge(table, on="id"), {}
    if (np.diff(rows[names].to_numpy()) < 0).any():
        raise ValueError("Crossed quantiles")
    for usage in ("Public", "Private"):
        part = rows[rows.Usage == usage]
        y, quantiles = part.y.to_numpy(), part[names].to_numpy()
        wis[usage] = scoringrules.crps_quantile(y, quantiles, np.array(levels)).mean()
        np.mean((quantiles[:, 0] <= y) & (y <= quantiles[:, -1])), np.mean(quantiles[:, -1] - quantiles[:, 0])
        np.mean(y[:, None] < quantiles, axis=0)
    return float(wis["Public"])


def podium(solution: Solution, form: SubmissionSpec, metrics: list[Metric], file: bytes) -> float:
    metric, *sides = metrics
    values = read_predictions(file, form, shape_of(metric, form.task)).values
    return judge(solution, values, metric, sides).public.score


def scoring(results: Results) -> None:
    for levels in (FEW, OF_HUBS):
        table, forms = tables(levels)
        metric = get_metric("wis").bind({"quantiles": levels})
        solution = read_solution(to_csv(table), metric)
        metrics = [metric, *side_metrics(metric, solution.task)]
        for name, file in ((name, to_csv(form)) for name, form in forms.items()):
            ours = partial(podium, solution, SubmissionSpec(solution.task, solution.ids), metrics, file)
            theirs = partial(script, table, levels, file)
            if ours() != float(f"{theirs():.5g}"):
                raise RuntimeError("The scores differ")
            taken, plain = timed(ours, 7), timed(theirs, 5)
            results.show(
                f"Read, check and score 1M quantiles at {len(levels)} levels, {name}",
                f"{spelled(taken)}, {plain / taken:.1f}× the speed of pandas with scoringrules",
                f"{GOAL}×",
                plain / taken >= GOAL,
            )
