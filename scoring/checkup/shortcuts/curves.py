"""Finds give-aways that don't keep the target's order: squares, rolling extremes and blurred lags."""

import numpy as np

from scoring.arrays import Floats
from scoring.checkup.shortcuts.proof import MIN_TRAIN_ROWS, Proof, prove, prove_nearly
from scoring.checkup.shortcuts.rules import interpolated, lines
from scoring.checkup.shortcuts.views import ViewSearch

_JAGGED = 0.3  # the steps of a function, as a share of those in a random order
_MIN_DISTINCT = 20
_MIN_STILL = 0.05
_LAGS = (1, 2, 3, 4, 5, 6, 7, 12, 24, 52)


def target_as_curve(search: ViewSearch, values: Floats) -> Proof | None:
    """The target is any smooth function of the column, such as its square."""
    frame, rows = search.frame, np.unique(search.pairs)
    if not _is_function(frame.y[rows], of=values[rows]):
        return None
    return prove(frame, interpolated(values, frame.y, frame.in_train), search.naive)


def column_as_curve(search: ViewSearch, values: Floats, rounding: float) -> Proof | None:
    """The column falls and then rises with the target, or the reverse, so it leaves only two answers."""
    frame, rows = search.frame, np.unique(search.pairs)
    known = frame.in_train & np.isfinite(values)
    if not known.any() or not _is_function(values[rows], of=frame.y[rows]):
        return None
    for extreme in (values[known].min(), values[known].max()):
        is_low = frame.y < np.median(frame.y[known & (values == extreme)])
        if MIN_TRAIN_ROWS <= is_low[known].sum() <= known.sum() - MIN_TRAIN_ROWS:
            sides = [
                search.in_some_rows(np.where(side, values, np.nan), rounding) for side in (is_low, ~is_low)
            ]
            if sides[0] and sides[1]:
                return Proof(sides[0].recovered + sides[1].recovered, sides[0].tried)
    return None


def rolling_extreme(search: ViewSearch, values: Floats, rounding: float) -> Proof | None:
    """Wherever a rolling maximum rises or a minimum falls, it is the newest label."""
    frame = search.frame
    changes = values - frame.shifted(values, -1)
    if (changes == 0).mean() < _MIN_STILL:
        return None
    for is_new in (changes > 0, changes < 0):
        for shift in (0, 1):
            if proof := search.in_some_rows(frame.shifted(np.where(is_new, values, np.nan), shift), rounding):
                return proof
    return None


def blurred_lag(search: ViewSearch, values: Floats) -> Proof | None:
    """A later row's value is close to the label, and far closer than the row's own.

    That is a look into the future, which no honest predictor is, so it needn't be exact.
    """
    frame = search.frame
    at_pairs = np.append(values, np.nan)[frame.places(np.array([0, *_LAGS]), search.pairs[..., None])]
    own, *later = search.concordance(at_pairs)
    if max(later) < max(own, 0.75):
        return None
    now, lagged = (_fitted(search, frame.shifted(values, lag)) for lag in (0, _LAGS[np.argmax(later)]))
    return prove_nearly(frame, lagged, [search.naive, np.abs(now - frame.y)])


def _fitted(search: ViewSearch, x: Floats) -> Floats:
    """The guesses of the line that is best on the training rows."""
    y, train = search.frame.y, search.frame.in_train & np.isfinite(x)
    guesses = [line(x) for line in lines(x[train], y[train])]
    return min(
        guesses,
        key=lambda guess: np.nan_to_num(np.abs(guess - y)[train], nan=np.inf).sum(),
        default=x * np.nan,
    )


def _is_function(values: Floats, of: Floats) -> bool:
    """Whether they move in small steps along `of`. It is quick, and spares most columns the proof."""
    known = np.isfinite(values) & np.isfinite(of)
    distinct, first = np.unique(of[known], return_index=True)
    if len(distinct) < _MIN_DISTINCT:
        return False
    values = values[known][first]
    return bool(
        np.abs(np.diff(values)).mean() < _JAGGED * np.abs(values - np.median(values)).mean() * np.sqrt(2)
    )
