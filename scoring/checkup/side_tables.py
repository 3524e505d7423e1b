"""Whether a file that is handed out beside the data gives hidden labels away, or undoes a disguise.

A column counts only if it says what the training rows and the test file's own columns don't, and says it
on more rows than chance would. So a copy of train.csv passes, and so does a table of good predictors.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cache, cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scoring.arrays import Floats, Ints
from scoring.checkup.association import correlation, ranks
from scoring.checkup.joins import Join, StudentTables, codes_of, combined, is_among, joins, rounded
from scoring.language import _
from scoring.reading import Table
from scoring.reading.contents import Item
from scoring.reading.wording import listing, quote
from scoring.solution import Solution, Usage

_MAX_ROWS = 20_000  # of a join that are looked at
_MAX_PROBES = 5_000
_MIN_VALUES = 5
_MANY_ROWS = 100
# In nats beyond what chance gives: a false alarm in about a million columns and joins.
_MIN_SURPRISE = 14
_INFORMATION_SHARE = 0.75
_AUC = 0.995
_CORRELATION, _CORRELATION_OF_FEW, _CORRELATION_OF_CHANGES = 0.99, 0.9999, 0.95
_MAX_TEXT = 20_000_000
_NUMBER = re.compile(r"-?\d{1,18}(?:\.\d{1,25})?")
_PLAIN_WORDS = {
    "yes",
    "no",
    "true",
    "false",
    "none",
    "other",
    "data",
    "train",
    "test",
    "usage",
    "row",
    "time",
}


@dataclass(frozen=True, eq=False)
class HiddenLabels:
    given: StudentTables
    solution: Solution  # in the order of the test file

    def given_away_by(self, item: Item) -> str:
        """How the item gives labels away, as a sentence for staff. Empty if it doesn't."""
        for index, task in enumerate(self.solution.task.each):
            solution = self.solution.of_target(index) if self.solution.task.targets else self.solution
            target = _Target(
                self.given, solution, np.where(solution.usage == Usage.IGNORED, np.nan, solution.y)
            )
            if evidence := next(target.evidence_in(item), ""):
                name = quote(task.target_column)
                return _("It gives the test rows' {target} away: {evidence}.", target=name, evidence=evidence)
        return ""


@dataclass(frozen=True, eq=False)
class _Target:
    given: StudentTables
    solution: Solution
    y: Floats

    def evidence_in(self, item: Item) -> Iterator[str]:
        if np.isnan(self.y).all():
            return
        if side := item.table:
            values = cache(lambda name: side.numbers(name) if name in side.numeric else codes_of(side, name))
            for join in joins(side, self.given):
                if self._has_the_very_rows(side, join):
                    yield _("it has those rows with their labels")
                for name, rows, column in self._joined(side, join, values):
                    if self._tells(rows, column) and not self._is_told_already(rows, column):
                        yield _("joined {how}, {column} tells it", how=join.how, column=name)
        if self.solution.task.is_numeric:
            known = [
                table.numbers(name)
                for table in (self.given.train, self.given.test)
                for name in table.numeric
                if table is self.given.test or name == self.solution.task.target_column
            ]
            if holds_values(numbers_in(item), self.y, np.concatenate([np.empty(0), *known])):
                yield _("it holds values that only the hidden labels have")

    def _joined(
        self, side: Table, join: Join, values: Callable[[str], Floats | Ints]
    ) -> Iterator[tuple[str, Ints, Floats | Ints]]:
        """What the join adds to test rows: each column, and how many rows match. Text comes as codes."""
        is_new = ~np.isnan(self.y)
        if join.train_keys is not None:
            is_new &= ~np.isin(join.test_keys, join.train_keys)
        # One row for each key, so that a unit's many rows are one piece of evidence.
        keys, first = np.unique(join.test_keys[is_new], return_index=True)
        keys, rows = keys[:_MAX_ROWS], np.flatnonzero(is_new)[first][:_MAX_ROWS]
        if len(rows) < _MIN_VALUES:
            return
        side_rows = np.flatnonzero(is_among(join.side_keys, keys))
        groups = np.searchsorted(keys, join.side_keys[side_rows])
        counts = np.bincount(groups, minlength=len(keys))
        if join.columns:
            yield _("the number of matching rows"), rows, counts.astype(np.float64)
        if not len(side_rows):
            return
        matched, places = np.unique(groups, return_index=True)
        for name in side.names:
            if name in join.columns:
                continue
            cells = values(name)[side_rows]
            if name not in side.numeric:
                is_filled = cells[places] != 0
                yield quote(name), rows[matched][is_filled], cells[places][is_filled]
                continue
            filled = np.bincount(groups, np.isfinite(cells), len(keys))
            sums = np.bincount(groups, np.where(np.isfinite(cells), cells, 0), len(keys))
            has = filled > 0
            yield quote(name), rows[has], sums[has] / filled[has]
            if filled.max() > 1:
                yield _("the sum of {column}", column=quote(name)), rows[has], sums[has]

    def _tells(self, rows: Ints, column: Floats | Ints) -> bool:
        y = self.y[rows]
        if len(y) < _MIN_VALUES or y.min() == y.max() or column.min() == column.max():
            return False
        if _informs(column, y):
            return True
        if column.dtype.kind != "f":
            return False
        numbers = np.asarray(column, np.float64)
        is_equal = rounded(numbers) == rounded(y)
        if (
            is_equal.mean() > 0.5
            and _surprise(y[is_equal]) > _MIN_SURPRISE
            and is_equal.mean() > _mode_share(y)
        ):
            chance = np.mean(rounded(np.roll(numbers, len(y) // 2)) == rounded(y))
            if chance < 0.1:
                return True
        if self.solution.task.is_binary or len(np.unique(y)) == 2:
            order, is_high = ranks(numbers), y == y.max()
            auc = 0.5 + abs(order[is_high].mean() - order[~is_high].mean())
            return bool(auc >= _AUC and _surprise(y) > _MIN_SURPRISE)
        return self.solution.task.is_numeric and self._moves_with(rows, numbers)

    def _moves_with(self, rows: Ints, column: Floats) -> bool:
        y = self.y[rows]
        enough = _CORRELATION if len(y) >= _MANY_ROWS else _CORRELATION_OF_FEW
        is_ranked_alike = (
            _surprise(y) > 2 * _MIN_SURPRISE and abs(correlation(ranks(column), ranks(y))) >= enough
        )
        is_linear = len(np.unique(y)) > _MIN_VALUES and abs(correlation(column, y)) >= _CORRELATION_OF_FEW
        if self.solution.periods is None or not (is_ranked_alike or is_linear):
            return is_ranked_alike or is_linear
        # Two trends, or two measures of a unit's size, are as close as that honestly. Their changes are not.
        units = np.zeros(len(y)) if self.solution.units is None else self.solution.units[rows]
        order = np.lexsort((self.solution.periods[rows], units))
        within = np.diff(units[order]) == 0
        if within.sum() < _MIN_VALUES:
            return True
        changes = [ranks(np.diff(values[order])[within]) for values in (column, y)]
        is_one_series = len(np.unique(units)) == 1
        if is_one_series or is_linear:
            return abs(correlation(*changes)) >= _CORRELATION_OF_CHANGES
        signs = np.sign(np.diff(column[order]) * np.diff(y[order]))[within]
        return max(abs(correlation(*changes)), abs(signs.mean())) >= _CORRELATION_OF_CHANGES

    def _is_told_already(self, rows: Ints, column: Floats | Ints) -> bool:
        """Whether the column is one of the test file's own, which the check-up has judged."""
        test, ours = self.given.test, np.unique(column, return_inverse=True)[1]
        for name in set(test.names) - {self.given.id_column}:
            if name in test.numeric and column.dtype.kind == "f":
                if np.allclose(test.numbers(name)[rows], column, rtol=1e-6, atol=0):
                    return True
            elif np.array_equal(np.unique(codes_of(test, name)[rows], return_inverse=True)[1], ours):
                return True
        return False

    def _has_the_very_rows(self, side: Table, join: Join) -> bool:
        """For features so coarse that no row stands alone: the labels of each kind of row, counted."""
        train, target = self.given.train, self.solution.task.target_column
        if join.train_keys is None or not (name := side.find(target)) or np.isnan(self.y).any():
            return False
        labels = codes_of(side, name)
        sides = np.sort(join.side_keys[labels != 0])
        is_whole = len(sides) == len(train.cells) + len(self.y)
        keys = np.concatenate([join.test_keys, join.train_keys]) if is_whole else join.test_keys
        if not np.array_equal(sides, np.sort(keys)):
            return False
        ours = np.concatenate([self._label_codes, codes_of(train, target)])[: len(keys)]
        pairs = combined([join.side_keys, labels])[labels != 0]
        return np.array_equal(np.sort(pairs), np.sort(combined([keys, ours])))

    @cached_property
    def _label_codes(self) -> Ints:
        task = self.solution.task
        labels = self.y if task.is_numeric else np.array(task.classes)[self.y.astype(int)]
        return codes_of(Table(pa.table({"y": pa.array(labels).cast(pa.string())}), frozenset()), "y")


def _surprise(values: np.ndarray) -> float:
    """What there is to know about these values, in nats."""
    counts = np.unique(values, return_counts=True)[1]
    return float(-(counts * np.log(counts / len(values))).sum())


def _mode_share(values: Floats) -> float:
    return float(np.unique(values, return_counts=True)[1].max() / len(values))


def _informs(column: Floats | Ints, y: Floats) -> bool:
    """Whether a column of few levels holds most of the information in a target of few levels."""
    (levels, theirs), (classes, ours) = (np.unique(each, return_inverse=True) for each in (column, y))
    if 3 * len(levels) > len(y) or len(levels) > 3 * len(classes) + 10:
        return False
    shared = _surprise(theirs) + _surprise(ours) - _surprise(theirs * len(classes) + ours)
    by_chance = (len(levels) - 1) * (len(classes) - 1)
    return bool(shared >= _INFORMATION_SHARE * _surprise(ours) and shared >= _MIN_SURPRISE + by_chance - 1)


def numbers_in(item: Item) -> Floats:
    """The distinct numbers of an item, sorted."""
    if item.table:
        columns = [np.unique(item.table.numbers(name)) for name in item.table.numeric]
    else:
        columns = [np.array(list(set(_NUMBER.findall((item.text or "")[:_MAX_TEXT]))), np.float64)]
    return np.unique(rounded(np.concatenate([np.empty(0), *columns])))


def holds_values(numbers: Floats, secret: Floats, known: Floats) -> bool:
    """Whether the numbers hold secret values, in any layout, far more often than those values' neighbours.

    The neighbours differ by one in the last digit, so a column of all the integers holds nothing.
    """
    secret = secret[np.isfinite(secret)]
    distinct, first = np.unique(rounded(secret), return_index=True)
    is_novel = ~np.isin(distinct, rounded(known))
    probes = secret[first][is_novel]
    probes = probes[:: len(probes) // _MAX_PROBES + 1]
    if len(probes) < _MIN_VALUES or not (hits := is_among(rounded(probes), numbers).sum()):
        return False
    places = np.array([Decimal(f"{value:.6g}").normalize().as_tuple().exponent for value in probes], float)
    decoys = rounded(np.concatenate([probes + 10**places, probes - 10**places]))
    decoys = decoys[~np.isin(decoys, distinct) & ~np.isin(decoys, rounded(known))]
    chance = (is_among(decoys, numbers).sum() + 0.5) / (len(decoys) + 1)
    # Where values recur, other rows from the same source hold some of them too.
    is_part_enough = is_novel.sum() >= 0.9 * len(secret) and hits >= 2 * _MIN_VALUES + 10 * chance * len(
        probes
    )
    return bool(
        is_part_enough or (hits >= 0.9 * len(probes) and hits * -np.log(chance) > _MIN_SURPRISE > 30 * chance)
    )


@dataclass(frozen=True, eq=False)
class Disguise:
    """What a disguise hides: the instructor's own tables, beside those that students have."""

    originals: Sequence[Table]
    given: StudentTables

    def undone_by(self, item: Item, min_names: int = 2) -> str:
        """How the item undoes the disguise, as a sentence for staff. Empty if it doesn't.

        In a long text one real name, such as “age”, may be chance.
        """
        if evidence := next(self._evidence_in(item, min_names), ""):
            return _("It would undo the disguise: {evidence}.", evidence=evidence)
        return ""

    def _evidence_in(self, item: Item, min_names: int) -> Iterator[str]:
        words = _words(item.text or "")
        if side := item.table:
            words |= _words(" ".join([*side.names, *side.labels.values()]))
            for name in set(side.names) - side.numeric:
                words |= _words(" ".join(pc.unique(side.cells[name]).drop_null()[:_MAX_ROWS].to_pylist()))
        names = [name for name in self._hidden_names if _words(name) <= words]
        if len(names) >= min(min_names, len(self._hidden_names)) > 0 or (side and any(map(side.find, names))):
            yield _("it names {columns}", columns=listing(names, most=4))
        numbers = numbers_in(item)
        for table in self.originals:
            for name in table.names:
                if name in table.numeric:
                    is_there = holds_values(numbers, table.numbers(name), self._shown_numbers)
                else:
                    levels = [
                        _words(cell) for cell in pc.unique(table.cells[name]).drop_null()[:500].to_pylist()
                    ]
                    found = sum(bool(level) and level <= words for level in map(self._telling, levels))
                    is_there = found >= max(2, len(levels) / 2)
                if is_there:
                    yield _("it has the real values of {column}", column=quote(name))

    @cached_property
    def _hidden_names(self) -> list[str]:
        names = dict.fromkeys(name for table in self.originals for name in table.names)
        return [name for name in names if self._telling(_words(name))]

    def _telling(self, words: set[str]) -> set[str]:
        return {word for word in words - self._shown_words if len(word) > 2 and not word.isdigit()}

    @cached_property
    def _shown_words(self) -> set[str]:
        shown = [*self.given.train.names, *self.given.test.names]
        for name in set(self.given.train.names) - self.given.train.numeric:
            shown += pc.unique(self.given.train.cells[name]).drop_null()[:500].to_pylist()
        return _words(" ".join(shown)) | _PLAIN_WORDS

    @cached_property
    def _shown_numbers(self) -> Floats:
        return np.concatenate([numbers_in(Item("", table)) for table in (self.given.train, self.given.test)])


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text[:_MAX_TEXT].casefold()))
