"""The terms that a student might put in a regression, as an orthonormal basis on the sampled test rows."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, combinations, islice, product
from typing import Self

import numpy as np

from scoring.arrays import Floats, Ints
from scoring.baselines.features import Design, Number
from scoring.reading import Table
from scoring.task import Task

_MAX_TERMS = 500
_MAX_LEVELS = 20
_SPARE_ROWS = 8


@dataclass(frozen=True, eq=False)
class Terms:
    """`basis` has one term a row, the simplest first: the constant, then the variables as they come."""

    basis: Floats
    variables: int  # how many leading terms span the constant and the untransformed variables
    additive: int  # and how many also span their logs, squares and levels

    @classmethod
    def of(cls, test: Table, task: Task, rows: Ints) -> Self:
        left_out = {test.find(task.id_column), test.find(task.target_column)}
        sampled = Table(test.cells.take(rows), test.numeric)
        names = [name for name in test.names if name not in left_out]
        design = Design.learn(sampled, names, fewest=1)
        plain = list(design.matrix(np.arange(len(rows))).T)
        pairs = zip(design.columns, design.values, strict=True)
        numbers = [
            np.nan_to_num(values, nan=column.median) for column, values in pairs if isinstance(column, Number)
        ]
        logs = [log for values in numbers for log in _logs(values)]
        powers = [plain[index] for index in design.continuous]
        squares = [values**2 for values in powers]
        room = int(np.clip(len(rows) - max(_SPARE_ROWS, len(rows) // 4), 1, _MAX_TERMS))
        basis = _extend(np.empty((0, len(rows))), [np.ones(len(rows)), *plain], room)
        variables = len(basis)
        basis = _extend(basis, chain(squares, logs, *map(_levels, numbers)), room)
        additive = len(basis)
        further = chain(
            (values**power for power in (3, 4) for values in powers),
            (left * right for left, right in combinations(plain, 2)),
            (np.sqrt(values) for values in numbers if values.min() >= 0),
            (left * right for left, right in product([*squares, *logs], plain)),
            (left * right for left, right in combinations([*squares, *logs], 2)),
            (log**2 for log in logs),
        )
        return cls(_extend(basis, further, room), variables, additive)

    def residuals(self, values: Floats, terms: int | None = None) -> Floats:
        """Of one vector, or of each row of a matrix."""
        basis = self.basis[:terms]
        return values - (values @ basis.T) @ basis


def _logs(values: Floats) -> Iterator[Floats]:
    if values.min() > 0:
        yield np.log(values)
    if values.min() >= 0:
        yield np.log1p(values)


def _levels(values: Floats) -> Iterator[Floats]:
    """Dummies for a number with few values, which is often entered as a factor."""
    if len(levels := np.unique(values)) <= _MAX_LEVELS:
        yield from ((values == level).astype(np.float64) for level in levels[1:])


def _extend(basis: Floats, terms: Iterable[Floats], room: int) -> Floats:
    """Gram–Schmidt, which unlike a pivoted QR keeps the order while it drops terms already spanned."""
    size = len(basis)
    grown = np.concatenate([basis, np.empty((room - size, basis.shape[1]))])
    for term in islice(terms, 3 * _MAX_TERMS):
        if size == room:
            break
        rest = term - (grown[:size] @ term) @ grown[:size]
        if np.linalg.norm(rest) > 1e-7 * np.linalg.norm(term):
            rest -= (grown[:size] @ rest) @ grown[:size]
            grown[size] = rest / np.linalg.norm(rest)
            size += 1
    return grown[:size]
