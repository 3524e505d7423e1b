"""How precisely figures are shown and compared.

Every further public digit would tell more about the labels. And the last digits of any score are noise: they
change with the program that saved the predictions, and must decide nothing.
"""

import math
from collections.abc import Iterable

import numpy as np

from scoring.arrays import Bools, Floats

SCORE_DIGITS = 5
SIDE_DIGITS = 3
DIAGRAM_DIGITS = 2

_RELIABLE_DIGITS = 10
_ZERO = 1e-20  # a perfect file's squared error is below this
# Arithmetic leaves equal rows' predictions about 1e-15 apart, and saving with 15 digits moves them by 5e-15.
PREDICTION_NOISE = 1e-12
_MAX_RUN_WIDTH = 100  # in units of that noise
_MAX_SHARE_OF_SPREAD = 1e-10  # predictions that all lie far from zero may differ in late digits alone


def is_tie(first: float, second: float) -> bool:
    """Whether two scores differ by no more than noise."""
    return math.isclose(first, second, rel_tol=10.0 ** (1 - _RELIABLE_DIGITS), abs_tol=_ZERO)


def merge_ties(scores: Iterable[float]) -> list[float]:
    """The scores, with each run of ties set to its lowest. Rounding would part those astride a step."""
    given = list(scores)
    merged: dict[float, float] = {}
    previous = math.nan
    for score in sorted(given):
        merged[score] = merged[previous] if is_tie(score, previous) else score
        previous = score
    return [merged[score] for score in given]


def real_steps(rising: Floats) -> Bools:
    """Whether each of these sorted predictions exceeds the one before it by more than noise.

    Noise is relative to the distance from 0 or 1, near which probabilities crowd for a reason. A long run of
    tiny steps is a real slope, and keeps its order.
    """
    steps = np.diff(rising)
    is_real: Bools = steps > 0
    spread = steps.sum()
    if (spread <= _MAX_RUN_WIDTH * _noise(rising[:1])).all():
        return np.zeros_like(is_real)
    close = np.flatnonzero(is_real & (steps <= _MAX_SHARE_OF_SPREAD * spread))
    close = close[steps[close] <= _noise(rising[close])]
    low, high = rising[close], rising[close + 1]
    is_first = low != np.roll(high, 1)
    start, end = low[is_first], high[np.roll(is_first, -1)]
    is_narrow = end - start <= _MAX_RUN_WIDTH * _noise(start)
    is_real[close] = ~is_narrow[is_first.cumsum() - 1]
    return is_real


def _noise(predictions: Floats) -> Floats:
    return PREDICTION_NOISE * np.minimum(np.abs(predictions), np.abs(1 - predictions))


def round_significant(value: float, digits: int) -> float:
    """Rounds to significant digits. Noise is dropped first, or it would decide which way a half goes."""
    reliable = float(f"{value:.{max(_RELIABLE_DIGITS, digits) - 1}e}")
    return float(f"{reliable:.{digits - 1}e}") + 0.0  # adding zero turns -0.0 into 0.0
