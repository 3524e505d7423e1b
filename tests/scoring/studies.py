"""The seeded simulations behind docs/metrics.md. To run them in full: python -m tests.scoring.studies"""

import time
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from scoring.consistency import calibration_report
from scoring.feedback import judge
from scoring.ladder import ladder_step
from scoring.metrics import Sample, get_metric
from scoring.ranks import rank_sets
from scoring.sides import side_metrics
from scoring.solution import Solution
from scoring.task import Kind
from tests.scoring.samples import BINARY, TASKS, board, model, score, world


class Coverage(NamedTuple):
    ranks: float  # over all teams
    best_team: float
    scores: float
    width: float  # the mean number of plausible ranks


def coverage(name, kind, rows, runs, teams=10, block=1, use_blocks=True, weighted=False):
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
        # The rows of a block are copies, the strongest dependence that there can be.
        drawn = random.integers(len(y), size=rows // block).repeat(block)
        blocks = np.arange(len(drawn)) // block if use_blocks else None
        part = board(y[drawn], weights[drawn] if weighted else None, units=blocks)
        found = rank_sets(part, task, metric, [values[drawn] for values in files]).teams
        hits.append(
            [
                (team.best <= rank <= team.worst, team.low <= value <= team.high, team.worst - team.best + 1)
                for team, rank, value in zip(found, true_ranks, true_scores, strict=True)
            ]
        )
    ranks, scores, width = np.mean(hits, axis=0).T
    return Coverage(ranks.mean(), ranks[true_ranks.argmin()], scores.mean(), width.mean())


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
        ("mae", regression, 2_000, 400, {"block": 20, "use_blocks": False}),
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


if __name__ == "__main__":
    print_studies()
    print_timings()
