"""One score for several targets: the weighted mean of each target's score under its own metric."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from scoring.arrays import Floats
from scoring.faults import Fault
from scoring.language import _
from scoring.metrics import Direction, Method, Metric, Sample
from scoring.shapes import Shape, shape_of
from scoring.solution import Part
from scoring.task import Kind, Needs, Task

# The name of a score whose targets don't all have the same metric.
COMBINED = "combined"
_NEEDS = {Kind.SEVERAL: Needs.SEVERAL}


@dataclass(frozen=True, kw_only=True, eq=False)
class Combined(Metric):
    """Made by `combine`. Each target is scored on the rows where it is known."""

    @property
    def distinct_terms(self) -> list[Metric]:
        return list(dict.fromkeys(self.terms))

    def bind(self, given: Mapping[str, Any]) -> Metric:
        return combine([term.bind(given) for term in self.terms], self.shares)

    def check_labels(self, part: Part, task: Task) -> list[Fault]:
        if len(task.targets) != len(self.terms) or not len(part.rows):
            return super().check_labels(part, task)
        return [
            Fault(fault.code, target.about(fault.message))
            for index, (term, target) in enumerate(zip(self.terms, task.targets, strict=True))
            for fault in term.check_labels(part.of_target(index), target)
        ]

    def notes(self, score: float | None, task: Task) -> list[str]:
        return []


@dataclass(frozen=True)
class Target:
    """One target, as pages and the API describe it."""

    name: str
    kind: Kind
    classes: tuple[str, ...]
    positive: str | None
    needs: Needs
    columns: tuple[str, ...]  # of a submission
    metric: Metric
    weight: float  # its share of the score
    shape: Shape


def targets_of(metric: Metric, task: Task) -> list[Target]:
    whole = shape_of(metric, task)
    columns = whole.split(np.array([whole.columns]))
    return [
        Target(
            own.task.target_column,
            own.task.kind,
            own.task.classes,
            own.task.positive,
            own.needs,
            tuple(map(str, names.ravel())),
            term,
            share,
            own,
        )
        for own, names, term, share in zip(
            whole.each, columns, metric.each, metric.shares or (1,), strict=True
        )
    ]


def check_weights(weights: Sequence[float]) -> str | None:
    is_sound = all(1e-12 <= weight <= 1e12 for weight in weights)
    return None if is_sound else _("Each target's weight must be a positive number, from 1e-12 to 1e12.")


def combine(metrics: Sequence[Metric], weights: Sequence[float] = ()) -> Metric:
    """The weighted mean of a metric for each target, or for one target its metric.

    Where directions differ, a score for which higher is better enters as its distance from the best, such as
    1 − AUC. Then lower is better, and a gain on any target improves the whole.
    """
    if len(metrics) == 1:
        return metrics[0]
    given = list(weights) or [1.0] * len(metrics)
    shares = tuple(weight / math.fsum(given) for weight in given)
    directions = {metric.direction for metric in metrics}
    direction = directions.pop() if len(directions) == 1 else Direction.LOWER
    terms = [_Term(metric, share, direction) for metric, share in zip(metrics, shares, strict=True)]
    ends = np.sum([sorted(map(term.counted, term.metric.bounds)) for term in terms], axis=0)
    methods = {metric.method for metric in metrics}
    is_alike = len({metric.name for metric in metrics}) == 1
    is_mean_loss = methods == {Method.ROWS} and all(each.direction is Direction.LOWER for each in metrics)
    metric = Combined(
        name=metrics[0].name if is_alike else COMBINED,
        direction=direction,
        needs=_NEEDS,
        **_words(terms, is_alike),
        warning=" ".join(dict.fromkeys(filter(None, (each.warning for each in metrics)))),
        constant_wins=any(each.constant_wins for each in metrics),
        bounds=(float(ends[0]), float(ends[1])),
        row_loss=(lambda sample: _row_losses(metric, sample)) if is_mean_loss else None,
        compute=lambda sample: _score(metric, sample),
        influence=None if Method.BOOTSTRAP in methods else lambda sample: _influence(terms, metric, sample),
        influence_method=methods.pop() if len(methods) == 1 else Method.DELTA,
        inputs=tuple(dict.fromkeys(name for each in metrics for name in each.inputs)),
        parameters={parameter: value for each in metrics for parameter, value in each.parameters.items()},
        terms=tuple(metrics),
        shares=shares,
    )
    return metric


def parts_of(metric: Metric, task: Task) -> list[Metric]:
    """Each target's own score as a side metric, named like `auc:sepsis`. One target has no parts."""
    return [
        Metric(
            name=f"{term.name}:{target.target_column}",
            title=_("{metric} of {target}", metric=term.title, target=target.target_column),
            direction=term.direction,
            needs=_NEEDS,
            formula=term.formula,
            meaning=term.meaning,
            bounds=term.bounds,
            compute=partial(_part_score, metric, index),
        )
        for index, (term, target) in enumerate(zip(metric.terms, task.targets, strict=True))
    ]


def total_score(metric: Metric, scores: Sequence[float | None]) -> float | None:
    """The score that these scores of the targets make. None if any is."""
    total = 0.0
    for term, share, score in zip(metric.terms, metric.shares, scores, strict=True):
        if score is None:
            return None
        total += _Term(term, share, metric.direction).counted(score)
    return total


def samples_by_target(metric: Metric, sample: Sample) -> Iterator[Sample]:
    """An ordinary sample for each target. Its `part.rows` are places in this sample."""
    part = replace(sample.part, rows=np.arange(sample.size))
    columns = shape_of(metric, sample.task).split(sample.p)
    for index, (task, predictions) in enumerate(zip(sample.task.targets, columns, strict=True)):
        yield Sample(part.of_target(index), predictions, task)


def loss_terms(metric: Metric, sample: Sample) -> Floats:
    """Each row's part in the score, as a loss. Their differences add up to the gap between two files."""
    total = np.zeros(sample.size)
    for term, share, own in zip(metric.terms, metric.shares, samples_by_target(metric, sample), strict=True):
        sign, score = term.sort_key(1), term.score(own) or 0.0
        if term.row_loss and not term.compute:
            terms = own.weighted(term.row_loss(own)) * (sign / own.weight)
        elif term.row_loss and term.direction is Direction.HIGHER and math.isfinite(term.bounds[1]):
            # What R² lacks is a multiple of the loss. Its influence would smear a wild row over all rows.
            losses = own.weighted(term.row_loss(own))
            terms = losses * ((term.bounds[1] - score) / (losses.sum() or 1))
        else:
            terms = (term.row_influence(own) + score / own.size) * sign
        total[own.part.rows] += share * terms
    return total


@dataclass(frozen=True)
class _Term:
    metric: Metric
    share: float
    direction: Direction  # of the whole

    @property
    def is_turned(self) -> bool:
        return self.metric.direction is Direction.HIGHER and self.direction is Direction.LOWER

    @property
    def best(self) -> float:
        """What a turned score is taken from: 0 if it has no upper bound."""
        return self.metric.bounds[1] if math.isfinite(self.metric.bounds[1]) else 0

    def counted(self, score: float) -> float:
        return self.share * (self.best - score if self.is_turned else score)

    @property
    def text(self) -> str:
        return f"({self.best:g} − {self.metric.title})" if self.is_turned else self.metric.title


def _score(metric: Metric, sample: Sample) -> float:
    pairs = zip(metric.terms, samples_by_target(metric, sample), strict=True)
    total = total_score(metric, [term.score(own) for term, own in pairs])
    return math.nan if total is None else total


def _part_score(metric: Metric, index: int, sample: Sample) -> float:
    predictions = shape_of(metric, sample.task).split(sample.p)[index]
    part = replace(sample.part, rows=np.arange(sample.size)).of_target(index)
    score = metric.terms[index].score(Sample(part, predictions, sample.task.targets[index]))
    return math.nan if score is None else score


def _row_losses(metric: Metric, sample: Sample) -> Floats:
    """Where every target's score is a mean loss: the losses whose mean over all rows is the whole score."""
    total = np.zeros(sample.size)
    for term, share, own in zip(metric.terms, metric.shares, samples_by_target(metric, sample), strict=True):
        assert term.row_loss is not None
        total[own.part.rows] += term.row_loss(own) * (share * sample.weight / own.weight)
    return total


def _influence(terms: Sequence[_Term], metric: Metric, sample: Sample) -> Floats:
    """Adding up within each row keeps the correlation between the targets' errors."""
    total = np.zeros(sample.size)
    for term, own in zip(terms, samples_by_target(metric, sample), strict=True):
        total[own.part.rows] += term.metric.row_influence(own) * (-1 if term.is_turned else 1) * term.share
    return total


def _words(terms: Sequence[_Term], is_alike: bool) -> dict[str, Any]:
    first, is_plain = terms[0].metric, len({term.share for term in terms}) == 1
    said = [
        _("The mean of the targets' scores.") if is_plain else _("The weighted mean of the targets' scores.")
    ]
    if is_alike:
        mean = _("for each target, then their mean") if is_plain else _("for each target, then weighted")
        return {
            "title": _("Mean {metric}", metric=first.title),
            "formula": f"{first.formula}, {mean}",
            "weighted_formula": first.weighted_formula and f"{first.weighted_formula}, {mean}",
            "meaning": " ".join([*said, f"{first.title}: {first.meaning}"]),
        }
    if any(term.is_turned for term in terms):
        said.append(_("A score for which higher is better counts as its distance from the best possible."))
    alike = Counter((f"{term.share:.3g}", term.text) for term in terms)
    formula = " + ".join(f"{share} × {'Σ ' * (count > 1)}{text}" for (share, text), count in alike.items())
    return {"title": _("Combined score"), "formula": formula, "meaning": " ".join(said)}
