"""How far scores would move on another test set of the same size, and how they would move together."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from scoring.arrays import Bools, Floats
from scoring.combined import loss_terms
from scoring.dependence import Clustering, clusterings, shock_share
from scoring.faults import Fault, Refusal
from scoring.feedback import defined_score
from scoring.language import _
from scoring.metrics import Direction, Method, Metric, Sample
from scoring.metrics.metric import small_sample_factor
from scoring.rounding import merge_ties
from scoring.shocks import shocks_on
from scoring.solution import Part
from scoring.tails import combined_tail, is_open_ended, tail
from scoring.task import Task

LEVEL = 0.95
SEED = 0

RESAMPLES = 200
_RESAMPLED_ROWS = 5_000
# Submissions × independent groups that are held at once, in each of two arrays: 200 MB.
_MAX_CELLS = 12_500_000
# Past that, groups are pooled into this many at most, which moves a standard error by under 1% as a rule.
_POOLED_GROUPS = 10_000
# Below this share of a score's own standard error, a gap's is lost in rounding.
_RESOLUTION = 1e-5
# Autocorrelation costs degrees of freedom, but leaves this many.
_MIN_FREEDOM = 3


class Spread(NamedTuple):
    """What the differences between one clustering's groups show."""

    clustering: Clustering
    deviations: Floats  # a row for each score, whose squares add up to its variance before inflation
    terms: Floats  # each group's part in each score, or with a bootstrap each resample's score; as losses


class Gap(NamedTuple):
    """By how much one score is better than another."""

    value: float
    standard_error: float
    freedom: float

    @property
    def reach(self) -> float:
        """Of the 95% interval, to each side."""
        return float(_margin(self.freedom)) * self.standard_error

    @property
    def p_value(self) -> float:
        """Two-sided."""
        from scipy.special import stdtr

        if not self.standard_error:
            return float(self.value == 0)
        return 2 * float(stdtr(self.freedom, -abs(self.value) / self.standard_error))


@dataclass(frozen=True, eq=False)
class Covariance:
    scores: Floats
    spreads: Sequence[Spread]  # one for each of the board's `clusterings`
    overlap: Floats | None  # in a panel, deviations of the rows that share a group in both clusterings
    shocks: Floats  # by score and target: the slope and cost of a `Shock`
    bias: Floats  # by how much resampling raises each score
    stretch: Floats  # how many times as far the interval reaches on the worse side, for skewed losses
    few_rows_decide: Bools
    metric: Metric
    keys: Floats  # smaller is better, and ties are equal
    losses: Floats | None  # the mean loss, if it starts from zero and has no ceiling

    @property
    def groups(self) -> int:
        return self.spreads[0].clustering.count

    @property
    def is_normal(self) -> bool:
        """Whether the normal distribution stands in for Student's t, as it does in DeLong's test."""
        by_row = len(self.spreads) == 1 and self.spreads[0].clustering.is_by_row
        return by_row and self.metric.method is Method.DELONG

    @property
    def standard_errors(self) -> Floats:
        return self._errors(np.asarray)[0]

    def gap(self, first: int, second: int) -> Gap:
        errors, freedom = self._errors(lambda deviations: deviations[[first]] - deviations[[second]])
        floor = _RESOLUTION * np.linalg.norm(self.spreads[0].deviations[[first, second]])
        value = self.keys[second] - self.keys[first]
        return Gap(float(value), float(max(errors[0], floor)), float(freedom[0]))

    @property
    def move_as_one(self) -> bool:
        deviations = self.spreads[0].deviations
        return bool(np.linalg.norm(deviations - deviations[0]) <= _RESOLUTION * np.linalg.norm(deviations))

    @property
    def intervals(self) -> tuple[Floats, Floats]:
        """The ends of each score's 95% interval.

        Chance alone inflates ECE and MCB, and a bootstrap sees only about half of that. So the interval
        reaches further, by twice the bias, on the side where the true score is likely to lie.
        """
        errors, freedom = self._errors(np.asarray)
        reach, corrected = _margin(freedom) * errors, self.scores - 2 * self.bias
        worse = reach * self.stretch + self.shocks[:, :, 1].sum(axis=1)
        below, above = (worse, reach) if self.metric.direction is Direction.HIGHER else (reach, worse)
        low, high = np.minimum(self.scores, corrected) - below, np.maximum(self.scores, corrected) + above
        return low.clip(*self.metric.bounds), high.clip(*self.metric.bounds)

    def _errors(self, contrast: Callable[[Floats], Floats]) -> tuple[Floats, Floats]:
        """Standard errors of the scores, or of a contrast of them, and their degrees of freedom.

        A panel is clustered both ways, as by Cameron, Gelbach and Miller, with Satterthwaite's freedom.
        """

        def variance(spread: Spread, counted: Floats | float = 0) -> tuple[Floats, Floats]:
            own, clustering = contrast(spread.deviations), spread.clustering
            # A bootstrap's resamples have no order in time.
            worst = np.full(len(own), clustering.inflation)
            inflation = clustering.estimated_inflation(own) if self.metric.has_influence else worst
            freedom = np.maximum(clustering.freedom / inflation, min(clustering.freedom, _MIN_FREEDOM))
            return np.maximum(_squares(own) - counted, 0) * inflation, freedom

        main, freedom = variance(self.spreads[0])
        main += _squares(contrast(self.shocks[:, :, 0]))  # whose size the same groups estimate
        if self.overlap is None:
            return np.sqrt(main), freedom * (math.inf if self.is_normal else 1)
        shared, shared_freedom = variance(self.spreads[1], _squares(contrast(self.overlap)))
        share = np.divide(main, main + shared, out=np.ones_like(main), where=shared > 0)
        return np.sqrt(main + shared), 1 / (share**2 / freedom + (1 - share) ** 2 / shared_freedom)

    @property
    def by_main_groups(self) -> Self:
        """Without what periods add in a panel."""
        return replace(self, spreads=self.spreads[:1], overlap=None, shocks=np.zeros_like(self.shocks))


def _squares(deviations: Floats) -> Floats:
    sums: Floats = np.einsum("ij,ij->i", deviations, deviations)
    return sums


def _margin(freedom: Floats | float) -> Floats:
    """How many standard errors a 95% interval reaches to each side."""
    from scipy.special import stdtrit

    return np.asarray(stdtrit(freedom, (1 + LEVEL) / 2))


def score_covariance(part: Part, task: Task, metric: Metric, predictions: Sequence[Floats]) -> Covariance:
    """The scores' joint sampling error. Each of `predictions` is read once, so they may load lazily."""
    if faults := metric.check_labels(part, task):
        raise Refusal(*faults)
    if part.weights is not None and not part.weights.all():
        part = part.take(np.flatnonzero(part.weights))
    count, ways = len(predictions), clusterings(part)
    if is_panel := len(ways) == 2:
        ways.append(ways[0].crossed(ways[1]))
    estimator = (_Linearised if metric.has_influence else _Bootstrap)(metric, part, ways, count)
    scores, bias = np.empty((2, count))
    shocks, share = np.empty((count, len(task.each), 2)), shock_share(part)
    stretch, few_rows_decide = np.ones(count), np.zeros(count, np.bool_)
    deviations = [np.empty((count, width)) for width in estimator.widths]
    terms = [np.empty((count, width)) for width in estimator.widths[:2]]
    for index in range(count):
        sample = Sample(part, predictions[index], task)
        scores[index] = defined_score(metric, sample)
        shocks[index] = shocks_on(metric, sample, scores[index], share)
        measured, bias[index], row_terms = estimator.measure(sample, scores[index])
        for way, (own_deviations, own_terms) in enumerate(measured):
            deviations[way][index] = own_deviations
            if way < len(terms):
                terms[way][index] = own_terms
        if row_terms is not None and metric.terms:
            stretch[index], few_rows_decide[index] = combined_tail(metric, sample, ways[0])
        elif row_terms is not None and is_open_ended(metric):
            stretch[index], few_rows_decide[index] = tail(metric, sample, row_terms, ways[0])
    return Covariance(
        scores=scores,
        spreads=list(map(Spread, ways, deviations, terms)),
        overlap=deviations[2] if is_panel else None,
        shocks=shocks,
        bias=bias,
        stretch=stretch,
        few_rows_decide=few_rows_decide,
        metric=metric,
        keys=np.array(merge_ties(map(metric.sort_key, scores))),
        losses=(terms[0].sum(axis=1) if metric.has_influence else scores) if is_open_ended(metric) else None,
    )


def standard_error(metric: Metric, sample: Sample, share: float = 1) -> float:
    """A score's standard error on a board of which the sample holds this share of the main clusters."""
    covariance = score_covariance(sample.part, sample.task, metric, [sample.predictions])
    main = covariance.by_main_groups.standard_errors[0] ** 2
    return math.sqrt(max(covariance.standard_errors[0] ** 2 - main * (1 - share), 0))


def require_ranking(metric: Metric) -> None:
    if not metric.ranks:
        message = _(
            "{metric} is for display only: neither higher nor lower is better. Rank on another.",
            metric=metric.name,
        )
        raise Refusal(Fault("display_only_metric", message))


# For each clustering, deviations whose squares add up to the variance, and terms. Then the bias, and each
# row's term if it has one.
_Measured = tuple[list[tuple[Floats, Floats]], float, Floats | None]


class _Linearised:
    """Each group's influence on the score."""

    def __init__(self, metric: Metric, part: Part, ways: Sequence[Clustering], submissions: int) -> None:
        self.metric = metric
        room = max(_MAX_CELLS // max(submissions, 1), 2_000)
        self.ways = [way if way.count <= room else way.pooled(min(room, _POOLED_GROUPS)) for way in ways]
        self.widths = [way.count for way in self.ways]

    def measure(self, sample: Sample, score: float) -> _Measured:
        metric, influence = self.metric, self.metric.row_influence(sample)
        if metric.terms:
            terms = loss_terms(metric, sample)
        elif metric.row_loss is None:
            terms = (influence + score / sample.size) * metric.sort_key(1)
        else:  # a function of a mean loss, such as RMSE or R², orders files as that mean does
            sign = 1 if metric.compute else metric.sort_key(1)
            terms = sample.weighted(metric.row_loss(sample)) * (sign / sample.weight)
        by_row = small_sample_factor(sample.size)
        sums = [
            (way.sums(influence) * (small_sample_factor(way.count) / by_row), way.sums(terms))
            for way in self.ways
        ]
        return sums, 0, terms


class _Bootstrap:
    """The score on the same resamples for every submission. A large board is resampled m out of n."""

    def __init__(self, metric: Metric, part: Part, ways: Sequence[Clustering], submissions: int) -> None:
        self.metric = metric
        self.ways = ways
        self.widths = [RESAMPLES] * len(ways)
        # Rows are numbered within the part, so that a resample reads from the smaller array.
        self.part = replace(part, rows=np.arange(len(part.rows)))

    def measure(self, sample: Sample, score: float) -> _Measured:
        deviations, terms, biases = zip(
            *(self._resample(sample, score, way) for way in self.ways), strict=True
        )
        return list(zip(deviations, terms, strict=True)), biases[0], None

    def _resample(self, sample: Sample, score: float, way: Clustering) -> tuple[Floats, Floats, float]:
        drawn = min(way.count, max(way.count * _RESAMPLED_ROWS // sample.size, 20))
        picks = np.random.default_rng(SEED).integers(way.count, size=(RESAMPLES, drawn))
        parts = (self.part.take(way.rows_of(pick)) for pick in picks)
        scores = np.array([self.metric.score(Sample(part, sample.p, sample.task)) for part in parts], float)
        defined = np.isfinite(scores)
        if defined.sum() < 2:
            message = _(
                "{metric} is undefined on resamples of these rows. Use more test rows.",
                metric=self.metric.name,
            )
            raise Refusal(Fault("too_few_rows", message))
        shrinkage = math.sqrt(drawn / way.count)
        mean, factor = float(scores[defined].mean()), shrinkage * small_sample_factor(way.count)
        centred = np.where(defined, scores - mean, 0)
        terms = (scores * shrinkage + score * (1 - shrinkage)) * self.metric.sort_key(1)
        return centred * (factor / math.sqrt(defined.sum() - 1)), terms, (mean - score) * factor
