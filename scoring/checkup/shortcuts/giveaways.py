"""Finds the columns that give test labels away: once they are dropped, none is left."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from scoring.arrays import Floats
from scoring.checkup.shortcuts import curves
from scoring.checkup.shortcuts.formulas import find_formula
from scoring.checkup.shortcuts.frames import Frame
from scoring.checkup.shortcuts.proof import Proof, rounding_error
from scoring.checkup.shortcuts.views import ViewSearch
from scoring.language import _
from scoring.reading.wording import listing

# Columns are combined only with so many others: those closest to the target.
_MAX_IN_PAIRS, _MAX_IN_FORMULAS = 40, 100
_MAX_COMBINATIONS = 50
_MAX_INDIRECT_SEARCHES = 600
_MIN_DISTINCT_LABELS = 20
_MODE_SHARE = 0.05
_TIMES_CHANCE = 4


@dataclass(frozen=True)
class Giveaway:
    column: str
    method: str  # completes "They were recovered from"
    proof: Proof
    through: str = ""  # another give-away, whose values are what was recovered


def find_giveaways(in_file: Frame, in_time: Frame | None) -> Iterator[Giveaway]:
    """The file's order counts although rows are shuffled, since lags and trends let students restore it."""
    search, features = _Search(in_file, in_time), in_file.source.features
    found = [each for name in features if (each := search.alone(name))]
    left = search.by_closeness([name for name in features if all(name != each.column for each in found)])
    searches = _MAX_INDIRECT_SEARCHES
    for _combination in range(_MAX_COMBINATIONS):
        for giveaway in found:
            yield giveaway
            # What gives a dropped column back is a give-away too, as a price's changes give the price.
            if (searches := searches - len(left)) >= 0:
                for indirect in search.through(giveaway.column, left):
                    left.remove(indirect.column)
                    yield indirect
        if not (combined := search.together(left)):
            return
        proof, names = combined
        blamed, *others = sorted(names, key=search.structural.__contains__)
        left.remove(blamed)
        method = _("it together with {others}", others=listing(others)) if others else _("it")
        found = [] if blamed in search.structural else [Giveaway(blamed, method, proof)]


class _Search:
    def __init__(self, in_file: Frame, in_time: Frame | None) -> None:
        self.in_file, self.in_time, self.frame = in_file, in_time, in_time or in_file
        structure = in_file.source.structure
        self.structural = {structure.unit_column, *structure.time_columns, structure.exposure_column}
        is_unfair = not in_time and in_file.may_be_sorted  # the previous label is then no naive guess
        self.same_row = ViewSearch(self.frame, in_file.constant_errors if is_unfair else None)
        self.ordered = [self.same_row] if in_time else []
        if in_time and (unbroken := in_time.cut_at_gaps()):  # lags may be older than the gaps
            self.ordered.append(ViewSearch(unbroken))
        if not (in_time and np.array_equal(in_time.rows, in_file.rows)):
            self.ordered.append(ViewSearch(in_file))
        self.at_mode = None
        if (
            self.frame.is_numeric
            and (mode := self.frame.aimed_at_mode()).y[mode.in_train].mean() > _MODE_SHARE
        ):
            self.at_mode = ViewSearch(mode, mode.constant_errors)

    def by_closeness(self, names: list[str]) -> list[str]:
        search, values = self.same_row, self.frame.values
        filled = [name for name in names if np.isfinite(values(name)).any()]
        return sorted(filled, key=lambda name: -search.concordance(values(name)[search.pairs][..., None])[0])

    def alone(self, name: str) -> Giveaway | None:
        """A unit or time may well decide a class, but a give-away of a number can pass for either."""
        values, is_structural = self.frame.values(name), name in self.structural
        if is_structural and not (self.frame.is_numeric and name in self.frame.source.numeric):
            return None
        rounding = 0.0 if is_structural else rounding_error(values)
        if proof := self.same_row.in_same_row(values, rounding, self.frame.is_category(name)):
            return Giveaway(name, _("its value in the same row"), proof)
        for search in self.ordered:
            if found := search.in_other_rows(search.frame.values(name)):
                proof, of_changes = found
                method = _("it and an earlier row's answer") if of_changes else _("its values in nearby rows")
                return Giveaway(name, method, proof)
        if self.at_mode and not is_structural and (proof := self.at_mode.in_same_row(values)):
            return Giveaway(name, _("it, as to whether they have the commonest value"), proof)
        if self.frame.is_numeric and not is_structural and (curved := self._out_of_order(name, rounding)):
            return curved
        if self.in_time is None and self.frame.is_whole and self.frame.is_numeric:
            return self._in_no_order(name, values)
        return None

    def through(self, target: str, names: list[str]) -> list[Giveaway]:
        frames = [frame and frame.aimed_at(target) for frame in (self.in_file, self.in_time)]
        if any(frame and len(np.unique(frame.y[frame.in_train])) < _MIN_DISTINCT_LABELS for frame in frames):
            return []
        search = _Search(frames[0] or self.in_file, frames[1])
        search.at_mode = None
        others = [name for name in names if name not in self.structural]
        return [replace(found, through=target) for name in others if (found := search.alone(name))]

    def together(self, names: list[str]) -> tuple[Proof, list[str]] | None:
        if not names:
            return None
        found = self.same_row.in_pairs(names[:_MAX_IN_PAIRS])
        if found or not self.frame.is_numeric:
            return found
        found = find_formula(self.frame, names[:_MAX_IN_FORMULAS], self.same_row.naive, across_rows=False)
        for search in self.ordered:
            found = found or find_formula(search.frame, names[:_MAX_IN_PAIRS], search.naive, across_rows=True)
        return found

    def _out_of_order(self, name: str, rounding: float) -> Giveaway | None:
        if name not in self.frame.source.numeric:
            return None
        if proof := curves.target_as_curve(self.same_row, self.frame.values(name)):
            return Giveaway(name, _("a curve through its values"), proof)
        if proof := curves.column_as_curve(self.same_row, self.frame.values(name), rounding):
            return Giveaway(name, _("its value in the same row, which leaves only two to choose from"), proof)
        at_start = np.where(self.frame.ages == 0, self.frame.values(name), np.nan)
        if proof := self.same_row.in_some_rows(at_start, rounding):  # a baseline is the first label
            return Giveaway(name, _("its value in each unit's first row"), proof)
        for search in self.ordered:
            if proof := curves.rolling_extreme(search, search.frame.values(name), rounding):
                return Giveaway(name, _("its new highs or lows"), proof)
            if proof := curves.blurred_lag(search, search.frame.values(name)):
                return Giveaway(name, _("its value in a later row, but for a little noise"), proof)
        return None

    def _in_no_order(self, name: str, values: Floats) -> Giveaway | None:
        """Even in a shuffled file a running total sorts itself, and a lag or lead holds the very labels."""
        order, steps = np.argsort(values), np.full(len(values), np.nan)
        steps[order[1:]] = np.diff(values[order])
        if proof := self.same_row.in_same_row(steps, 2 * rounding_error(values)):
            return Giveaway(name, _("the steps between its sorted values"), proof)

        y, in_test = self.frame.y, self.frame.in_test
        labels, values = y[~np.isnan(y)], values[~np.isnan(values)]
        gaps = np.diff(np.unique(labels))
        # Labels without gaps, such as ranks, share their values with any other ranking.
        if len(gaps) < _MIN_DISTINCT_LABELS or np.allclose(gaps, gaps[0]) or 2 * len(values) < len(labels):
            return None
        by_chance = _unmatched(*np.array_split(np.random.default_rng(0).permutation(labels), 2))
        recovered = int(np.isin(y[in_test], values).sum())
        if recovered and _TIMES_CHANCE * (_unmatched(values, labels) + 1 / len(values)) < by_chance:
            return Giveaway(name, _("its values in other rows"), Proof(recovered, int(in_test.sum())))
        return None


def _unmatched(values: Floats, pool: Floats) -> float:
    """The share of values left over when each takes an equal one from the pool."""
    levels = np.unique(np.concatenate([values, pool]), return_inverse=True)[1]
    surplus = np.bincount(levels, np.repeat([1, -1], [len(values), len(pool)]))
    return float(surplus.clip(0).sum() / len(values))
