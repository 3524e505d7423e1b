"""Which ranks are plausible for each team: the rank sets of Mogstad, Romano, Shaikh and Wilhelm."""

import base64
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from scoring.arrays import Bools, Floats
from scoring.dependence import Dependence
from scoring.gaps import clearly_worse
from scoring.metrics import Method, Metric
from scoring.solution import Part
from scoring.task import Task
from scoring.uncertainty import require_ranking, score_covariance


class TeamRank(NamedTuple):
    """`low` to `high` is the score's 95% interval, and `best` to `worst` the rank's."""

    score: float
    standard_error: float
    low: float
    high: float
    rank: int
    best: int
    worst: int
    few_rows_decide: bool = False  # so pages show no interval

    @property
    def could_be_first(self) -> bool:
        return self.best == 1


@dataclass(frozen=True)
class Ranking:
    teams: list[TeamRank]  # in the order given
    packed_ties: str  # text, to store with the rest
    method: Method
    dependence: Dependence
    left_out: tuple[int, ...] = ()  # the caller's numbers of any predictions that it could not give

    def ties(self) -> Bools:
        """[i, j] is true if teams i and j can't be told apart. Symmetric, but not transitive."""
        count = len(self.teams)
        packed = np.frombuffer(zlib.decompress(base64.b64decode(self.packed_ties)), dtype=np.uint8)
        return np.unpackbits(packed, count=count * count).reshape(count, count).astype(np.bool_)


def rank_sets(part: Part, task: Task, metric: Metric, predictions: Sequence[Floats]) -> Ranking:
    """Each team's plausible ranks. `predictions` has one array for each team, and may load them lazily."""
    require_ranking(metric)
    covariance = score_covariance(part, task, metric, predictions)
    keys, worse = covariance.keys, clearly_worse(covariance)
    columns = (
        covariance.scores,
        covariance.standard_errors,
        *covariance.intervals,
        1 + (keys[:, None] > keys).sum(axis=1),
        1 + worse.sum(axis=1),
        len(keys) - worse.sum(axis=0),
        covariance.few_rows_decide,
    )
    teams = list(map(TeamRank, *(column.tolist() for column in columns)))
    packed = zlib.compress(np.packbits(~(worse | worse.T)).tobytes())
    return Ranking(teams, base64.b64encode(packed).decode(), metric.method, Dependence.of(part))
