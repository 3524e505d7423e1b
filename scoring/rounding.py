"""How precisely figures are shown and compared.

Every further public digit would tell more about the labels. And the last digits of any score are noise: they
change with the program that saved the predictions, and must decide nothing.
"""

import math
from collections.abc import Iterable

SCORE_DIGITS = 5
SIDE_DIGITS = 3
DIAGRAM_DIGITS = 2

_RELIABLE_DIGITS = 10
_ZERO = 1e-20  # a perfect file's squared error is below this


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


def round_significant(value: float, digits: int) -> float:
    """Rounds to significant digits. Noise is dropped first, or it would decide which way a half goes."""
    reliable = float(f"{value:.{max(_RELIABLE_DIGITS, digits) - 1}e}")
    return float(f"{reliable:.{digits - 1}e}") + 0.0  # adding zero turns -0.0 into 0.0
