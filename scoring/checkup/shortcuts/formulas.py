"""Finds columns of which the target is an exact linear function, in levels or logs, as a total is."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from scoring.arrays import Bools, Floats, thinned
from scoring.checkup.shortcuts.frames import Frame
from scoring.checkup.shortcuts.proof import MIN_TRAIN_ROWS, Proof, prove, rounding_error

_FITTED_ROWS = 600
_MAX_UNEXPLAINED = 0.01  # of the variance; a worse fit is not worth pruning
_NEEDED = 1.5  # a term is needed if the squared error grows by this factor without it


@dataclass(frozen=True, eq=False)
class _Term:
    name: str  # empty for the target's own past
    values: Floats


def find_formula(
    frame: Frame, names: list[str], naive: Floats, *, across_rows: bool
) -> tuple[Proof, list[str]] | None:
    """The proof and the columns, with the one that weighs most first."""
    for terms, in_logs in _models(frame, names, across_rows):
        outcome = np.log(frame.y) if in_logs else frame.y
        for usable, rows in _complete_rows(terms, frame.in_train & np.isfinite(outcome)):
            if not (needed := _needed_terms(usable, outcome, rows)):
                continue
            design = np.column_stack([term.values for term in needed])
            rows = frame.in_train & np.isfinite(outcome) & np.isfinite(design).all(axis=1)
            design = (design - design[rows].mean(axis=0)) / design[rows].std(axis=0)
            slopes = np.linalg.lstsq(design[rows], outcome[rows] - outcome[rows].mean())[0]
            fitted = design @ slopes + outcome[rows].mean()
            proof = prove(frame, np.exp(fitted) if in_logs else fitted, naive, rounding_error(frame.y))
            by_weight = dict.fromkeys(needed[place].name for place in np.argsort(-np.abs(slopes)))
            if proof and any(by_weight):
                return proof, list(filter(None, by_weight))
    return None


def _models(frame: Frame, names: list[str], across_rows: bool) -> Iterator[tuple[list[_Term], bool]]:
    levels = [_Term(name, frame.values(name)) for name in names]
    if across_rows:
        beside = [_Term(term.name, frame.shifted(term.values, by)) for by in (-1, 1) for term in levels]
        yield [*(_Term("", frame.shifted(frame.y, by)) for by in (-1, -2)), *levels, *beside], False
        return
    logs = [_Term(term.name, np.log(term.values)) for term in levels if not (term.values <= 0).any()]
    yield levels, False
    yield levels + logs, False
    yield logs + levels, True


def _complete_rows(terms: list[_Term], rows: Bools) -> Iterator[tuple[list[_Term], Bools]]:
    """Terms with the rows that have them all: first those with few gaps, then as many as can be fitted."""
    terms = sorted(terms, key=lambda term: np.isnan(term.values).sum())
    counts = {0}
    for fewest in (0.8 * rows.sum(), 0):
        usable, complete = list[_Term](), rows
        for term in terms:
            left = complete & ~np.isnan(term.values)
            if left.sum() >= max(fewest, 1.5 * len(usable) + MIN_TRAIN_ROWS):
                usable, complete = [*usable, term], left
        if len(usable) not in counts:
            counts.add(len(usable))
            yield usable, complete


def _needed_terms(terms: list[_Term], outcome: Floats, rows: Bools) -> list[_Term]:
    """Backward elimination from a least-squares fit, if that is nearly perfect."""
    fitted_rows = thinned(np.flatnonzero(rows), _FITTED_ROWS)
    table = np.column_stack([*(term.values[fitted_rows] for term in terms), outcome[fitted_rows]])
    table = table - table.mean(axis=0)
    table = np.nan_to_num(table / np.linalg.norm(table, axis=0), posinf=0, neginf=0)
    ridge = 1e-11  # lets columns be collinear
    inverse = np.linalg.inv(table[:, :-1].T @ table[:, :-1] + ridge * np.eye(len(terms)))
    slopes = inverse @ (table[:, :-1].T @ table[:, -1])
    error = np.sum((table[:, -1] - table[:, :-1] @ slopes) ** 2) + 1e-9
    if error > _MAX_UNEXPLAINED:
        return []
    kept = list(range(len(terms)))
    while kept:
        costs = slopes[kept] ** 2 / inverse[kept, kept]
        if costs.min() > (_NEEDED - 1) * error:
            break
        gone = kept.pop(int(costs.argmin()))
        error += costs.min()
        slopes = slopes - inverse[gone] * slopes[gone] / inverse[gone, gone]
        inverse = inverse - np.outer(inverse[gone], inverse[gone]) / inverse[gone, gone]
    return [terms[place] for place in kept]
