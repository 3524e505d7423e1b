"""Every chart, drawn from generated data. To look at them: python -m tests.charts.gallery > charts.html"""

from datetime import datetime, timedelta
from html import escape
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa

from competition import charts
from scoring import debrief
from scoring.checkup.split import summarise_split
from scoring.comparison import compare
from scoring.feedback import judge
from scoring.limits import Limits
from scoring.metrics import Sample, get_metric
from scoring.preparing import Recipe, prepare_table
from scoring.ranks import rank_sets
from scoring.reading import Table, read_table
from scoring.report import report
from scoring.series import summarise_series
from scoring.solution import Solution
from scoring.structure import Split, Structure
from scoring.task import Kind
from scoring.truth import against_truth
from tests.scoring.samples import BINARY, TASKS, board, constant, model, tied, world
from tests.support import data

STYLESHEET = Path(__file__).parents[2] / "templates/static/podium/charts.css"
SHAPES = {"smooth": lambda values: values, "tied": tied, "constant": constant}
FAMILIES = ("Logit", "random forest", "Random Forest", "Boosting", "Lasso", "")
SPLITS = {
    "random": (data.panel(100, 10)[["price", "sales"]], {}),
    "units": (data.panel(80, 5).drop(columns="year"), {"unit_column": "firm"}),
    "series": (data.panel(1, 90).drop(columns="firm"), {"time_column": "year"}),
    "panel": (data.panel(), {"unit_column": "firm", "time_column": "year"}),
}


def submission_charts(kind, rows, shape):
    task = TASKS[kind]
    metric = get_metric("mse" if kind is Kind.REGRESSION else "log_loss")
    y, truth = world(kind, rows)
    predictions = SHAPES[shape](model(kind, truth, noise=0.8 if kind is Kind.BINARY else 0.2))
    solution = Solution(
        task, pa.array([]), y, np.zeros(rows, np.int8), truth=truth if truth.ndim == 1 else None
    )
    found = charts.report_charts(report(solution.public, task, metric, predictions))
    if kind is not Kind.MULTICLASS:
        bins = judge(solution, predictions, metric, []).public.reliability
        found.insert(0, charts.reliability(bins, probabilities=kind is Kind.BINARY))
    return found


def class_charts(teams, rows, shape, name="Team {}"):
    metric, random = get_metric("brier"), np.random.default_rng(0)
    y, truth = world(Kind.BINARY, rows)
    part = board(y, truth=truth)
    names = [name.format(index + 1) for index in range(teams)]
    files = [
        SHAPES[shape](model(Kind.BINARY, truth, noise=0.2 + index / teams, seed=index + 1))
        for index in range(teams)
    ]
    ranking = rank_sets(part, BINARY, metric, files)
    results = [
        debrief.TeamResult(
            team,
            public=rank.score + random.normal(0, 0.004),
            private=rank.score,
            submissions=int(random.integers(1, 40)),
            family=name.format(0) if index == 1 else FAMILIES[index % len(FAMILIES)],
            parameters=int(10 ** random.uniform(0, 5)),
            cv_score=rank.score - random.exponential(0.006),
        )
        for index, (team, rank) in enumerate(zip(names, ranking.teams, strict=True))
    ]
    start = datetime(2026, 3, 20, 9, tzinfo=ZoneInfo("Europe/Paris"))
    attempts = [
        debrief.TimedScore(
            team.team, start + timedelta(days=day), team.public + (14 - day) * random.random() / 200
        )
        for team in results
        for day in random.uniform(0, 14, 8)
    ]
    found = [
        charts.plausible_ranks(names, ranking),
        charts.score_intervals(names, ranking, metric),
        charts.public_against_private(debrief.rank_moves(results, metric)),
        charts.race(debrief.race(attempts, metric), metric),
        charts.gap_against_submissions(debrief.overfitting(results, metric), metric),
        charts.discrimination_against_calibration(
            debrief.skills(part, BINARY, metric, names, files), probabilities=True
        ),
        charts.model_families(debrief.families(results, metric), metric),
        charts.parameters_against_score(results, metric),
        charts.cv_against_score(results, metric),
        charts.class_error_parts(names, [against_truth(Sample(part, values, BINARY)) for values in files]),
    ]
    if teams:
        pair = compare(part, BINARY, metric, files[0], files[-1])
        found.append(charts.comparison(pair, metric, (names[0], names[-1])))
        found.append(charts.average_of_teams(debrief.average_of_teams(part, BINARY, metric, files), metric))
    return found


def data_charts(units, periods, name="Firm {}"):
    """The last fifth of the periods are the test rows."""
    period, unit = np.divmod(np.arange(units * periods), units)
    y = (unit + np.sin(period / 3) + period / 9)[period < max(periods * 0.8, 1)]
    cells = pa.table({"firm": [name.format(code) for code in unit], "year": (1990 + period).astype(str)})
    structure = Structure(("firm",) if units > 1 else (), ("year",), split=Split.TIME)
    series = summarise_series(Table(cells, frozenset({"year"})), y, structure)
    return [charts.series_over_time(series, name.format("sales"), "year")]


def split_charts():
    """Staff's picture and students' sketch of each kind of split."""
    found = []
    for rows, choices in SPLITS.values():
        prepared = prepare_table(
            read_table(data.to_csv(rows), Limits()), Recipe(1, "sales", **choices), get_metric("mse")
        )
        sizes = len(prepared.train_y), len(prepared.solution.y)
        found += [
            charts.split_picture(summarise_split(prepared)),
            charts.split_sketch(prepared.structure, *sizes),
        ]
    return found


def page(found):
    figures = "".join(
        f"<div><b>{escape(chart.title)}</b>{chart.svg}<p>{escape(chart.sentence)}</p></div>"
        for chart in found
    )
    return f"""<!doctype html><meta charset="utf-8"><style>
    :root {{ --ink: #1c2330; --muted: #5d6675; --line: #dde1e7; --paper: #fff; --accent: #1f5fa8 }}
    @media (prefers-color-scheme: dark) {{
      :root {{ --ink: #e6e9ee; --muted: #9aa3b2; --line: #333a46; --paper: #14181f; --accent: #7db4f0 }}
    }}
    body {{ display: grid; grid-template-columns: repeat(auto-fill, minmax(340px, 1fr)); gap: 12px;
      font: 12px system-ui, sans-serif; color: var(--ink); background: var(--paper) }}
    {STYLESHEET.read_text()}</style>{figures}"""


if __name__ == "__main__":
    cases = [(kind, rows, shape) for kind in TASKS for rows in (43, 1_000_000) for shape in SHAPES]
    drawn = [chart for case in cases for chart in submission_charts(*case)]
    drawn += split_charts() + data_charts(1, 60) + data_charts(1, 100_000) + data_charts(40, 12)
    print(page(drawn + class_charts(12, 43, "tied") + class_charts(300, 5_000, "smooth")))
