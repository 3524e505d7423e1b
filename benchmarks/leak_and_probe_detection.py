"""False alarms and power of the checks for scores that are too good and for probing, on seeded classes.

python benchmarks/leak_and_probe_detection.py
"""

import argparse
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy.special import expit

from scoring.arrays import Floats
from scoring.baselines.learning import quietly_on_one_core
from scoring.metrics import Metric, get_metric
from scoring.reading import Table, read_table
from scoring.shapes import shape_of
from scoring.similarity import SubmittedFile, find_probing, find_too_good
from scoring.solution import Solution
from scoring.task import Kind, Task

Random = np.random.Generator
TEAMS, FILES = 20, 8
START = datetime(2030, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Class:
    test: Table
    solution: Solution
    metric: Metric
    training_targets: Floats
    histories: list[list[Floats]]  # each honest team's files

    def too_good(self, extra: list[list[Floats]], *, knows_truth: bool = False) -> set[int]:
        solution = self.solution if knows_truth else replace(self.solution, truth=None)
        found = find_too_good(
            self.entries(extra), solution, self.metric, training_targets=self.training_targets
        )
        return {finding.teams[0] for finding in found}

    def probing(self, extra: list[list[Floats]]) -> set[int]:
        shape = shape_of(self.metric, self.solution.task)
        found = find_probing(
            self.entries(extra), self.test, shape, units=self.solution.units, periods=self.solution.periods
        )
        return {finding.teams[0] for finding in found}

    def entries(self, extra: list[list[Floats]]) -> list[SubmittedFile]:
        sent = [(team, values) for team, files in enumerate([*self.histories, *extra]) for values in files]
        return [
            SubmittedFile(number, team, START + timedelta(minutes=number), values.copy)
            for number, (team, values) in enumerate(sent)
        ]


def cross_section(rows: int, metric: str, random: Random) -> Class:
    """Ridge regressions on 600 rows and random sets of terms. A quarter of the teams end by trying clips."""
    x = random.normal(size=(600 + rows, 6))
    terms = np.column_stack([x, x**2 - 1, np.sin(2 * x), x * np.roll(x, 1, axis=1)])
    index = terms @ (random.normal(size=24) * np.repeat([1, 0.3, 0.3, 0.3], 6))
    index *= random.uniform(0.5, 2) / index.std()
    is_binary = metric != "rmse"
    truth = expit(index) if is_binary else index
    y = (random.random(len(x)) < truth) * 1.0 if is_binary else truth + random.normal(size=len(x))

    def fit(skill: float) -> Floats:
        used = terms[:, random.random(24) < np.repeat([0.9, skill, skill, skill], 6)]
        seen, mean = used[:600], y[:600].mean()
        penalty = 10 ** random.uniform(-1, 2) * np.eye(used.shape[1])
        values = mean + used[600:] @ np.linalg.solve(seen.T @ seen + penalty, seen.T @ (y[:600] - mean))
        return np.asarray(expit(5 * (values - 0.5)) if is_binary else values)

    histories = []
    for team, skill in enumerate(random.random(TEAMS)):
        files = [np.full(rows, y[:600].mean()), *(fit(skill) for _ in range(FILES - 1))]
        if team % 4 == 0:
            files[-3:] = [files[-4].clip(*np.quantile(files[-4], [q, 1 - q])) for q in (0.001, 0.002, 0.004)]
        histories.append([values.round() for values in files] if metric == "accuracy" else files)
    test = pd.DataFrame(x[600:]).add_prefix("x")
    return make_class(test, y[:600], y[600:], truth[600:], metric, histories, random)


def forecasts(series: int, steps: int, random: Random) -> Class:
    """Seasonal series around wandering levels, with a shock in common. Teams use simple forecasts.

    In a panel, a quarter of them end by changing the method for one series at a time.
    """
    past, times = 96, np.arange(96 + steps)
    levels = 0.2 * (random.normal(size=(series, len(times))) + random.normal(size=len(times))).cumsum(axis=1)
    seasons = random.uniform(0, 2, (series, 1)) * np.sin(
        np.pi * times / 6 + random.uniform(0, 6, (series, 1))
    )
    known = 20 + 3 * random.normal(size=(series, 1)) + seasons
    y = known + levels + random.normal(size=levels.shape)

    def forecast(is_seasonal: bool) -> Floats:
        years = int(random.integers(1, 9))
        season = y[:, past - 12 * years : past].reshape(series, years, 12).mean(axis=1)
        season = (
            is_seasonal * np.tile(season - season.mean(axis=1, keepdims=True), len(times))[:, : len(times)]
        )
        level = (y - season)[:, past - random.integers(1, 25) : past].mean(axis=1, keepdims=True)
        return np.asarray(level + season[:, past:]).ravel()

    histories = []
    for team, skill in enumerate(random.random(TEAMS)):
        files = [forecast(random.random() < skill) for _ in range(FILES)]
        if series > 1 and team % 4 == 0:
            for one in (3, 2, 1):
                files[-one] = np.where(
                    np.arange(series * steps) // steps == one, forecast(True), files[-one - 1]
                )
        histories.append(files)
    units, periods = np.divmod(np.arange(series * steps), steps)
    test = pd.DataFrame({"series": [f"s{unit}" for unit in units], "time": periods})
    truth = (known + levels[:, [past - 1]])[:, past:].ravel()
    course = make_class(test, y[:, :past].ravel(), y[:, past:].ravel(), truth, "rmse", histories, random)
    usage = (periods >= steps // 3).astype(np.int8)
    solution = replace(course.solution, usage=usage, units=units if series > 1 else None, periods=periods)
    return replace(course, solution=solution)


def make_class(
    test: pd.DataFrame,
    seen: Floats,
    y: Floats,
    truth: Floats,
    metric: str,
    histories: list[list[Floats]],
    random: Random,
) -> Class:
    task = Task(Kind.REGRESSION, "id", "y", train_range=(seen.min(), seen.max()))
    task = task if metric == "rmse" else Task(Kind.BINARY, "id", "y", ("0", "1"))
    usage = (random.random(len(y)) < 0.7).astype(np.int8)
    solution = Solution(task, pa.array(map(str, range(len(y)))), y, usage, truth=truth)
    return Class(read_table(test.to_csv(index=False).encode()), solution, get_metric(metric), seen, histories)


KINDS: dict[str, Callable[[Random], Class]] = {
    "RMSE, 2,000 rows": lambda random: cross_section(2000, "rmse", random),
    "RMSE, 200": lambda random: cross_section(200, "rmse", random),
    "Log loss, 2,000": lambda random: cross_section(2000, "log_loss", random),
    "Accuracy, 2,000": lambda random: cross_section(2000, "accuracy", random),
    "Panel, 150 × 12": lambda random: forecasts(150, 12, random),
    "Series, 60": lambda random: forecasts(1, 60, random),
}


def leaks(course: Class, own: Floats, random: Random) -> Iterator[tuple[str, Floats]]:
    y, is_label = course.solution.y, course.metric.name == "accuracy"
    for share in (1, 0.5, 0.2, 0.05):
        yield f"Labels put in {share:.0%} of rows", np.where(random.random(len(y)) < share, y, own)
    for share in () if is_label else (0.5, 0.25, 0.1):
        yield f"Moved {share:.0%} of the way to the labels", own + share * (y - own)


def probes(course: Class, own: Floats, random: Random) -> Iterator[tuple[str, list[Floats]]]:
    rows, task = np.arange(len(own)), course.solution.task
    is_label = course.metric.name == "accuracy"
    changed = own + 1 if task.is_numeric else 1 - own if is_label else np.ones(len(own))
    for name, size, files in (("One row", 1, 2), ("One row", 1, 4), ("Blocks of 5%", len(own) // 20, 4)):
        yield (
            f"{name} changed, {files} files",
            [own, *(np.where(rows // size == i, changed, own) for i in range(files))],
        )
    for files in (4, 8):
        drawn = [random.random(len(own)) for _ in range(files)]
        yield f"{files} random files", [values.round() for values in drawn] if is_label else drawn
    if not is_label:
        yield "4 constants", [np.full(len(own), value) for value in random.random(4)]
    if task.is_numeric:
        yield "A huge value, 2 files", [own + 1e6 * (rows == i) for i in range(2)]


def measure(course: Class, random: Random) -> Iterator[tuple[str, int, int]]:
    """Rows of the table: what is counted, how many were flagged, and out of how many."""
    own = course.histories[1][-1]
    yield "Honest teams too good", len(course.too_good([])), TEAMS
    yield "The same, with a known truth", len(course.too_good([], knows_truth=True)), TEAMS
    for name, leak in leaks(course, own, random):
        yield name, TEAMS in course.too_good([[leak]]), 1
        if name.startswith("Moved 10%"):
            yield "That, with a known truth", TEAMS in course.too_good([[leak]], knows_truth=True), 1
    planted = dict(probes(course, own, random))
    flagged = course.probing(list(planted.values()))
    yield "Honest teams probing", sum(team < TEAMS for team in flagged), TEAMS
    for team, name in enumerate(planted, TEAMS):
        yield name, team in flagged, 1


def main(seeds: range) -> None:
    counts: defaultdict[str, Floats] = defaultdict(lambda: np.zeros((len(KINDS), 2)))
    for seed in seeds:
        for column, make in enumerate(KINDS.values()):
            random = np.random.default_rng([seed, column])
            for name, hits, tries in measure(make(random), random):
                counts[name][column] += hits, tries
    print(f"| Flagged | {' | '.join(KINDS)} |\n|---|{'--:|' * len(KINDS)}")
    for name, cells in counts.items():
        shown = (f"{hits:.0f}/{tries:,.0f}" if tries else "–" for hits, tries in cells)
        print(f"| {name} | {' | '.join(shown)} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--classes", type=int, default=20, help="how many classes of each kind")
    parser.add_argument("--seed", type=int, default=200, help="of the first class")
    arguments = parser.parse_args()
    with quietly_on_one_core():
        main(range(arguments.seed, arguments.seed + arguments.classes))
