"""Which of a board's rows go together, and so what counts as one observation. No label has a say in that."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from scoring.arrays import Floats, Ints
from scoring.language import _, ngettext
from scoring.solution import Part

# With fewer, one of two equal files loses in every group more often than 5% of the time.
MIN_GROUPS = 6
# With fewer, shocks that all units share can't be measured, and are taken to be this much of the variance.
_MIN_PERIODS, _SHARED_VARIANCE = 12, 0.1
# With fewer, one lasting shock too often makes one of two equal files lose in every period.
_LONG_RUN = 48
_MIN_BATCHES = 24
_MAX_AUTOCORRELATION = 0.8


@dataclass(frozen=True, eq=False)
class Clustering:
    """Groups of rows that are taken to be independent of each other."""

    codes: Ints | None  # each row's group, from 0; None if each row is alone
    count: int
    inflation: float = 1  # of a variance, at most, for autocorrelation between batches of periods

    @classmethod
    def by(cls, values: Ints, inflation: float = 1) -> Self:
        names, codes = np.unique(values, return_inverse=True)
        return cls(codes if len(names) < len(codes) else None, len(names), inflation)

    @property
    def freedom(self) -> int:
        return max(self.count - 1, 1)

    @property
    def is_by_row(self) -> bool:
        """Whether these are independent rows."""
        return self.codes is None and self.inflation == 1

    @property
    def of_rows(self) -> Ints:
        return np.arange(self.count) if self.codes is None else self.codes

    def sums(self, values: Floats) -> Floats:
        return (
            values if self.codes is None else np.bincount(self.codes, values, self.count).astype(np.float64)
        )

    def estimated_inflation(self, deviations: Floats) -> Floats:
        """The inflation that each row of batches' deviations calls for, by its own autocorrelation.

        That is corrected for Kendall's bias, and raised by its standard error.
        """
        if self.inflation == 1:
            return np.ones(len(deviations))
        squares, lagged = (deviations**2).sum(axis=1), (deviations[:, 1:] * deviations[:, :-1]).sum(axis=1)
        rho = np.divide(lagged, squares, out=np.zeros_like(squares), where=squares > 0)
        rho += (1 + 4 * rho) / self.count + 1 / math.sqrt(self.count)
        return _inflation(self.count, self.count, rho.clip(0, 0.95)).clip(1, self.inflation)

    def rows_of(self, picked: Ints) -> Ints:
        """The rows of these groups, as often as each is picked."""
        if self.codes is None:
            return picked
        order, sizes = self._members
        lengths = sizes[picked]
        shifts = sizes.cumsum()[picked] - lengths.cumsum()
        rows: Ints = order[np.arange(lengths.sum()) + shifts.repeat(lengths)]
        return rows

    @cached_property
    def _members(self) -> tuple[Ints, Ints]:
        return np.argsort(self.of_rows, kind="stable"), np.bincount(self.of_rows)

    def crossed(self, other: Self) -> Self:
        """Rows that share a group in both."""
        return self.by(self.of_rows * other.count + other.of_rows)

    def pooled(self, count: int) -> Self:
        """At most this many random unions of groups. They are independent too, and give the same variance."""
        if count >= self.count:
            return self
        unions = np.random.default_rng(0).permutation(self.count) % count
        return replace(self, codes=unions[self.of_rows], count=count)


def clusterings(part: Part) -> list[Clustering]:
    """The rows, the units or batches of periods; in a panel the last two, the one with more groups first.

    A single group shows no variation, so it is left out.
    """
    found = [] if part.units is None else [Clustering.by(part.units)]
    if part.steps is not None and found and found[0].count >= 2 * MIN_GROUPS:
        # Errors grow with the step, which batches would take for chance. `shock_share` stands in for them.
        return found
    found += [] if part.periods is None else [_batches(part.periods)]
    if part.units is None and found and found[0].count < min(MIN_GROUPS, len(part.rows)):
        found.append(Clustering(None, len(part.rows)))  # a few cross-sections, whose rows are their units
    found = sorted((each for each in found if each.count > 1), key=lambda each: -each.count)
    return found or [Clustering(None, len(part.rows))]


def _batches(periods: Ints) -> Clustering:
    """Runs of consecutive periods, with the inflation for the strongest autocorrelation that is allowed for.

    On the shortest boards that is weaker, as what lasts for all of a board is a real difference.
    """
    names, places = np.unique(periods, return_inverse=True)
    length = len(names)
    if length <= 2:
        return Clustering.by(places)
    count = min(length, max(_MIN_BATCHES, math.isqrt(length)))
    worst = np.array(min(_MAX_AUTOCORRELATION, 1 - 2 / length))
    return Clustering.by(places * count // length, float(_inflation(length, count, worst)))


def _inflation(length: int, count: int, rho: Floats) -> Floats:
    """The variance of an AR(1) series' mean, over what the means of `count` batches make of it on average."""
    true = _variance_of_mean(length, rho)
    return true * (count - 1) / (_variance_of_mean(length / count, rho) - true)


def _variance_of_mean(length: float, rho: Floats) -> Floats:
    """Of an AR(1) series with a variance of 1."""
    return ((1 + rho) / (1 - rho) - 2 * rho * (1 - rho**length) / (length * (1 - rho) ** 2)) / length


def shock_share(part: Part) -> float:
    """The variance to allow for in the board's mean error, over that of its errors, for shocks to periods.

    It is 0 where the periods are enough to measure those. In a single series every error is such a shock.
    No horizon is long enough: a shock after a forecast's origin stays in all of its later errors.
    """
    length = 0 if part.periods is None else len(np.unique(part.periods))
    if part.steps is not None and part.periods is not None and length:
        is_one_series = part.units is None or not np.ptp(part.units)
        share = (
            1 if is_one_series else _SHARED_VARIANCE * _overlap(part.periods - part.steps, part.steps.max())
        )
    elif 0 < length < _MIN_PERIODS:
        lasting = float(_variance_of_mean(length, np.array(_MAX_AUTOCORRELATION)))
        share = max(_SHARED_VARIANCE, length / len(part.rows)) * lasting
    else:
        return 0
    share = min(share, _MAX_AUTOCORRELATION)
    return share / (1 - share)  # what lasts is missing from the spread that the board shows


def _overlap(origins: Ints, horizon: int) -> float:
    """The share of their horizon that two rows' series have in common, on average."""
    starts, counts = np.unique(origins, return_counts=True)
    shares = counts / len(origins)
    mass, moment = (np.append(0, np.cumsum(each)) for each in (shares, shares * starts))
    first = np.searchsorted(starts, starts - horizon)
    earlier = (mass[:-1] - mass[first]) * (1 - starts / horizon) + (moment[:-1] - moment[first]) / horizon
    return float(shares @ (shares + 2 * earlier))


class Dependence(NamedTuple):
    """How many units and periods a board has; 0 where the table has none."""

    units: int = 0
    periods: int = 0
    has_horizon: bool = False

    @classmethod
    def of(cls, part: Part) -> Self:
        units, periods = (
            0 if codes is None else len(np.unique(codes)) for codes in (part.units, part.periods)
        )
        return cls(units, periods, part.steps is not None)

    @property
    def is_short(self) -> bool:
        """Whether one shock may last through all of the periods."""
        return self.has_horizon or 0 < self.periods < _LONG_RUN

    @property
    def ranks_sentence(self) -> str:
        """`sentence`, and the limit of plausible ranks: to allow for a bias would let a team add one."""
        if not self.is_short:
            return self.sentence
        limit = _(
            "Plausible ranks hold for the time that was tested. A shock that lasted through it can favour "
            "those who predicted high, or low; a comparison of two submissions allows for that."
        )
        return f"{self.sentence} {limit}".strip()

    @property
    def sentence(self) -> str:
        """What the uncertainty allows for. Empty for independent rows."""
        units, periods = self.units, self.periods
        said = []
        if units > 1 and periods > 1:
            said.append(_("The uncertainty allows for rows of one unit, and of nearby periods, being alike."))
        elif units > 1:
            said.append(_("The uncertainty allows for rows of one unit being alike."))
        elif periods > 1:
            said.append(_("The uncertainty allows for rows of nearby periods being alike."))
        if self.has_horizon and units <= 1:
            said.append(_("One series, forecast once, says little about how results would differ next time."))
        elif 0 < periods < MIN_GROUPS:
            said.append(
                ngettext(
                    "With {count} period only, it can't show how results would differ in others.",
                    "With {count} periods only, it says little about how results would differ in others.",
                    periods,
                )
            )
        if 0 < units < MIN_GROUPS and (units > 1 or not periods):
            said.append(
                ngettext(
                    "With {count} unit only, it can't show how results would differ for others.",
                    "With {count} units only, it says little about how results would differ for others.",
                    units,
                )
            )
        return " ".join(said)
