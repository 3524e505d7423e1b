"""How far scores would move on another test set of the same size, and how they would move together."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from scoring.arrays import Floats, Ints
from scoring.faults import Fault, Refusal
from scoring.feedback import defined_score
from scoring.language import _
from scoring.metrics import Direction, Method, Metric, Sample
from scoring.metrics.metric import small_sample_factor
from scoring.rounding import merge_ties
from scoring.solution import Part
from scoring.task import Task

LEVEL = 0.95
SEED = 0

RESAMPLES = 200
_RESAMPLED_ROWS = 5_000
# Submissions × independent units that are held at once, in each of two arrays: 200 MB.
_MAX_CELLS = 12_500_000
# Below this share of a score's own standard error, a gap's is lost in rounding.
_RESOLUTION = 1e-5


@dataclass(frozen=True, eq=False)
class Covariance:
    scores: Floats
    matrix: Floats
    bias: Floats  # by how much resampling raises each score
    method: Method
    units: int  # independent rows, or blocks
    bounds: tuple[float, float]  # of the metric
    keys: Floats  # smaller is better, and ties are equal
    terms: Floats  # each unit's part in each score, or with a bootstrap each resample's score; as losses
    losses: Floats | None  # the mean loss, if it starts from zero and has no ceiling

    @property
    def freedom(self) -> int:
        return max(self.units - 1, 1)

    @property
    def standard_errors(self) -> Floats:
        return np.sqrt(np.diag(self.matrix))

    @property
    def gap_errors(self) -> Floats:
        """The standard error of each pair's difference."""
        variance = np.diag(self.matrix)
        apart = variance[:, None] + variance
        errors: Floats = np.sqrt(np.maximum(apart - 2 * self.matrix, _RESOLUTION**2 * apart))
        return errors

    @property
    def move_as_one(self) -> bool:
        return bool(np.allclose(self.matrix, self.matrix[0, 0], rtol=_RESOLUTION**2, atol=0))

    @property
    def margin(self) -> float:
        """How many standard errors a 95% interval reaches to each side."""
        from scipy.special import stdtrit

        return float(stdtrit(self.freedom, (1 + LEVEL) / 2))

    @property
    def intervals(self) -> tuple[Floats, Floats]:
        """The ends of each score's 95% interval.

        Chance alone inflates ECE and MCB, and a bootstrap sees only about half of that. So the interval
        reaches further, by twice the bias, on the side where the true score is likely to lie.
        """
        reach, corrected = self.margin * self.standard_errors, self.scores - 2 * self.bias
        low, high = np.minimum(self.scores, corrected) - reach, np.maximum(self.scores, corrected) + reach
        return low.clip(*self.bounds), high.clip(*self.bounds)


def score_covariance(part: Part, task: Task, metric: Metric, predictions: Sequence[Floats]) -> Covariance:
    """The scores' joint sampling error. Each of `predictions` is read once, so they may load lazily."""
    if faults := metric.check_labels(part, task):
        raise Refusal(*faults)
    if part.weights is not None and not part.weights.all():
        part = part.take(np.flatnonzero(part.weights))
    blocks = part.clusters()
    units = len(part.rows) if blocks is None else int(blocks.max()) + 1
    estimator = (
        _Linearised(metric, part, blocks, units, len(predictions))
        if metric.has_influence
        else _Bootstrap(metric, part, blocks, units)
    )
    scores, bias = np.empty((2, len(predictions)))
    deviations, terms = (np.empty((len(predictions), estimator.width)) for _array in range(2))
    for index in range(len(predictions)):
        sample = Sample(part, predictions[index], task)
        scores[index] = defined_score(metric, sample)
        deviations[index], bias[index], terms[index] = estimator.measure(sample, scores[index])
    keys = np.array(merge_ties(map(metric.sort_key, scores)))
    matrix, losses = deviations @ deviations.T, _open_ended_losses(metric, scores, terms)
    return Covariance(scores, matrix, bias, metric.method, units, metric.bounds, keys, terms, losses)


def standard_error(metric: Metric, sample: Sample) -> float:
    covariance = score_covariance(sample.part, sample.task, metric, [sample.predictions])
    return float(covariance.standard_errors[0])


def require_ranking(metric: Metric) -> None:
    if not metric.ranks:
        message = _(
            "{metric} is for display only: neither higher nor lower is better. Rank on another.",
            metric=metric.name,
        )
        raise Refusal(Fault("display_only_metric", message))


def _open_ended_losses(metric: Metric, scores: Floats, terms: Floats) -> Floats | None:
    best, worst = sorted(map(metric.sort_key, metric.bounds))
    if worst < math.inf or best == -math.inf:
        return None
    if not metric.has_influence:
        return scores if metric.direction is Direction.LOWER and best == 0 else None
    return terms.sum(axis=1) if metric.row_loss and (metric.compute or best == 0) else None


class _Linearised:
    """Each independent unit's influence on the score."""

    def __init__(self, metric: Metric, part: Part, blocks: Ints | None, units: int, submissions: int) -> None:
        rows = len(part.rows)
        self.metric = metric
        self.width = min(units, max(_MAX_CELLS // max(submissions, 1), 2_000))
        self.columns = blocks
        if self.width < units:
            # Sums over random groups of units are independent too, and give the same variance.
            groups = np.random.default_rng(SEED).permutation(units) % self.width
            self.columns = groups if blocks is None else groups[blocks]
        self.factor = small_sample_factor(self.width) / small_sample_factor(rows)

    def measure(self, sample: Sample, score: float) -> tuple[Floats, float, Floats]:
        """Deviations whose squares add up to the variance, the bias, and the terms."""
        metric, influence = self.metric, self.metric.row_influence(sample)
        if metric.row_loss is None:
            terms = (influence + score / sample.size) * metric.sort_key(1)
        else:  # a function of a mean loss, such as RMSE or R², orders files as that mean does
            sign = 1 if metric.compute else metric.sort_key(1)
            terms = sample.weighted(metric.row_loss(sample)) * (sign / sample.weight)
        if self.columns is None:
            return influence, 0, terms
        influence, terms = (
            np.bincount(self.columns, values, self.width).astype(np.float64) for values in (influence, terms)
        )
        return influence * self.factor, 0, terms


class _Bootstrap:
    """The score on the same resamples for every submission. A large board is resampled m out of n."""

    width = RESAMPLES

    def __init__(self, metric: Metric, part: Part, blocks: Ints | None, units: int) -> None:
        rows = len(part.rows)
        drawn = min(units, max(units * _RESAMPLED_ROWS // rows, 20))
        self.picks = np.random.default_rng(SEED).integers(units, size=(RESAMPLES, drawn))
        self.metric = metric
        self.shrinkage = math.sqrt(drawn / units)
        self.factor = self.shrinkage * small_sample_factor(units)
        # Rows are numbered within the part, so that a resample reads from the smaller array.
        self.part = replace(part, rows=np.arange(rows))
        self.blocks = None if blocks is None else (np.argsort(blocks, kind="stable"), np.bincount(blocks))

    def measure(self, sample: Sample, score: float) -> tuple[Floats, float, Floats]:
        scores = np.array([self._score(sample, pick) for pick in self.picks], dtype=np.float64)
        defined = np.isfinite(scores)
        if defined.sum() < 2:
            message = _(
                "{metric} is undefined on resamples of these rows. Use more test rows.",
                metric=self.metric.name,
            )
            raise Refusal(Fault("too_few_rows", message))
        mean = float(scores[defined].mean())
        centred = np.where(defined, scores - mean, 0)
        terms = (scores * self.shrinkage + score * (1 - self.shrinkage)) * self.metric.sort_key(1)
        return centred * (self.factor / math.sqrt(defined.sum() - 1)), (mean - score) * self.factor, terms

    def _score(self, sample: Sample, pick: Ints) -> float | None:
        part = self.part.take(pick if self.blocks is None else _rows_of_blocks(pick, *self.blocks))
        return self.metric.score(Sample(part, sample.p, sample.task))


def _rows_of_blocks(picked: Ints, rows_by_block: Ints, sizes: Ints) -> Ints:
    lengths = sizes[picked]
    shifts = sizes.cumsum()[picked] - lengths.cumsum()
    rows: Ints = rows_by_block[np.arange(lengths.sum()) + shifts.repeat(lengths)]
    return rows
