"""Tries an instructor's formula on simple predictions, and on those of a student who is out to game it."""

from collections.abc import Container, Iterator
from dataclasses import replace

import numpy as np

from scoring.arrays import Floats
from scoring.checkup.reference import reference_predictions
from scoring.checkup.subsample import Subsample, take_subsample
from scoring.faults import Fault
from scoring.formula import parse_formula
from scoring.language import _
from scoring.matching.bounds import MAX_MAGNITUDE
from scoring.metrics import Metric, Sample
from scoring.metrics.formula import FORMULA, WORST_LOSS, formula_losses
from scoring.metrics.inputs import column_input, input_faults
from scoring.preparing import Prepared
from scoring.shapes import shape_of
from scoring.solution import Part, Solution, Usage

Trial = list[tuple[str, float | None]]

_MAX_ROWS = 2_000
_MARGIN = 100  # times the usual loss, by which a trick must beat a right answer


def gaming_faults(solution: Solution, metric: Metric) -> Iterator[Fault]:
    """A loss with no floor, so that one wild or lucky prediction would outweigh all other rows."""
    for index, term in enumerate(metric.terms):
        yield from gaming_faults(solution.of_target(index), term)
    if metric.terms or not (text := metric.values.get(FORMULA.name)):
        return
    task, part = solution.task, _labelled(solution)
    if any(input_faults(part, metric.inputs, metric.name)):
        return
    formula, span = parse_formula(text), float(np.ptp(part.y)) or 1

    def losses(p: Floats | float) -> Floats:
        return formula_losses(formula, part, p if task.is_numeric else np.clip(p, 0, 1))

    right = np.min([losses(part.y + step * span) for step in (-1e-3, 0, 1e-3)], axis=0)
    usual = np.abs(losses(part.y.mean() + span / 7))
    floor = right - _MARGIN * (usual[usual < WORST_LOSS].mean() if usual.min() < WORST_LOSS else 0)
    wild: list[Floats | float] = [
        sign * size for size in (1e-40, 1e3 * span, 1e9 * span, MAX_MAGNITUDE) for sign in (-1, 1)
    ]
    for p in (*wild, *(part.y + step * span for step in (-1e-12, 1e-12))):
        if len(rows := np.flatnonzero((losses(p) < floor) & (right < WORST_LOSS))):
            message = _(
                "The formula can be gamed. Where y is {y:g}, predicting {p:.15g} costs {loss:.3g}, so "
                "one such row could outweigh all the others. Give the loss a floor, with abs or max.",
                y=part.y[rows[0]],
                p=np.broadcast_to(p, part.y.shape)[rows[0]],
                loss=losses(p)[rows[0]],
            )
            yield Fault("unbounded_formula", message)
            return


def _labelled(solution: Solution) -> Part:
    """Some rows that count. Before there are outcomes, the training rows' range stands in for them."""
    rows = np.flatnonzero((solution.usage != Usage.IGNORED) & ~np.isnan(solution.y))
    if len(rows):
        return solution.part(rows[:: len(rows) // _MAX_ROWS + 1])
    part = solution.part(np.arange(min(len(solution.y), _MAX_ROWS)))
    low, high = solution.task.train_range or (0, 1)
    stand_ins = np.linspace(low, high, 9 if solution.task.is_numeric else 2)
    return replace(part, y=np.resize(stand_ins, len(part.rows)))


def trial_scores(
    prepared: Prepared, metric: Metric, skip: Container[str | None] = (), *, on_training: bool = False
) -> Trial:
    """For a formula, the scores of simple predictions on sampled rows, or None where it is undefined."""
    trial: Trial = []
    for index, term in enumerate(metric.each):
        if FORMULA.name not in term.values:
            continue
        single = prepared.of_target(index)
        subsample, solution = take_subsample(single).without(skip), single.solution
        part = replace(solution.part(subsample.test_rows), rows=np.arange(len(subsample.test_rows)))
        if on_training:
            subsample, part = _training_as_test(subsample, part)
        if len(part.rows):
            scores = _simple_scores(subsample, part, term)
            trial += [(solution.task.about(name) if metric.terms else name, score) for name, score in scores]
    return trial


def _training_as_test(subsample: Subsample, test: Part) -> tuple[Subsample, Part]:
    """The training rows on both sides. A formula's column that they lack is borrowed from the test rows."""
    rows = np.flatnonzero(subsample.in_train)
    twice, size = np.tile(rows, 2), len(rows)
    own = {each.name: each.numbers[rows] for each in subsample.columns if each.numeric}
    inputs = {name: np.resize(values, size) for name, values in test.inputs.items()}
    for name, values in own.items():
        if (key := column_input(name)) in inputs:
            inputs[key] = np.where(np.isnan(values), inputs[key], values)
    weights = own.get(subsample.structure.weight_column)
    doubled = replace(
        subsample,
        columns=[replace(each, cells=each.cells.take(twice)) for each in subsample.columns],
        y=subsample.y[twice],
        in_train=np.arange(2 * size) < size,
    )
    weights = None if weights is None else np.fmax(weights, 0)
    return doubled, Part(np.arange(size), subsample.y[rows], weights, inputs=inputs)


def _simple_scores(subsample: Subsample, part: Part, metric: Metric) -> Trial:
    task, known = subsample.task, subsample.y[subsample.in_train]
    aim = metric.aimed_quantile if task.is_numeric else None
    linear, model = reference_predictions(subsample, shape_of(metric, task), aim)
    tried = {
        _("the training mean"): np.full(len(part.rows), known.mean()),
        **({_("the training median"): np.full(len(part.rows), np.median(known))} if task.is_numeric else {}),
        model: linear,
        _("the true outcomes"): part.y,
    }
    scores = {name: metric.score(Sample(part, p, task)) for name, p in tried.items()}
    return [(name, None if metric.notes(score, task) else score) for name, score in scores.items()]
