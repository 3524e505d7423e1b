"""Catches and false flags of the copy check, on seeded simulated classes whose models are really fitted.

python benchmarks/copy_detection.py            # catches and false flags
python benchmarks/copy_detection.py --speed    # 200 teams and 100,000 rows
"""

import argparse
import io
import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import cached_property, partial
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy import special, stats
from sklearn import ensemble, linear_model, neighbors, neural_network, pipeline, preprocessing, svm, tree

from scoring.arrays import Floats
from scoring.baselines.decisions import Goal
from scoring.baselines.features import Design
from scoring.baselines.learning import quietly_on_one_core
from scoring.metrics import get_metric
from scoring.reading import Table, read_table
from scoring.shapes import shape_for
from scoring.similarity import (
    IntegrityFinding,
    Sign,
    StandardModels,
    SubmittedFile,
    find_copies,
    find_probing,
    find_too_good,
)
from scoring.simulation import generate
from scoring.solution import Solution
from scoring.task import Kind, Needs, Task

Random = np.random.Generator
TRAIN_ROWS = 600
TEST_SIZES = (5000, 300, 50)
START = datetime(2030, 1, 1, tzinfo=UTC)
PLAIN = ["same"] * 7 + ["logs"] * 3 + ["own"] * 2
FLEXIBLE = ["default forest"] * 2 + ["forest"] * 2 + ["boosting"] * 4
FLEXIBLE += ["large forest", "network", "splines", "kernel"] * 2 + ["neighbours", "tree"]
KINDS: dict[str, tuple[Kind, Needs, Callable[[Floats], Floats]]] = {
    "Numbers": (Kind.REGRESSION, Needs.NUMBER, np.asarray),
    "Probabilities": (Kind.BINARY, Needs.PROBABILITY, lambda shares: shares[:, 1]),
    "Three classes": (Kind.MULTICLASS, Needs.PROBABILITY, np.asarray),
    "Labels": (Kind.MULTICLASS, Needs.LABEL, lambda shares: shares.argmax(axis=1) * 1.0),
}


@dataclass(frozen=True)
class Class:
    name: str
    test: Table
    task: Task
    needs: Needs
    files: list[Floats]  # one for each honest student, the plain models first
    train: Table
    defaults: dict[str, Floats]  # what a library's defaults give everyone

    @cached_property
    def standard(self) -> StandardModels:
        metric = {Needs.NUMBER: "mse", Needs.PROBABILITY: "log_loss", Needs.LABEL: "accuracy"}[self.needs]
        return StandardModels(self.train, self.test, Goal(self.task, get_metric(metric)))

    def cut(self, rows: int) -> "Class":
        test = Table(self.test.cells[:rows], self.test.numeric)
        defaults = {name: values[:rows] for name, values in self.defaults.items()}
        return replace(self, test=test, files=[values[:rows] for values in self.files], defaults=defaults)

    def flags(self, extra: list[Floats]) -> tuple[IntegrityFinding, ...]:
        entries = [entry(team, team, values.copy) for team, values in enumerate([*self.files, *extra])]
        shape = shape_for(self.needs, self.task)
        return find_copies(entries, self.test, shape, standard_model=self.standard.name_of).findings


def entry(submission: int, team: int, load: Callable[[], Floats]) -> SubmittedFile:
    return SubmittedFile(submission, team, START + timedelta(minutes=submission), load)


def estimator(family: str, classify: bool, random: Random) -> Any:
    def either(module: Any, name: str, **settings: Any) -> Any:
        return getattr(module, name + ("Classifier" if classify else "Regressor"))(**settings)

    seed = int(random.integers(2**31))
    linear = linear_model.LogisticRegression(C=1e6, max_iter=500) if classify else linear_model.Ridge(1e-6)
    match family:
        case "default forest":
            return either(ensemble, "RandomForest", random_state=seed)
        case "large forest":
            return either(ensemble, "RandomForest", n_estimators=500, min_samples_leaf=5, random_state=seed)
        case "forest":
            trees, leaf = int(random.choice([50, 100, 200])), int(random.integers(3, 20))
            return either(
                ensemble, "RandomForest", n_estimators=trees, min_samples_leaf=leaf, random_state=seed
            )
        case "boosting":
            rate, depth = random.uniform(0.03, 0.12), int(random.integers(2, 5))
            return either(ensemble, "HistGradientBoosting", learning_rate=rate, max_depth=depth, max_iter=60)
        case "network":
            return either(
                neural_network, "MLP", hidden_layer_sizes=8, solver="lbfgs", alpha=3, random_state=seed
            )
        case "neighbours":
            return either(neighbors, "KNeighbors", n_neighbors=int(random.integers(10, 40)))
        case "tree":
            return either(tree, "DecisionTree", max_depth=4, min_samples_leaf=10, random_state=seed)
        case "splines":
            penalty = random.uniform(0.01, 1)
            linear.set_params(**{"C": 1 / penalty} if classify else {"alpha": penalty})
            return pipeline.make_pipeline(preprocessing.SplineTransformer(n_knots=4), linear)
        case "kernel" if not classify:
            return svm.SVR(C=random.uniform(0.3, 3))
        case "kernel":
            return either(ensemble, "ExtraTrees", min_samples_leaf=5, random_state=seed)
    return linear


def honest_files(table: Table, names: list[str], y: Floats, classify: bool, random: Random) -> list[Floats]:
    """Some hold out a fifth of the rows. Default and large forests differ in nothing but their seed."""
    design = Design.learn(table, names)
    x = design.matrix(np.arange(design.rows))
    numbers = [table.numbers(name) for name in names if name in table.numeric]
    with_logs = np.column_stack([x, np.log(numbers[0]), np.log1p(numbers[1]), x[:, 1] ** 2])
    files = []
    for family in [*PLAIN, *FLEXIBLE]:
        columns = with_logs if family == "logs" else x
        if family == "own":
            columns = np.column_stack([x, x[:, 0] * x[:, random.integers(x.shape[1])]])
        holds_out = family in FLEXIBLE and not family.endswith(" forest") and random.random() < 0.5
        rows = random.permutation(TRAIN_ROWS)[: TRAIN_ROWS * 4 // 5] if holds_out else np.arange(TRAIN_ROWS)
        model = estimator(family, classify, random).fit(columns[rows], y[rows])
        files.append((model.predict_proba if classify else model.predict)(columns[TRAIN_ROWS:]))
    return files


def default_files(frame: pd.DataFrame, y: Floats, classify: bool, random: Random) -> dict[str, Floats]:
    """As in a textbook's lab: dummies by pandas, and a library's defaults."""
    x = pd.get_dummies(frame, drop_first=random.random() < 0.5, dtype=float)
    kind, seed = "Classifier" if classify else "Regressor", int(random.choice([0, 1, 42, 123]))
    linear = linear_model.LogisticRegression if classify else linear_model.Ridge
    models = {
        "penalised": linear(),
        "splines": pipeline.make_pipeline(preprocessing.SplineTransformer(), linear()),
        "tree": getattr(tree, f"DecisionTree{kind}")(random_state=seed),
        "neighbours": pipeline.make_pipeline(
            preprocessing.StandardScaler(), getattr(neighbors, f"KNeighbors{kind}")()
        ),
        "forest": getattr(ensemble, f"RandomForest{kind}")(random_state=seed),
        "boosting": getattr(ensemble, f"GradientBoosting{kind}")(random_state=seed),
    }
    fitted = {name: model.fit(x[:TRAIN_ROWS], y[:TRAIN_ROWS]) for name, model in models.items()}
    return {name: (m.predict_proba if classify else m.predict)(x[TRAIN_ROWS:]) for name, m in fitted.items()}


def classes(seed: int) -> Iterator[Class]:
    random = np.random.default_rng(seed)
    for generator in ("wages", "claims"):
        simulated = generate(generator, rows=TRAIN_ROWS + max(TEST_SIZES), seed=seed)
        table = read_table(simulated.csv)
        names, y = table.names[:-2], table.numbers(simulated.target)
        test = Table(table.cells.select(names)[TRAIN_ROWS:], table.numeric & set(names))
        frame = pd.read_csv(io.BytesIO(simulated.csv))[names]
        numbers, two = Task(Kind.REGRESSION, "id", "y"), Task(Kind.BINARY, "id", "y", ("0", "1"))
        three = Task(Kind.MULTICLASS, "id", "y", ("0", "1", "2"))
        for task in [two] if generator == "claims" else [numbers, three]:
            target = np.digitize(y, np.quantile(y, [1 / 3, 2 / 3])) * 1.0 if task is three else y
            labelled = frame.assign(y=target.astype(int) if task.classes else target)
            train = read_table(labelled[:TRAIN_ROWS].to_csv(index=False).encode())
            files = honest_files(table, names, target, bool(task.classes), random)
            defaults = default_files(frame, target, bool(task.classes), random)
            for name, (kind, needs, as_sent) in KINDS.items():
                if kind is task.kind:
                    sent = {model: as_sent(values) for model, values in defaults.items()}
                    yield Class(name, test, task, needs, list(map(as_sent, files)), train, sent)


def disguises(course: Class, random: Random) -> dict[str, Callable[[Floats], list[Floats]]]:
    def valid(values: Floats) -> Floats:
        if course.needs is not Needs.PROBABILITY:
            return values
        values = values.clip(0, 1)
        return values if values.ndim == 1 else values / values.sum(axis=1, keepdims=True)

    def noisy(share: float, values: Floats) -> Floats:
        if course.needs is Needs.LABEL:
            flipped = random.random(len(values)) < share / 5
            return np.where(flipped, (values + random.integers(1, 3, len(values))) % 3, values)
        return valid(values + share * values.std() * random.normal(size=values.shape))

    def chain(values: Floats) -> list[Floats]:
        middle = noisy(0.1, values)
        return [middle, noisy(0.1, middle)]

    def edited(values: Floats) -> list[Floats]:
        copy = values.copy()
        copy[::25] = course.files[0][::25]
        return [copy]

    ways: dict[str, Callable[[Floats], list[Floats]]] = {
        "Exact": lambda values: [values],
        "1% noise": lambda values: [noisy(0.01, values)],
        "5% noise": lambda values: [noisy(0.05, values)],
        "20% noise": lambda values: [noisy(0.2, values)],
        "Ring of three, one source": lambda values: [noisy(0.1, values), noisy(0.1, values)],
        "Ring of three, passed on": chain,
    }
    if course.needs is not Needs.LABEL:
        ways["Rounded to 3 decimals"] = lambda values: [values.round(3)]
        ways["4% of rows replaced"] = edited
        ways["Rescaled"] = lambda values: [0.97 * values + 0.01]
        ways["Raised to the power 1.1"] = lambda values: [valid(np.abs(values) ** 1.1)]
        ways["Blended with 10% linear"] = lambda values: [0.9 * values + 0.1 * course.files[0]]
    return ways


def averages(course: Class) -> dict[str, tuple[int, Callable[[Floats], Floats]]]:
    """How many files each takes, and how it averages their stack."""
    ways: dict[str, tuple[int, Callable[[Floats], Floats]]] = {
        "Average of two": (2, lambda files: files.mean(axis=0)),
        "Weighted average of three, rounded": (3, lambda files: np.average(files, 0, [5, 3, 2]).round(3)),
    }
    if course.task.is_binary:
        ways["Average of ranks"] = 2, lambda files: stats.rankdata(files, axis=1).mean(axis=0) / len(files[0])
        ways["Average of logits"] = (
            2,
            lambda files: special.expit(special.logit(files.clip(1e-6, 1 - 1e-6)).mean(axis=0)),
        )
    return {} if course.needs is Needs.LABEL else ways


def pairs(findings: tuple[IntegrityFinding, ...]) -> set[frozenset[int]]:
    return {frozenset(pair) for finding in findings for pair in combinations(finding.teams, 2)}


def measure(course: Class, random: Random) -> Iterator[tuple[str, int, int]]:
    """Rows of the table: what is counted, how many were flagged, and out of how many."""
    students = len(course.files)
    false = pairs(course.flags([]))
    yield "Honest pairs flagged", len(false), students * (students - 1) // 2
    yield "Honest students flagged", len(set().union(*false)), students
    splines = len(PLAIN) + FLEXIBLE.index("splines")
    caught = pairs(course.flags([course.files[splines]]))
    yield "Exact, of an additive spline model", frozenset({splines, students}) in caught, 1
    twins = pairs(course.flags([*course.defaults.values()] * 2))
    firsts = range(students, students + len(course.defaults))
    yield (
        "Honest twins with defaults flagged",
        sum(frozenset({i, i + len(firsts)}) in twins for i in firsts),
        len(firsts),
    )
    own = [len(PLAIN) + i for i, name in enumerate(FLEXIBLE) if name not in ("splines", "neighbours", "tree")]
    if ways := averages(course):
        order = iter(random.permutation(own).tolist())
        parts = {name: [next(order) for _ in range(count)] for name, (count, _way) in ways.items()}
        extra = [
            way(np.array([course.files[i] for i in parts[name]])) for name, (_count, way) in ways.items()
        ]
        named = [set(finding.teams) for finding in course.flags(extra) if finding.sign is Sign.BLEND]
        for team, name in enumerate(ways, students):
            yield name, {team, *parts[name]} in named, 1
    for _ in range(2):
        extra = []
        rings = {}
        sources = random.permutation(own)
        for source, (name, disguise) in zip(sources, disguises(course, random).items(), strict=False):
            copies = disguise(course.files[source])
            rings[name] = {int(source), *(students + len(extra) + np.arange(len(copies))).tolist()}
            extra += copies
        flagged = pairs(course.flags(extra))
        for name, ring in rings.items():
            yield name, set().union(*(pair for pair in flagged if pair <= ring)) == ring, 1
        wrong = [pair for pair in flagged - false if not any(pair <= ring for ring in rings.values())]
        yield "Wrong pairs added by copies", len(wrong), len(flagged)


def accuracy(seeds: range) -> None:
    counts: Counter[tuple[int, str, str, str]] = Counter()
    for seed in seeds:
        for course in classes(seed):
            for rows in TEST_SIZES:
                for name, hits, tries in measure(course.cut(rows), np.random.default_rng([seed, rows])):
                    counts[rows, name, course.name, "hits"] += hits
                    counts[rows, name, course.name, "tries"] += tries
    names, kinds = dict.fromkeys(key[1] for key in counts), dict.fromkeys(key[2] for key in counts)
    for rows in TEST_SIZES:
        print(f"\n| {rows:,} test rows | {' | '.join(kinds)} |\n|---|{'--:|' * len(kinds)}")
        for name in names:
            cells = [(counts[rows, name, kind, "hits"], counts[rows, name, kind, "tries"]) for kind in kinds]
            print(
                f"| {name} | {' | '.join(f'{hits}/{tries:,}' if tries else '–' for hits, tries in cells)} |"
            )


def speed(teams: int = 200, rows: int = 100_000) -> None:
    """The files are the truth plus errors that are partly shared, so that most pairs are close."""
    table = read_table(generate("wages", rows=rows, seed=0).csv)
    test, task = Table(table.cells.select(table.names[:-2]), table.numeric), Task(Kind.REGRESSION, "id", "y")
    truth, errors = table.numbers("truth"), np.random.default_rng(0).normal(size=(60, rows))

    solution = Solution(task, table.cells["truth"], table.numbers("log_wage"), np.ones(rows, dtype=np.int8))

    def load(submission: int) -> Floats:
        random = np.random.default_rng(submission)
        return np.asarray(truth + 0.03 * random.random(4) @ errors[random.choice(60, 4, replace=False)])

    for each in (1, 20):
        entries = [entry(number, number % teams, partial(load, number)) for number in range(teams * each)]
        checks: dict[str, Callable[[], object]] = {
            "Copies": partial(find_copies, entries, test, shape_for(Needs.NUMBER, task)),
            "Probing": partial(find_probing, entries, test, shape_for(Needs.NUMBER, task)),
            "Too good": partial(find_too_good, entries, solution, get_metric("mse")),
        }
        for name, check in checks.items():
            start = time.process_time()
            check()
            seconds = time.process_time() - start
            print(f"{name}, {teams} teams × {each} × {rows:,} rows: {seconds:.1f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--speed", action="store_true")
    parser.add_argument("--classes", type=int, default=10, help="how many classes of each kind")
    parser.add_argument("--seed", type=int, default=200, help="of the first class")
    arguments = parser.parse_args()
    with quietly_on_one_core():
        speed() if arguments.speed else accuracy(range(arguments.seed, arguments.seed + arguments.classes))
