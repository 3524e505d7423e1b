"""Finds a view of a column that is a view of the target, rescaled in any way that keeps the order.

A view is a value in a nearby row, or the difference or ratio of two. That covers many features at once:

| The column is the target's | The target's view | The column's view |
| transform, lag or lead     | y(t)              | x(t + j)          |
| difference or growth rate  | y(t) - y(t - k)   | x(t + j)          |
| running total, or level    | y(t)              | x(t) - x(t - 1)   |
| rolling mean of k rows     | y(t) - y(t - k)   | x(t) - x(t - 1)   |

All pairs of views are compared by their order on a few hundred pairs of rows, and the best are put to proof.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, product

import numpy as np

from scoring.arrays import Floats, Ints
from scoring.checkup.association import correlation, level_modes
from scoring.checkup.shortcuts.frames import Frame
from scoring.checkup.shortcuts.proof import MIN_TRAIN_ROWS, Proof, prove, rounding_error
from scoring.checkup.shortcuts.rules import class_rule, lines, monotone_curve
from scoring.checkup.subsample import FEW_LEVELS

_SPANS = (*range(1, 32), 36, 40, 48, 50, 52, 60, 90, 100, 168, 364, 365)
_SHIFTS = (0, *_SPANS, *(-span for span in _SPANS))
_OFFSETS = np.unique([_SHIFTS, np.subtract(_SHIFTS, 1)])  # all the rows that a view reads
_PAIRS, _DRAWN_PAIRS = 300, 20_000
_MIN_CONCORDANCE = 0.6
_TRIES = 3
_BOTH_ROUNDED = 1.5  # two rounding errors seldom add up in full
_INVERSES: dict[np.ufunc, np.ufunc] = {np.subtract: np.add, np.divide: np.multiply}


@dataclass(frozen=True)
class View:
    """The value `shift` rows later; with an operation, set against the value `span` rows before that."""

    shift: int = 0
    operation: np.ufunc | None = None
    span: int = 0

    def of(self, frame: Frame, values: Floats, nudge: Floats | float = 0.0) -> Floats:
        """A nudge moves the values as far apart as rounding could have."""
        first = frame.shifted(values, self.shift)
        if self.operation is None:
            return first + nudge
        nudge = nudge * _BOTH_ROUNDED / 2
        result: Floats = self.operation(first + nudge, frame.shifted(values, self.shift - self.span) - nudge)
        return result


_LEVEL = View()
_CHANGES = [View(0, operation, span) for operation in _INVERSES for span in _SPANS]
_COLUMN_VIEWS = [
    *(View(shift) for shift in _SHIFTS),
    *(View(shift, operation, 1) for operation in _INVERSES for shift in _SHIFTS[1:]),
    *_CHANGES,
]


def _ratio(first: Floats, second: Floats) -> Floats:
    """NaN where it divides by 0, so that a dummy picks the rows in which a rule holds."""
    return np.where(second == 0, np.nan, first / second)


_PAIRINGS: tuple[Callable[[Floats, Floats], Floats], ...] = (
    np.subtract,
    np.add,
    np.multiply,
    _ratio,
    lambda first, second: _ratio(second, first),
)


class ViewSearch:
    def __init__(self, frame: Frame, naive: Floats | None = None) -> None:
        self.frame = frame
        self.naive = frame.naive_errors if naive is None else naive
        pairs = np.random.default_rng(0).choice(np.flatnonzero(~np.isnan(frame.y)), (2, _DRAWN_PAIRS))
        self.pairs = pairs[:, frame.y[pairs[0]] != frame.y[pairs[1]]][:, :_PAIRS]

    def concordance(self, columns: Floats) -> Floats:
        """Of the target with each of these, which are given at `self.pairs`."""
        return _concordance(_signs(self.frame.y[self.pairs][..., None]), _signs(columns)).ravel()

    def in_same_row(self, values: Floats, rounding: float = 0.0, is_category: bool = False) -> Proof | None:
        if not self.frame.is_numeric:  # being empty can tell the class too
            lowest = np.nanmin(values, initial=0.0)
            return self._classes(np.nan_to_num(values, nan=2 * lowest - 1), is_category)
        if self.concordance(values[self.pairs][..., None])[0] < _MIN_CONCORDANCE:
            return None
        return self._numbers(_LEVEL, values, values + rounding)

    def in_some_rows(self, values: Floats, rounding: float) -> Proof | None:
        """For numbers that are NaN in so many rows that few of the drawn pairs have them."""
        known = self.frame.in_train & np.isfinite(values)
        if abs(correlation(values[known], self.frame.y[known])) < _MIN_CONCORDANCE:
            return None
        return self._numbers(_LEVEL, values, values + rounding)

    def in_other_rows(self, values: Floats) -> tuple[Proof, bool] | None:
        """The proof, and whether it is of changes, which add up to labels from any one that is known."""
        frame, rounding = self.frame, rounding_error(values)
        # A mean of all rows so far, with or without the row's own, times their number is a running total.
        for factor in np.array([np.ones(len(values)), frame.ages + 1, frame.ages], np.float64):
            for target_view, view in self._candidates(scaled := values * factor):
                x = view.of(frame, scaled)
                if frame.is_numeric:
                    proof = self._numbers(target_view, x, view.of(frame, scaled, rounding * factor))
                else:
                    proof = self._classes(x)
                if proof:
                    return proof, target_view != _LEVEL
        return None

    def _candidates(self, values: Floats) -> Iterator[tuple[View, View]]:
        scores = _concordance(self._target_signs, self._view_signs(values, _COLUMN_VIEWS))
        scores[0, 0] = 0  # the same row
        # The level has tries of its own, since every view of a trend agrees with it.
        for views, part in (([_LEVEL], scores[:1]), (_CHANGES, scores[1:])):
            good = np.argwhere(part >= max(_MIN_CONCORDANCE, part.max(initial=0) - 0.1))
            for row, column in good[np.argsort(-part[tuple(good.T)], kind="stable")[:_TRIES]]:
                yield views[row], _COLUMN_VIEWS[column]

    @cached_property
    def _target_signs(self) -> Floats:
        return self._view_signs(self.frame.y, [_LEVEL, *_CHANGES] if self.frame.is_numeric else [_LEVEL])

    @cached_property
    def _window(self) -> Ints:
        return self.frame.places(_OFFSETS, self.pairs[..., None])

    def _view_signs(self, values: Floats, views: list[View]) -> Floats:
        window = np.append(values, np.nan)[self._window]
        shifts, spans = np.array([(view.shift, view.span) for view in views]).T
        first, second = np.searchsorted(_OFFSETS, [shifts, shifts - spans])
        seen = window[..., first]
        for operation in _INVERSES:
            chosen = np.array([view.operation is operation for view in views])
            seen[..., chosen] = operation(seen[..., chosen], window[..., second[chosen]])
        return _signs(seen)

    def _numbers(self, view: View, x: Floats, nudged: Floats) -> Proof | None:
        frame = self.frame
        seen, earlier = view.of(frame, frame.y), frame.shifted(frame.y, -view.span)
        train = frame.in_train & np.isfinite(x) & np.isfinite(seen)
        if view.span:
            train &= frame.shifted(frame.in_train.astype(np.float64), -view.span) == 1
        if train.sum() < MIN_TRAIN_ROWS:
            return None
        naive = self.naive
        if view.operation:  # the earlier label may be a good guess by itself, as a year ago is in a season
            plain = np.abs(_INVERSES[view.operation](np.median(seen[train]), earlier) - frame.y)
            naive = min(naive, np.where(np.isnan(plain), naive, plain), key=np.nansum)
        of_labels = self._label_rounding * (_BOTH_ROUNDED if view.span else 1)
        spread = naive if view.operation else frame.constant_errors
        rules = [(line, of_labels, spread) for line in lines(x[train], seen[train])]
        # A free curve gets close to any slow trend, so it is allowed less.
        rules.append((monotone_curve(x[train], seen[train]), 0.0, naive))
        for rule, label_rounding, yardstick in rules:
            guesses, moved = (
                _INVERSES[view.operation](rule(each), earlier) if view.operation else rule(each)
                for each in (x, nudged)
            )
            if proof := prove(frame, guesses, naive, np.abs(moved - guesses) + label_rounding, yardstick):
                return proof
        return None

    @cached_property
    def _label_rounding(self) -> float:
        return rounding_error(self.frame.y)

    def _classes(self, x: Floats, is_category: bool = False) -> Proof | None:
        frame, x = self.frame, np.where(np.isfinite(x), x, np.nan)
        train = frame.in_train & ~np.isnan(x)
        if train.sum() < MIN_TRAIN_ROWS:
            return None
        pieces = FEW_LEVELS if is_category else frame.classes + 1
        return prove(frame, class_rule(x[train], frame.y[train], pieces)(x), self.naive)

    def in_pairs(self, names: list[str]) -> tuple[Proof, list[str]] | None:
        """Tries the difference, ratio, sum and product of every two columns."""
        table = np.column_stack([self.frame.values(name) for name in names])
        at_pairs, found = table[self.pairs], []
        for operation, first in product(_PAIRINGS, range(len(names) - 1)):
            scores = self.concordance(operation(at_pairs[..., [first]], at_pairs[..., first + 1 :]))
            found.append((scores.max(), operation, first, first + 1 + scores.argmax()))
        for score, operation, first, second in sorted(found, key=lambda each: -each[0])[:_TRIES]:
            values = operation(table[:, first], table[:, second])
            if score >= _MIN_CONCORDANCE and (proof := self.in_same_row(values)):
                return proof, [names[first], names[second]]
        return None if self.frame.is_numeric else self._in_cross_tables(names)

    def _in_cross_tables(self, names: list[str]) -> tuple[Proof, list[str]] | None:
        """Looks the class up by two columns of few values."""
        frame, train = self.frame, self.frame.in_train
        levels = {name: np.unique(frame.values(name), return_inverse=True)[1] for name in names}
        for first, second in combinations([name for name in names if levels[name].max() < FEW_LEVELS], 2):
            cells = levels[first] * FEW_LEVELS + levels[second]
            if np.count_nonzero(np.bincount(cells)) <= min(FEW_LEVELS, train.sum() // MIN_TRAIN_ROWS):
                modes = level_modes(cells[train], frame.y[train].astype(np.int64), FEW_LEVELS**2)
                if proof := prove(frame, modes[cells].astype(np.float64), self.naive):
                    return proof, [first, second]
        return None


def _signs(at_pairs: Floats) -> Floats:
    """Which row of each pair has the greater value, and 0 for a tie or a gap."""
    signs: Floats = (at_pairs[0] > at_pairs[1]).astype(np.float32) - (at_pairs[0] < at_pairs[1])
    return signs


def _concordance(first: Floats, second: Floats) -> Floats:
    """Goodman and Kruskal's gamma, unsigned, which rounding leaves at 1. Shrunk where few pairs count."""
    gamma: Floats = np.abs(first.T @ second) / (np.abs(first.T) @ np.abs(second) + 5)
    return gamma
