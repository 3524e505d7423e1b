"""Which ranks are plausible for each team: the rank sets of Mogstad, Romano, Shaikh and Wilhelm."""

import base64
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from scoring.arrays import Bools, Floats
from scoring.metrics import Metric
from scoring.solution import Part
from scoring.task import Task
from scoring.uncertainty import LEVEL, SEED, Covariance, Method, require_ranking, score_covariance

# The work is teams² × draws, so a large class gets fewer.
_DRAWS = (1_000, 10_000)
_WORK = 200_000_000


class TeamRank(NamedTuple):
    """`low` to `high` is the score's 95% interval, and `best` to `worst` the rank's."""

    score: float
    standard_error: float
    low: float
    high: float
    rank: int
    best: int
    worst: int

    @property
    def could_be_first(self) -> bool:
        return self.best == 1


@dataclass(frozen=True)
class Ranking:
    teams: list[TeamRank]  # in the order given
    packed_ties: str  # text, to store with the rest
    method: Method
    units: int

    def ties(self) -> Bools:
        """[i, j] is true if teams i and j can't be told apart. Symmetric, but not transitive."""
        count = len(self.teams)
        packed = np.frombuffer(zlib.decompress(base64.b64decode(self.packed_ties)), dtype=np.uint8)
        return np.unpackbits(packed, count=count * count).reshape(count, count).astype(np.bool_)


def rank_sets(
    part: Part, task: Task, metric: Metric, predictions: Sequence[Floats], quantile: float | None = None
) -> Ranking:
    """`predictions` has each team's counted submission, and may load them lazily."""
    require_ranking(metric)
    covariance = score_covariance(part, task, metric, predictions, quantile)
    keys = np.array([metric.sort_key(score) for score in covariance.scores])
    behind = keys[:, None] - keys
    errors = covariance.gap_errors
    clear = np.abs(behind) > _critical_values(covariance, errors)[:, None] * errors
    clear &= covariance.units > 1  # one row shows no variation, which is not to say that there is none
    columns = (
        covariance.scores,
        covariance.standard_errors,
        *covariance.intervals,
        1 + (behind > 0).sum(axis=1),
        1 + (clear & (behind > 0)).sum(axis=1),
        len(keys) - (clear & (behind < 0)).sum(axis=1),
    )
    teams = list(map(TeamRank, *(column.tolist() for column in columns)))
    # Each team has its own critical value; a pair is told apart only if both agree.
    packed = zlib.compress(np.packbits(~(clear & clear.T)).tobytes())
    return Ranking(teams, base64.b64encode(packed).decode(), covariance.method, covariance.units)


def _critical_values(covariance: Covariance, errors: Floats) -> Floats:
    """For each team, the 95th percentile of its largest standardised gap, were all teams equal."""
    count = len(errors)
    if count < 3:
        return np.full(count, covariance.margin)
    generator = np.random.default_rng(SEED)
    draws = int(np.clip(_WORK // count**2, *_DRAWS))
    noise = _correlated_draws(covariance, generator.standard_normal((count, draws)))
    # With few blocks the standard errors are themselves uncertain, as in Student's t.
    noise /= np.sqrt(generator.chisquare(covariance.freedom, draws) / covariance.freedom)
    inverse = np.divide(1, errors, out=np.zeros_like(errors), where=errors > 0)
    largest = np.zeros((count, draws))
    for team in range(count - 1):
        later = slice(team + 1, None)
        gaps = noise[later] - noise[team]
        gaps *= inverse[team, later, None]
        np.abs(gaps, out=gaps)
        np.maximum(largest[later], gaps, out=largest[later])
        np.maximum(largest[team], gaps.max(axis=0), out=largest[team])
    return np.maximum(np.quantile(largest, LEVEL, axis=1), covariance.margin)


def _correlated_draws(covariance: Covariance, normal: Floats) -> Floats:
    """By eigendecomposition, as copies make the matrix singular; of correlations, as one team may be wild."""
    scale = covariance.standard_errors
    safe = np.where(scale > 0, scale, 1)
    values, vectors = np.linalg.eigh(covariance.matrix / safe / safe[:, None])
    # The symmetric root is unique, so the draws don't depend on which eigenvectors a machine finds.
    root = (vectors * np.sqrt(np.maximum(values, 0))) @ vectors.T
    draws: Floats = scale[:, None] * (root @ normal)
    return draws
