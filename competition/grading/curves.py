"""Grading on a curve, as pure functions. Scores come as losses: smaller is better.

Both curves are straight lines between two anchors, and flat beyond them. An anchor is a team's own score, and
of three or more never the best or the worst, so how far off a wild file is changes nobody's share.
"""

import math
from collections.abc import Sequence
from statistics import fmean, pstdev

# The percentiles at which scores are winsorised for a set mean and spread.
WINSORISED_AT = (10, 90)


def anchors(losses: Sequence[float], low: float, high: float) -> tuple[float, float]:
    """The losses at two percentiles, worse first. Each is the nearest team's on the side of the other."""
    worst_first, last = sorted(losses, reverse=True), len(losses) - 1
    margin = int(last >= 2)
    places = math.ceil(round(last * low / 100, 9)), math.floor(round(last * high / 100, 9))
    worse, better = sorted(min(max(place, margin), last - margin) for place in places)
    return worst_first[worse], worst_first[better]


def position(loss: float, worse: float, better: float) -> float:
    """0 at the worse anchor and 1 at the better. Where they are one score, that score is halfway."""
    if worse == better:
        return 0.5 if loss == worse else float(loss < worse)
    return min(max((worse - loss) / (worse - better), 0), 1)


def standard_scores(positions: Sequence[float]) -> list[float]:
    """Standard deviations above the mean. All are 0 in a class with no spread."""
    mean, spread = fmean(positions), pstdev(positions)
    return [(own - mean) / spread if spread else 0.0 for own in positions]
