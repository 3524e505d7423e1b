"""The seeded simulations behind docs/uncertainty.md. In full: python -m tests.scoring.studies"""

import os
import time
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy.signal import lfilter
from scipy.special import ndtr

from scoring.comparison import compare
from scoring.consistency import calibration_report
from scoring.feedback import judge
from scoring.ladder import ladder_step
from scoring.metrics import Sample, get_metric
from scoring.ranks import rank_sets
from scoring.sides import side_metrics
from scoring.solution import Solution
from scoring.task import Kind
from tests.scoring.samples import BINARY, REGRESSION, TASKS, board, model, score, world


class Coverage(NamedTuple):
    ranks: float  # over all teams
    best_team: float
    scores: float
    width: float  # the mean number of plausible ranks


def coverage(name, kind, rows, runs, teams=10, block=1, weighted=False):
    """Boards drawn from one population, on which half the teams are nearly tied and the rest trail."""
    metric, task, random = get_metric(name), TASKS[kind], np.random.default_rng(0)
    y, truth = world(kind, 100_000)
    weights = random.exponential(size=len(y)) if weighted else None
    noises = [0.3 + 0.002 * team + 0.1 * max(team - teams // 2 + 1, 0) for team in range(teams)]
    files = [model(kind, truth, metric.needs[kind], noise, seed + 1) for seed, noise in enumerate(noises)]
    true_scores = np.array([score(name, y, values, task, weights) for values in files])
    true_ranks = metric.sort_key(true_scores).argsort().argsort() + 1
    hits = []
    for _ in range(runs):
        # The rows of a unit are copies, the strongest dependence that there can be.
        drawn = random.integers(len(y), size=rows // block).repeat(block)
        part = board(y[drawn], weights[drawn] if weighted else None, units=np.arange(len(drawn)) // block)
        found = rank_sets(part, task, metric, [values[drawn] for values in files]).teams
        hits.append(
            [
                (team.best <= rank <= team.worst, team.low <= value <= team.high, team.worst - team.best + 1)
                for team, rank, value in zip(found, true_ranks, true_scores, strict=True)
            ]
        )
    ranks, scores, width = np.mean(hits, axis=0).T
    return Coverage(ranks.mean(), ranks[true_ranks.argmin()], scores.mean(), width.mean())


class Design(NamedTuple):
    """A board of units × periods, and how its errors go together."""

    units: int
    periods: int
    rho: float = 0  # from one period to the next
    of_unit: float = 0  # the share of the variance that lasts for a unit
    of_period: float = 0  # the share that all units have in common

    def errors(self, random, count):
        """Independent standard normal fields, one in each row."""

        def series(units):
            shocks = random.standard_normal((count, units, self.periods))
            shocks[..., 1:] *= np.sqrt(1 - self.rho**2)
            return lfilter([1], [1, -self.rho], shocks)

        lasting = np.sqrt(self.of_unit) * random.standard_normal((count, self.units, 1))
        own = np.sqrt(1 - self.of_unit - self.of_period) * series(self.units)
        return (lasting + np.sqrt(self.of_period) * series(1) + own).reshape(count, -1)

    def board(self, y, has_time=True):
        units, periods = np.divmod(np.arange(len(y)), self.periods)
        return board(y, units=units if self.units > 1 else None, periods=periods if has_time else None)


class Rates(NamedTuple):
    covered: float  # the true MSE, by its interval
    equal: float  # told apart: two models with errors of their own
    opposite: float  # told apart: two constants, as far above the mean as below; the hardest case
    could_be_first: float  # of six equal models
    found: float  # told apart: an MSE of 2 from one of 1.25
    found_large: float  # and of 5


def dependence_rates(design, runs, has_time=True):
    """The outcome is one field of errors, and each model adds another with the same structure."""
    random, mse, rates = np.random.default_rng(0), get_metric("mse"), []
    for _ in range(runs):
        y, *own = design.errors(random, 7)
        part, files = design.board(y, has_time), [each / 2 for each in own]
        pairs = (files[:2], np.full((2, len(y)), [[0.3], [-0.3]]), (files[0], own[1]), (files[0], 2 * own[1]))
        equal, opposite, *real = (compare(part, REGRESSION, mse, *pair) for pair in pairs)
        first = np.mean([team.could_be_first for team in rank_sets(part, REGRESSION, mse, files).teams])
        found = (each.told_apart and each.lead.value > 0 for each in real)
        rates.append(
            (
                equal.first.low <= 1.25 <= equal.first.high,
                equal.told_apart,
                opposite.told_apart,
                first,
                *found,
            )
        )
    return Rates(*np.mean(rates, axis=0))


def horizon_rates(ends, horizon, shared, runs):
    """On the private board of random walks that end at these times: the first three of `Rates`."""
    random, mse, rates = np.random.default_rng(0), get_metric("mse"), []
    units, steps = np.divmod(np.arange(len(ends) * horizon), horizon)
    periods, private = np.array(ends)[units] + steps, np.flatnonzero(steps >= round(0.3 * horizon))
    variance = steps[private].mean() + 1

    def walks():
        common = np.sqrt(shared) * random.normal(size=periods.max() + 1)[periods]
        shocks = common + np.sqrt(1 - shared) * random.normal(size=len(steps))
        return shocks.reshape(-1, horizon).cumsum(axis=1).ravel()

    for _ in range(runs):
        part = board(walks(), units=units if len(ends) > 1 else None, periods=periods, steps=steps + 1)
        pairs = ((walks() / 2, walks() / 2), np.full((2, len(steps)), [[0.3], [-0.3]]) * np.sqrt(variance))
        equal, opposite = (compare(part.take(private), REGRESSION, mse, *pair) for pair in pairs)
        is_covered = equal.first.low <= 1.25 * variance <= equal.first.high
        rates.append((is_covered, equal.told_apart, opposite.told_apart))
    return np.mean(rates, axis=0)


ENDS = {
    "one series": [0],
    "100 that end together": [0] * 100,
    "92 together and 8 earlier": [300] * 92 + list(range(0, 240, 30)),
    "100 that end apart": list(range(0, 300, 3)),
}


def called_miscalibrated(design, kind, runs, has_time=True, slope=1):
    """How often the truth is, with its distances from the centre multiplied by `slope`."""
    random, verdicts = np.random.default_rng(0), []
    for _ in range(runs):
        signal, noise = design.errors(random, 2)
        y, p = signal + noise, slope * signal
        if kind is Kind.BINARY:
            y, p = y > 0, ndtr(p)
        verdicts.append(calibration_report(Sample(design.board(y, has_time), p, TASKS[kind])).beyond_chance)
    return np.mean(verdicts)


def tail_coverage(y, p, rows, runs, metric="mse"):
    """On boards drawn from these rows: the share of intervals shown, their coverage, and that of all.

    Each comes with three times as many training rows, about as a default split gives.
    """
    random, true, found = np.random.default_rng(0), score(metric, y, p, REGRESSION), []
    for _ in range(runs):
        drawn, train = random.integers(len(y), size=rows), random.choice(y, 3 * rows)
        task = replace(REGRESSION, train_range=(train.min(), train.max()))
        (team,) = rank_sets(board(y[drawn]), task, get_metric(metric), [p[drawn]]).teams
        found.append((not team.few_rows_decide, team.low <= true <= team.high))
    shown, covers = np.array(found).T
    return shown.mean(), covers[shown].mean() if shown.any() else np.nan, covers.mean()


def wages_and_least_squares(folder):
    table = pd.read_csv(Path(folder) / "CPS1988.csv")
    features = pd.get_dummies(table[["education", "experience", "ethnicity", "smsa", "region", "parttime"]])
    x, y = features.assign(square=table.experience**2).to_numpy(float), table.wage.to_numpy()
    return y, x @ np.linalg.lstsq(x, y)[0]


def vote(rows, seed, files=400):
    """The public error of a majority vote over the random files that seemed good: (without, with) Ladder."""
    random, accuracy = np.random.default_rng(seed), get_metric("accuracy")
    y = random.integers(2, size=rows)
    guesses = random.integers(2, size=(files, rows)).astype(float)
    lucky = [guess for guess in guesses if score("accuracy", y, guess) >= 0.5]
    climbers = []
    for guess in guesses:
        if ladder_step(board(y), BINARY, accuracy, guess, climbers[-1] if climbers else None).climbed:
            climbers.append(guess)
    return [1 - score("accuracy", y, np.mean(kept, axis=0) > 0.5) for kept in (lucky, climbers)]


def false_alarms(kind, rows, runs):
    """How often the truth itself is called miscalibrated beyond chance."""
    worlds = (world(kind, rows, seed) for seed in range(runs))
    return np.mean(
        [calibration_report(Sample(board(y), truth, TASKS[kind])).beyond_chance for y, truth in worlds]
    )


def cpu_seconds(work, *arguments):
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start


def print_timings():
    for name, kind in (("mse", Kind.REGRESSION), ("auc", Kind.BINARY), ("ece", Kind.BINARY)):
        metric, task = get_metric(name), TASKS[kind]
        for rows in (10_000, 1_000_000):
            y, truth = world(kind, rows)
            solution = Solution(task, pa.array([]), y, (np.arange(rows) % 10 >= 3).astype(np.int8))
            arguments = (solution, model(kind, truth), metric, side_metrics(metric, task))
            print(f"judge {name} {rows} rows: {min(cpu_seconds(judge, *arguments) for _ in range(5)):.4f} s")
        for teams, rows in ((200, 100_000), (1_000, 10_000)):
            y, truth = world(kind, rows)
            files = [model(kind, truth, seed=seed) for seed in range(teams)]
            seconds = cpu_seconds(rank_sets, board(y), task, metric, files)
            print(f"rank_sets {name} {teams} teams, {rows} rows: {seconds:.1f} s")


def print_studies():
    binary, regression = Kind.BINARY, Kind.REGRESSION
    for name, kind, rows, runs, options in (
        ("mse", regression, 2_000, 400, {}),
        ("mse", regression, 43, 400, {}),
        ("mse", regression, 2_000, 400, {"weighted": True}),
        ("mae", regression, 2_000, 400, {"block": 20}),
        ("log_loss", binary, 2_000, 400, {}),
        ("auc", binary, 2_000, 400, {}),
        ("auc", binary, 43, 400, {}),
        ("average_precision", binary, 2_000, 400, {}),
        ("macro_f1", Kind.MULTICLASS, 2_000, 400, {}),
        ("ece", binary, 1_000, 40, {}),
        ("mcb", binary, 1_000, 40, {}),
        ("dsc", binary, 1_000, 40, {}),
    ):
        found = coverage(name, kind, rows, runs, **options)
        print(name, rows, runs, options, *(f"{key} {value:.3f}" for key, value in found._asdict().items()))
    for rows in (4_000, 300):
        print("vote", rows, np.mean([vote(rows, seed) for seed in range(20)], axis=0).round(3))
    for kind in (binary, regression):
        print(
            "false alarms",
            kind,
            [(rows, float(false_alarms(kind, rows, 200))) for rows in (43, 1_000, 40_000)],
        )


def print_dependence():
    for design, has_time in (
        (Design(100, 10, of_unit=0.5), False),
        (Design(15, 20, of_unit=0.5), False),
        (Design(1, 400, 0.8), True),
        (Design(1, 100, 0.8), True),
        (Design(1, 100), True),
        (Design(1, 50, 0.8), True),
        (Design(1, 24, 0.8), True),
        (Design(1, 12, 0.8), True),
        (Design(1, 8, 0.8), True),
        (Design(50, 24, 0.8, 0.3, 0.1), True),
        (Design(115, 8, 0.8, 0.4), True),
        (Design(115, 8, 0.8, 0.4, 0.1), True),
        (Design(115, 4, 0.8, 0.4, 0.1), True),
        (Design(545, 2, 0.8, 0.4), True),
        (Design(545, 1, 0, 0.4), True),
        (Design(545, 2, 0.8, 0.4, 0.05), True),
        (Design(545, 1, 0, 0.4, 0.05), True),
    ):
        rates = dependence_rates(design, 1_000, has_time)
        alarms = [
            called_miscalibrated(design, kind, 200, has_time) for kind in (Kind.REGRESSION, Kind.BINARY)
        ]
        print(design, *(f"{key} {value:.3f}" for key, value in rates._asdict().items()), "alarms", *alarms)
    for name, ends in ENDS.items():
        print("horizon of 18:", name, horizon_rates(ends, 18, 0.1, 400).round(3))
    if folder := os.environ.get("PODIUM_REFERENCE_DATA"):
        for rows in (43, 120, 500, 2_000, 5_900):
            print("CPS1988", rows, np.round(tail_coverage(*wages_and_least_squares(folder), rows, 1_000), 3))


if __name__ == "__main__":
    print_studies()
    print_dependence()
    print_timings()
