"""Decides whether a rule, learnt on the training rows, has recovered the test labels.

Being close is not enough, as a strong predictor is close too. The labels must come out as they are, but for
rounding. Errors are judged row by row against a naive guess's, so neither scale nor heavy tails matter.
"""

from dataclasses import dataclass

import numpy as np

from scoring.arrays import Bools, Floats
from scoring.checkup.shortcuts.frames import Frame

MIN_TRAIN_ROWS = 8
_MIN_TEST_ROWS = 3
_MOST_ROWS, _NEARLY_ALL_ROWS = 0.75, 0.97
# Shares of a naive guess's error.
_EXACT, _BLURRED, _ROUNDED = 0.02, 0.4, 0.5
_CLASS_ERRORS, _ONE_SIDED_CLASS_ERRORS, _TEST_CLASS_ERRORS = 0.045, 0.1, 0.3
_ONE_SIDED = 0.9
_LUCKY_ROWS = 2
_FEW_VALUES = 10
_ROUNDING_MARGIN = 1.2  # for the error of the fitted rule itself


@dataclass(frozen=True)
class Proof:
    recovered: int
    tried: int  # the test rows that were looked at


def rounding_error(values: Floats) -> float:
    """The most that rounding can have moved these values. A few levels or a counter are taken as exact."""
    known = values[np.isfinite(values)]
    steps = np.diff(np.unique(known))
    if len(steps) < _FEW_VALUES or (len(steps) == len(known) - 1 and np.allclose(steps, steps[0], 0.01, 0)):
        return 0.0
    # The values of a running total lie far apart, so only the steps between them show the grid.
    finer = np.diff(np.sort(steps), prepend=0)
    grid = finer[finer > 1e-6 * steps.min()].min()
    return float(grid if np.allclose(steps / grid, (steps / grid).round(), 0, 0.01) else steps.min()) / 2


def prove(
    frame: Frame, guesses: Floats, naive: Floats, rounding: Floats | float = 0.0, spread: Floats | None = None
) -> Proof | None:
    """`guesses` is NaN where the rule says nothing, and `naive` holds the errors to beat.

    Rounding must be small beside `spread`, by default those same errors.
    """
    errors = np.abs(guesses - frame.y)
    known = np.isfinite(errors)
    train, test = known & frame.in_train, known & frame.in_test
    if (naive[train] > 0).sum() < MIN_TRAIN_ROWS or test.sum() < min(_MIN_TEST_ROWS, frame.in_test.sum()):
        return None
    if np.ptp(guesses[known]) == 0:
        return None
    if frame.is_numeric:
        hits = _recovered_numbers(frame, errors, naive, rounding, naive if spread is None else spread)
    else:
        hits = _recovered_classes(frame, errors, naive)
    return None if hits is None else Proof(int(hits[test].sum()), int(frame.in_test.sum()))


def prove_nearly(frame: Frame, guesses: Floats, rivals: list[Floats]) -> Proof | None:
    """Whether the guesses leave only a small part of each rival's errors, in training and test rows."""
    errors, *others = every = np.array([np.abs(guesses - frame.y), *rivals])
    known = np.isfinite(every).all(axis=0)
    train, test = known & frame.in_train, known & frame.in_test
    if train.sum() < 2 * MIN_TRAIN_ROWS or test.sum() < _MIN_TEST_ROWS:
        return None
    if any(errors[part].sum() >= _BLURRED * other[part].sum() for other in others for part in (train, test)):
        return None
    return Proof(int((errors[test] <= _ROUNDED * others[0][test].mean()).sum()), int(frame.in_test.sum()))


def _recovered_numbers(
    frame: Frame, errors: Floats, naive: Floats, rounding: Floats | float, spread: Floats
) -> Bools | None:
    known = np.isfinite(errors)
    train, test = known & frame.in_train, known & frame.in_test
    tolerance = _EXACT * _at_least_quantile(naive, 0.1, train)

    def holds(hits: Bools, share: float, *parts: Bools) -> bool:
        telling = (naive > 0) | ~hits  # not a zero among zeros, which anyone gets right
        return all((hits & telling & part).sum() >= share * (telling & part).sum() for part in parts)

    # One of a few values, such as a rating, is often hit exactly by a good guess.
    exact = errors <= tolerance
    if holds(exact, _MOST_ROWS, train, test) and len(np.unique(frame.y[exact])) > _FEW_VALUES:
        return exact
    # Noise has tails, and rounding has none.
    rounded: Bools = errors <= tolerance + _ROUNDING_MARGIN * rounding
    scale = _at_least_quantile(spread, 0.5, train)
    close = rounded & (errors <= _ROUNDED * scale) & (rounding <= scale)
    is_rounded = holds(rounded, _NEARLY_ALL_ROWS, known) and holds(close, _MOST_ROWS, train, test)
    return rounded if is_rounded else None


def _at_least_quantile(errors: Floats, level: float, rows: Bools) -> Floats:
    """So that a row which a naive guess hits by luck has some tolerance too."""
    misses = errors[rows & (errors > 0)]
    return np.maximum(errors, float(np.quantile(misses, level)) if len(misses) else 0.0)


def _recovered_classes(frame: Frame, errors: Floats, naive: Floats) -> Bools | None:
    """A rule with exceptions errs on one side only, as where a few who got a card never used it."""
    known, wrong = np.isfinite(errors), errors > 0
    by_class = np.bincount(frame.y[wrong].astype(np.int64), minlength=1)
    is_one_sided = frame.classes == 2 and by_class.max() >= _ONE_SIDED * wrong.sum()
    allowed = (_ONE_SIDED_CLASS_ERRORS if is_one_sided else _CLASS_ERRORS) * naive[known].sum()
    test = known & frame.in_test
    if (
        wrong.sum() > max(0, allowed - _LUCKY_ROWS)
        or wrong[test].sum() > _TEST_CLASS_ERRORS * naive[test].sum()
    ):
        return None
    return known & ~wrong
