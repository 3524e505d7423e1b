"""Whether a file is a plain model: one that any two students can arrive at, digit for digit.

It is fitted to the terms that a student might put in a regression, as an orthonormal basis on sampled rows.
"""

import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, combinations, islice, product
from typing import Self

import numpy as np

from scoring.arrays import Bools, Floats, Ints
from scoring.baselines.features import Design, Number
from scoring.reading import Table
from scoring.shapes import Shape
from scoring.shapes.class_probabilities import contrast
from scoring.task import Task

_MAX_TERMS = 500
_MAX_LEVELS = 20
_ROWS_BEYOND_TERMS = 8
_KNOTS = (0.25, 0.5, 0.75)  # as in the default regression splines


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
        room = int(np.clip(len(rows) - max(_ROWS_BEYOND_TERMS, len(rows) // 4), 1, _MAX_TERMS))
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
            (np.maximum(values - knot, 0) ** 3 for values in powers for knot in np.quantile(values, _KNOTS)),
            (
                top / bottom
                for bottom in numbers
                if bottom.min() > 0
                for top in (np.ones(len(rows)), *numbers)
            ),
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


UNEXPLAINED = 0.01
MANY_VALUES = 20
_SPARE_ROWS = 5
Link = tuple[Callable[[Floats], Floats], Callable[[Floats], Floats]]
_IDENTITY: Link = (np.asarray, np.asarray)


def is_plain(values: Floats, terms: Terms, shape: Shape) -> bool:
    if shape.is_label:
        return _are_plain_labels(values, terms)
    if shape.is_class_probabilities:
        return _is_plain_for_classes(values, terms)
    return all(_are_plain_numbers(column, terms) for column in values.reshape(len(values), -1).T)


def _are_plain_numbers(values: Floats, terms: Terms) -> bool:
    """Whether a linear, logit, probit or log-linear fit leaves under 1% of the spread, besides rounding."""
    if not np.ptp(values):
        return True
    rounding = rounding_error(values)
    for kept in _rows_to_fit(values):
        spread = values[kept].std()
        tolerance = np.hypot(UNEXPLAINED * spread, min(rounding, spread / 4))
        if any(_error(values, kept, link, terms) < tolerance for link in _links(values[kept])):
            return True
    return False


def _are_plain_labels(labels: Floats, terms: Terms) -> bool:
    """Whether a linear boundary in the terms gives these labels, bar one in fifty of the less common ones."""
    from sklearn.linear_model import LogisticRegression

    counts = np.unique(labels, return_counts=True)[1]
    if len(counts) == 1 or terms.additive == 1:
        return len(counts) == 1
    x = terms.basis[: terms.additive].T * np.sqrt(len(labels))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        boundary = LogisticRegression(C=1e4, max_iter=100).fit(x, labels)
    return bool((boundary.predict(x) != labels).sum() <= (len(labels) - counts.max()) / 50)


def _is_plain_for_classes(values: Floats, terms: Terms) -> bool:
    """Whether a contrast of the log probabilities is linear, as in a multinomial logit or LDA."""
    rounding = rounding_error(values)
    kept = values.min(axis=1) > max(10 * rounding, values.min() * (1 + 1e-9), 1e-12)
    if not np.ptp(values, axis=0).any() or kept.sum() <= terms.variables + _SPARE_ROWS:
        return not np.ptp(values, axis=0).any()
    weights = contrast(values.shape[1])
    index = np.log(values.clip(1e-12)) @ weights
    blur = rounding * np.sqrt(np.mean(values[kept] ** -2.0 @ weights**2))
    return bool(_error(index, kept, _IDENTITY, terms) <= np.hypot(UNEXPLAINED * index[kept].std(), blur))


def _rows_to_fit(values: Floats) -> Iterator[Bools]:
    """All rows; then, in case the predictions were clipped, those off the floor and ceiling."""
    yield np.ones(len(values), dtype=bool)
    inside = (values > values.min()) & (values < values.max())
    clipped = (~inside).sum() > 2 or values.min() == 0 or values.max() == 1
    if clipped and len(np.unique(values[inside])) >= min(MANY_VALUES, len(values) // 2):
        yield inside


def _links(values: Floats) -> Iterator[Link]:
    from scipy import special

    if values.min() > 0 and values.max() < 1:
        yield special.logit, special.expit
        yield special.ndtri, special.ndtr
    yield _IDENTITY
    if values.min() > 0:
        yield np.log, np.exp
    if values.min() >= 0:
        yield np.log1p, np.expm1


def _error(values: Floats, kept: Bools, link: Link, terms: Terms) -> float:
    """The residual standard deviation, on the predictions' own scale, of a fit on the link's scale."""
    forward, back = link
    index = forward(values[kept])
    if kept.all():
        size, fitted = len(terms.basis), index - terms.residuals(index)
    else:
        size = min(len(terms.basis), max(len(index) - _SPARE_ROWS, 1))
        basis, dropped = terms.basis[:size, kept], terms.basis[:size, ~kept]
        # The basis is orthonormal on all rows, so the few dropped ones give the cross-products of the rest.
        cross = (1 + 1e-10) * np.eye(size) - dropped @ dropped.T
        fitted = np.linalg.solve(cross, basis @ index) @ basis
    with np.errstate(over="ignore"):
        return float(np.linalg.norm(values[kept] - back(fitted)) / np.sqrt(max(len(index) - size, 1)))


def rounding_error(values: Floats) -> float:
    """A generous standard deviation of the error made by rounding to the decimals that the values have."""
    for decimals in range(7):
        if np.allclose(values, values.round(decimals), rtol=1e-12, atol=0):
            return 0.5 * 10.0**-decimals
    return 0.0
