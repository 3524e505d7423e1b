"""Whether scores weigh the rows, and whether students have the weights.

The solution in force decides, since its file may bring weights that no setting names, and a correction may
change them.
"""

from contextlib import suppress
from dataclasses import dataclass
from threading import Lock

import numpy as np
import pyarrow as pa
from cachetools import LRUCache, cached

from competition.hosting.models import Scoring
from competition.hosting.stored import read_columns, read_first_rows, solution_of
from scoring.arrays import Bools
from scoring.faults import Refusal
from scoring.language import _
from scoring.metrics import Metric
from scoring.preparing.cells import Cells, as_numbers
from scoring.solution import Usage
from scoring.task import TEST_FILE


@dataclass(frozen=True)
class Weighting:
    is_weighted: bool = False
    column: str = ""  # of the test file, if one holds the weights

    def formula(self, metric: Metric) -> str:
        if not self.is_weighted:
            return metric.formula
        return metric.weighted_formula or _(
            "{formula}, with each row counted w times", formula=metric.formula
        )

    @property
    def summary(self) -> str:
        """For anyone who sees a score, so it names no column."""
        return _("Each row counts in proportion to its weight.") if self.is_weighted else ""

    @property
    def sentence(self) -> str:
        if self.column:
            return _(
                "Each row counts in proportion to its weight w, which is the column “{column}”.",
                column=self.column,
            )
        if self.is_weighted:
            return _(
                "Each row counts in proportion to its weight w. The test rows' weights are not handed out."
            )
        return ""


def weighting_of(scoring: Scoring) -> Weighting:
    try:
        if not scoring.solution or not _is_weighted(scoring):
            return Weighting()
        dataset = scoring.dataset
        return Weighting(
            True, _column(scoring, dataset.files[TEST_FILE]["key"], dataset.structure.weight_column)
        )
    except (Refusal, OSError):  # pages must outlast a damaged file or an outage of the storage
        named = scoring.dataset.structure.weight_column
        return Weighting(bool(named), named)


def training_weights(scoring: Scoring) -> str:
    """The column of the weights that students are told of, if the training rows have it."""
    name = weighting_of(scoring).column
    return name if any(column["name"] == name for column in scoring.dataset.columns) else ""


@cached(LRUCache(256), key=lambda scoring: scoring.solution, lock=Lock())
def _is_weighted(scoring: Scoring) -> bool:
    """Equal weights change no score, and are how a correction takes weights away."""
    solution = solution_of(scoring)
    return solution.weights is not None and len(np.unique(solution.weights[_may_count(scoring)])) > 1


@cached(LRUCache(256), key=lambda scoring, *others: (scoring.solution, *others), lock=Lock())
def _column(scoring: Scoring, test_key: str, likeliest: str) -> str:
    """The test file's column that equals the weights, if any."""
    solution = solution_of(scoring)
    weights, is_scored = np.asarray(solution.weights), _may_count(scoring)

    def has_the_weights(cells: Cells) -> bool:
        rows = np.flatnonzero(is_scored[: len(cells)])
        with suppress(pa.ArrowException):  # it holds no numbers
            return np.allclose(as_numbers(cells.take(rows)), weights[rows], rtol=1e-6, atol=0)
        return False

    start = read_first_rows(test_key)
    for name in sorted(start.column_names, key=lambda name: name != likeliest):
        if has_the_weights(start[name]) and has_the_weights(read_columns(test_key, [name])[name]):
            return str(name)
    return ""


def _may_count(scoring: Scoring) -> Bools:
    """The rows that count, or will when their outcomes come."""
    return np.asarray((solution_of(scoring).usage != Usage.IGNORED) | scoring.outcomes_come_later)
