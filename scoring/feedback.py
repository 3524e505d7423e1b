"""Judging one submission: what its team may see at once, and what waits for the reveal."""

from collections.abc import Sequence
from dataclasses import dataclass

from scoring.arrays import Floats
from scoring.calibration import BINS, Bin, quantile_bins
from scoring.faults import Fault, Refusal
from scoring.histogram import Histogram
from scoring.language import _
from scoring.metrics import Metric, Sample, get_metric
from scoring.quantile_calibration import level_bins
from scoring.rounding import DIAGRAM_DIGITS, SCORE_DIGITS, SIDE_DIGITS, round_significant
from scoring.shapes import Shape, shape_of
from scoring.sides import MAX_SIDE_METRICS
from scoring.solution import Solution

MIN_BIN_ROWS = 50


@dataclass(frozen=True)
class Scores:
    score: float
    side: dict[str, float | None]


@dataclass(frozen=True)
class PublicFeedback:
    """All that a team sees of a submission before the reveal, already rounded."""

    score: float | None  # None if no row is public
    side: dict[str, float | None]
    reliability: list[Bin]
    histogram: Histogram | None  # None for several targets
    notes: list[str]


@dataclass(frozen=True)
class Judgement:
    public: PublicFeedback
    private: Scores | None  # None if no row is private


def judge(
    solution: Solution,
    predictions: Floats,
    metric: Metric,
    sides: Sequence[Metric],
    public_only: bool = False,
) -> Judgement:
    """Scores predictions that were read as `metric` needs. Only the first three sides are public."""
    task = solution.task
    public = Sample(solution.public, predictions, task)
    private = Sample(solution.private, predictions, task)
    if task.kind not in metric.needs:
        raise Refusal(*metric.check_labels(solution.public, task))
    shape = shape_of(metric, task)
    # Decided from all test rows, so that a missing figure says nothing about the split.
    usable = {side.name for side in sides if shape.suits(side, predictions)}

    def scores(sample: Sample, wanted: Sequence[Metric]) -> Scores:
        figures = {side.name: side.score(sample) if side.name in usable else None for side in wanted}
        return Scores(defined_score(metric, sample), figures)

    # A part tells only of its own target's labels, so several targets have one each.
    hidden = scores(private, sides) if private.size and not public_only else None
    if not public.size:
        return Judgement(PublicFeedback(None, {}, [], shape.histogram(predictions), []), hidden)
    exact = scores(public, sides[: len(task.targets) or MAX_SIDE_METRICS])
    feedback = PublicFeedback(
        score=round_significant(exact.score, SCORE_DIGITS),
        side={
            name: None if value is None else round_significant(value, SIDE_DIGITS)
            for name, value in exact.side.items()
        },
        reliability=_public_bins(public, shape),
        histogram=None if task.targets else shape.histogram(predictions),
        notes=metric.notes(exact.score, task),
    )
    return Judgement(feedback, hidden)


def defined_score(metric: Metric, sample: Sample) -> float:
    """The score, or a refusal that says why there is none. Its words are for staff."""
    score = metric.score(sample)
    if score is None:
        message = _(
            "{metric} is not a finite number for these predictions. Look for extreme values.",
            metric=metric.name,
        )
        raise Refusal(*metric.check_labels(sample.part, sample.task) or [Fault("undefined_score", message)])
    return score


def _public_bins(sample: Sample, shape: Shape) -> list[Bin]:
    """Reliability bins with no edges and rounded counts: exact ones would tell which rows are public.

    For quantiles, each is a level with the share of the outcomes below it.
    """
    if shape.levels:
        bins = level_bins(sample, shape.levels, MIN_BIN_ROWS)
        return [_rounded(each)._replace(predicted=each.predicted) for each in bins]
    if not shape.suits(get_metric("ece"), sample.predictions):
        return []
    count = min(BINS, len(sample.levels.order) // MIN_BIN_ROWS)
    if count < 2:
        return []
    return list(map(_rounded, quantile_bins(sample, count, MIN_BIN_ROWS).bins()))


def _rounded(exact: Bin) -> Bin:
    return Bin(
        round_significant(exact.predicted, DIAGRAM_DIGITS),
        round_significant(exact.observed, DIAGRAM_DIGITS),
        int(round_significant(exact.rows // 10 * 10, DIAGRAM_DIGITS)),
    )
