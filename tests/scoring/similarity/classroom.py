from datetime import UTC, datetime, timedelta

import numpy as np

from scoring.similarity import SubmittedFile
from scoring.task import Kind, Task
from tests.scoring.baselines.tables import table_of

ROWS = 1500
_random = np.random.default_rng(0)
AGE, INCOME = _random.uniform(18, 80, ROWS), _random.lognormal(3, 1, ROWS)
REGION = _random.integers(4, size=ROWS)
TEST = table_of(id=range(ROWS), age=AGE, income=INCOME, region=np.array(list("nesw"))[REGION])
LINEAR = AGE / 30 + np.log(INCOME) / 2 + np.array([0, 0.3, -0.4, 0.8])[REGION] - AGE**2 / 5000
TRUTH = LINEAR + np.sin(AGE / 3) / 3
NUMBERS = Task(Kind.REGRESSION, "id", "y", train_range=(-2, 8))
TWO = Task(Kind.BINARY, "id", "y", ("0", "1"))
THREE = Task(Kind.MULTICLASS, "id", "y", ("a", "b", "c"))
START = datetime(2030, 1, 1, tzinfo=UTC)


def noise(seed):
    return np.random.default_rng([1, seed]).normal(size=ROWS)


def honest(seed):
    """The truth, missed in a way of its own."""
    return TRUTH + 0.12 * noise(1000 + seed)


def entries(files, teams=None):
    """One team for each file unless `teams` says otherwise; submissions count from 100."""
    return [
        SubmittedFile(100 + index, team, START + timedelta(hours=index), np.array(values).copy)
        for index, (team, values) in enumerate(zip(teams or range(len(files)), files, strict=True))
    ]


def softmax(index):
    odds = np.exp(np.column_stack([index - 2.5, AGE / 60 - 1, np.zeros(ROWS)]))
    return odds / odds.sum(axis=1, keepdims=True)


def signs(findings):
    return [(finding.sign, finding.teams) for finding in findings]
