"""The arithmetic of grades, as pure functions. Scores come as losses: smaller is better."""

import math
from bisect import bisect_left
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from decimal import ROUND_HALF_UP, Decimal
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from scoring.rounding import SCORE_DIGITS, is_tie, merge_ties, round_significant


class Placing(NamedTuple):
    rank: int
    band: int  # from 0; the floor comes after the last band
    lifted: bool


class Counted(NamedTuple):
    """One grade's part in a course's total."""

    share: float
    weight: float
    can_drop: bool
    is_disqualified: bool


def passes(loss: float, baseline: float, matching_counts: bool) -> bool:
    """Whether a loss beats the baseline's, rounded as on the public board so that the same model ties."""
    own, other = round_significant(loss, SCORE_DIGITS), round_significant(baseline, SCORE_DIGITS)
    return matching_counts if own == other or is_tie(loss, baseline) else own < other


def highest_tier(loss: float, tiers: Sequence[tuple[float, float, bool]]) -> int | None:
    """Of tiers given as (bar, share, whether matching counts), the index of the most valuable passed."""
    passed = [index for index, (bar, _, matching) in enumerate(tiers) if passes(loss, bar, matching)]
    return max(passed, key=lambda index: tiers[index][1], default=None)


def progress_on_line(loss: float, baseline: float, best: float) -> float | None:
    """0 at the baseline, 1 at the best, and None if worse than the baseline."""
    if passes(loss, baseline, matching_counts=False):
        return (baseline - loss) / (baseline - best)
    return 0.0 if passes(loss, baseline, matching_counts=True) else None


def line_share(progress: float | None, at_baseline: float, floor: float) -> float:
    return floor if progress is None else at_baseline + (1 - at_baseline) * progress


def last_ranks(limits: Iterable[float], in_percent: bool, teams: int) -> list[int]:
    """The last rank of each band. A percentage of the teams is rounded up."""
    return [math.ceil(round(limit * teams / 100, 9) if in_percent else limit) for limit in limits]


def placings(
    losses: Mapping[int, float], limits: Sequence[int], cannot_tell_apart: Callable[[int, int], bool]
) -> dict[int, Placing]:
    """Each team's rank and band. Tied losses share the better rank, and always a band.

    A team moves up one band if neither it nor any team of its band that ranks as high can be told from the
    last team above that band. So no team passes a better one, and a lifted team never lifts another.
    """
    merged = merge_ties(losses.values())
    ordered = sorted(merged)
    ranks = {team: bisect_left(ordered, loss) + 1 for team, loss in zip(losses, merged, strict=True)}
    bands = {team: bisect_left(limits, rank) for team, rank in ranks.items()}
    placed: dict[int, Placing] = {}
    last_above: list[int] = []
    for band, members in groupby(sorted(ranks, key=ranks.__getitem__), bands.__getitem__):
        is_near = True
        for rank, sharing in groupby(members, ranks.__getitem__):
            tied = list(sharing)
            is_near = is_near and all(any(cannot_tell_apart(a, b) for b in last_above) for a in tied)
            placed |= dict.fromkeys(tied, Placing(rank, band - is_near, is_near))
        last_above = tied
    return {team: placed[team] for team in losses}


def dates_met(counts: Sequence[int], needed: Sequence[int], since_previous: bool) -> list[bool]:
    """Whether each date was met. `counts` has the submissions made in all by each date."""
    before = [0, *counts] if since_previous else [0] * len(counts)
    return [count - earlier >= need for count, earlier, need in zip(counts, before, needed, strict=False)]


def total(points: Iterable[float], share_off: float, adjustment: float = 0) -> float:
    return to_hundredths(max(sum(points) * (1 - share_off) + adjustment, 0))


def course_total(grades: Mapping[int, Counted], drop_lowest: int, out_of: float) -> tuple[float, list[int]]:
    """The weighted mean, and the keys of the dropped. Those that can be dropped keep their joint weight.

    With unequal weights, dropping the lowest shares could give a better student less. So the dropped are
    those that leave the highest mean, which Dinkelbach's iteration finds.
    """
    group = {key: grade for key, grade in grades.items() if grade.can_drop}
    droppable = [key for key, grade in group.items() if not grade.is_disqualified]
    count = min(drop_lowest, len(group) - 1)
    mean, dropped = _weighted_mean(group.values()) if group else 0, list[int]()
    while count > 0:
        costs = {key: round(group[key].weight * (group[key].share - mean), 12) for key in droppable}
        worst = sorted((key for key in droppable if costs[key] < 0), key=costs.__getitem__)[:count]
        better = _weighted_mean([grade for key, grade in group.items() if key not in worst])
        if better <= mean + 1e-12:
            break
        mean, dropped = better, sorted(worst)
    counted = [grade._replace(share=mean) if grade.can_drop else grade for grade in grades.values()]
    return to_hundredths(_weighted_mean(counted) * out_of), dropped


def _weighted_mean(grades: Collection[Counted]) -> float:
    return sum(one.share * one.weight for one in grades) / sum(one.weight for one in grades)


@lru_cache(maxsize=4_096)  # a large class repeats few values many times
def to_hundredths(points: float) -> float:
    """Rounds to two decimals. Halves go up, even those that floating point holds as 0.00499…"""
    return float(Decimal(f"{points:.9f}").quantize(Decimal("0.01"), ROUND_HALF_UP))
